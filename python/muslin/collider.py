"""Solid things that cloth lies on, is held by or is pushed by."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._attachment import attached_positions
from ._checks import Floats, Indices, affine, frozen, number
from ._handle import Handle
from ._limits import places
from ._records import IDENTITY, ColliderRecord, Outline
from ._world import World, arrived
from .mesh import Mesh, trusted_mesh
from .shapes import grid


def checked_friction(value: object) -> float:
    return number("friction", value, at_least=0, at_most=1e3)


def new_record(
    kind: Literal["plane", "sphere", "capsule", "mesh"],
    shape: Mesh,
    vertices: ArrayLike,
    faces: ArrayLike,
    friction: object,
) -> ColliderRecord:
    """A collider at rest, whose outline has these vertices and faces."""
    points = frozen(np.asarray(vertices, np.float64))
    triangles: Indices = np.asarray(faces, np.int32).reshape(-1, 3)
    outline = Outline(points, triangles)
    return ColliderRecord(kind, outline, shape, checked_friction(friction), (points, points))


def square_on_plane(point: Floats, normal: Floats) -> Mesh:
    """A square metre of a plane, to draw it by."""
    across = np.cross(np.roll((0, 1, 0), int(abs(normal[1]) > 0.9)), normal)
    across /= np.sqrt(np.square(across).sum())
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([across, np.cross(normal, across), normal, point])
    return grid(2, 2, transform=matrix)


def _rigid(transform: ArrayLike) -> Floats:
    matrix = np.array(affine("transform", transform))
    places("the translation of transform", matrix[:3, 3])
    turn = matrix[:3, :3]
    for _ in range(3):
        off = (turn[:, None] * turn).sum(axis=2) - IDENTITY[:3, :3]
        error = np.abs(off).max()
        if not error < 1e-3:
            raise ValueError(
                "transform must only rotate and translate, but it scales or shears; "
                "use deform_to to change a mesh's shape"
            )
        if error < 1e-14:
            break
        # Rotations that were rounded, as float32 ones are, would drag the cloth as they turn.
        turn -= (off[:, :, None] * turn).sum(axis=1) / 2
    (a, b, c), (d, e, f), (g, h, i) = turn.tolist()
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0:
        raise ValueError("transform must only rotate and translate, but it mirrors")
    return frozen(matrix)


class Collider(Handle[ColliderRecord]):
    """A plane, sphere, capsule or mesh in a scene. It moves only as it is told to."""

    _table = "colliders"

    def __repr__(self) -> str:
        kind = self.kind if self._id in self._records else "removed"
        return f"<Collider {self._id}: {kind}>"

    @property
    def kind(self) -> str:
        """One of "plane", "sphere", "capsule" and "mesh"."""
        return self._record.kind

    @property
    def shape(self) -> Mesh:
        """A mesh to draw it by, before its transform. A plane's is one square metre."""
        return self._record.shape

    @property
    def transform(self) -> Floats:
        """The 4x4 that it has reached, from where it was added or last deformed to."""
        return self._record.poses[0]

    @property
    def mesh(self) -> Mesh:
        """`shape` where it is now."""
        record = self._record
        pose = record.poses[0]
        return record.shape if pose is IDENTITY else record.shape.transformed(pose)

    @property
    def center(self) -> Floats:
        """(3,): a plane's point, or the middle of the bounds of `shape`, where it is now."""
        record = self._record
        return frozen(_moved(record.poses[0], np.array([record.centre]))[0])

    @property
    def friction(self) -> float:
        """Coulomb's coefficient between it and any cloth."""
        return self._record.friction

    @friction.setter
    def friction(self, value: float) -> None:
        with self._open() as (world, record):
            self._records[self._id] = replace(record, friction=checked_friction(value))
            world.unsent.add("colliders")

    @property
    def force(self) -> Floats:
        """(3,) in N: what the cloth exerted on it, averaged over the last step."""
        return self._force(on_pin=False)

    @property
    def torque(self) -> Floats:
        """(3,) in N m, about `center`: what the cloth exerted, averaged over the last step."""
        return self._force(on_pin=False, part=1)

    def move_to(self, transform: ArrayLike, teleport: bool = False) -> None:
        """Move it rigidly, over the next step, to a 4x4 relative to where it was added.

        Its centre goes in a straight line while it turns the shorter way round. With
        ``teleport`` it is there at once, and pushes nothing on the way.
        """
        with self._open() as (world, record):
            pose, now = _rigid(transform), record.poses[0]
            poses = now, now if np.array_equal(pose, now) else pose
            self._aim(world, replace(record, poses=poses), teleport)

    def deform_to(self, vertices: ArrayLike, teleport: bool = False) -> None:
        """Move a mesh's (n,3) vertices, over the next step, to these places in the world.

        Later transforms are relative to that shape.
        """
        with self._open() as (world, record):
            if record.kind != "mesh":
                raise TypeError(f"deform_to is for meshes; move a {record.kind} with move_to")
            target = places("vertices", vertices, record.vertices[0].shape)
            now, shape = record.vertices[0], record.shape
            if record.poses[0] is not IDENTITY:
                now = _moved(record.poses[0], now)
                shape = trusted_mesh(now, shape.faces, shape.uv)
            ends = now, now if np.array_equal(target, now) else target
            deforming = replace(record, shape=shape, vertices=ends, poses=(IDENTITY, IDENTITY))
            self._aim(world, deforming, teleport)

    def _aim(self, world: World, record: ColliderRecord, teleport: bool) -> None:
        for key, pin in world.contents.pins.items():
            if pin.attachment and pin.attachment.collider == self._id:
                targets = attached_positions(pin.attachment, record)
                world.contents.pins[key] = replace(pin, targets=targets)
                world.unsent.add("pins")
        if teleport:
            record = arrived(record)
            _core.forget_contacts(world.solver)
        self._records[self._id] = record
        world.unsent.add("colliders")


def _moved(pose: Floats, points: Floats) -> Floats:
    return np.asarray(_core.transform_points(pose, points))
