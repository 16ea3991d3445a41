"""The worked examples do what they say, and a real dress sews shut."""

import numpy as np
import pytest
from rig import GRAVITY, farthest

import dress
import muslin as ms
from conditions import vertex_areas
from crossings import coincident, crossing_faces, merged
from muslin import examples


def garment(frame):
    return merged([cloth.mesh for cloth in frame.cloths])


def assert_sewn_and_never_crossed(recording):
    thickness = ms.FABRICS["jersey"].thickness
    shirt = garment(recording[-1])
    seams = coincident(shirt.vertices, within=thickness / 4)
    for number, frame in enumerate(recording):
        solids = [collider.mesh for collider in frame.colliders]
        assert not len(crossing_faces(garment(frame), solids, seams)), f"frame {number}"
    sewn_up = shirt.welded(thickness / 4)
    sides = np.sort(sewn_up.faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    euler = len(sewn_up.vertices) - len(np.unique(sides, axis=0)) + len(sewn_up.faces)
    assert 2 - euler == 4, "a T-shirt has four holes"


def test_the_tshirt_is_sewn_round_its_figure_and_hangs_from_the_shoulders():
    recording = examples.tshirt(cell=0.03, threads=1)
    assert_sewn_and_never_crossed(recording)
    shirt, mass = garment(recording[-1]), 0
    for cloth in recording[0].cloths:
        assert np.ptp(cloth.positions[:, 1]) < 1e-9, "the panels start flat"
        mass += ms.FABRICS["jersey"].density * vertex_areas(cloth.mesh).sum()
    assert 1.42 < shirt.vertices[:, 2].max() < 1.5
    assert np.abs(shirt.vertices[:, 0]).max() > 0.3, "the sleeves stay on the arms"
    borne = sum(collider.force for collider in recording[-1].colliders)
    assert borne == pytest.approx((0, 0, -mass * GRAVITY), abs=0.03 * mass * GRAVITY)
    assert max(np.percentile(cloth.stretch, 99) for cloth in recording[-1].cloths) < 0.1


def test_folding_leaves_a_neat_still_bundle_on_the_table():
    recording = examples.folding(cell=0.035, threads=1)
    assert_sewn_and_never_crossed(recording)
    flat, folded = (garment(recording[frame]).vertices for frame in (0, -1))
    assert (np.ptp(folded, axis=0)[:2] < 0.6 * np.ptp(flat, axis=0)[:2]).all()
    assert 0 < folded[:, 2].min() < folded[:, 2].max() < 0.08
    assert farthest(folded, garment(recording[-2]).vertices) < 0.002
    assert not any(cloth.pins for cloth in recording[-1].cloths)


def test_a_pleated_dress_sews_shut_from_its_panels(data):
    assert not "\n".join(dress.sewing_failures(dress.sewn(data, threads=1)))
