"""The guard's continuous test, against motions whose answers are known exactly."""

from fractions import Fraction

import numpy as np
import pytest

from muslin import _core


def read_queries(path):
    """(k,8,3) points and (k,) answers. Each coordinate is a numerator and a denominator."""
    rows = [list(map(int, line.split(","))) for line in path.read_text().split()]
    points = [[float(Fraction(*row[k : k + 2])) for k in (0, 2, 4)] for row in rows]
    return np.reshape(points, (-1, 8, 3)), [bool(row[6]) for row in rows[::8]]


def test_no_hit_of_the_sample_queries_is_missed(data):
    hits, missed = 0, []
    for path in sorted((data / "ccd").rglob("*.csv")):
        for number, (points, hit) in enumerate(zip(*read_queries(path), strict=True)):
            hits += hit
            if hit and not _core.paths_meet(points, path.parent.name == "edge-edge"):
                missed.append((path.relative_to(data), number))
    assert hits == 435
    assert not missed


@pytest.mark.parametrize("edges", [False, True])
def test_paths_built_to_meet_do_and_paths_kept_apart_do_not(edges):
    random = np.random.default_rng(0)
    for _ in range(500):
        scale, when = 10 ** random.uniform(-3, 2), random.uniform(0.05, 1)
        meeting, velocity = random.normal(size=(2, 4, 3)) * scale
        if edges:
            own, other = random.dirichlet((1, 1), 2)
            meeting[:2] += other @ meeting[2:] - own @ meeting[:2]
        else:
            meeting[0] = random.dirichlet((1, 1, 1)) @ meeting[1:]
        points = np.concatenate([meeting - when * velocity, meeting + (1 - when) * velocity])
        assert _core.paths_meet(points, edges)
        first = np.tile(np.arange(4) < 1 + edges, 2)
        points[first, 0] += points[~first, 0].max() - points[first, 0].min() + 0.1 * scale
        assert not _core.paths_meet(points, edges)
