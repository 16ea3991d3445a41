import pickle
from concurrent.futures import ThreadPoolExecutor

import igl
import numpy as np
import pytest

import muslin as ms
from exact_geometry import all_equal, closest_exactly


def together(*meshes):
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
    return ms.Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces))


def inside_out(mesh):
    return ms.Mesh(mesh.vertices, mesh.faces[:, ::-1])


def soup(random, count):
    """Triangles of all sizes, with needles, segments, points and duplicates among them."""
    corners = random.normal(size=(count, 1, 3))
    corners = corners + random.normal(size=(count, 3, 3)) * 10 ** random.uniform(
        -6, 0, (count, 3, 1)
    )
    faces = np.arange(3 * count).reshape(-1, 3)
    faces[::7, 2], faces[::11, 1], faces[-1] = faces[::7, 0], faces[::11, 0], faces[0]
    return ms.Mesh(corners.reshape(-1, 3), faces)


def points_around(mesh, count, seed=0):
    """Near corners, edges and faces at many distances, and further out."""
    random = np.random.default_rng(seed)
    weights = random.dirichlet((0.15, 0.15, 0.15), count)
    on_surface = np.einsum("ij,ijk->ik", weights, mesh.vertices[random.choice(mesh.faces, count)])
    spread = np.ptp(mesh.vertices, axis=0).max() * 10 ** random.uniform(-7, 0, (count, 1))
    return on_surface + random.normal(size=(count, 3)) * spread


def assert_signs_follow_the_winding_number(mesh, points, margin=1e-8):
    query = ms.MeshQuery(mesh)
    signed = query.signed_distance(points)
    assert np.array_equal(np.abs(signed), query.closest(points).distance)
    winding = np.abs(igl.winding_number(mesh.vertices, mesh.faces.astype(np.int64), points))
    clear = np.abs(winding - 0.5) > margin
    assert clear.any()
    assert np.array_equal(signed[clear] < 0, winding[clear] > 0.5)


def test_g3_the_unit_cube():
    query = ms.MeshQuery(ms.box((1, 1, 1)).translated((0.5, 0.5, 0.5)))
    found = query.signed_distance([(-1, -1, 0), (0, 0.5, 0.5), (1e-6, 0.5, 0.5)])
    np.testing.assert_allclose(found, [np.sqrt(2), 0, -1e-6], rtol=1e-15)


@pytest.mark.parametrize("count", [1, 8, 9, 65, 700])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e7)])
def test_closest_is_that_of_testing_every_face(count, scale, offset):
    mesh = soup(np.random.default_rng(count), count).scaled(scale).translated([offset] * 3)
    far = np.random.default_rng(0).normal(size=(30, 3)) * np.logspace(0, 40, 30)[:, None] * scale
    points = np.vstack([points_around(mesh, 200), mesh.vertices[:30], far])
    table = ms.point_triangle_distance(points[:, None], *mesh.vertices[mesh.faces.T])
    found = ms.MeshQuery(mesh).closest(points)
    assert np.array_equal(found.distance, table.min(axis=1))
    assert np.array_equal(table[range(len(points)), found.face], found.distance)
    corners = mesh.vertices[mesh.faces[found.face]]
    assert (found.barycentric >= 0).all()
    rebuilt = np.einsum("ij,ijk->ik", found.barycentric, corners)
    np.testing.assert_allclose(rebuilt, found.point, rtol=0, atol=1e-14 * (scale + offset))


def test_closest_agrees_with_rational_arithmetic():
    mesh = soup(np.random.default_rng(1), 12)
    points = points_around(mesh, 20)
    for point, found in zip(points, ms.MeshQuery(mesh).closest(points).distance, strict=True):
        square = min(closest_exactly(point, *corners)[1] for corners in mesh.vertices[mesh.faces])
        assert found == pytest.approx(np.sqrt(square), rel=0, abs=1e-14)


def test_a_tie_goes_to_the_lowest_face():
    sheet = ms.grid(9, 9)
    lowest = [np.flatnonzero((sheet.faces == vertex).any(axis=1))[0] for vertex in range(81)]
    above = sheet.translated((0, 0, 1)).vertices
    assert ms.MeshQuery(sheet).closest(above).face.tolist() == lowest
    assert ms.MeshQuery(sheet).raycast(above, (0, 0, -1)).face.tolist() == lowest


BALL = ms.sphere(1, 6)
SPIKY = np.random.default_rng(2).uniform(0.05, 2, (len(BALL.vertices), 1)) * BALL.vertices
TANGLED = BALL.vertices + np.random.default_rng(3).normal(0, 0.12, BALL.vertices.shape)
SHAPES = {
    "torus": ms.torus(),
    "far away": ms.torus().translated((1e5, 0, 0)),
    "spiky": ms.Mesh(SPIKY, BALL.faces),
    "tangled": ms.Mesh(TANGLED, BALL.faces),
    "blade": ms.box((1, 1, 1e-5)).rotated((1, 2, 3), 20),
    "unwelded": ms.Mesh(SPIKY[BALL.faces.ravel()], np.arange(BALL.faces.size).reshape(-1, 3)),
    "inside out": inside_out(BALL),
    "hollow": together(BALL, inside_out(BALL.scaled(0.5))),
    "nested": together(BALL, BALL.scaled(0.5)),
    "overlapping": together(BALL, BALL.translated((0.7, 0.1, 0))),
    "doubled": together(BALL, BALL),
    "face to face": together(ms.box(), ms.box(1).translated((1.5, 0, 0))).rotated((1, 2, 3), 20),
    "corner to corner": together(ms.box(), ms.box().translated((2, 2, 2))),
    "edge to edge": together(ms.box(), ms.box().translated((2, 2, 0))),
    "holed": ms.Mesh(BALL.vertices, BALL.faces[40:]),
    "one face turned": ms.Mesh(BALL.vertices, np.vstack([BALL.faces[:1, ::-1], BALL.faces[1:]])),
    "terrain on its base": ms.heightmap(np.eye(5), base=0),
    "bowl": ms.heightmap(np.add.outer(*[np.linspace(-0.1, 0.1, 30) ** 2] * 2)),
    "soup": soup(np.random.default_rng(4), 300),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_sign_follows_the_winding_number(name):
    assert_signs_follow_the_winding_number(SHAPES[name], points_around(SHAPES[name], 3000))


def test_the_sign_of_a_mesh_with_a_long_boundary():
    ball = ms.sphere(1, 36)
    sieve = ms.Mesh(ball.vertices, ball.faces[::2])
    assert_signs_follow_the_winding_number(sieve, points_around(sieve, 600), margin=1e-3)


def test_a_flat_sheet_encloses_nothing():
    sheet = ms.grid(40, 40).rotated((1, 2, 3), 20)
    assert (ms.MeshQuery(sheet).signed_distance(points_around(sheet, 2000)) > 0).all()


def test_every_data_mesh_agrees_with_libigl(data):
    paths = sorted([*(data / "meshes").iterdir(), *(data / "formats").iterdir()])
    assert paths
    for path in paths:
        mesh = ms.Mesh.load(path)
        points, faces = points_around(mesh, 300), mesh.faces.astype(np.int64)
        squares, _, _ = igl.point_mesh_squared_distance(points, mesh.vertices, faces)
        found = ms.MeshQuery(mesh).closest(points).distance
        tolerance = 1e-12 * np.abs(mesh.vertices).max()
        np.testing.assert_allclose(
            found, np.sqrt(squares), rtol=0, atol=tolerance, err_msg=path.name
        )
        assert_signs_follow_the_winding_number(mesh, points)


def plain_raycast(mesh, origins, directions):
    a, b, c = mesh.vertices[mesh.faces.T]
    offsets, directions = origins[:, None] - a, directions[:, None]
    normals, moments = np.cross(b - a, c - a), np.cross(offsets, directions)
    with np.errstate(all="ignore"):
        scale = -1 / (directions * normals).sum(axis=2)
        u, v = (moments * (c - a)).sum(axis=2) * scale, (moments * (a - b)).sum(axis=2) * scale
        along = (offsets * normals).sum(axis=2) * scale
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (along >= 0)
    return np.where(hit, along * np.linalg.norm(directions, axis=2), np.inf)


@pytest.mark.parametrize("name", ["spiky", "soup", "holed", "far away"])
@pytest.mark.parametrize("away", [0.1, 3, 1e4])
def test_rays_hit_what_testing_every_face_does(name, away):
    mesh = SHAPES[name]
    targets = points_around(mesh, 300, seed=1)
    origins = targets + np.random.default_rng(5).normal(size=(300, 3)) * away
    table = plain_raycast(mesh, origins, (targets - origins) * 7)
    distance, face = ms.MeshQuery(mesh).raycast(origins, (targets - origins) * 7)
    np.testing.assert_allclose(distance, table.min(axis=1), rtol=1e-7)
    hit = np.isfinite(distance)
    assert 20 < hit.sum() < 300
    assert (face[~hit] == -1).all()
    np.testing.assert_allclose(table[hit, face[hit]], distance[hit], rtol=1e-7)


def test_no_ray_slips_through_a_corner_or_an_edge():
    ball = ms.sphere(1, 20).rotated((1, 2, 3), 20)
    targets = np.vstack([ball.vertices, ball.vertices[ball.faces[:, :2]].mean(axis=1)])
    query, origin = ms.MeshQuery(ball), np.array([0.1, 0.2, -0.3])
    for scale in 1e-200, 1, 1e200:
        found = query.raycast(origin, (targets - origin) * scale).distance
        np.testing.assert_allclose(found, np.linalg.norm(targets - origin, axis=1), rtol=1e-14)


def test_rays_along_and_from_a_surface():
    query = ms.MeshQuery(ms.box())
    assert query.raycast((-3, 1, 1), (2, 0, 0)).distance == 2
    assert query.raycast((-3, 1 + 1e-15, 1), (2, 0, 0)) == (np.inf, -1)
    assert query.raycast((1, 0.2, 0.3), (1, 1, 0)).distance == 0
    assert query.raycast((2, 0, 0), (1, 0, 0)) == (np.inf, -1)


@pytest.mark.parametrize("name", ["tangled", "holed"])
def test_bits_do_not_depend_on_code_path_threads_or_batch(name, on_each_code_path):
    points = points_around(SHAPES[name], 2001)

    def answers(threads=1, at=points):
        query = pickle.loads(pickle.dumps(ms.MeshQuery(SHAPES[name], threads)))
        return (*query.closest(at), query.signed_distance(at), *query.raycast(at, (1, 2, -3)))

    results = on_each_code_path(answers)
    assert all_equal([*results, answers(3)])
    for row in range(20):
        assert all_equal([answers(at=points[row]), tuple(array[row] for array in results[0])])


def test_threads_may_share_a_query():
    mesh = ms.sphere(1, 40)
    query, points = ms.MeshQuery(mesh), points_around(mesh, 3000)
    with ThreadPoolExecutor(3) as workers:
        results = list(workers.map(query.signed_distance, [points] * 3))
    assert all_equal([*results, ms.MeshQuery(mesh).signed_distance(points)])


def test_shapes_empty_input_and_nan():
    query = ms.MeshQuery(ms.box())
    shapes = [array.shape for array in query.closest(np.ones((4, 5, 3), np.int8))]
    assert shapes == [(4, 5, 3), (4, 5), (4, 5), (4, 5, 3)]
    assert [len(each) for each in (*query.closest([]), query.signed_distance([]))] == [0] * 5
    assert query.raycast([], (0, 0, 1)).face.shape == (0,)
    points = [(np.nan, 0, 0), (0, -np.inf, 0), (3, 0, 0)]
    found, hits = query.closest(points), query.raycast(points, (-1, 0, 0))
    for distances in found.distance, query.signed_distance(points), hits.distance:
        np.testing.assert_array_equal(distances, [np.nan, np.nan, 2])
    assert found.face[:2].tolist() == hits.face[:2].tolist() == [-1, -1]
    assert np.isnan([found.point[:2], found.barycentric[:2]]).all()
    assert np.isnan(query.raycast((0, 0, 0), [(1, np.nan, 0), (np.inf, 0, 0)]).distance).all()
    nothing = ms.MeshQuery(ms.Mesh([], []))
    assert nothing.closest((0, 0, 0))[1:3] == nothing.raycast((0, 0, 0), (1, 0, 0)) == (np.inf, -1)
    assert nothing.signed_distance((0, 0, 0)) == np.inf


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda query: query.closest([(1, 2)]), ValueError, "points must have shape"),
        (lambda query: query.closest(5), ValueError, "points must have shape"),
        (lambda query: query.signed_distance(["a", "b", "c"]), TypeError, "points must hold real"),
        (lambda query: query.closest(np.ones(3, complex)), TypeError, "points must hold real"),
        (lambda query: query.raycast(np.ones((2, 3)), np.eye(3)), ValueError, "broadcast"),
        (
            lambda query: query.raycast((0, 0, 0), np.diag([1, 0, 1])),
            ValueError,
            r"directions\[1\]",
        ),
        (lambda _: ms.MeshQuery(ms.box(), threads=0), ValueError, "threads"),
        (lambda _: ms.MeshQuery(ms.box(1e200)), ValueError, "within 1e"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(ms.MeshQuery(ms.box()))
