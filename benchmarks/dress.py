"""Sews a pleated dress from its 14 panels, and hangs the sewn dress from its shoulders.

    python benchmarks/dress.py FOLDER [--threads 2] [--pictures FOLDER]

FOLDER holds meshes/cipc_dress_pattern.obj and meshes/cipc_dress_draped.obj, from Codim-IPC (Li,
Kaufman and Jiang). The pattern's lines `stitch i j k w` tie vertex i to a point of the edge (j, k).
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import muslin as ms
from crossings import coincident, count_crossings

PATTERN, DRAPED = "meshes/cipc_dress_pattern.obj", "meshes/cipc_dress_draped.obj"
MOST_SEWING_FRAMES = 90
EDGE_LENGTH = 0.007


@dataclass(frozen=True)
class Dress:
    scene: ms.Scene
    cloth: ms.Cloth
    stitched: NDArray[Any]
    """(k,3) each stitch's vertex, and the ends of its edge."""
    weights: NDArray[Any]

    def widest_gap(self) -> float:
        vertex, start, end = self.cloth.positions[self.stitched].transpose(1, 0, 2)
        gaps = vertex - start - self.weights[:, None] * (end - start)
        return float(np.linalg.norm(gaps, axis=1).max())

    def crossings(self) -> int:
        # In a pleat, faces up to two edges apart along the seam are neighbours.
        seam = np.unique(self.stitched)
        meeting = seam[coincident(self.cloth.positions[seam], within=2 * EDGE_LENGTH)]
        return count_crossings(self.scene, joined=meeting)

    def open_seams(self) -> Iterator[str]:
        if not self.widest_gap() < self.cloth.fabric.thickness:
            yield f"a stitch is {1000 * self.widest_gap():.2f} mm open"


def stitched(scene: ms.Scene, data: Path, vertices: NDArray[Any] | None = None) -> Dress:
    """Add the panels, where the pattern has them or at ``vertices``, with their stitches."""
    pattern = ms.Mesh.load(data / PATTERN)
    lines = (data / PATTERN).read_text().splitlines()
    stitches = np.array([line.split()[1:] for line in lines if line.startswith("stitch ")], float)
    mesh = pattern if vertices is None else ms.Mesh(vertices, pattern.faces, pattern.uv)
    dress = Dress(
        scene, scene.add_cloth(mesh, rest="uv"), stitches[:, :3].astype(int), stitches[:, 3]
    )
    dress.cloth.stitch(dress.stitched[:, 0], dress.stitched[:, 1:], dress.weights)
    return dress


def sewn(data: Path, threads: int) -> Dress:
    """The panels, drawn shut with no gravity around a body that fits between them."""
    scene = ms.Scene(gravity=(0, 0, 0), threads=threads)
    scene.add_capsule((0, 0.06, 0.45), (0, 0.06, 0.62), 0.035)
    scene.add_capsule((-0.3, 0.06, 0.465), (0.3, 0.06, 0.465), 0.025)
    for side in (-1, 1):
        scene.add_capsule((0.03 * side, 0.03, 0.05), (0.035 * side, 0.03, 0.39), 0.068)
        scene.add_capsule((0.05 * side, 0.03, 0), (0.05 * side, 0.03, -0.3), 0.048)
    dress = stitched(scene, data)
    for _ in range(MOST_SEWING_FRAMES):
        scene.step()
        if not any(dress.open_seams()):
            break
    return dress


def sewing_failures(dress: Dress) -> Iterator[str]:
    yield from dress.open_seams()
    if count := dress.crossings():
        yield f"{count} pairs of faces cross"


def timed_sewing(data: Path, threads: int) -> tuple[float, list[str]]:
    start = time.perf_counter()
    dress = sewn(data, threads)
    return time.perf_counter() - start, list(sewing_failures(dress))


def hung(data: Path, threads: int) -> Dress:
    """The dress as it was sewn, with no body, pinned along the tops of its shoulders."""
    vertices = ms.Mesh.load(data / DRAPED, up="y").vertices
    dress = stitched(ms.Scene(threads=threads), data, vertices)
    across = np.abs(vertices[:, 0])
    dress.cloth.pin((vertices[:, 2] > 0.515) & (across > 0.06) & (across < 0.14))
    with warnings.catch_warnings():
        # The file's panels overlap a little at their seams.
        warnings.filterwarnings("ignore", "the cloth starts with", ms.SimulationWarning)
        dress.scene.step()
    return dress


def hanging_failures(dress: Dress) -> Iterator[str]:
    yield from dress.open_seams()
    if not -0.25 < (hem := dress.cloth.positions[:, 2].min()) < -0.1:
        yield f"the hem is at z = {hem:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="FOLDER")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pictures", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    for make, judge in ((sewn, sewing_failures), (hung, hanging_failures)):
        start = time.perf_counter()
        dress = make(arguments.data, arguments.threads)
        restless = [] if make is sewn or dress.scene.settle() else ["it does not come to rest"]
        seconds = time.perf_counter() - start
        verdict = "; ".join([*restless, *judge(dress)]) or "as it should be"
        print(
            f"{make.__name__} in {seconds:.1f} s, to {1000 * dress.widest_gap():.3f} mm: {verdict}"
        )
        if arguments.pictures:
            ms.Recording(dress.scene).save(arguments.pictures / f"dress-{make.__name__}.png")


if __name__ == "__main__":
    main()
