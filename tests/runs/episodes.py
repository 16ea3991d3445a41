"""Small scripted scenes that are caught in the middle of something, and a digest of a scene.

A script finds its handles through the scene and acts on the frame's number alone, so it runs on
any copy.
"""

import dataclasses
import hashlib
import math

import numpy as np

import muslin as ms

FRAMES = 24
MIDDLE = 12


def pose(offset=(0, 0, 0), turn=0.0):
    """A turn about z, in plain arithmetic so that it is the same everywhere, and then a move."""
    cos, sin = (1 - turn * turn) / (1 + turn * turn), 2 * turn / (1 + turn * turn)
    matrix = np.eye(4)
    matrix[:2, :2], matrix[:3, 3] = [[cos, -sin], [sin, cos]], offset
    return matrix


def contact(scene, frame):
    if frame == 0:
        scene.add_plane()
        scene.add_sphere((0, 0, 0.08), 0.08)
        sheet = ms.grid(12, 12, size=(0.4, 0.4))
        scene.add_cloth(sheet.translated((0, 0, 0.17)))
        scene.add_cloth(sheet.rotated((0, 0, 1), 30).translated((0.02, 0, 0.18)), "jersey")


def moving_colliders(scene, frame):
    if frame == 0:
        scene.add_collider(ms.box((0.2, 0.2, 0.1)), friction=0.9)
        scene.add_capsule((-0.3, 0.15, 0), (0.3, 0.15, 0), 0.02)
        scene.add_collider(ms.grid(5, 5, size=(0.1, 0.4)).translated((0.17, 0, 0.045)))
        cloth = scene.add_cloth(ms.grid(12, 12, size=(0.4, 0.4)).translated((0, 0, 0.06)))
        cloth.pin([132, 143], to=scene.colliders[1])
        cloth.pin([11], to=scene.colliders[2])
    table, bar, strip = scene.colliders
    table.move_to(pose((0, 0, 0.001 * frame), 0.005 * frame))
    bar.move_to(pose((0, -0.001 * frame, 0.002 * frame)))
    if frame % 3:
        bent = strip.shape.vertices.copy()
        bent[:, 2] += 0.002 * bent[:, 1] + 0.0005
        strip.deform_to(bent)


def sewing(scene, frame):
    if frame == 0:
        scene.add_plane()
        left = scene.add_cloth(ms.grid(6, 9, size=(0.2, 0.3)).translated((-0.17, 0, 0.01)))
        right = scene.add_cloth(ms.grid(5, 6, size=(0.2, 0.3)).translated((0.17, 0, 0.01)))
        left.sew(range(5, 54, 6), range(0, 30, 5), other=right)


def tearing(scene, frame):
    if frame == 0:
        weak = dataclasses.replace(ms.FABRICS["cotton"], strength=20)
        cloth = scene.add_cloth(ms.grid(12, 12, size=(0.3, 0.3)), weak)
        cloth.pin(range(12))
        cloth.pin(range(132, 144))
    end = scene.cloths[0].pins[1]
    end.move_by(np.outer(np.linspace(0.0005, 0.004, 12), (0, 1, 0)))


def gusts(scene, frame):
    if frame == 0:
        scene.wind = ms.Wind(mean=(0, 3, 0), swing=(1, 0, 0), period=0.3, turbulence=1, seed=5)
        flag = scene.add_cloth(ms.grid(15, 10).rotated((1, 0, 0), -90), ms.Springs())
        flag.pin(range(15))


def sleeping(scene, frame):
    """Asleep at the middle frame, as a ball goes by far away, and woken by it later."""
    if frame == 0:
        scene.add_plane()
        scene.add_sphere((3, 0, 0.01), 0.02)
        scene.add_cloth(ms.grid(5, 5, size=(0.2, 0.2)).translated((0, 0, 0.0002)))
    if 2 <= frame <= 8:
        scene.step(0.1)
    if frame >= 10:
        approach = 0.01 * frame if frame < 16 else 2.71 + 0.01 * frame
        scene.colliders[1].move_to(pose((-approach, 0, 0)))


def edits(scene, frame):
    """Changes of every kind, on both sides of the middle frame and pending at it."""
    if frame == 0:
        scene.add_plane()
        scene.add_cloth(ms.grid(9, 9, size=(0.3, 0.3)).translated((0, 0, 0.02)))
        scene.add_cloth(ms.torus(0.05, 0.02, 8, 5).translated((0.4, 0, 0.06)), pressure=20)
    sheet, ball = scene.cloths[:2]
    phase = frame % 6
    if phase == 0:
        sheet.fabric = "denim" if frame % 12 else "satin"
        scene.gravity = (0.1 * frame, 0, -9.81)
    elif phase == 1:
        sheet.grab(sheet.positions[0], 0.05).move_by((0, 0, 0.01))
        scene.add_sphere((1, frame, 1), 0.1)
    elif phase == 2:
        ball.pressure += 5
        scene.colliders[0].friction = 0.03 * frame
    elif phase == 3:
        sheet.pins[0].release()
        scene.remove(scene.colliders[1])
    elif phase == 4:
        ball.velocities = np.tile((0, 0.1, 0.2), (len(ball.positions), 1))
    else:
        sheet.cut((0.01 * frame - 0.12, 0.1, 0), (1, 0, 0), radius=0.12)


SCRIPTS = [contact, moving_colliders, sewing, tearing, gusts, sleeping, edits]


def play(script, scene, frames):
    """Step and then act, so that a move is pending at the end. Returns each frame's digest."""
    digests = []
    for frame in frames:
        scene.step()
        script(scene, frame + 1)
        digests.append(digest(scene))
    return digests


def begin(script, frames=0, threads=1):
    scene = ms.Scene(threads=threads)
    script(scene, 0)
    for frame in range(frames):
        scene.step()
        script(scene, frame + 1)
    return scene


def observed(scene):
    """All that can be read without making the scene do any work, bar ids and timings."""
    stats = dataclasses.replace(scene.stats, seconds={})
    values = [scene.time, scene.gravity, repr(scene.wind), repr(stats)]
    for cloth in scene.cloths:
        # Velocities are kept as given until the core, which has them in float32, takes them.
        values += [cloth.positions, cloth.velocities.astype(np.float32), cloth.faces]
        values += [cloth.source_vertex, repr(cloth.fabric), cloth.pressure]
        for pin in cloth.pins:
            values += [pin.indices, pin.targets, pin.force]
    for collider in scene.colliders:
        values += [collider.shape.vertices, collider.transform, collider.friction]
        values += [collider.force, collider.torque]
    return values


def digest(scene):
    hasher = hashlib.sha256()
    for value in observed(scene):
        hasher.update(np.asarray(value).tobytes())
    return hasher.hexdigest()


def is_finite(scene):
    numbers = (value for value in observed(scene) if not isinstance(value, str))
    return all(np.isfinite(value).all() for value in numbers) and math.isfinite(scene.time)
