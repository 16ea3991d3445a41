"""Times every public function and the command line on a tiny, a usual and a ten-times input.

    python benchmarks/survey.py [--limit SECONDS] [--list] [CASE ...]

A CASE selects those whose names hold it. Each figure is the CPU time and the added peak memory of
one call, on one thread, in a process of its own; that of a child process is left out of the
memory. The cases are ranked by the usual wait. "Growth"
is the last time over the one before: about 10 is linear, and a finer cloth, which needs shorter
substeps too, grows by up to 32.
"""

import argparse
import contextlib
import io
import math
import os
import tempfile
import time

from tqdm import tqdm

from footprint import in_fresh_process, peak_bytes
from survey_cases import CASES

VERTICES = {"Tiny": 100, "Usual": 3000, "Ten times": 30_000}


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(name: str, vertices: int) -> tuple[float, int]:
    """The seconds and the bytes of one call."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        call = CASES[name](vertices)
        start = _cpu_seconds()
        size = peak_bytes(call)
        return _cpu_seconds() - start, size


def survey(name: str, limit: float) -> tuple[float, str]:
    """A case's usual time, and its line of the table."""
    seconds, cells = [], []
    for vertices in VERTICES.values():
        try:
            taken, size = in_fresh_process(measure, name, vertices, limit=limit)
            cells.append(f"{1000 * taken:,.1f} ms, {size / 1e6:.1f} MB")
        except Exception as error:
            taken = math.inf
            cells.append(f"{type(error).__name__}: {str(error)[:60]}")
        seconds.append(taken)
    growth = f"{seconds[2] / seconds[1]:.1f}" if math.isfinite(sum(seconds)) else ""
    return seconds[1], f"| {name} | {' | '.join(cells)} | {growth} |"


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin, and would be timed.
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", default=[""])
    parser.add_argument("--limit", type=float, default=60, metavar="SECONDS", help="for one call")
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    names = [name for name in CASES if any(part in name for part in arguments.cases)]
    if not names:
        parser.error("no case has such a name; see --list")
    if arguments.list:
        print(*names, sep="\n")
        return
    lines = [survey(name, arguments.limit) for name in tqdm(names, disable=None, leave=False)]
    sizes = " | ".join(f"{label}: {count:,} vertices" for label, count in VERTICES.items())
    print(f"| Case | {sizes} | Growth |", "|---" * 5 + "|", sep="\n")
    print(*(line for _, line in sorted(lines, reverse=True)), sep="\n")


if __name__ == "__main__":
    main()
