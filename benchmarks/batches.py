"""Times replay, batches, control calls, busy processes and the Gymnasium environments.

    python benchmarks/batches.py [replay] [batch] [controls] [busy] [envs]

`batch` and `busy` need two idle cores. Each figure is the best of several runs.
"""

import copy
import itertools
import multiprocessing
import pickle
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Barrier

import numpy as np

import muslin as ms
import scenes
from seeing import report


def microseconds(call: Callable[[], object], number: int = 50) -> str:
    return f"{1e6 * min(timeit.repeat(call, number=number, repeat=25)) / number:.1f} µs"


def replay() -> None:
    scene = scenes.drape(64, threads=1).scene
    for _ in range(60):
        scene.step()
    saved, stored = scene.snapshot(), pickle.dumps(scene)
    report("restore, 64 x 64 in contact", microseconds(lambda: scene.restore(saved)), "1 ms")
    report("snapshot", microseconds(scene.snapshot, 20))
    report("deepcopy", microseconds(lambda: copy.deepcopy(scene), 20))
    report(f"pickle, {len(stored) / 1e6:.1f} MB", microseconds(lambda: pickle.dumps(scene), 5))
    report("unpickle", microseconds(lambda: pickle.loads(stored), 5))


def towel(seed: int) -> ms.Scene:
    """A towel that is about to land on a ball, somewhere."""
    scene = ms.Scene(threads=1)
    scene.add_plane()
    scene.add_sphere((*np.random.default_rng(seed).uniform(-0.1, 0.1, 2), 0.05), 0.05)
    scene.add_cloth(ms.grid(24, 24, size=(0.4, 0.4)).translated((0, 0, 0.105)))
    return scene


def batch() -> None:
    towels, frames = [towel(seed) for seed in range(256)], 6
    for _ in range(frames):
        ms.step_all(towels)
    starts = [scene.snapshot() for scene in towels]
    least = {1: np.full(frames, np.inf), 2: np.full(frames, np.inf)}
    for threads in (1, 2) * 5:
        for scene, start in zip(towels, starts, strict=True):
            scene.restore(start)
        step = partial(ms.step_all, towels, threads=threads)
        times = [timeit.timeit(step, number=1) for _ in range(frames)]
        least[threads] = np.minimum(least[threads], times)
    for threads, times in least.items():
        report(f"256 towels on {threads} threads", f"{256 / times.mean():.0f} steps a second")
    report("two threads against one", f"{least[1].sum() / least[2].sum():.2f} times", "1.9 times")


def controls() -> None:
    scene = ms.Scene(threads=1)
    report("step, with nothing to do", microseconds(scene.step))
    box = scene.add_collider(ms.box())
    poses = itertools.cycle([np.eye(4), np.eye(4) + 1e-3 * np.eye(4, k=3)])
    shapes = itertools.cycle([box.shape.vertices, 1.001 * box.shape.vertices])
    report("move_to and step", microseconds(lambda: (box.move_to(next(poses)), scene.step())))
    report("deform_to and step", microseconds(lambda: (box.deform_to(next(shapes)), scene.step())))
    report("force", microseconds(lambda: box.force))
    cloth = scene.add_cloth(ms.grid(24, 24).translated((0, 0, 5)))
    pin = cloth.pin(range(24))
    report("Pin.move_to", microseconds(lambda: pin.move_to(pin.targets)))
    scene.step()
    report("positions, 24 x 24", microseconds(lambda: cloth.positions))


def _swing_for_a_while(threads: int | None, together: Barrier) -> None:
    scene = scenes.swing(128, threads=threads).scene
    scene.step()
    together.wait()
    for _ in range(30):
        scene.step()
    together.wait()


def _two_processes(threads: int | None) -> float:
    together = multiprocessing.Barrier(3)
    workers = [
        multiprocessing.Process(target=_swing_for_a_while, args=(threads, together))
        for _ in range(2)
    ]
    for worker in workers:
        worker.start()
    together.wait()
    seconds = timeit.timeit(together.wait, number=1)
    for worker in workers:
        worker.join()
    return seconds


def busy() -> None:
    single, default = np.min([(_two_processes(1), _two_processes(None)) for _ in range(7)], axis=0)
    report(
        "two busy processes, against 1 thread each", f"{default / single:.2f} times as long", "1"
    )


def _steps_a_second(name: str) -> float:
    """Over episodes in which the pickers take two corners and wave them about at random."""
    import gymnasium

    env = gymnasium.make(f"muslin.envs:{name}Towel-v0")
    table = env.unwrapped.table
    seconds, steps = 0.0, 0
    for seed in range(4):
        env.reset(seed=seed)
        table.pickers = table.towel.positions[[0, 16]]
        actions = np.random.default_rng(seed).uniform(-1, 1, (15, 8)).repeat(10, axis=0)
        actions[:, 3::4] = 1
        began = time.process_time()
        for action in actions:
            env.step(action)
        seconds, steps = seconds + time.process_time() - began, steps + len(actions)
    return steps / seconds


def envs() -> None:
    for name in ("Flatten", "Fold"):
        report(
            f"{name}Towel-v0", f"{max(_steps_a_second(name) for _ in range(3)):.0f} steps a second"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (replay, batch, controls, busy, envs)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
