"""Steps many scenes side by side."""

from collections.abc import Iterable
from contextlib import ExitStack

from . import _core
from ._machine import thread_count
from .errors import SimulationError
from .scene import Scene, step_length


def step_all(scenes: Iterable[Scene], dt: float = 1 / 60, threads: int | None = None) -> None:
    """Step each scene, across the cores, with the same bits as stepping them one at a time.

    A scene that fails is left at the start of its step while the others complete theirs. The
    error then names each such scene by its place in ``scenes``.
    """
    seconds, count, listed = step_length(dt), thread_count(threads), list(scenes)
    first: dict[int, int] = {}
    for place, scene in enumerate(listed):
        if not isinstance(scene, Scene):
            raise TypeError(f"scenes[{place}] must be a Scene, not {type(scene).__name__}")
        if first.setdefault(id(scene), place) != place:
            raise ValueError(f"scenes[{place}] is the same scene as scenes[{first[id(scene)]}]")
    with ExitStack() as stack:
        worlds = [stack.enter_context(scene._world) for scene in listed]
        for world in worlds:
            world.prepare()
        try:
            outcomes = _core.step_many(tuple(world.solver for world in worlds), seconds, count)
        finally:
            for world in worlds:
                world.catch_up()
        failures: list[tuple[int, Exception]] = []
        for place, outcome in enumerate(outcomes):
            try:
                if outcome:
                    worlds[place].report(outcome, stacklevel=3)
            except (SimulationError, MemoryError) as error:
                failures.append((place, error))
    if failures:
        kind = type(failures[0][1])
        raise kind("; ".join(f"scenes[{place}]: {error}" for place, error in failures))
