"""One moment of a scene as plain read-only data: what recordings hold and pictures show.

An array that did not change since the frame before is the very same object in both frames. That
keeps recordings small, and lets whatever reads them find a change of faces or shape with ``is``.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import Floats, Indices, frozen
from .mesh import Mesh

if TYPE_CHECKING:
    from .cloth import Cloth
    from .collider import Collider
    from .scene import Scene

_Array = TypeVar("_Array", bound=NDArray[Any])
_UNREAD = frozen(np.full(3, np.nan))


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Structure:
    """What only tearing and cutting change in a cloth. Most fields are those of `Cloth`."""

    faces: Indices
    uv: Floats | None
    rest_vertices: Floats
    source_vertex: Indices
    springs: Indices
    torn_edges: Indices
    #: (m, 2, 2) takes a face's sides from corner 0 to what were unit vectors of warp and weft.
    grain: Floats


@dataclass(frozen=True, eq=False, slots=True)
class PinState:
    """The vertices that a pin holds, and the force on it in N."""

    id: int
    indices: Indices
    force: Floats


@dataclass(frozen=True, eq=False, slots=True)
class ClothState:
    """A cloth at one moment."""

    id: int
    structure: Structure
    positions: Floats
    pins: tuple[PinState, ...]

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.positions, self.structure.faces, self.structure.uv)

    @property
    def stretch(self) -> Floats:
        """(m,) the larger of each face's warp and weft strain."""
        return _core.face_stretch(self.positions, self.structure.faces, self.structure.grain)

    @property
    def pinned(self) -> Indices:
        """The vertices of all its pins."""
        return np.concatenate([np.empty(0, np.int32), *(pin.indices for pin in self.pins)])


@dataclass(frozen=True, eq=False, slots=True)
class ColliderState:
    """A collider at one moment. ``vertices`` are its shape before ``transform``."""

    id: int
    kind: str
    vertices: Floats
    faces: Indices
    uv: Floats | None
    transform: Floats
    force: Floats
    torque: Floats

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.vertices, self.faces, self.uv).transformed(self.transform)


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """A scene at one moment."""

    time: float
    wind_speed: float
    energy: float
    cloths: tuple[ClothState, ...]
    colliders: tuple[ColliderState, ...]

    def __repr__(self) -> str:
        counts = f"{len(self.cloths)} cloths, {len(self.colliders)} colliders"
        return f"<Frame at {self.time:.4g} s: {counts}>"


def _shared(array: _Array, earlier: _Array | None) -> _Array:
    """The earlier array where the two hold the same values."""
    if earlier is not None and (array is earlier or np.array_equal(array, earlier)):
        return earlier
    return array


def _grain(cloth: Cloth) -> Floats:
    with cloth._open() as world:
        world.prepare()
        return frozen(_core.read_grain(world.solver, list(world.contents.cloths).index(cloth.id)))


def capture_cloth(cloth: Cloth, earlier: ClothState | None = None) -> ClothState:
    """The state of a cloth, sharing with ``earlier`` whatever did not change."""
    structure = earlier.structure if earlier else None
    if not (structure and structure.faces is cloth.faces and structure.springs is cloth.springs):
        structure = Structure(
            cloth.faces,
            cloth.uv,
            cloth.rest_mesh.vertices,
            cloth.source_vertex,
            cloth.springs,
            cloth.torn_edges,
            _grain(cloth),
        )
    held = {pin.id: pin.indices for pin in earlier.pins} if earlier else {}
    pins = tuple(
        PinState(pin.id, _shared(pin.indices, held.get(pin.id)), pin.force) for pin in cloth.pins
    )
    return ClothState(cloth.id, structure, cloth.positions, pins)


def _capture_collider(
    collider: Collider, earlier: ColliderState | None, loads: bool
) -> ColliderState:
    shape = collider.shape
    return ColliderState(
        collider.id,
        collider.kind,
        shape.vertices,
        _shared(shape.faces, earlier.faces if earlier else None),
        None if shape.uv is None else _shared(shape.uv, earlier.uv if earlier else None),
        collider.transform,
        *((collider.force, collider.torque) if loads else (_UNREAD, _UNREAD)),
    )


def capture(scene: Scene, earlier: Frame | None = None, loads: bool = True) -> Frame:
    """The state of a scene, sharing with ``earlier`` whatever did not change.

    A picture needs neither the energy nor the loads on colliders; without ``loads`` they are NaN.
    """
    cloths = {cloth.id: cloth for cloth in earlier.cloths} if earlier else {}
    colliders = {collider.id: collider for collider in earlier.colliders} if earlier else {}
    return Frame(
        scene.time,
        scene.wind_speed,
        scene.energy if loads else np.nan,
        tuple(capture_cloth(cloth, cloths.get(cloth.id)) for cloth in scene.cloths),
        tuple(_capture_collider(each, colliders.get(each.id), loads) for each in scene.colliders),
    )
