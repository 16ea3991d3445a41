"""Imports what an extra installs, or says how to install it."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str, purpose: str) -> Any:
    """The module, which the named extra provides."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the extra muslin[{extra}] ({error}); "
            f'install it with pip install ".[{extra}]" in the muslin checkout'
        ) from error
