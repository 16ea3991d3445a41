"""The code path and the thread count."""

import os

from . import _core
from ._checks import integer

MAX_THREADS = 64


def apply_simd_setting() -> None:
    """Switch to the code path that ``MUSLIN_SIMD`` names, if it names one."""
    name = os.environ.get("MUSLIN_SIMD")
    if not name:
        return
    if name not in _core.simd_paths():
        choices = ", ".join(_core.simd_paths())
        raise ValueError(f"MUSLIN_SIMD={name} cannot run on this processor; use one of {choices}")
    _core.use_simd(name)


def usable_cpus() -> int:
    """How many CPUs this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """The number of threads that a ``threads`` argument stands for."""
    wanted = usable_cpus() if threads is None else integer("threads", threads, at_least=1)
    return min(wanted, MAX_THREADS)


def build_info() -> dict[str, object]:
    """The code path in use, those that this processor can run, and the default thread count."""
    return {
        "simd": _core.simd_in_use(),
        "simd_available": _core.simd_paths(),
        "threads": thread_count(None),
    }
