"""Keeps pinned vertices at their offsets from a collider that moves or deforms."""

import numpy as np

from ._checks import Floats, Indices, frozen
from ._records import Attachment, ColliderRecord
from .mesh import trusted_mesh


def _unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-300))


def _surface_frames(corners: Floats, barycentric: Floats) -> tuple[Floats, Floats]:
    """A point on each face, and three axes that turn with the face."""
    a, b, c = corners.transpose(1, 0, 2)
    along, normal = _unit(b - a), _unit(np.cross(b - a, c - a))
    axes = np.stack([along, np.cross(normal, along), normal], axis=1)
    axes[~normal.any(axis=1)] = np.eye(3)
    return (corners * barycentric[:, :, None]).sum(axis=1), axes


def attach(key: int, collider: ColliderRecord, positions: Floats) -> Attachment:
    """Tie these places to the collider as it is now."""
    pose = collider.poses[0]
    local = ((positions - pose[:3, 3])[:, :, None] * pose[:3, :3]).sum(axis=1)
    if collider.kind != "mesh":
        return Attachment(key, local)
    from . import MeshQuery

    vertices, faces = collider.vertices[0], collider.outline.faces
    nearest = MeshQuery(trusted_mesh(vertices, faces)).closest(local)
    corners: Indices = faces[nearest.face]
    points, axes = _surface_frames(vertices[corners], nearest.barycentric)
    offsets = (axes * (local - points)[:, None]).sum(axis=2)
    return Attachment(key, offsets, corners, nearest.barycentric)


def attached_positions(attachment: Attachment, collider: ColliderRecord) -> Floats:
    """Where they are once the collider has made its next move."""
    local, pose = attachment.offsets, collider.poses[1]
    if attachment.barycentric is not None:
        corners = collider.vertices[1][attachment.faces]
        points, axes = _surface_frames(corners, attachment.barycentric)
        local = points + (axes * local[:, :, None]).sum(axis=1)
    return frozen((local[:, None] * pose[:3, :3]).sum(axis=2) + pose[:3, 3])
