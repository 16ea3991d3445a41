"""Worked examples to run, read and copy. Each returns a `Recording`."""

from ._dressing import tshirt
from ._folding import folding

__all__ = ["folding", "tshirt"]
