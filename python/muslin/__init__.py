"""A fast cloth simulator for the CPU. Units are SI and z is up."""

from ._machine import apply_simd_setting, build_info
from .mesh import Mesh
from .normals import vertex_normals
from .shapes import box, capsule, disc, grid, sphere, torus
from .torn import TornEdge
from .welding import MeshBuilder, weld

__all__ = [
    "Mesh",
    "MeshBuilder",
    "TornEdge",
    "box",
    "build_info",
    "capsule",
    "disc",
    "grid",
    "sphere",
    "torus",
    "vertex_normals",
    "weld",
]

apply_simd_setting()
