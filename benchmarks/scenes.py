"""The scenes that speed is measured on. The tests run them too, at smaller sizes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import muslin as ms

STIFF = ms.Fabric(
    density=0.2, stretch_stiffness=math.inf, shear_stiffness=100, bend_stiffness=2e-6, damping=0
)


@dataclass
class Setup:
    scene: ms.Scene
    cloth: ms.Cloth
    frames: int
    before_frame: Callable[[int], object] = lambda frame: None
    """Called with the number, from 1, of the frame about to be computed."""
    order: NDArray[Any] | None = None
    """For a grid, the cloth's number for each vertex of it."""


def rough_grid(
    cols: int, rows: int, size: tuple[float, float] = (1, 1), seed: int = 0
) -> tuple[ms.Mesh, NDArray[Any]]:
    """A grid with moved inner vertices, random diagonals and shuffled numbers, and that order."""
    random = np.random.default_rng(seed)
    points = ms.grid(cols, rows, size).vertices.copy()
    numbers = np.arange(cols * rows).reshape(rows, cols)
    inner = numbers[1:-1, 1:-1].ravel()
    cell = np.divide(size, (cols - 1, rows - 1))
    points[inner, :2] += random.uniform(-0.25, 0.25, (len(inner), 2)) * cell
    quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]], -1)
    quads = quads.reshape(-1, 4)
    quads = np.where(random.random((len(quads), 1)) < 0.5, quads, np.roll(quads, 1, axis=1))
    faces = random.permutation(np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]]))
    order = random.permutation(cols * rows)
    shuffled = points[np.argsort(order)]
    return ms.Mesh(shuffled, order[faces], shuffled[:, :2] / size + 0.5), order


def swing(
    n: int,
    rough: bool = False,
    self_collision: bool = False,
    tolerance: float = 0.02,
    **options: Any,
) -> Setup:
    """A level square metre, held along one edge and let go."""
    mesh, order = rough_grid(n, n) if rough else (ms.grid(n, n), np.arange(n * n))
    scene = ms.Scene(air_density=0, strain_tolerance=tolerance, **options)
    cloth = scene.add_cloth(mesh, STIFF, self_collision=self_collision)
    cloth.pin(order[:n])
    return Setup(scene, cloth, 120, order=order)


def drape(n: int, fabric: str | None = None, **options: Any) -> Setup:
    """A square metre dropped on a sphere. With a fabric, every setting is at its default."""
    if fabric is None:
        options = {"air_density": 0, "strain_tolerance": 0.02, **options}
    scene = ms.Scene(**options)
    scene.add_plane()
    scene.add_sphere((0, 0, 0.25), 0.25)
    return Setup(
        scene, scene.add_cloth(ms.grid(n, n).translated((0, 0, 0.6)), fabric or STIFF), 120
    )


def pile(cols: int = 24, rows: int = 120, **options: Any) -> Setup:
    """A long strip dropped on its end."""
    mesh = ms.grid(cols, rows, size=(0.3, 1.5)).rotated((1, 0, 0), 85)
    scene = ms.Scene(**options)
    scene.add_plane()
    lifted = mesh.translated((0, 0, 0.05 - mesh.vertices[:, 2].min()))
    return Setup(scene, scene.add_cloth(lifted, "cotton"), 240)


def twist(cols: int = 33, rows: int = 65, turns: float = 2, **options: Any) -> Setup:
    """A sheet wrung by one end, and unwound again."""
    mesh = ms.grid(cols, rows, size=(0.5, 1))
    scene = ms.Scene(**options)
    cloth = scene.add_cloth(mesh, "jersey")
    cloth.pin(range(cols))
    end = cloth.pin(range(cols * (rows - 1), cols * rows))
    across = mesh.vertices[end.indices, 0]

    def wring(frame: int) -> None:
        share = 1 - abs(frame - 240) / 240
        angle, y = 2 * math.pi * turns * share, np.full(cols, 0.5 - 0.3 * share)
        end.move_to(np.column_stack([across * math.cos(angle), y, across * math.sin(angle)]))

    return Setup(scene, cloth, 480, wring)


def split_in_four(mesh: ms.Mesh) -> ms.Mesh:
    sides = np.sort(mesh.faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    edges, side_edge = np.unique(sides, axis=0, return_inverse=True)
    corners = np.hstack([mesh.faces, len(mesh.vertices) + side_edge.reshape(-1, 3)])
    quarters = [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]
    vertices = np.concatenate([mesh.vertices, mesh.vertices[edges].mean(axis=1)])
    uv = mesh.uv
    if uv is not None:
        uv = np.hstack([uv, (uv + np.roll(uv, -1, axis=1)) / 2])[:, quarters].reshape(-1, 3, 2)
    return ms.Mesh(vertices, corners[:, quarters].reshape(-1, 3), uv)


def _dancing(vertices: NDArray[Any], time: float) -> NDArray[Any]:
    """The body's pose. It is worked out with y up, as in its file."""
    x, y, z = vertices[:, 0], vertices[:, 2], -vertices[:, 1]
    beat = min(time / 0.5, 1) * math.sin(2 * math.pi * time)
    below = np.clip((0.05 - y) / 0.1, 0, 1)
    stride = math.radians(12) * np.sign(x) * below**2 * (3 - 2 * below) * beat
    cos, sin = np.cos(stride), np.sin(stride)
    y, z = 0.05 + cos * (y - 0.05) - sin * (z - 0.01), 0.01 + sin * (y - 0.05) + cos * (z - 0.01)
    turn = math.radians(60) * beat
    x, z = math.cos(turn) * x + math.sin(turn) * z, math.cos(turn) * z - math.sin(turn) * x
    return np.column_stack([x, -z, y])


def skirt(data: Path, **options: Any) -> Setup:
    """A skirt on a body that strides and turns."""
    body = ms.Mesh.load(data / "meshes/mh_body.obj", scale=0.1, up="y")
    mesh = split_in_four(ms.Mesh.load(data / "meshes/mh_skirt.obj", scale=0.1, up="y"))
    sides = np.sort(mesh.faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    edges, uses = np.unique(sides, axis=0, return_counts=True)
    border = np.unique(edges[uses == 1])
    heights = mesh.vertices[border, 2]
    scene = ms.Scene(**options)
    collider = scene.add_collider(body)
    cloth = scene.add_cloth(mesh, "cotton")
    cloth.pin(border[heights > heights.mean()], to=collider)
    poses = [_dancing(body.vertices, frame / 60) for frame in range(241)]
    return Setup(scene, cloth, 240, lambda frame: collider.deform_to(poses[frame]))
