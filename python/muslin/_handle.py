"""What cloths, colliders and pins have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from . import _core
from ._checks import Floats, frozen
from ._world import World

if TYPE_CHECKING:
    from .scene import Scene

Record = TypeVar("Record")


class Handle(Generic[Record]):
    """Names one thing in a scene. It stays valid through snapshots, copies and pickles."""

    _table: ClassVar[str]
    _ended: ClassVar[str] = "removed from its scene"

    def __init__(self, scene: "Scene", key: int) -> None:
        self._scene, self._id = scene, key

    @property
    def id(self) -> int:
        """A number that nothing else in the scene has. `render` labels pixels with it."""
        return self._id

    @property
    def _records(self) -> dict[int, Record]:
        records: dict[int, Record] = getattr(self._scene._world.contents, self._table)
        return records

    @property
    def _record(self) -> Record:
        try:
            return self._records[self._id]
        except KeyError:
            raise ValueError(
                f"{type(self).__name__.lower()} {self._id} has been {self._ended}, "
                "or was made after a snapshot that has been restored"
            ) from None

    @contextmanager
    def _open(self) -> Iterator[tuple[World, Record]]:
        with self._scene._world as world:
            yield world, self._record

    def _force(self, on_pin: bool, part: int = 0) -> Floats:
        with self._open() as (world, _):
            slot = world.contents.force_slots.get(self._id, -1)
            slot = slot if on_pin else 2 * slot + part
            return frozen(np.array(_core.read_force(world.solver, slot, on_pin)))

    def _own(self, name: str, other: Any, kind: type) -> None:
        """Check that an argument is a live handle of the same scene."""
        self._scene._check_handle(name, other, kind)
