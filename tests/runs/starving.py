"""What test_memory.py runs in processes of their own. Each returns how often memory ran out."""

import copy
import ctypes
import itertools
import pickle
import resource
from pathlib import Path

import episodes
from episodes import MIDDLE, begin, digest

import muslin as ms
import scenes


def _fails_cleanly(scene, action, starve):
    """Whether the action ran out of memory. If so, it must have changed nothing, and then work."""
    before = digest(scene)
    try:
        starve(lambda: action(scene))
    except MemoryError:
        assert digest(scene) == before
        action(scene)
        return True
    return False


def _at_each_allocation(make, action):
    left = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations_left")
    action(wanted := make())
    wanted.step(1e-3)
    for count in itertools.count():

        def starve(call, count=count):
            left.value = count
            try:
                call()
                assert left.value >= 0, f"the failure of allocation {count} went unnoticed"
            finally:
                left.value = -1

        if not _fails_cleanly(scene := make(), action, starve):
            return count
        scene.step(1e-3)
        assert digest(scene) == digest(wanted), f"after the failure of allocation {count}"


def first_step():
    return _at_each_allocation(lambda: begin(episodes.sewing), lambda scene: scene.step(1e-3))


def step_in_contact():
    middle = begin(episodes.moving_colliders, MIDDLE)
    middle.colliders[0].move_to(middle.colliders[0].transform)
    return _at_each_allocation(lambda: copy.copy(middle), lambda scene: scene.step(4e-3))


def tearing_step():
    middle = begin(episodes.tearing, MIDDLE)
    return _at_each_allocation(lambda: copy.copy(middle), ms.Scene.step)


def cut():
    whole = begin(episodes.sewing, 1)
    return _at_each_allocation(
        lambda: copy.copy(whole), lambda scene: scene.cloths[0].cut((0, 0, 0), (0, 1, 0))
    )


def restore():
    other, stored = begin(episodes.sewing, 1), pickle.dumps(begin(episodes.contact, 4).snapshot())
    return _at_each_allocation(
        lambda: copy.copy(other), lambda scene: scene.restore(pickle.loads(stored))
    )


def under_a_cap():
    def step(scene):
        scene.step(1e-4)

    step(wanted := scenes.drape(120, threads=2).scene)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    for count in itertools.count():

        def starve(call, spare=count * 2**22):
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + spare, hard))
            try:
                call()
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (soft, hard))

        failed = _fails_cleanly(scene := scenes.drape(120, threads=2).scene, step, starve)
        assert digest(scene) == digest(wanted)
        if not failed:
            return count
