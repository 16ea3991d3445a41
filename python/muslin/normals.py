"""Vertex normals."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._checks import Floats, finite_array, index_array, real_array


def vertex_normals(vertices: ArrayLike, faces: ArrayLike, weight: str = "area") -> Floats:
    """Unit normals, shaped as ``vertices``: (n,3), or (frames,n,3) for frames that share faces.

    Each face counts by its ``"area"`` or by its ``"angle"`` at the vertex. A vertex with no area
    around it gets zero.
    """
    if weight not in ("area", "angle"):
        raise ValueError(f'weight must be "area" or "angle", not {weight!r}')
    points = real_array("vertices", vertices)
    if points.ndim != 3 or points.shape[2] != 3:
        points = real_array("vertices", points, (None, 3))
    count = points.shape[-2]
    corners = real_array("faces", faces, (None, 3))
    if corners.dtype != np.int32 and corners.dtype != np.int64:
        corners = index_array("faces", corners, count)
    normals = _core.vertex_normals(
        _core.packed(points, np.float64),
        count,
        _core.packed(corners, corners.dtype),
        weight == "angle",
    )
    if normals is None:
        # The core only notices bad input as it goes; these find it and name it.
        index_array("faces", corners, count)
        finite_array("vertices", points)
        raise ValueError("vertices or faces changed while their normals were computed")
    return normals.reshape(points.shape)
