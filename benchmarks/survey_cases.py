"""The cases of `survey`. Each takes a number of vertices, sets up, and returns the call to time."""

import copy
import math
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import muslin as ms
from scenes import rough_grid

Call = Callable[[], object]
Case = Callable[[int], Call]
FRAMES = 20
"""Of each case that simulates, and of each recording."""

RAGGED = ms.TornEdge(0.05, sprinkle=0.3)
SLANT = [(-0.6, -0.2), (0, 0.1), (0.6, 0.05)]


def side(vertices: int) -> int:
    return round(vertices**0.5)


def square(vertices: int, height: float = 0) -> ms.Mesh:
    return ms.grid(side(vertices), side(vertices)).translated((0, 0, height))


def ball(vertices: int, radius: float = 0.25) -> ms.Mesh:
    return ms.sphere(radius, side(vertices // 6))


def points(count: int, seed: int = 0) -> NDArray[Any]:
    return np.random.default_rng(seed).uniform(-0.5, 0.5, (count, 3))


def corners(vertices: int) -> NDArray[Any]:
    mesh = square(vertices)
    return np.asarray(mesh.vertices[mesh.faces])


def heights(vertices: int) -> NDArray[Any]:
    return np.random.default_rng(0).random((side(vertices), side(vertices)))


def stepping(scene: ms.Scene, before: Callable[[int], object] = lambda frame: None) -> Call:
    def call() -> None:
        for frame in range(1, FRAMES + 1):
            before(frame)
            scene.step()

    return call


def over_a_ball(mesh: ms.Mesh, fabric: Any = "cotton") -> ms.Scene:
    scene = ms.Scene()
    scene.add_plane((0, 0, -0.5))
    scene.add_sphere((0, 0, -0.26), 0.25)
    scene.add_cloth(mesh, fabric)
    return scene


def hung(mesh: ms.Mesh, fabric: Any = "cotton", **options: Any) -> ms.Scene:
    scene = ms.Scene(**options)
    cloth = scene.add_cloth(mesh.rotated((1, 0, 0), -90), fabric)
    cloth.pin(mesh.vertices[:, 1] < mesh.vertices[:, 1].min() + 1e-9)
    return scene


def with_slivers(vertices: int) -> ms.Mesh:
    mesh = square(vertices)
    moved, odd = mesh.vertices.copy(), np.arange(side(vertices) + 3, len(mesh.vertices) - 1, 37)
    odd = odd[moved[odd + 1, 0] > moved[odd, 0]]
    moved[odd] += 0.9999 * (moved[odd + 1] - moved[odd])
    return ms.Mesh(moved, mesh.faces, mesh.uv)


def curved_bag(vertices: int) -> Call:
    scene = ms.Scene()
    scene.add_plane((0, 0, -0.26))
    scene.add_cloth(ball(vertices), "denim")
    return stepping(scene)


def many_cloths(vertices: int) -> Call:
    scene, patch = ms.Scene(), ms.grid(5, 5, size=0.1).rotated((1, 0, 0), 20)
    scene.add_plane((0, 0, -0.05))
    for index in range(vertices // 25):
        scene.add_cloth(patch.translated((0.15 * (index % 30), 0.15 * (index // 30), 0)))
    return stepping(scene)


def many_colliders(vertices: int) -> Call:
    scene = ms.Scene()
    scene.add_cloth(square(900))
    for index, (x, y, _) in enumerate(points(vertices // 30)):
        if index % 2:
            scene.add_sphere((x, y, -0.03), 0.02)
        else:
            scene.add_collider(ms.box(0.04).translated((x, y, -0.03)))
    return stepping(scene)


def deforming_body(vertices: int) -> Call:
    scene, body = ms.Scene(), ball(vertices)
    collider = scene.add_collider(body)
    scene.add_cloth(square(900, 0.26))
    poses = [body.vertices * (1 + 0.05 * math.sin(frame / 4)) for frame in range(FRAMES + 1)]
    return stepping(scene, lambda frame: collider.deform_to(poses[frame]))


def tearing(vertices: int) -> Call:
    scene = hung(square(vertices), replace(ms.FABRICS["cotton"], strength=15))
    (cloth,) = scene.cloths
    hem = cloth.pin(cloth.positions[:, 2] < -0.499)
    return stepping(scene, lambda frame: hem.move_by((0, 0, -0.006)))


def many_scenes(vertices: int) -> Call:
    return partial(ms.step_all, [hung(square(100)) for _ in range(vertices // 100)])


def live(use: Callable[[ms.Scene, ms.Cloth], object]) -> Case:
    """A call on a scene that is under way, with the very short step that makes it take effect."""

    def case(vertices: int) -> Call:
        scene = over_a_ball(square(vertices))
        scene.step()
        return lambda: (use(scene, scene.cloths[0]), scene.step(1e-6))

    return case


def sew_into_a_tube(scene: ms.Scene, cloth: ms.Cloth) -> None:
    count = len(cloth.positions)
    cloth.sew(range(side(count)), range(count - side(count), count))


def recording(vertices: int) -> ms.Recording:
    scene = over_a_ball(square(vertices))
    return scene.run(FRAMES * 1e-4, fps=1e4, progress=False)


def saved(thing: Any, path: str) -> str:
    thing.save(path)
    return path


def twice(call: Call) -> Call:
    """The second call, so that imports are not timed."""
    call()
    return call


def plotting(thing: Any) -> Call:
    return twice(lambda: ms.plot(thing).figure.canvas.draw())


def build_mesh(triangles: NDArray[Any]) -> ms.Mesh:
    builder = ms.MeshBuilder()
    for triangle in triangles:
        builder.add_triangle(*triangle)
    return builder.build()


def command(*arguments: str) -> Call:
    return partial(
        subprocess.run,
        [sys.executable, "-m", "muslin", *arguments],
        check=True,
        capture_output=True,
    )


GEOMETRY: dict[str, Case] = {
    "Mesh": lambda n: partial(ms.Mesh, square(n).vertices, square(n).faces, square(n).uv),
    "Mesh.rotated": lambda n: partial(square(n).rotated, (1, 2, 3), 40),
    "Mesh.welded": lambda n: partial(square(n).welded, 1e-6),
    "grid": lambda n: partial(ms.grid, side(n), side(n)),
    "torus": lambda n: partial(ms.torus, 0.35, 0.15, side(n), side(n)),
    "box": lambda n: ms.box,
    "sphere": lambda n: partial(ball, n),
    "disc": lambda n: partial(ms.disc, 0.5, side(n // 3)),
    "capsule": lambda n: partial(ms.capsule, (0, 0, 0), (0, 0, 1), 0.1, side(2 * n)),
    "heightmap": lambda n: partial(ms.heightmap, heights(n), base=-1),
    "heightmap_volume": lambda n: partial(ms.heightmap_volume, heights(n), 32),
    "weld": lambda n: partial(ms.weld, corners(n).reshape(-1, 3), 1e-6),
    "MeshBuilder": lambda n: partial(build_mesh, corners(n)),
    "refine": lambda n: partial(ms.refine, ms.box(1), 3 / side(n)),
    "vertex_normals": lambda n: partial(ms.vertex_normals, square(n).vertices, square(n).faces),
    "closest_point_on_triangle": lambda n: partial(
        ms.closest_point_on_triangle, *(points(n, k) for k in range(4))
    ),
    "point_triangle_distance": lambda n: partial(
        ms.point_triangle_distance, *(points(n, k) for k in range(4))
    ),
    "MeshQuery": lambda n: partial(ms.MeshQuery, ball(n)),
    "MeshQuery.closest": lambda n: partial(ms.MeshQuery(ball(n)).closest, points(n)),
    "MeshQuery.signed_distance": lambda n: partial(
        ms.MeshQuery(ball(n)).signed_distance, points(n)
    ),
    "MeshQuery.raycast": lambda n: partial(ms.MeshQuery(ball(n)).raycast, points(n), points(n, 1)),
    "intersections": lambda n: partial(ms.intersections, ball(n), square(n, 0.01)),
    "TornEdge.inside": lambda n: partial(RAGGED.inside, points(n)[:, :2], SLANT),
    "TornEdge.mask": lambda n: partial(
        RAGGED.mask, SLANT, (10 * side(n),) * 2, (-0.5, -0.5, 0.5, 0.5), 0.005
    ),
    "TornEdge.apply": lambda n: partial(RAGGED.apply, square(n), SLANT),
}

STEPPING: dict[str, Case] = {
    **{
        f"step: {name} on a ball": lambda n, name=name: stepping(over_a_ball(square(n), name))
        for name in ms.FABRICS
    },
    "step: springs on a ball": lambda n: stepping(over_a_ball(square(n), ms.Springs())),
    "step: shuffled and irregular": lambda n: stepping(
        over_a_ball(rough_grid(side(n), side(n))[0])
    ),
    "step: slivers": lambda n: stepping(over_a_ball(with_slivers(n))),
    "step: long strip": lambda n: stepping(hung(ms.grid(5, n // 5, (0.02, n / 1000)))),
    "step: flag in gusts": lambda n: stepping(
        hung(square(n), wind=ms.Wind((3, 5, 0), turbulence=2))
    ),
    "step: curved bag": curved_bag,
    "step: many cloths": many_cloths,
    "step: many colliders": many_colliders,
    "step: deforming body": deforming_body,
    "step: tearing": tearing,
    "step_all": many_scenes,
    "Scene.settle": lambda n: hung(square(n)).settle,
    "Scene.run": lambda n: partial(hung(square(n)).run, FRAMES / 60, progress=False),
    "sweep": lambda n: partial(ms.sweep, recording, dict.fromkeys("abcd", n), "swept"),
}

EDITING: dict[str, Case] = {
    "a very short step": live(lambda scene, cloth: None),
    "Scene.add_cloth": live(lambda scene, cloth: scene.add_cloth(cloth.mesh.translated((0, 0, 1)))),
    "Scene.add_collider": live(
        lambda scene, cloth: scene.add_collider(cloth.mesh.translated((0, 0, 1)))
    ),
    "Scene.remove": live(lambda scene, cloth: scene.remove(scene.colliders[0])),
    "Scene.energy, stats": live(lambda scene, cloth: (scene.energy, scene.stats)),
    "Scene.snapshot, restore": live(lambda scene, cloth: scene.restore(scene.snapshot())),
    "deepcopy": live(lambda scene, cloth: copy.deepcopy(scene)),
    "pickle": live(lambda scene, cloth: pickle.loads(pickle.dumps(scene))),
    "Cloth.mesh, normals, strain": live(
        lambda scene, cloth: (cloth.mesh, cloth.normals, cloth.strain)
    ),
    "Cloth.positions =": live(lambda scene, cloth: setattr(cloth, "positions", cloth.positions)),
    "Cloth.fabric =": live(lambda scene, cloth: setattr(cloth, "fabric", "satin")),
    "Cloth.grab, Pin.release": live(lambda scene, cloth: cloth.grab((0, 0, 0), 0.2).release()),
    "Cloth.pin(to=)": live(
        lambda scene, cloth: cloth.pin(range(len(cloth.positions)), scene.colliders[1])
    ),
    "Cloth.sew": live(sew_into_a_tube),
    "Cloth.cut": live(lambda scene, cloth: cloth.cut((0.01, 0, 0), (1, 0.3, 0))),
    "Collider.move_to": live(lambda scene, cloth: scene.colliders[0].move_to(np.eye(4))),
}

MESH_FILES = ("mesh.obj", "mesh.ply", "mesh.stl", "mesh.glb")
EXPORTS = ("run.npz", "run.html", "run.glb", "run.usdc", "run.obj", "run.png", "run.gif", "run.mp4")
FILES_AND_PICTURES: dict[str, Case] = {
    **{
        f"Mesh.save {name}": lambda n, name=name: twice(partial(ball(n).save, name))
        for name in MESH_FILES
    },
    **{
        f"Mesh.load {name}": lambda n, name=name: twice(partial(ms.Mesh.load, saved(ball(n), name)))
        for name in MESH_FILES
    },
    **{
        f"Recording.save {name}": lambda n, name=name: partial(recording(n).save, name)
        for name in EXPORTS
    },
    "Recording.load": lambda n: partial(ms.Recording.load, saved(recording(n), "run.npz")),
    "Recording.positions": lambda n: recording(n).positions,
    "Recording.series": lambda n: partial(getattr, recording(n), "series"),
    "plot": lambda n: plotting(over_a_ball(square(n))),
    "plot_series": lambda n: twice(partial(ms.plot_series, recording(n))),
    "render": lambda n: twice(partial(ms.render, over_a_ball(square(n)))),
    "muslin --help": lambda n: command("--help"),
    "muslin drape": lambda n: command(
        "drape",
        saved(square(n), "cloth.obj"),
        "--on",
        saved(ball(n), "ball.obj"),
        "--seconds",
        str(FRAMES / 60),
        "-o",
        "out",
    ),
    "muslin export": lambda n: command("export", saved(recording(n), "run.npz"), "run.glb"),
}

CASES = GEOMETRY | STEPPING | EDITING | FILES_AND_PICTURES
