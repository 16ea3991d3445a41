"""Immutable descriptions of what a scene holds. Snapshots and copies share them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from . import _core
from ._checks import Floats, Indices, frozen
from ._edges import grid_springs, torn_edges
from .materials import Fabric, Springs, material_numbers
from .mesh import Mesh
from .welding import weld
from .wind import Wind

IDENTITY = frozen(np.eye(4))
NO_PAIRS: Indices = frozen(np.empty((0, 2), np.int32))


@dataclass(frozen=True)
class Settings:
    gravity: tuple[float, ...]
    wind: Wind | None
    air_density: float
    strain_tolerance: float
    substeps: int | None
    passes: int
    threads: int | None

    def numbers(self, threads: int) -> Floats:
        """The core's ``Settings``."""
        wind = self.wind or Wind()
        vectors = np.pad(np.array([self.gravity, wind.mean, wind.swing]), ((0, 0), (0, 1)))
        gusts = [wind.period, wind.turbulence, wind.seed % 2**53]
        solver = [self.strain_tolerance, self.substeps or 0, self.passes, threads]
        return np.array([*vectors.ravel(), *gusts, self.air_density, *solver])


@dataclass(frozen=True, eq=False)
class ClothRecord:
    given: Mesh
    rest: Floats | None
    """The rest vertices as given, or None where the uv are the pattern."""
    uv: Floats | None
    fabric: Fabric | Springs
    self_collision: bool
    pressure: float
    faces: Indices
    parents: Indices
    """The vertex that each one after the given ones was torn from."""

    @property
    def vertex_count(self) -> int:
        return len(self.given.vertices) + len(self.parents)

    @cached_property
    def source_vertex(self) -> Indices:
        source = np.arange(self.vertex_count, dtype=np.int32)
        for vertex, parent in enumerate(self.parents.tolist(), len(self.given.vertices)):
            source[vertex] = source[parent]
        return frozen(source)

    def extended(self, given: Floats) -> Floats:
        """Values for the given vertices, repeated for those that were torn from them."""
        return given[self.source_vertex] if len(self.parents) else given

    @property
    def rest_corners(self) -> Floats:
        """(m,3,3)."""
        if self.rest is None:
            return np.pad(np.asarray(self.uv), ((0, 0), (0, 0), (0, 1)))
        return self.rest[self.given.faces]

    @cached_property
    def area(self) -> float:
        a, b, c = self.rest_corners.transpose(1, 0, 2)
        return float(np.sqrt(np.square(np.cross(b - a, c - a)).sum(axis=1)).sum() / 2)

    @cached_property
    def springs(self) -> Indices:
        if not isinstance(self.fabric, Springs):
            return NO_PAIRS
        return frozen(grid_springs(self.faces, self.rest_corners))

    @cached_property
    def torn_edges(self) -> Indices:
        return frozen(torn_edges(self.faces, self.given.faces)) if len(self.parents) else NO_PAIRS

    def kin(self) -> Indices:
        """For each vertex, the first that began in the same place."""
        _, group = weld(self.given.vertices)
        first = np.empty(len(group), np.int32)
        first[group[::-1]] = np.arange(len(group) - 1, -1, -1)
        return first[group[self.source_vertex] if len(self.parents) else group]

    def for_core(self, index: Indices) -> tuple[Any, ...]:
        numbers = material_numbers(self.fabric, self.self_collision)
        rest = None if self.rest is None else self.extended(self.rest)
        start = self.extended(self.given.vertices)
        return numbers, start, self.faces, rest, self.uv, self.springs, index


@dataclass(frozen=True, eq=False)
class Attachment:
    """Where pinned vertices are on a collider: on its faces, or in its own coordinates."""

    collider: int
    offsets: Floats
    faces: Indices | None = None
    barycentric: Floats | None = None


@dataclass(frozen=True, eq=False)
class PinRecord:
    cloth: int
    indices: Indices
    targets: Floats
    attachment: Attachment | None = None
    copies: Indices = field(default_factory=lambda: NO_PAIRS)
    """Vertices that were torn from pinned ones, each with its place in ``indices``."""

    def held(self) -> tuple[Indices, Floats]:
        """Every vertex that it holds, and the targets."""
        if not len(self.copies):
            return self.indices, self.targets
        return (
            np.concatenate([self.indices, self.copies[:, 0]]),
            np.concatenate([self.targets, self.targets[self.copies[:, 1]]]),
        )


@dataclass(frozen=True, eq=False)
class SeamRecord:
    """Stitches from vertices of one cloth to points on edges of the same or another."""

    cloths: tuple[int, int]
    vertices: Indices
    edges: Indices
    weights: Floats
    speeds: Floats


class Outline:
    """A collider's triangles, compiled on first use."""

    def __init__(self, vertices: Floats, faces: Indices) -> None:
        self.vertices, self.faces = vertices, faces

    def __reduce__(self) -> tuple[Any, ...]:
        return Outline, (self.vertices, self.faces)

    @cached_property
    def compiled(self) -> object:
        return _core.build_shape(self.vertices, self.faces) if len(self.faces) else None


@dataclass(frozen=True, eq=False)
class ColliderRecord:
    kind: Literal["plane", "sphere", "capsule", "mesh"]
    outline: Outline
    shape: Mesh
    """What to draw, before the transform."""
    friction: float
    vertices: tuple[Floats, Floats]
    """The outline's vertices before the transform: now, and after the next step."""
    poses: tuple[Floats, Floats] = (IDENTITY, IDENTITY)
    radius: float = 0.0
    normal: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def moves(self) -> bool:
        return self.vertices[0] is not self.vertices[1] or self.poses[0] is not self.poses[1]

    @cached_property
    def centre(self) -> tuple[float, ...]:
        """Of its bounds, before the transform."""
        by_axis = np.ascontiguousarray(self.vertices[0].T)
        return tuple(((by_axis.min(axis=1) + by_axis.max(axis=1)) / 2).tolist())

    def for_core(self) -> tuple[Any, ...]:
        geometry = self.outline.compiled, *self.vertices, *self.poses, self.centre, self.normal
        return *geometry, self.radius, self.friction, self.moves
