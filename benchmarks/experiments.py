"""Experiments with known answers, on several kinds of mesh, for the tests and the validation."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.integrate import solve_bvp
from scipy.spatial import Delaunay

import muslin as ms
from scenes import rough_grid

MESH_KINDS = ("grid", "turned", "irregular")
GRAVITY = 9.81
DISC_RADIUS, TABLE_RADIUS = 0.15, 0.09


class NotSettledError(RuntimeError):
    """The experiment has no result, since its cloth did not come to rest."""


def settle(scene: ms.Scene, max_seconds: float = 10) -> None:
    if not scene.settle(max_seconds):
        fastest = max(np.abs(cloth.velocities).max() for cloth in scene.cloths)
        raise NotSettledError(f"after {max_seconds} s a vertex still moves at {fastest:.2g} m/s")


def triangulated(points: NDArray[Any], stretch: float = 1.0) -> ms.Mesh:
    """Delaunay's mesh of (n,2) points, its warp along x. A stretch over 1 favours edges along x."""
    faces = Delaunay(points * (1, stretch)).simplices
    return ms.Mesh(np.column_stack([points, np.zeros(len(points))]), faces, points)


def sheet(kind: str, cols: int, rows: int, size: tuple[float, float] = (1, 1)) -> ms.Mesh:
    """A rectangle laid out as `muslin.grid`, with its warp along x whatever the kind of mesh."""
    if kind == "irregular":
        return rough_grid(cols, rows, size)[0]
    grid = ms.grid(cols, rows, size)
    if kind == "grid":
        return grid
    # Every other vertex of a grid makes one that is turned by 45 degrees.
    row, col = np.divmod(np.arange(cols * rows), cols)
    kept = ((row + col) % 2 == 0) | (col % (cols - 1) == 0)
    return triangulated(grid.vertices[kept, :2], stretch=1.01)


def elastica(load: float) -> NDArray[Any]:
    """(k,2) the reach and drop along a heavy cantilever of length 1, for weight L³ / rigidity."""
    along = np.linspace(0, 1, 201)
    state = np.zeros((4, len(along)))
    # Heavy loads have looped solutions too; raising the load gradually keeps to the plain one.
    for step in np.geomspace(min(load, 1), load, 12):
        solution = solve_bvp(
            lambda s, y, g=step: [y[1], -g * (1 - s) * np.cos(y[0]), np.cos(y[0]), np.sin(y[0])],
            lambda root, tip: np.array([root[0], tip[1], root[2], root[3]]),
            along,
            state,
            tol=1e-6,
            max_nodes=10_000,
        )
        state = solution.sol(along)
    return np.asarray(state[2:].T)


def cantilever(
    kind: str, load: float, length: float = 1.0, along: str = "weft", across: float = 1.0
) -> NDArray[Any]:
    """The reach and drop of a strip's tip, over its length, where ``load`` is weight L³ / rigidity.

    The strip runs ``along`` the warp or the weft; the other's rigidity is ``across`` times as much.
    """
    cells, density = 60, 0.2
    cell = length / (cells - 0.5)
    mesh = sheet(kind, 5, cells + 1, (4 * cell, cells * cell))
    mesh = mesh.translated((0, (cells - 1) * cell / 2, 0))
    rigidity = density * GRAVITY * length**3 / load
    bend = (across * rigidity, rigidity)
    if along == "warp":
        mesh, bend = ms.Mesh(mesh.vertices, mesh.faces, mesh.vertices[:, 1::-1]), bend[::-1]
    fabric = ms.Fabric(density=density, stretch_stiffness=math.inf, bend_stiffness=bend)
    scene = ms.Scene(threads=1)
    cloth = scene.add_cloth(mesh, fabric, self_collision=False)
    y = mesh.vertices[:, 1]
    cloth.pin(y < cell)
    settle(scene)
    return np.asarray(cloth.positions[y > length - cell / 2].mean(axis=0)[1:] * (1, -1) / length)


def inflated_strain(
    laplace: float, divisions: int = 8, radius: float = 0.2, stiffness: float = 500
) -> float:
    """The mean strain of a sphere under the pressure at which p R / (2 k) is ``laplace``."""
    fabric = ms.Fabric(density=0.2, stretch_stiffness=stiffness)
    scene = ms.Scene(gravity=(0, 0, 0), strain_tolerance=1e-4, threads=1)
    pressure = 2 * stiffness * laplace / radius
    cloth = scene.add_cloth(ms.sphere(radius, divisions), fabric, pressure=pressure)
    settle(scene)
    return float(cloth.strain[:, :2].mean())


def specimen(kind: str, rings: int) -> ms.Mesh:
    """The disc of Cusick's drape test, regular or irregular."""
    disc = ms.disc(DISC_RADIUS, rings)
    if kind == "regular":
        return disc
    points, inner = disc.vertices[:, :2].copy(), len(disc.vertices) - 6 * rings
    points[:inner] += np.random.default_rng(0).uniform(-0.3, 0.3, (inner, 2)) * DISC_RADIUS / rings
    return triangulated(points)


def shadow(mesh: ms.Mesh, half_width: float, pixels: int = 2000) -> NDArray[Any]:
    """What a mesh covers of a square about the origin, seen from above, as booleans."""
    image = Image.new("1", (pixels, pixels))
    pen = ImageDraw.Draw(image)
    for corners in ((mesh.vertices[:, :2] / half_width + 1) * pixels / 2)[mesh.faces]:
        pen.polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(image)


def cusick_drape(fabric: str, kind: str, rings: int = 20) -> ms.Mesh:
    """A 30 cm disc, settled on an 18 cm table with its middle held."""
    top = ms.disc(TABLE_RADIUS, 12)
    mesh = specimen(kind, rings)
    scene = ms.Scene(threads=1)
    scene.add_collider(top.translated((0, 0, -ms.FABRICS[fabric].thickness / 2)))
    cloth = scene.add_cloth(mesh, fabric)
    cloth.grab((0, 0, 0), 0.8 * TABLE_RADIUS)
    # The test lowers its support slowly. Dropped, a disc may lock into a lobe or two more.
    for frame in range(1, 121):
        scene.gravity = (0, 0, -GRAVITY * (frame / 120) ** 2)
        scene.step()
    settle(scene)
    return cloth.mesh


def drape_coefficient(draped: ms.Mesh) -> float:
    """The percentage of the ring outside the table that the specimen still shades."""
    area = shadow(draped, DISC_RADIUS).mean() * 4 * DISC_RADIUS**2 / math.pi
    return float(100 * (area - TABLE_RADIUS**2) / (DISC_RADIUS**2 - TABLE_RADIUS**2))


def hung_from_two_corners(kind: str, side: int = 41) -> ms.Cloth:
    """Half a metre of cotton, whose top corners are brought to 30 cm apart."""
    flat = sheet(kind, side, side, (0.5, 0.5))
    x, y, _ = flat.vertices.T
    # Every mesh starts bowed the same way, or chance would choose the side that it falls to.
    radius = 0.15
    bowed = np.column_stack([radius * np.sin(x / radius), -radius * np.cos(x / radius), y])
    scene = ms.Scene(threads=1)
    cloth = scene.add_cloth(ms.Mesh(bowed, flat.faces, flat.uv), "cotton", rest=flat)
    cloth.pin((np.abs(x) > 0.2499) & (y > 0.2499))
    settle(scene)
    return cloth


def draped_on_a_sphere(kind: str, side: int = 41) -> ms.Cloth:
    """Half a metre of cotton on a ball 20 cm across."""
    scene = ms.Scene(threads=1)
    scene.add_sphere((0, 0, -0.101), 0.1, friction=1)
    cloth = scene.add_cloth(sheet(kind, side, side, (0.5, 0.5)), "cotton")
    settle(scene)
    return cloth


FOLDING = {"hung": hung_from_two_corners, "draped": draped_on_a_sphere}


def mean_distance(first: ms.Mesh, second: ms.Mesh) -> float:
    """From each mesh's vertices to the other's surface."""
    pairs = (first, second), (second, first)
    return float(np.mean([ms.MeshQuery(a).closest(b.vertices).distance.mean() for a, b in pairs]))
