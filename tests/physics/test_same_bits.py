"""Results do not depend on the code path or the number of threads."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from rig import pose

import muslin as ms
from experiments import sheet


def digest(scene):
    arrays = [
        array
        for cloth in scene.cloths
        for array in (cloth.positions, cloth.velocities, cloth.faces)
    ]
    arrays += [array for solid in scene.colliders for array in (solid.force, solid.torque)]
    arrays += [pin.force for cloth in scene.cloths for pin in cloth.pins]
    return hashlib.sha256(b"".join(map(np.ndarray.tobytes, arrays))).hexdigest(), scene.energy


def a_bit_of_everything():
    scene = ms.Scene(wind=ms.Wind((1, 0, 0), (0, 1, 0), turbulence=1, seed=3), threads=1)
    scene.add_plane()
    scene.add_capsule((-0.1, 0.1, 0.02), (0.1, 0.12, 0.03), 0.02)
    ring = ms.torus(0.08, 0.02, 12, 6).translated((0, 0, 0.025))
    solid, ball = scene.add_collider(ring), scene.add_sphere((0.1, -0.1, 0.03), 0.03)
    scene.add_cloth(sheet("irregular", 12, 12, (0.4, 0.4)).translated((0, 0, 0.07)))
    scene.add_cloth(ms.grid(7, 7, size=0.2).translated((0, 0, 0.08)), ms.Springs())
    scene.add_cloth(ms.sphere(0.03, 3).translated((0, 0, 0.12)), "nylon", pressure=50)
    weak = replace(ms.FABRICS["denim"], strength=10)
    strips = [
        scene.add_cloth(ms.grid(5, 7, size=0.1).translated((0.5, y, 0.1)), weak) for y in (0, 0.11)
    ]
    strips[0].sew(range(30, 35), range(5), other=strips[1])
    strips[0].pin(range(5))
    hand = strips[1].pin(range(30, 35))
    for frame in range(1, 21):
        hand.move_by((0, 0.003, 0))
        ball.move_to(pose((-0.002 * frame, 0, 0), (0, 0, 0.1 * frame), (0.1, -0.1, 0)))
        solid.deform_to(ring.scaled(1 + 0.01 * frame).vertices)
        scene.step()
    assert scene.stats.contacts > 50
    assert sum(len(strip.positions) for strip in strips) > 70
    return digest(scene)


def test_every_code_path_gives_the_same_bits(on_each_code_path):
    assert len(set(on_each_code_path(a_bit_of_everything))) == 1


def large_swing(threads):
    scene = ms.Scene(wind=ms.Wind((0, 0, 1), turbulence=1), strain_tolerance=0.02, threads=threads)
    cloth = scene.add_cloth(ms.grid(150, 150, size=2), self_collision=False)
    cloth.pin(range(150))
    for _ in range(4):
        scene.step()
    return digest(scene)


def large_landing(threads):
    scene = ms.Scene(threads=threads)
    scene.add_plane()
    scene.add_collider(ms.sphere(0.3, 24).translated((0, 0, -0.28)))
    for kind, side, height in (("grid", 140, 0.022), ("irregular", 60, 0.024)):
        cloth = scene.add_cloth(sheet(kind, side, side, (1.5, 1.5)).translated((0, 0, height)))
        cloth.velocities = np.tile((0.1, 0, -0.7), (side * side, 1))
    for _ in range(3):
        scene.step()
    assert scene.stats.contacts > 10_000
    return digest(scene)


@pytest.mark.parametrize("simulate", [large_swing, large_landing])
def test_any_number_of_threads_gives_the_same_bits(simulate):
    assert simulate(1) == simulate(2) == simulate(5)
