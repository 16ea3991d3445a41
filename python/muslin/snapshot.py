"""A scene's whole state, to go back to or to store."""

from dataclasses import dataclass
from typing import Any

from . import _core
from ._checks import Floats
from ._world import Contents, World


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Everything that a scene's next step depends on. It can be restored often, and pickled."""

    _contents: Contents
    _solver: object

    @classmethod
    def of(cls, world: World) -> "Snapshot":
        solver = _core.new_solver()
        _core.copy_state(solver, world.solver)
        return cls(world.contents.copy(), solver)

    @property
    def time(self) -> float:
        """The scene's time when it was taken."""
        return _core.read_clock(self._solver)[0]

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"

    def put_into(self, world: World) -> None:
        contents = self._contents.copy()
        # Numbers are never given out twice, so that a handle that has ended stays ended.
        contents.next_id = max(contents.next_id, world.contents.next_id)
        _core.copy_state(world.solver, self._solver)
        world.contents = contents
        world.resend()

    def __deepcopy__(self, memo: object) -> "Snapshot":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        world = World(self._contents, self._solver)
        motion = {
            key: (world.vertices(key), world.vertices(key, True)) for key in world.contents.cloths
        }
        exact = _core.store_solver(self._solver)
        return _unpickle, (self._contents, self.time, motion, _core.STATE_LAYOUT, exact)


def _unpickle(
    contents: Contents,
    time: float,
    motion: dict[int, tuple[Floats, Floats]],
    layout: int,
    exact: tuple[bytes, bytes, bytes],
) -> Snapshot:
    if layout == _core.STATE_LAYOUT:
        solver = _core.new_solver()
        _core.load_solver(solver, *exact)
        return Snapshot(contents, solver)
    # Another version's solver goes on from the same shapes and speeds, with a model of its own.
    contents.stale, contents.unplaced, contents.built_seams, contents.steps = True, motion, {}, 0
    return Snapshot(contents, _core.new_solver(time))
