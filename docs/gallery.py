"""Makes the pictures in docs/images. It needs the extra `viewer`, but no display.

python docs/gallery.py [NAME ...]
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import muslin as ms
from muslin import demos, examples

FOLDER = Path(__file__).with_name("images")
SIZE = (560, 420)


def rendered(name: str, thing: Any, **options: Any) -> None:
    """At twice the size and then halved, since fraying and marching are not antialiased."""
    rgb = ms.render(thing, (2 * SIZE[0], 2 * SIZE[1]), **options).rgb
    Image.fromarray(rgb).reduce(2).save(FOLDER / name, optimize=True)


def gingham(checks: int) -> NDArray[np.float64]:
    stripes = np.repeat(np.arange(2 * checks) % 2, 16)
    dye = (stripes[:, None] + stripes)[..., None] / 2
    return np.asarray((1 - dye) * (0.97, 0.95, 0.9) + dye * (0.8, 0.25, 0.22))


def demo() -> None:
    demos.courtyard().run(demos.COURTYARD_SECONDS).save(FOLDER / "demo.png", size=(960, 640))


def hanging() -> None:
    loop = demos.hanging_loop(periods=1)[:-1]
    loop.save(FOLDER / "hanging.gif", size=(360, 270), fps=12.5)


def tablecloth() -> None:
    scene = ms.Scene()
    scene.add_plane()
    scene.add_collider(ms.torus(0.03, 0.02).translated((0, 0, 0.02)).scaled((3, 3, 0.7)))
    scene.add_capsule((0, 0, 0), (0, 0, 0.55), 0.03)
    scene.add_collider(ms.disc(0.32).translated((0, 0, 0.6)))
    scene.add_cloth(ms.grid(72, 72, size=(1.1, 1.1)).translated((0, 0, 0.61)), "tablecloth")
    scene.run(3)
    rendered("tablecloth.png", scene, texture=gingham(12))


def carried(collider: ms.Collider, offset: tuple[float, float, float]) -> Any:
    """An ``each_frame`` that moves a collider by an offset over one second."""

    def carry(_: ms.Scene, frame: int) -> None:
        pose = np.eye(4)
        pose[:3, 3] = np.multiply(offset, min(frame / 60, 1))
        collider.move_to(pose)

    return carry


def tearing() -> None:
    scene = ms.Scene()
    sheet = ms.grid(49, 37, size=(0.8, 0.6)).rotated((1, 0, 0), 90)
    cloth = scene.add_cloth(sheet, replace(ms.FABRICS["cotton"], strength=25))
    cloth.pin((np.abs(sheet.vertices) > (0.399, 1, 0.299)).any(axis=1))
    cloth.cut((0, 0, 0.06), (0, 0, 1), radius=0.04)
    ball = scene.add_sphere((0, -0.17, 0), 0.16)
    scene.run(1.5, each_frame=carried(ball, (0, 0.42, 0)))
    rendered("tearing.png", scene, color=(0.93, 0.7, 0.25))


def strain() -> None:
    scene = ms.Scene()
    sheet = ms.grid(48, 48)
    hammock = scene.add_cloth(sheet, "jersey")
    hammock.pin((np.abs(sheet.vertices[:, :2]) > 0.46).all(axis=1))
    ball = scene.add_sphere((0.1, 0, 0.17), 0.16)
    scene.run(1.5, each_frame=carried(ball, (0, 0, -0.3)))
    ms.plot(scene, "strain").figure.savefig(FOLDER / "strain.png", dpi=90, bbox_inches="tight")
    plt.close()


def tshirt() -> None:
    examples.tshirt().save(FOLDER / "tshirt.png", size=SIZE, color=(0.17, 0.55, 0.62))


def volume() -> None:
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    hills = np.exp(-5 * ((x + 0.3) ** 2 + (y - 0.3) ** 2)) + 0.5 * np.exp(
        -9 * ((x - 0.45) ** 2 + y**2)
    )
    heights = 0.2 + hills * (1 + 0.12 * np.sin(14 * x + 4 * np.sin(5 * y)) * np.cos(12 * y))
    rendered("volume.png", ms.heightmap_volume(heights, layers=56))


PICTURES = {
    each.__name__: each for each in (demo, hanging, tablecloth, tearing, strain, tshirt, volume)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
