"""Running out of memory, and leaks. Both are watched through glibc."""

import contextlib
import copy
import ctypes
import gc
import os
import pickle
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import episodes
import pytest

import muslin as ms

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
with_the_usual_allocator = pytest.mark.skipif(
    "san.so" in os.environ.get("LD_PRELOAD", ""), reason="a sanitizer has its own allocator"
)


def failures_in(name, **environment):
    path = os.pathsep.join([str(HERE), *sys.path])
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", f"import starving; print(starving.{name}())"],
        env={**os.environ, "PYTHONPATH": path, **environment},
        stdout=subprocess.PIPE,
        timeout=600,
        check=True,
    )
    return int(done.stdout)


@pytest.fixture(scope="module")
def failing_allocator(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = tmp_path_factory.mktemp("allocator") / "failing.so"
    command = ["cc", "-shared", "-fPIC", HERE / "failing_allocator.c", "-o", library, "-ldl"]
    subprocess.run(command, check=True)
    return f"{library} {os.environ.get('LD_PRELOAD', '')}"


@pytest.mark.parametrize(
    "name", ["first_step", "step_in_contact", "tearing_step", "cut", "restore"]
)
def test_any_allocation_may_fail_and_the_scene_goes_on_bit_for_bit(name, failing_allocator):
    assert failures_in(name, LD_PRELOAD=failing_allocator) > 10


@with_the_usual_allocator
def test_a_cap_on_memory_raises_memory_error_and_the_scene_goes_on():
    # Large blocks then go back to the system when freed, and so count against the cap again.
    assert failures_in("under_a_cap", MALLOC_MMAP_THRESHOLD_="65536") >= 3


class MallocInfo(ctypes.Structure):
    NAMES = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = tuple((name, ctypes.c_size_t) for name in NAMES.split())


def assert_no_leak(action, times):
    """After many calls, neither malloc nor Python holds more, and no cycle was left to collect."""
    if not (mallinfo := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("needs glibc 2.33")
    mallinfo.restype = MallocInfo

    def held_after(count):
        for index in range(count):
            action(index)
        # Python's attribute cache, and the free lists that collecting empties, look like leaks.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        in_cycles, info = gc.collect(), mallinfo()
        return info.uordblks + info.hblkhd, sys.getallocatedblocks(), in_cycles

    gc.disable()
    try:
        before, after = held_after(times // 10), held_after(times)
    finally:
        gc.enable()
    # The smallest block is 32 bytes, so a leak of one in each call would be far past these.
    assert after[0] - before[0] < 8 * times + 20_000
    assert after[1] - before[1] < times / 4
    assert after[2] < times / 4


def small_scene():
    scene = ms.Scene(wind=ms.Wind(swing=(1, 0, 0)), threads=1)
    scene.add_plane((0, 0, -0.001))
    scene.add_cloth(ms.grid(2, 2, size=(0.1, 0.1))).pin([0])
    return scene


@with_the_usual_allocator
def test_a_hundred_thousand_steps_leak_nothing():
    scene = small_scene()
    floor, pin = scene.colliders[0], scene.cloths[0].pins[0]
    poses = [episodes.pose((x, 0, 0)) for x in (0, 1e-6)]

    def step(index):
        floor.move_to(poses[index % 2])
        pin.move_by((0, 0, 0))
        scene.step(1e-3)
        return floor.force

    assert_no_leak(step, 100_000)


@with_the_usual_allocator
def test_ten_thousand_dropped_scenes_leak_nothing():
    assert_no_leak(lambda _: small_scene().step(1e-3), 10_000)


@with_the_usual_allocator
def test_episodes_of_grabs_tears_copies_and_refusals_leak_nothing():
    scene = episodes.begin(episodes.tearing, episodes.MIDDLE)
    start, cloth = scene.snapshot(), scene.cloths[0]

    def episode(_):
        scene.restore(start)
        ms.step_all([scene])
        cloth.pin([50], to=scene.add_collider(ms.box().translated((0, 0, 5)))).release()
        cloth.cut((0, 0, 0), (1, 0, 0))
        assert pickle.loads(pickle.dumps(copy.deepcopy(scene))).energy == scene.energy
        with contextlib.suppress(ValueError):
            scene.colliders[0].move_to(2 * episodes.pose())

    assert_no_leak(episode, 200)
