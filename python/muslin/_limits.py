"""The sizes past which a scene's input is refused."""

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, Shape, finite_array

MAX_CLOTH_FACES = 20_000_000
MAX_DISTANCE = 1e7
MAX_SPEED = 1e4
SHORTEST_STEP = 1e-9
LONGEST_STEP = 600.0


def bounded(name: str, value: ArrayLike, shape: Shape | None, limit: float, unit: str) -> Floats:
    """A read-only float64 copy whose numbers are no larger than the limit."""
    array = finite_array(name, value, shape)
    if array.size and (largest := np.abs(array).max()) > limit:
        raise ValueError(f"{name} reaches {largest:g} {unit}, past the limit of {limit:g} {unit}")
    return array


def places(name: str, value: ArrayLike, shape: Shape | None = (3,)) -> Floats:
    """Positions in the scene."""
    return bounded(name, value, shape, MAX_DISTANCE, "m")
