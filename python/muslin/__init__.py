"""A fast cloth simulator for the CPU. Units are SI and z is up."""

from ._machine import apply_simd_setting, build_info
from .batch import step_all
from .cloth import Cloth
from .collider import Collider
from .errors import SimulationError, SimulationWarning
from .materials import FABRICS, Fabric, Springs
from .mesh import Mesh
from .normals import vertex_normals
from .pin import Pin
from .scene import Scene
from .shapes import box, capsule, disc, grid, sphere, torus
from .snapshot import Snapshot
from .stats import Stats
from .torn import TornEdge
from .welding import MeshBuilder, weld
from .wind import DRAG_COEFFICIENT, Wind

__all__ = [
    "DRAG_COEFFICIENT",
    "FABRICS",
    "Cloth",
    "Collider",
    "Fabric",
    "Mesh",
    "MeshBuilder",
    "Pin",
    "Scene",
    "SimulationError",
    "SimulationWarning",
    "Snapshot",
    "Springs",
    "Stats",
    "TornEdge",
    "Wind",
    "box",
    "build_info",
    "capsule",
    "disc",
    "grid",
    "sphere",
    "step_all",
    "torus",
    "vertex_normals",
    "weld",
]

apply_simd_setting()
