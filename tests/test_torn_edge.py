import numpy as np
import pytest
from matplotlib.path import Path
from scipy import ndimage, sparse

import muslin as ms
from exact_geometry import all_equal, area, face_crosses, least_angle, open_edges

BOUNDS = (-1, -1, 1, 1)
AROUND = np.ones((3, 3))


def ring(radii, count):
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.c_[np.cos(angles), np.sin(angles)] * np.resize(radii, count + 1)[:, None]


ALONG = np.linspace(-1.3, 1.3, 400)
CURVES = {
    "line": np.array([(-2, -0.3), (2, 0.3)]),
    "wave": np.c_[ALONG, 0.3 * np.sin(4 * ALONG)],
    "vee": np.array([(-0.4, 1.5), (0, -0.6), (0.4, 1.5)]),
    "circle": ring(0.7, 500),
    "square": ring(0.85, 4),
    "star": ring((0.85, 0.4), 10),
}


def pixel_centres(cols, rows, bounds=BOUNDS):
    x0, y0, x1, y1 = bounds
    x = x0 + (x1 - x0) * (np.arange(cols) + 0.5) / cols
    return np.stack(np.meshgrid(x, y0 + (y1 - y0) * (np.arange(rows) + 0.5) / rows), axis=2)


def offsets_to_segments(points, curve):
    starts, edges = curve[:-1], np.diff(curve, axis=0)
    offsets = points[:, None] - starts
    shares = ((offsets * edges).sum(axis=2) / (edges * edges).sum(axis=1)).clip(0, 1)
    return offsets - shares[..., None] * edges


def is_left(points, curve):
    """Every open curve here has the top of the picture on its left."""
    lid = [] if np.allclose(curve[0], curve[-1]) else [(curve[-1, 0], 9), (curve[0, 0], 9)]
    return Path([*curve, *lid]).contains_points(points)


def documented_noise(places, sprinkle, seed):
    gain = 0.48 + 0.37 * sprinkle
    total = np.zeros_like(places)
    for octave in range(5):
        cell, within = np.divmod(places * 2**octave + 0.375, 1)
        smooth = within * within * (3 - 2 * within)
        key = np.uint32((seed * 5 + octave) * 0x9E3779B9 % 2**32)
        for corner in (0, 0), (1, 0), (0, 1), (1, 1):
            x, y = ((cell + corner) % (1024 << octave)).astype(np.uint32).T
            mixed = x * np.uint32(0x8DA6B343) + (y * np.uint32(0xD8163841) ^ key)
            mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
            mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
            value = np.c_[mixed >> 16, mixed & 0xFFFF].astype(np.int16) / 32768
            total += gain**octave * value * np.where(corner, smooth, 1 - smooth).prod(1)[:, None]
    return total * (0.8 + 0.6 * sprinkle) * np.sqrt(1 - gain * gain)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("sprinkle", [0, 0.4, 1])
def test_the_documented_formula_gives_the_same_edge(name, sprinkle):
    edge = ms.TornEdge(0.25, sprinkle, seed=7)
    curve = edge.simplified(CURVES[name])
    points = np.random.default_rng(0).uniform(-1, 1, (6000, 2))
    offsets = offsets_to_segments(points, curve)
    distances = np.linalg.norm(offsets, axis=2)
    nearest = distances.argmin(axis=1)
    offset = offsets[range(len(points)), nearest]
    side = distances.min(axis=1) * np.where(is_left(points, curve), 1, -1)
    along = np.diff(curve, axis=0) / np.linalg.norm(np.diff(curve, axis=0), axis=1)[:, None]
    turn = np.linalg.norm(along[nearest, None] - along, axis=2)
    gaps = np.linalg.norm(offsets_to_segments(points - offset, curve), axis=2)
    room = np.where(turn**2 > 0.4, 0.9 * gaps / np.maximum(turn, 0.1), np.inf).min(axis=1)
    swing = np.minimum(room, 0.475 * 0.25) * (1 - sprinkle) + 0.475 * 0.25 * sprinkle
    noise = documented_noise((points - (1 - sprinkle) * offset) / 0.25, sprinkle, 7)
    level = side + swing * ((noise * offset).sum(axis=1) / side).clip(-1, 1)
    clear = np.abs(level) > 5e-4
    assert np.array_equal(edge.inside(points, CURVES[name])[clear], level[clear] >= 0)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize(("width", "sprinkle"), [(0, 0), (0.2, 0), (0.2, 1)])
def test_the_edge_stays_in_its_band_and_the_two_sides_fit(name, width, sprinkle):
    edge, curve = ms.TornEdge(width, sprinkle), CURVES[name]
    points = np.random.default_rng(1).uniform(-1, 1, (3000, 2))
    moved = edge.inside(points, curve) != is_left(points, curve)
    distances = np.linalg.norm(offsets_to_segments(points[moved], curve), axis=2).min(axis=1)
    assert width / 8 <= distances.max(initial=0) <= width / 2
    points = np.vstack([points, curve])
    assert np.array_equal(edge.inside(points, curve), ~edge.inside(points, curve[::-1]))


@pytest.mark.parametrize("name", CURVES)
def test_attached_is_one_piece_and_sprinkled_has_islands_and_holes(name):
    for seed in range(5):
        pieces = [
            [ndimage.label(mask == value, AROUND)[1] for value in (1, 0)]
            for sprinkle in (0, 1)
            for mask in [ms.TornEdge(0.15, sprinkle, seed).mask(CURVES[name], 400, BOUNDS)]
        ]
        assert pieces[0] == [1, 1]
        assert min(pieces[1]) > 5


def test_the_noise_is_fixed_to_the_material_and_set_by_the_seed():
    edge, line = ms.TornEdge(0.3, 0.5), CURVES["line"]
    mask = edge.mask(line, 200, BOUNDS)
    assert (edge.mask(np.linspace(*line * 0.1, 9), 200, BOUNDS) != mask).sum() <= 2
    assert (ms.TornEdge(0.3, 0.5, seed=1).mask(line, 200, BOUNDS) != mask).sum() > 200


@pytest.mark.parametrize("name", CURVES)
def test_the_mask_is_the_point_test_on_every_code_path(name, on_each_code_path):
    edge, bounds = ms.TornEdge(0.3, 0.3), (-2, 2, 2, -2)
    inside = edge.inside(pixel_centres(256, 128, bounds), CURVES[name]).astype(np.uint8)
    masks = on_each_code_path(lambda: edge.mask(CURVES[name], (256, 128), bounds))
    assert masks[0].shape == (128, 256)
    assert all_equal([inside, *masks])


@pytest.mark.parametrize("outline", [0.021, 0.23])
def test_the_outline_is_the_shape_grown_by_a_disc(outline):
    edge = ms.TornEdge(0.2, 1)
    whole = edge.mask(CURVES["star"], (256, 128), BOUNDS)
    distances = ndimage.distance_transform_edt(whole == 0, sampling=(2 / 128, 2 / 256))
    wanted = whole + 2 * ((distances > 0) & (distances <= outline))
    assert np.array_equal(edge.mask(CURVES["star"], (256, 128), BOUNDS, outline), wanted)
    assert np.array_equal(
        edge.mask(CURVES["star"], (128, 64), (0, 0, 1, 1), outline), wanted[64:, 128:]
    )


def count_pieces(mesh):
    links = sparse.coo_array(
        (np.ones(mesh.faces.size), (mesh.faces.ravel(), mesh.faces[:, [1, 2, 0]].ravel())),
        shape=[len(mesh.vertices)] * 2,
    )
    return sparse.csgraph.connected_components(links, directed=False)[0]


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("cells", [2, 25])
def test_a_mesh_is_cut_to_the_edge(name, cells):
    edge, sheet, curve = ms.TornEdge(0.15, seed=2), ms.grid(cells, cells, 2), CURVES[name]
    kept, rest = edge.apply(sheet, curve), edge.apply(sheet, curve[::-1])
    assert area(kept) == pytest.approx(4 * edge.mask(curve, 500, BOUNDS).mean(), abs=0.01)
    assert area(kept) + area(rest) == pytest.approx(4, abs=1e-3)
    assert (count_pieces(kept), count_pieces(rest)) == (1, 1)
    assert (face_crosses(kept)[:, 2] > 0).all()
    assert least_angle(kept) > 5
    np.testing.assert_allclose(kept.uv, kept.vertices[kept.faces, :2] / 2 + 0.5, atol=1e-14)
    # With no cracks, the only open edges off the sheet's rim are those of the tear.
    ends = kept.vertices[np.array(open_edges(kept))[:, 0], :2]
    torn = ends[np.abs(ends).max(axis=1) < 1]
    nudged = edge.inside(torn[:, None] + ring(0.02, 16), curve)
    assert (nudged.any(axis=1) & ~nudged.all(axis=1)).all()


def test_a_sprinkled_mesh_has_islands_and_a_clean_cut_is_straight():
    assert count_pieces(ms.TornEdge(0.3, 1).apply(ms.grid(9, 9, 2), CURVES["circle"])) > 3
    half = ms.TornEdge(0).apply(ms.grid(4, 4), [(0.1, 0), (0.1, 0.01)], edge=1)
    assert area(half) == pytest.approx(0.6)
    assert len(half.faces) < 25


def test_a_cut_in_uv_follows_the_material_across_seams():
    edge, curve = ms.TornEdge(0.1), [(0.6, 0), (0.6, 1)]
    flat = edge.apply(ms.grid(9, 9), curve, "uv")
    hung = edge.apply(ms.grid(9, 9).rotated((1, 0, 0), 90).scaled(3), curve, "uv")
    assert area(hung) == pytest.approx(9 * area(flat), rel=5e-3)
    torus = ms.torus()
    halves = [edge.apply(torus, each, "uv") for each in (curve, curve[::-1])]
    assert area(halves[0]) + area(halves[1]) == pytest.approx(area(torus))
    assert ms.MeshQuery(torus).closest(halves[0].vertices).distance.max() < 1e-15


def test_a_cut_mesh_can_be_simulated():
    scene = ms.Scene(threads=1)
    torn = ms.TornEdge(0.2).apply(ms.grid(10, 10), [(-1, 0.2), (1, 0.1)][::-1])
    cloth = scene.add_cloth(torn, self_collision=False)
    cloth.pin(range(10))
    for _ in range(10):
        scene.step()
    assert -0.2 < cloth.positions[:, 2].min() < -0.05
    assert np.percentile(np.abs(cloth.strain[:, :2]), 90) < 0.02


def test_empty_and_odd_input():
    edge, line = ms.TornEdge(0.1), CURVES["line"]
    assert edge.inside([], line).shape == (0,)
    assert edge.inside((0, 1), line)
    points = [(np.nan, 1), (0, np.inf), (0, 1e300), (0, -1e300)]
    assert edge.inside(points, np.repeat(line, 2, axis=0)).tolist() == [False, False, True, False]
    assert len(edge.apply(ms.Mesh([], []), line).faces) == 0
    assert len(edge.apply(ms.grid(3, 3), [(0, 5), (1, 5)]).vertices) == 0
    whole = edge.apply(ms.grid(3, 3), [(0, -5), (1, -5)])
    assert np.array_equal(whole.faces, ms.grid(3, 3).faces)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda *_: ms.TornEdge(-0.1), "width must be at least 0"),
        (lambda *_: ms.TornEdge(0.1, 2), "sprinkle must be at most 1"),
        (lambda edge, _: edge.inside([(0, 0)], [(1, 1), (1, 1)]), "2 different points"),
        (lambda edge, _: edge.inside([(0, 0)], [(0, 0), (1, 1), (0, 0)]), "3 different points"),
        (lambda edge, _: edge.inside([(0, 0)], [(0, 0), (np.nan, 1)]), r"curve\[1, 0\] is nan"),
        (lambda edge, line: edge.inside([(0, 0, 0)], line), "points must have shape"),
        (lambda edge, line: edge.mask(line, 0, BOUNDS), "size must be at least 1"),
        (lambda edge, line: edge.mask(line, 10**6, BOUNDS), "size.*limit"),
        (lambda edge, line: edge.mask(line, 9, (0, 0, 0, 1)), "bounds.*area"),
        (lambda edge, line: edge.mask(line, 9, BOUNDS, -1), "outline must be at least 0"),
        (lambda edge, line: edge.apply(ms.box(), line, "xz"), "space must be"),
        (lambda edge, line: edge.apply(ms.Mesh(np.eye(3), [(0, 1, 2)]), line, "uv"), "needs.*uv"),
        (lambda edge, line: edge.apply(ms.grid(9, 9), line, edge=1e-6), "edge.*limit"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(ms.TornEdge(0.1), CURVES["line"])
