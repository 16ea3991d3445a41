"""What each scene of `scenes` must do for its time to count. The tests hold it to the same."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import muslin as ms
import scenes
from crossings import crossing_faces


@dataclass
class Run:
    """A scene that has been played, with what it was in each frame. Frame 0 is the start."""

    setup: scenes.Setup
    positions: list[NDArray[Any]] = field(default_factory=list)
    solids: list[list[ms.Mesh]] = field(default_factory=list)
    stats: list[ms.Stats] = field(default_factory=list)
    seconds: float = 0.0
    """Spent in the steps, and in the moves of pins and colliders before them, by `play`'s clock."""

    @property
    def frame_seconds(self) -> float:
        return self.seconds / self.setup.frames


Conditions = Callable[[Run], Iterator[str]]
"""Yields a sentence for each condition that a run fails."""


def play(setup: scenes.Setup, clock: Callable[[], float] = time.perf_counter) -> Run:
    """Step a scene to its end. It is judged afterwards, so that judging leaves the caches warm."""
    run, scene = Run(setup), setup.scene
    for frame in range(setup.frames + 1):
        if frame:
            start = clock()
            setup.before_frame(frame)
            scene.step()
            run.seconds += clock() - start
        run.positions.append(setup.cloth.positions)
        run.solids.append([each.mesh for each in scene.colliders if each.kind != "plane"])
        run.stats.append(scene.stats)
    return run


def vertex_areas(mesh: ms.Mesh) -> NDArray[Any]:
    """(n,) a third of the area of the faces at each vertex."""
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    thirds = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 6
    return np.bincount(mesh.faces.ravel(), np.repeat(thirds, 3), len(mesh.vertices))


def pieces(cloth: ms.Cloth) -> NDArray[Any]:
    """(n,) the number of the connected piece that each vertex is in."""
    sides, count = (
        (cloth.faces.ravel(), np.roll(cloth.faces, 1, axis=1).ravel()),
        len(cloth.positions),
    )
    graph = coo_array((np.ones(cloth.faces.size), sides), (count, count))
    return np.asarray(connected_components(graph)[1])


def thread_strain(flat: ms.Mesh, positions: NDArray[Any]) -> NDArray[Any]:
    """(m,2) the warp and weft strain of a sheet that rests in a level plane, its warp along x."""
    rest, now = flat.vertices[flat.faces][..., :2], positions[flat.faces]
    threads = np.linalg.solve(rest[:, 1:] - rest[:, :1], now[:, 1:] - now[:, :1])
    return np.asarray(np.linalg.norm(threads, axis=2) - 1)


def _at_most(limit: float, figures: list[float], what: str) -> Iterator[str]:
    over = [frame for frame, figure in enumerate(figures) if not figure <= limit]
    if over:
        yield (
            f"{what}: over {limit:g} in {len(over)} frames from frame {over[0]}, "
            f"reaching {np.max(figures):.4g} in frame {np.argmax(figures)}"
        )


def within_tolerance(run: Run) -> Iterator[str]:
    """The solver's own measure, and for threads that cannot stretch an independent one too."""
    tolerance, cloth = run.setup.scene.strain_tolerance, run.setup.cloth
    yield from _at_most(tolerance, [each.strain_error for each in run.stats], "strain_error")
    if cloth.fabric == scenes.STIFF:
        strains = [np.percentile(thread_strain(cloth.rest_mesh, x), 99) for x in run.positions]
        yield from _at_most(tolerance, list(map(float, strains)), "tensile strain of the faces")


def uncrossed(run: Run) -> Iterator[str]:
    faces, frames = run.setup.cloth.faces, zip(run.positions, run.solids, strict=True)
    counts = [
        len(crossing_faces(ms.Mesh(positions, faces), solids)) for positions, solids in frames
    ]
    yield from _at_most(0, list(map(float, counts)), "crossings")


def _above_the_floor(run: Run) -> Iterator[str]:
    yield from _at_most(0, [-x[:, 2].min() for x in run.positions], "depth under the floor")


def swing_path(sheets: NDArray[Any], weights: NDArray[Any]) -> Iterator[str]:
    """Strain alone can be met by cloth that hardly moves. ``sheets`` is (frames,n,n,3)."""
    free_edge = sheets[:, -1].mean(axis=1)
    if not abs(free_edge[18, 2] / -0.443 - 1) <= 0.03:
        yield f"the free edge is at z = {free_edge[18, 2]:.4f} in frame 18, not -0.443"
    yield from swing_is_on_time(sheets)
    centre = np.average(sheets[54].reshape(-1, 3), axis=0, weights=weights)
    if not (miss := np.linalg.norm(centre - (0, -0.977, -0.012))) <= 0.03:
        yield f"the centre of mass is {miss:.3f} m from its place in frame 54, at {centre.round(3)}"


def swing_is_on_time(sheets: NDArray[Any]) -> Iterator[str]:
    if not (nearest := sheets[:32, -1, :, 1].mean(axis=1).min()) <= -0.5:
        yield f"the free edge is still {nearest + 0.5:.3f} m short of the pins in frame 31"


def edge_strains(sheets: NDArray[Any]) -> list[float]:
    """In each frame, the 99th percentile of the absolute strain of the row and column edges."""
    cells = sheets.shape[1] - 1
    lengths = ([np.linalg.norm(np.diff(x, axis=k), axis=2).ravel() for k in (0, 1)] for x in sheets)
    return [float(np.percentile(np.abs(np.hstack(each) * cells - 1), 99)) for each in lengths]


def swing_edges_hold(sheets: NDArray[Any]) -> Iterator[str]:
    yield from _at_most(0.02, edge_strains(sheets), "strain of the row and column edges")


def as_sheets(run: Run) -> NDArray[Any]:
    """(frames,n,n,3) the positions of a square grid, by row and column."""
    side = round(len(run.positions[0]) ** 0.5)
    return np.array(run.positions)[:, run.setup.order].reshape(-1, side, side, 3)


def rough_swing(run: Run) -> Iterator[str]:
    yield from within_tolerance(run)
    yield from swing_path(as_sheets(run), vertex_areas(run.setup.cloth.rest_mesh)[run.setup.order])


def swing(run: Run) -> Iterator[str]:
    yield from rough_swing(run)
    yield from swing_edges_hold(as_sheets(run))


def drape(run: Run) -> Iterator[str]:
    yield from within_tolerance(run)
    yield from uncrossed(run)
    yield from _above_the_floor(run)
    depths = [0.25 - np.linalg.norm(x - (0, 0, 0.25), axis=1).min() for x in run.positions]
    yield from _at_most(0, depths, "depth in the sphere")
    start, end = run.positions[0], run.positions[-1]
    radii = np.linalg.norm(start[:, :2], axis=1)
    centre = end[radii < radii.min() + 1e-9].mean(axis=0)
    if not (miss := np.linalg.norm(centre - (0, 0, 0.5))) <= 0.03:
        yield f"its centre ends {miss:.3f} m from the top of the sphere"
    if not (highest := end[radii > radii.max() - 1e-9, 2].max()) < 0.1:
        yield f"a corner ends at z = {highest:.3f}"


def pile(run: Run) -> Iterator[str]:
    yield from within_tolerance(run)
    yield from uncrossed(run)
    yield from _above_the_floor(run)
    if not (top := run.positions[-1][:, 2].max()) < 0.15:
        yield f"it ends {top:.3f} m high"
    if not (fastest := np.linalg.norm(run.setup.cloth.velocities, axis=1).max()) < 0.01:
        yield f"a vertex still moves at {fastest:.4f} m/s"


def twist(run: Run) -> Iterator[str]:
    yield from within_tolerance(run)
    yield from uncrossed(run)
    cols = len(run.setup.cloth.pins[0])
    plain = scenes.twist(cols, len(run.positions[0]) // cols, threads=1)
    for name, setup in (("twisted", run.setup), ("untwisted", plain)):
        if not setup.scene.settle():
            yield f"the {name} sheet does not settle"
    misses = np.linalg.norm(run.setup.cloth.positions - plain.cloth.positions, axis=1)
    if not misses.max() <= 0.02:
        yield f"it settles {misses.max():.3f} m from a sheet that was never twisted"


def skirt(run: Run) -> Iterator[str]:
    yield from within_tolerance(run)
    yield from uncrossed(run)
