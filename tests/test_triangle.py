from itertools import permutations, product

import numpy as np
import pytest

import muslin as ms
from exact_geometry import all_equal, closest_exactly


def check_exactly(p, a, b, c, point_tolerance=None):
    point, square = closest_exactly(p, a, b, c)
    size = np.abs([p, a, b, c]).max()
    found = ms.closest_point_on_triangle(p, a, b, c)
    assert abs(ms.point_triangle_distance(p, a, b, c) - np.sqrt(square)) <= 4e-15 * size
    assert abs(np.linalg.norm(found - p) - np.sqrt(square)) <= 4e-15 * size
    if point_tolerance:
        assert np.abs(found - point).max() <= point_tolerance * size


def test_g1_a_triangle_that_is_a_segment():
    p, a, b = (1.1, -7.9, 16.588), (2.277, -7.9, 16.318), (-0.57, -8.1, 16.607)
    for corners in permutations([a, b, b]):
        assert ms.point_triangle_distance(p, *corners) == pytest.approx(0.17148, abs=1e-5)


@pytest.mark.parametrize("scale", [1e-100, 1e-9, 1, 1e9, 1e100])
@pytest.mark.parametrize(
    ("apex", "point_tolerance"),
    [
        ((0.4, 0.8), 1e-14),
        ((-3, 0.2), 1e-13),
        ((0.5, 1e-3), 1e-11),
        ((1, 1e-7), 1e-7),
        ((0.3, 1e-12), 1e-11),
        ((2, 1e-17), 1e-13),
    ],
)
def test_g2_all_seven_regions_agree_with_rational_arithmetic(scale, apex, point_tolerance):
    random = np.random.default_rng(1)
    flat = np.array([(0, 0, 0), (1, 0, 0), (*apex, 0)])
    regions = [signs for signs in product((1, -1), repeat=3) if max(signs) > 0]
    for signs, height in product(regions, (0, 1e-9, 1)):
        weights = random.random(3) * signs
        weights[np.argmax(weights)] += 1 - weights.sum() if weights.sum() < 1 else 0
        p = weights / weights.sum() @ flat + np.array([0, 0, height])
        turn, _ = np.linalg.qr(random.normal(size=(3, 3)))
        placed = (np.vstack([p, random.permutation(flat)]) @ turn + random.normal(size=3)) * scale
        check_exactly(*placed, point_tolerance)


def test_ties_and_degenerate_triangles_on_a_lattice():
    random = np.random.default_rng(2)
    for points in random.integers(-1, 2, (300, 4, 3)) * 0.1:
        check_exactly(*points, 1e-14)
    for along in random.integers(-3, 4, (200, 4, 1)):
        points = along * random.normal(size=3)
        points[0] += random.normal(size=3) * random.choice([0, 1])
        check_exactly(*points, 1e-14)


def test_a_tiny_triangle_far_from_the_point():
    random = np.random.default_rng(3)
    for _ in range(60):
        corners = random.normal(size=(3, 3)) * 10.0 ** random.integers(-15, -3, (3, 1))
        check_exactly(random.normal(size=3), *corners)


def test_a_corner_is_returned_exactly():
    corners = np.random.default_rng(4).normal(size=(3, 500, 3))
    for corner in corners:
        assert np.array_equal(ms.closest_point_on_triangle(corner, *corners), corner)
        assert not ms.point_triangle_distance(corner, *corners).any()


@pytest.mark.parametrize("function", [ms.closest_point_on_triangle, ms.point_triangle_distance])
def test_they_behave_as_generalised_ufuncs(function, on_each_code_path):
    p, a, b, c = np.random.default_rng(5).normal(size=(4, 131, 3)).astype(np.float32)
    wide = [each.astype(float) for each in (p, a, b, c)]
    one_by_one = np.array([function(*row) for row in zip(*wide, strict=True)])
    assert all_equal([one_by_one, *on_each_code_path(lambda: function(*wide))])
    assert all_equal([one_by_one, function(*map(np.asfortranarray, wide))])
    assert all_equal([one_by_one.astype(np.float32), function(p, a, b, c)])
    assert np.array_equal(function(p.astype(np.longdouble), a, b, c), one_by_one)
    table = function(wide[0][:, None], *wide[1:])
    assert np.array_equal(table[range(131), range(131)], one_by_one)
    out = np.empty_like(one_by_one)[::-1]
    assert function(*wide, out=out) is out
    assert np.array_equal(out, one_by_one)
    assert function(p[:0], a[0], b[0], c[0]).shape == (0, *one_by_one.shape[1:])
    with pytest.raises(ValueError, match="dimension"):
        function(p[:, :2], a, b, c)


@pytest.mark.filterwarnings("error")
def test_nan_in_any_operand_gives_nan():
    operands = np.random.default_rng(6).normal(size=(12, 13))
    operands[range(12), range(12)] = np.nan
    p, a, b, c = operands.reshape(4, 3, 13).transpose(0, 2, 1)
    wanted = [True] * 12 + [False]
    assert np.isnan(ms.point_triangle_distance(p, a, b, c)).tolist() == wanted
    assert np.isnan(ms.closest_point_on_triangle(p, a, b, c)).all(axis=1).tolist() == wanted
