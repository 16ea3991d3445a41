"""A fast cloth simulator for the CPU. Units are SI and z is up."""

from ._machine import apply_simd_setting, build_info
from .mesh import Mesh
from .normals import vertex_normals
from .shapes import box, capsule, disc, grid, sphere, torus

__all__ = [
    "Mesh",
    "box",
    "build_info",
    "capsule",
    "disc",
    "grid",
    "sphere",
    "torus",
    "vertex_normals",
]

apply_simd_setting()
