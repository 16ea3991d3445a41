"""Independent answers for the geometry tests, in rational arithmetic or plain NumPy."""

from collections import Counter
from fractions import Fraction

import numpy as np


def rational(points):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(points, float))


def cross(a, b):
    return np.roll(a, -1) * np.roll(b, -2) - np.roll(a, -2) * np.roll(b, -1)


def closest_exactly(p, a, b, c):
    """The closest point and its squared distance, as the best of every candidate."""
    p, a, b, c = rational([p, a, b, c])
    candidates = []
    for start, end in (a, b), (b, c), (c, a):
        edge = end - start
        share = (p - start).dot(edge) / edge.dot(edge) if edge.any() else 0
        candidates.append(start + edge * min(max(share, 0), 1))
    normal = cross(b - a, c - a)
    if normal.any() and all(
        cross(end - start, p - start).dot(normal) >= 0 for start, end in ((a, b), (b, c), (c, a))
    ):
        candidates.append(p - normal * ((p - a).dot(normal) / normal.dot(normal)))
    best = min(candidates, key=lambda point: (p - point).dot(p - point))
    return best.astype(float), float((p - best).dot(p - best))


def interiors_cross_exactly(first, second):
    """Whether each triangle cuts the other's plane, in stretches that overlap."""
    triangles = rational([first, second])
    normals = [cross(b - a, c - a) for a, b, c in triangles]
    line, stretches = cross(*normals), []
    for own, other, normal in zip(triangles, triangles[::-1], normals[::-1], strict=True):
        heights = (own - other[0]).dot(normal)
        if not min(heights) < 0 < max(heights):
            return False
        along = own.dot(line)
        cuts = [
            along[i] + (along[j] - along[i]) * heights[i] / (heights[i] - heights[j])
            for i in range(3)
            for j in range(3)
            if heights[i] <= 0 < heights[j]
        ]
        stretches.append((min(cuts), max(cuts)))
    return max(low for low, _ in stretches) < min(high for _, high in stretches)


def face_crosses(mesh):
    a, b, c = mesh.vertices[mesh.faces.T]
    return np.cross(b - a, c - a)


def area(mesh):
    return np.linalg.norm(face_crosses(mesh), axis=1).sum() / 2


def volume(mesh):
    return (face_crosses(mesh) * mesh.vertices[mesh.faces[:, 0]]).sum() / 6


def edge_lengths(mesh):
    corners = mesh.vertices[mesh.faces]
    return np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)


def least_angle(mesh):
    a, b, c = np.sort(edge_lengths(mesh), axis=1).T
    return np.degrees(np.arccos((b * b + c * c - a * a) / (2 * b * c))).min()


def open_edges(mesh):
    """The directed edges that no face runs back along."""
    edges = Counter(map(tuple, mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    return list(edges - Counter({(b, a): count for (a, b), count in edges.items()}))


def all_equal(results):
    """Whether every result, an array or a tuple of them, has the same bits as the first."""
    parts = [result if isinstance(result, tuple) else (result,) for result in results]
    return len({b"".join(array.tobytes() for array in each) for each in parts}) == 1
