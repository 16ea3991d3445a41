"""Vertices that are held."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, Indices, frozen
from ._handle import Handle
from ._limits import places
from ._records import PinRecord
from ._world import World


class Pin(Handle[PinRecord]):
    """Holds some of a cloth's vertices. It is false if it holds none, or has been released."""

    _table = "pins"
    _ended = "released"

    def __repr__(self) -> str:
        holds = f"{len(self)} vertices" if self._id in self._records else "released"
        return f"<Pin {self._id}: {holds}>"

    def __len__(self) -> int:
        return len(self.indices) if self._id in self._records else 0

    @property
    def indices(self) -> Indices:
        """(k,) the vertices that it holds."""
        return self._record.indices

    @property
    def targets(self) -> Floats:
        """(k,3) where they will be after the next step."""
        return self._record.targets

    @property
    def force(self) -> Floats:
        """(3,) in N: what the cloth exerted on it, averaged over the last step."""
        return self._force(on_pin=True)

    def move_to(self, positions: ArrayLike) -> None:
        """Move it over the next step: to (k,3) places, or as a whole to a (3,) centroid."""
        with self._open() as (world, record):
            self._aim(world, self._spread("positions", positions, record, relative=False))

    def move_by(self, offset: ArrayLike) -> None:
        """Move its targets by a (3,) offset, or by (k,3) of them, over the next step."""
        with self._open() as (world, record):
            self._aim(world, self._spread("offset", offset, record, relative=True))

    def release(self) -> None:
        """Let go. The vertices keep their velocities. Releasing it again does nothing."""
        with self._scene._world as world:
            if self._records.pop(self._id, None) is not None:
                world.unsent.add("pins")

    @staticmethod
    def _spread(name: str, value: ArrayLike, record: PinRecord, relative: bool) -> Floats:
        given, targets = places(name, value, None), record.targets
        if given.shape not in ((3,), targets.shape):
            raise ValueError(f"{name} must have shape (3,) or {targets.shape}, not {given.shape}")
        if relative or not len(targets):
            return places("the pin's target", targets + given, None)
        return given if given.ndim == 2 else frozen(np.add(targets - targets.mean(axis=0), given))

    def _aim(self, world: World, targets: Floats) -> None:
        self._records[self._id] = replace(self._record, targets=targets, attachment=None)
        world.unsent.add("pins")
