"""The triangle mesh, and its transforms."""

import os
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._checks import (
    Floats,
    Indices,
    affine,
    direction,
    finite_array,
    frozen,
    index_array,
    number,
    real_array,
    vector,
)

MAX_ELEMENTS = 100_000_000
"""The most vertices or faces that a mesh may have."""

MAX_COORDINATE = 1e100
"""Queries and cuts multiply up to three coordinates, and the product must stay finite."""

# Corner uv is larger than the vertices and faces together, so builders put off making it.
_LazyUv = Floats | Callable[[], Floats] | None


class MeshLike(Protocol):
    """Any object with vertices and faces, such as a ``trimesh.Trimesh``."""

    @property
    def vertices(self) -> ArrayLike: ...
    @property
    def faces(self) -> ArrayLike: ...


def check_size(what: str, count: float, limit: int = MAX_ELEMENTS) -> None:
    """Refuse a request for more elements than the limit, before any work is done."""
    if count > limit:
        asked = f"{count:,.0f}" if count < 1e18 else "over 1e18"
        raise ValueError(f"{what}: {asked} is past the limit of {limit:,}")


def within_reach(name: str, coordinates: Floats) -> Floats:
    """The coordinates, unless one is past `MAX_COORDINATE`."""
    if max(-coordinates.min(initial=0), coordinates.max(initial=0)) > MAX_COORDINATE:
        raise ValueError(f"{name} must lie within {MAX_COORDINATE:g} of the origin")
    return coordinates


class Mesh:
    """An immutable triangle mesh.

    ``vertices`` is (n,3) and ``faces`` (m,3). ``uv`` is (m,3,2), one pair for each corner of
    each face, or (n,2), one for each vertex. The arrays are copied.
    """

    __slots__ = ("__weakref__", "_faces", "_uv", "_vertices")
    _vertices: Floats
    _faces: Indices
    _uv: _LazyUv

    def __init__(self, vertices: ArrayLike, faces: ArrayLike, uv: ArrayLike | None = None) -> None:
        vertices = real_array("vertices", vertices, (None, 3))
        faces = real_array("faces", faces, (None, 3))
        check_size("vertices", len(vertices))
        check_size("faces", len(faces))
        self._vertices = finite_array("vertices", vertices)
        self._faces = index_array("faces", faces, len(vertices))
        self._uv = None if uv is None else _corner_uv(uv, len(vertices), self._faces)

    @property
    def vertices(self) -> Floats:
        """(n,3) float64, read-only."""
        return self._vertices

    @property
    def faces(self) -> Indices:
        """(m,3) int32, read-only. Corners run anticlockwise, seen from the front."""
        return self._faces

    @property
    def uv(self) -> Floats | None:
        """(m,3,2) float64, read-only, or None."""
        uv = self._uv
        if callable(uv):
            self._uv = uv = frozen(uv())
        return uv

    def __repr__(self) -> str:
        uv = "" if self._uv is None else ", with uv"
        return f"<Mesh of {len(self._vertices)} vertices and {len(self._faces)} faces{uv}>"

    def _repr_html_(self) -> str:
        from .viz.html import display_html

        return display_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self._vertices, self._faces, self.uv)

    @staticmethod
    def load(path: str | os.PathLike[str], scale: float = 1, up: str | None = None) -> "Mesh":
        """Read an OBJ, PLY, STL or GLB file, keeping the order and count of its vertices.

        ``scale`` is the file's unit in metres. ``up`` is the file's up axis, ``"y"`` or ``"z"``;
        None means y for GLB and z otherwise. STL is welded, and polygons are triangulated.
        """
        from .io.mesh_files import load_mesh

        return load_mesh(path, scale, up)

    def save(self, path: str | os.PathLike[str], up: str | None = None) -> None:
        """Write an OBJ, PLY, STL or GLB file, whole or not at all. ``up`` is as for `load`."""
        from .io.mesh_files import save_mesh

        save_mesh(self, path, up)

    def welded(self, tolerance: float = 0.0) -> "Mesh":
        """The mesh with vertices within ``tolerance`` merged, less the faces that collapse."""
        from .welding import welded_mesh

        return welded_mesh(self._vertices, self._faces, self.uv, tolerance)

    def transformed(self, transform: ArrayLike) -> "Mesh":
        """The mesh under a 4x4 matrix. Mirroring reverses the faces, so normals stay outward."""
        matrix = affine("transform", transform)
        vertices = _core.transform_points(matrix, self._vertices)
        if vertices is None:
            raise ValueError("transform moves a vertex too far for a float to hold")
        if not _mirrors(matrix):
            return trusted_mesh(vertices, self._faces, self._uv)
        uv = None if self.uv is None else self.uv.take([0, 2, 1], axis=1)
        return trusted_mesh(vertices, self._faces.take([0, 2, 1], axis=1), uv)

    def translated(self, offset: ArrayLike) -> "Mesh":
        """The mesh moved by a (3,) offset."""
        matrix = np.eye(4)
        matrix[:3, 3] = vector("offset", offset)
        return self.transformed(matrix)

    def scaled(self, factor: ArrayLike) -> "Mesh":
        """The mesh scaled about the origin, by one factor or one for each axis."""
        factors = finite_array("factor", factor)
        if factors.shape not in ((), (3,)):
            raise ValueError(f"factor must be one number or three, not of shape {factors.shape}")
        return self.transformed(np.diag([*np.broadcast_to(factors, 3), 1.0]))

    def rotated(self, axis: ArrayLike, degrees: float) -> "Mesh":
        """The mesh turned about an axis through the origin, by the right-hand rule."""
        x, y, z = unit = direction("axis", axis)
        cos, sin = _core.unit_circle(np.array([number("degrees", degrees) % 360 / 360]))[0]
        along = unit[:, None] * unit
        across = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        matrix = np.eye(4)
        matrix[:3, :3] = along + cos * (np.eye(3) - along) + sin * across
        return self.transformed(matrix)


def passing_uv(mesh: Mesh) -> Floats | None:
    """A mesh's uv, which it is not made to keep."""
    return mesh._uv() if callable(mesh._uv) else mesh._uv


def trusted_mesh(vertices: Floats, faces: Indices, uv: _LazyUv = None) -> Mesh:
    """A mesh that takes over contiguous arrays known to be valid, with no check or copy."""
    mesh = Mesh.__new__(Mesh)
    mesh._vertices, mesh._faces = frozen(vertices), frozen(faces)
    mesh._uv = frozen(uv) if isinstance(uv, np.ndarray) else uv
    return mesh


def as_mesh(name: str, value: object) -> Mesh:
    """The argument ``name`` as a `Mesh`, from any object with vertices and faces."""
    if isinstance(value, Mesh):
        return value
    vertices, faces = getattr(value, "vertices", None), getattr(value, "faces", None)
    if vertices is None or faces is None:
        raise TypeError(
            f"{name} must be a Mesh or have .vertices and .faces, not {type(value).__name__}"
            + ("; read a file with Mesh.load" if isinstance(value, str) else "")
        )
    # trimesh keeps its uv in `visual`, and some of its edits leave that out of date.
    texture = getattr(getattr(value, "visual", None), "uv", None)
    fits = texture is not None and np.shape(texture) == (len(vertices), 2)
    uv = getattr(value, "uv", texture if fits else None)
    try:
        return Mesh(vertices, faces, uv)
    except (ValueError, TypeError, IndexError) as error:
        raise type(error)(f"{name}: {error}") from None


def _corner_uv(uv: ArrayLike, vertex_count: int, faces: Indices) -> Floats:
    given = finite_array("uv", uv)
    if given.shape == (len(faces), 3, 2):
        return given
    if given.shape == (vertex_count, 2):
        return frozen(given.take(faces, axis=0))
    raise ValueError(
        f"uv must have shape ({len(faces)}, 3, 2), for each corner, or ({vertex_count}, 2), "
        f"for each vertex, not {given.shape}"
    )


def _mirrors(matrix: Floats) -> bool:
    # Rows are scaled first, so that the determinant neither overflows nor underflows.
    (a, b, c), (d, e, f), (g, h, i) = (
        [entry / (max(map(abs, row)) or 1) for entry in row] for row in matrix[:3, :3].tolist()
    )
    return bool(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0)
