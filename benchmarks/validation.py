"""Runs the experiments of docs/validation.md, draws their plots and prints their figures.

python benchmarks/validation.py [--out docs/images] [cantilever pressure drape folds]
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import experiments
import muslin as ms
from experiments import DISC_RADIUS, MESH_KINDS, TABLE_RADIUS

MARKERS = dict(zip(MESH_KINDS, "ox+", strict=True))
LOADS = (0.1, 1, 3, 10, 30, 100, 1000)
PRESSURES = (0.001, 0.0025, 0.005, 0.01, 0.02)
DRAPED_FABRICS = ("satin", "cotton", "denim", "canvas")


def cantilever(figure: Figure) -> Iterator[str]:
    figure.set_size_inches(9, 4.2)
    shapes, tips = figure.subplots(1, 2, width_ratios=(1, 1.3))
    exact = [experiments.elastica(load) for load in LOADS]
    for curve in exact:
        shapes.plot(*curve.T, color="grey", linewidth=1)
    loads = np.geomspace(LOADS[0], LOADS[-1], 33)
    reach, drop = np.transpose([experiments.elastica(load)[-1] for load in loads])
    tips.semilogx(loads, reach, color="grey", label="exact reach")
    tips.semilogx(loads, drop, "--", color="grey", label="exact drop")
    for kind, marker in MARKERS.items():
        found = np.array([experiments.cantilever(kind, load) for load in LOADS])
        shapes.plot(*found.T, marker, fillstyle="none")
        tips.plot(np.repeat(LOADS, 2), found.ravel(), marker, fillstyle="none", label=kind)
        misses = np.abs(found - [curve[-1] for curve in exact]).max(axis=1)
        yield f"{kind}: tip within {misses.max():.4f} L, worst at G = {LOADS[misses.argmax()]}"
    shapes.set(aspect=1, xlabel="reach / L", ylabel="drop / L", ylim=(1.03, -0.03))
    tips.set(xlabel="G = density g L³ / bend stiffness", ylabel="the tip's place / L")
    tips.legend()


def pressure(figure: Figure) -> Iterator[str]:
    figure.set_size_inches(6, 3.6)
    axes, laplace = figure.subplots(), np.array(PRESSURES)
    # The pressure acts on the swollen surface, and the tension is for each metre at rest.
    exact = (1 - 2 * laplace - np.sqrt(1 - 4 * laplace)) / (2 * laplace)
    axes.plot(100 * laplace, exact / laplace, color="grey", label="exact")
    for divisions, marker in zip((6, 10, 16), MARKERS.values(), strict=True):
        strains = np.array([experiments.inflated_strain(each, divisions) for each in PRESSURES])
        label = f"{12 * divisions**2} faces"
        axes.plot(100 * laplace, strains / laplace, marker, fillstyle="none", label=label)
        yield f"{label}: the strain is within {100 * np.abs(strains / exact - 1).max():.1f}%"
    axes.set(xlabel="p R / (2 k), %", ylabel="mean strain over p R / (2 k)", ylim=(0.9, 1.1))
    axes.legend()


def drape(figure: Figure) -> Iterator[str]:
    figure.set_size_inches(9, 5)
    turn = np.linspace(0, 2 * np.pi, 100)
    for column, fabric in zip(figure.subplots(2, 4).T, DRAPED_FABRICS, strict=True):
        for axes, kind in zip(column, ("regular", "irregular"), strict=True):
            draped = experiments.cusick_drape(fabric, kind)
            shadow = experiments.shadow(draped, DISC_RADIUS, pixels=600)
            axes.imshow(shadow, cmap="Blues", vmax=1.5, extent=2 * (-DISC_RADIUS, DISC_RADIUS))
            for radius in (TABLE_RADIUS, DISC_RADIUS):
                axes.plot(radius * np.cos(turn), radius * np.sin(turn), "k:", linewidth=0.8)
            title = f"{fabric}, {kind}: {experiments.drape_coefficient(draped):.1f}%"
            axes.set_title(title, fontsize=10)
            axes.set_axis_off()
            yield title


def folds(figure: Figure) -> Iterator[str]:
    figure.set_size_inches(9, 6)
    for row, (name, simulate) in enumerate(experiments.FOLDING.items()):
        cloths = {kind: simulate(kind) for kind in MESH_KINDS}
        for column, (kind, cloth) in enumerate(cloths.items()):
            axes = figure.add_subplot(2, 3, 3 * row + column + 1)
            middle = cloths["grid"].positions.mean(axis=0)
            camera = ms.Camera.look_at(
                middle + np.array([0.25, -0.95, 0.4]), middle, 35, (480, 480)
            )
            axes.imshow(ms.render(cloth, (480, 480), camera)[0])
            axes.set_title(f"{name}, {kind}", fontsize=10)
            axes.set_axis_off()
        for a, b in itertools.combinations(MESH_KINDS, 2):
            distance = experiments.mean_distance(cloths[a].mesh, cloths[b].mesh)
            yield f"{name}: {a} and {b} are {1000 * distance:.1f} mm apart on average"


def main() -> None:
    plots = {plot.__name__: plot for plot in (cantilever, pressure, drape, folds)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("plots", nargs="*", default=list(plots))
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs/images")
    arguments = parser.parse_args()
    if unknown := set(arguments.plots) - set(plots):
        parser.error(f"there is no plot {unknown.pop()}")
    for name in arguments.plots:
        figure = Figure(layout="constrained")
        for line in plots[name](figure):
            print(f"{name}: {line}", flush=True)
        figure.savefig(arguments.out / f"validation-{name}.png", dpi=90)


if __name__ == "__main__":
    main()
