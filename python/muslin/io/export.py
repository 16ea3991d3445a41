"""Saves a recording in the format that its file name asks for."""

import inspect
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from ..recording import Recording
from .mesh_files import is_y_up

# Each writer takes the recording, the path, perhaps y_up, and its options by keyword.
# Its module is imported only when it is used.
_WRITERS = {
    ".npz": (".npz_writer", "save_npz"),
    ".html": ("..viz.html", "save_html"),
    ".png": ("..viz.film", "save_png"),
    ".gif": ("..viz.film", "save_gif"),
    ".mp4": ("..viz.film", "save_mp4"),
    ".glb": (".animated_glb", "save_glb"),
    ".usdc": (".animated_usd", "save_usd"),
    ".usda": (".animated_usd", "save_usd"),
    ".obj": (".obj_sequence", "save_obj_sequence"),
}
SUFFIXES = tuple(_WRITERS)


def export(recording: Recording, path: Path, up: str | None, options: dict[str, Any]) -> None:
    """See `Recording.save`."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise ValueError(
            f"cannot save a recording as {path}: the name must end in one of {', '.join(SUFFIXES)}"
        )
    module, name = _WRITERS[suffix]
    writer: Callable[..., None] = getattr(import_module(module, __package__), name)
    parameters = inspect.signature(writer).parameters
    known = [each.name for each in parameters.values() if each.kind is each.KEYWORD_ONLY]
    for option in options:
        if option not in known:
            others = f"its options are {', '.join(known)}" if known else "it has none"
            raise TypeError(f"{suffix} has no option {option!r}; {others}")
    y_up = is_y_up(up, suffix)
    if "y_up" in parameters:
        writer(recording, path, y_up, **options)
    elif y_up:
        raise ValueError(f'a {suffix} file always has z up; up="y" is for .glb, .usdc and .obj')
    else:
        writer(recording, path, **options)
