"""Welding, the builder and refinement."""

import numpy as np
import pytest

import muslin as ms
from exact_geometry import area, edge_lengths, least_angle, open_edges, volume


def plain_weld(points, tolerance):
    unique, index = np.empty((0, 3)), []
    for point in points:
        near = np.flatnonzero(np.linalg.norm(unique - point, axis=1) <= tolerance)
        index.append(near[0] if len(near) else len(unique))
        if not len(near):
            unique = np.vstack([unique, point])
    return unique, index


@pytest.mark.parametrize("tolerance", [0, 1e-300, 1e-9, 0.03, 0.3, 1e30])
@pytest.mark.parametrize("offset", [0, -1e7])
def test_weld_matches_the_plain_rule(tolerance, offset):
    random = np.random.default_rng(0)
    noise = random.normal(size=(700, 3)) * random.choice([0, 0, 1e-9, 0.02], (700, 1))
    points = random.integers(-2, 3, (700, 3)) / 8 + noise + offset
    unique, index = ms.weld(points, tolerance)
    wanted_unique, wanted_index = plain_weld(points, tolerance)
    assert np.array_equal(unique, wanted_unique)
    assert index.tolist() == wanted_index


def test_g5_points_across_any_cell_boundary_are_one():
    places = np.concatenate([np.arange(-600, 600) * 2.0**-28, np.arange(-600, 600) * 0.5e-8])
    for place in places:
        assert len(ms.weld([[place - 1e-13] * 3, [place + 1e-13] * 3], 1e-8)[0]) == 1
    assert ms.weld([(0.0, -0.0, 1), (-0.0, 0.0, 1)])[1].tolist() == [0, 0]


def test_weld_of_many_points_and_of_none():
    sheet = ms.grid(200, 200)
    corners = sheet.vertices[np.random.default_rng(1).permutation(sheet.faces.ravel())]
    for tolerance in 0, 1e-4:
        unique, index = ms.weld(corners, tolerance)
        assert len(unique) == 40_000
        assert np.array_equal(unique[index], corners)
        assert [array.shape for array in ms.weld([], tolerance)] == [(0, 3), (0,)]


def test_welded_drops_collapsed_faces_with_their_uv():
    points = np.array([(0, 0, 0), (1, 0, 0), (1, 1e-6, 0), (0, 1, 0)])
    mesh = ms.Mesh(points, [(0, 1, 2), (0, 2, 3)], points[:, :2]).welded(1e-5)
    assert mesh.faces.tolist() == [[0, 1, 2]]
    assert np.array_equal(mesh.uv, [points[[0, 2, 3], :2]])


def test_a_box_built_from_twelve_triangles():
    box, builder = ms.box(), ms.MeshBuilder()
    assert len(builder.build().vertices) == 0
    for corners, uv in zip(box.vertices[box.faces], box.uv, strict=True):
        builder.add_triangle(*corners, uv=uv)
    with pytest.raises(ValueError, match=r"c\[0\] is nan"):
        builder.add_triangle((5, 5, 5), (6, 6, 6), (np.nan, 0, 0))
    built = builder.build()
    assert (len(built.vertices), built.faces.size) == (8, 36)
    assert np.array_equal(built.vertices[built.faces], box.vertices[box.faces])
    assert np.array_equal(built.uv, box.uv)
    builder.add_mesh(ms.Mesh(box.translated((2, 0, 0)).vertices, box.faces))
    assert (len(builder.build().vertices), builder.build().uv) == (12, None)
    assert len(built.vertices) == 8


def test_the_builder_welds_within_its_tolerance():
    builder = ms.MeshBuilder(1e-6)
    builder.add_mesh(ms.grid(3, 3))
    builder.add_mesh(ms.grid(3, 3).translated((1 + 1e-7, 0, 0)))
    assert len(builder.build().vertices) == 15


@pytest.mark.parametrize("seed", range(6))
def test_refine_meets_its_rule_without_cracks(seed):
    random = np.random.default_rng(seed)
    ball = ms.sphere(1, 2)
    mesh = ms.Mesh(ball.vertices * random.uniform(0.3, 2, (26, 1)), ball.faces)
    near, edge, growth = mesh.vertices[seed], 10 ** random.uniform(-4, -1), random.uniform(0.2, 2)
    fine = ms.refine(mesh, edge, near, growth)
    distances = ms.point_triangle_distance(near, *fine.vertices[fine.faces.T])
    allowed = np.maximum(edge, growth * distances)
    longest = edge_lengths(fine).max(axis=1)
    assert (longest <= allowed * (1 + 1e-12)).all()
    assert np.median(longest / allowed) > 0.25
    assert not open_edges(fine)
    assert (area(fine), volume(fine)) == pytest.approx((area(mesh), volume(mesh)))
    assert least_angle(fine) >= least_angle(mesh) / 2
    assert np.array_equal(fine.vertices[:26], mesh.vertices)


def test_refine_carries_uv_across_seams():
    box = ms.box()
    fine = ms.refine(box, 0.3)
    assert edge_lengths(fine).max() <= 0.3
    assert not open_edges(fine)
    found = ms.MeshQuery(box).closest(fine.vertices[fine.faces].mean(axis=1))
    wanted = np.einsum("ij,ijk->ik", found.barycentric, box.uv[found.face])
    np.testing.assert_allclose(fine.uv.mean(axis=1), wanted, atol=1e-14)


def test_refine_takes_untidy_fine_and_empty_meshes():
    points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, -3, 0), (0, 0, 0.1), (2, 0, 0), (9, 9, 9)]
    fins = ms.Mesh(points, [(0, 1, 2), (1, 0, 3), (0, 1, 4), (0, 1, 5), (0, 1, 1), (2, 2, 2)])
    fine = ms.refine(fins, 0.2)
    assert edge_lengths(fine).max() <= 0.2
    assert area(fine) == pytest.approx(area(fins))
    assert np.array_equal(ms.refine(fine, 0.2).faces, fine.faces)
    assert len(ms.refine(ms.Mesh([], []), 1).faces) == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ms.weld([(0, 0, 0), (0, np.nan, 0)]), r"points\[1, 1\] is nan"),
        (lambda: ms.weld(np.full((10**5, 3), np.nan)), r"points\[0, 0\] is nan"),
        (lambda: ms.weld([(0, 0)]), "points must have shape"),
        (lambda: ms.weld(np.broadcast_to(0, (10**9, 3))), "points.*limit"),
        (lambda: ms.MeshBuilder(-1), "tolerance must be at least 0"),
        (lambda: ms.refine(ms.box(), 0), "edge must be above 0"),
        (lambda: ms.refine(ms.box(), 1, growth=1), "growth needs near"),
        (lambda: ms.refine(ms.box(), 1e-5), "edge.*limit of 30,000,000"),
        (lambda: ms.refine(ms.box(), 1e-9, (1, 0, 0), 1e-4), "edge.*limit of 30,000,000"),
        (lambda: ms.refine(ms.box(), 1e-20, (1, 0, 0), 1), "edge.*limit.*float64"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
