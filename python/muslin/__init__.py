"""A fast cloth simulator for the CPU. Units are SI and z is up."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import closest_point_on_triangle, point_triangle_distance
from ._machine import apply_simd_setting, build_info
from .batch import step_all
from .cloth import Cloth
from .collider import Collider
from .errors import SimulationError, SimulationWarning
from .materials import FABRICS, Fabric, Springs
from .mesh import Mesh
from .normals import vertex_normals
from .pin import Pin
from .query import MeshQuery, intersections
from .recording import Recording
from .refining import refine
from .scene import Scene
from .shapes import box, capsule, disc, grid, sphere, torus
from .snapshot import Snapshot
from .stats import Stats
from .sweeps import sweep
from .terrain import heightmap, heightmap_volume
from .torn import TornEdge
from .welding import MeshBuilder, weld
from .wind import DRAG_COEFFICIENT, Wind

if TYPE_CHECKING:
    from .viz.camera import Camera
    from .viz.offscreen import render
    from .viz.plot import plot, plot_series
    from .viz.viewer import view

# Imported on first use, so that a program which only steps never loads them.
_PICTURE_MODULES = {
    "Camera": "camera",
    "plot": "plot",
    "plot_series": "plot",
    "render": "offscreen",
    "view": "viewer",
}

__all__ = [
    "DRAG_COEFFICIENT",
    "FABRICS",
    "Camera",
    "Cloth",
    "Collider",
    "Fabric",
    "Mesh",
    "MeshBuilder",
    "MeshQuery",
    "Pin",
    "Recording",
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
    "closest_point_on_triangle",
    "disc",
    "grid",
    "heightmap",
    "heightmap_volume",
    "intersections",
    "plot",
    "plot_series",
    "point_triangle_distance",
    "refine",
    "render",
    "sphere",
    "step_all",
    "sweep",
    "torus",
    "vertex_normals",
    "view",
    "weld",
]


def __getattr__(name: str) -> Any:
    if name not in _PICTURE_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".viz.{_PICTURE_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_PICTURE_MODULES})


apply_simd_setting()
