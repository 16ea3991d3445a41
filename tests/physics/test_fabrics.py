"""Fabrics, the presets and the lab units."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from rig import GRAVITY, advance, advance_uncrossed, hang, in_air, in_orbit, in_vacuum

import muslin as ms


def from_lab(**figures):
    return ms.Fabric.from_lab(gsm=200, stretch_stiffness=(900, 400), **figures)


def test_lab_units_are_converted():
    fabric = from_lab(kes_bending=(0.1, 0.05), kes_shear=1, thickness_mm=0.5, friction=0.4)
    assert (fabric.density, fabric.thickness, fabric.friction) == (0.2, 0.0005, 0.4)
    assert fabric.stretch_stiffness == (900, 400)
    assert fabric.bend_stiffness == pytest.approx((9.807e-6, 4.903e-6), rel=1e-3)
    assert fabric.shear_stiffness == pytest.approx(56.2, rel=1e-3)
    assert from_lab(bending_length_cm=2).bend_stiffness == pytest.approx(
        0.2 * 9.81 * 0.02**3, rel=1e-3
    )


def test_a_fabric_made_from_a_bending_length_gives_it_back_in_peirces_test():
    # At an overhang of twice the bending length, the tip is on a line 42.9 degrees below level.
    cell = 0.06 / 19.5
    scene = in_air()
    cloth = scene.add_cloth(
        ms.grid(4, 21, size=(3 * cell, 20 * cell)), from_lab(bending_length_cm=3)
    )
    cloth.pin(range(8))
    assert scene.settle()
    _, reach, drop = cloth.positions[-4:].mean(axis=0) - cloth.positions[:8].mean(axis=0)
    assert np.degrees(np.arctan2(-drop, reach)) == pytest.approx(42, abs=1.5)


@pytest.mark.parametrize(
    "figures",
    [
        {"bending_length_cm": 2, "kes_bending": 0.1},
        {"kes_shear": 1, "shear_stiffness": 3},
        {"thickness_mm": 1, "thickness": 0.001},
    ],
)
def test_a_figure_given_in_two_units_is_refused(figures):
    with pytest.raises(ValueError, match="twice"):
        from_lab(**figures)


def test_presets_are_frozen_and_can_be_varied():
    assert {"satin", "cotton", "jersey", "linen", "nylon", "denim", "canvas"} < set(ms.FABRICS)
    denim = ms.FABRICS["denim"]
    with pytest.raises(FrozenInstanceError):
        denim.density = 1
    assert replace(denim, density=1).stretch_stiffness == denim.stretch_stiffness
    with pytest.raises(ValueError, match="density"):
        replace(denim, density=-1)


@pytest.mark.parametrize("name", ms.FABRICS)
def test_each_preset_drapes_over_a_ball_at_default_settings(name):
    scene = in_air()
    scene.add_sphere((0, 0, 0), 0.1)
    cloth = scene.add_cloth(ms.grid(17, 17, size=0.4).translated((0, 0, 0.12)), name)
    for _ in range(10):
        advance_uncrossed(scene, 0.05)
        assert scene.stats.strain_error <= scene.strain_tolerance
    assert cloth.positions[144] == pytest.approx((0, 0, 0.1), abs=0.01)
    assert cloth.positions[0, 2] < 0


def test_a_fabric_can_be_changed_between_steps():
    scene = in_air()
    cloth, pin = hang(scene, ms.grid(8, 8), "satin")
    advance(scene, 0.1)
    cloth.fabric = "canvas"
    assert scene.settle()
    assert cloth.fabric == ms.FABRICS["canvas"]
    assert -pin.force[2] == pytest.approx(0.369 * GRAVITY, rel=0.01)


@pytest.mark.parametrize("damping", [0.002, 0.01])
def test_a_bouncing_strip_dies_down_at_the_rate_of_its_damping(damping):
    # The lowest mode of a bar that is fixed at one end, in a Kelvin-Voigt material.
    frequency = np.pi / 2 * np.sqrt(20 / 0.2)
    scene = in_orbit(substeps=512)
    mesh = ms.grid(3, 21, size=(0.1, 1))
    cloth = scene.add_cloth(mesh, ms.Fabric(density=0.2, stretch_stiffness=20, damping=damping))
    cloth.pin(range(3))
    # It bounces about a stretched length, since threads are softer in compression.
    scene.gravity = (0, 5, 0)
    assert scene.settle()
    mode = np.sin(np.pi / 2 * (mesh.vertices[:, 1] + 0.5))
    cloth.velocities = np.outer(mode, (0, 0.1, 0))
    two_periods = 4 * np.pi / frequency
    advance(scene, two_periods)
    left = cloth.velocities[:, 1] @ mode / (0.1 * mode @ mode)
    rate = -np.log(left) / two_periods
    assert rate == pytest.approx(damping * frequency**2 / 2, rel=0.05)


def test_a_spring_has_the_stiffness_that_it_is_given():
    scene = in_vacuum(strain_tolerance=1e-4)
    mesh = ms.Mesh([(-0.1, 0, 0), (0.1, 0, 0), (0, 0, -0.5)], [(0, 1, 2)])
    cloth = scene.add_cloth(mesh, ms.Springs(density=0.6, stiffness=50))
    cloth.pin([0, 1])
    assert scene.settle()
    sag = (cloth.mass / 3 * GRAVITY) / (2 * 50 * 0.25 / 0.26)
    assert -0.5 - cloth.positions[2, 2] == pytest.approx(sag, rel=0.03)
