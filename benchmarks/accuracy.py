"""Plots the stretch of a swinging sheet against the time for a frame, for muslin and its peers.

python benchmarks/accuracy.py [docs/images/accuracy.png]
"""

import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

import conditions
import peers
import scenes

SIDE = 64
TOLERANCES = (0.08, 0.04, 0.02, 0.01, 0.005, 0.002, 0.001)


def swings(name: str) -> Iterator[tuple[float, NDArray[Any]]]:
    if name == "muslin":
        for tolerance in TOLERANCES:
            setup = scenes.swing(SIDE, tolerance=tolerance, threads=1)
            run = conditions.play(setup, time.process_time)
            yield run.frame_seconds, conditions.as_sheets(run)
    elif find_spec(peers.PEERS[name].package):
        for substeps in peers.PEERS[name].sweep:
            yield peers.PEERS[name].swing(SIDE, substeps)


def main(path: str = "accuracy.png") -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name in ("muslin", *peers.PEERS):
        # A sheet that lags can keep its length just by hardly moving.
        points = [
            (1000 * seconds, 100 * max(conditions.edge_strains(sheets)))
            for seconds, sheets in swings(name)
            if not any(conditions.swing_is_on_time(sheets))
        ]
        print(name, ", ".join(f"{cost:.3g} ms: {strain:.2g}%" for cost, strain in points))
        if points:
            axes.loglog(*zip(*points, strict=True), "o-", label=name)
    axes.axvline(1000 / 60, color="grey", linestyle=":", label="real time")
    axes.set(
        xlabel="ms a frame, on one core",
        ylabel="stretch in the worst frame, % (99th percentile)",
        title=f"An unstretchable sheet of {SIDE} x {SIDE} vertices swings from one edge",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
