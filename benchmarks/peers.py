"""The swing scene in other simulators, each on one core.

A peer's usual substeps are the fewest found that keep its edges within 2% and bring the sheet under
its pins in time. It is held to those two conditions only.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

import conditions
import muslin as ms

FRAME, FRAMES, MASS = 1 / 60, 120, 0.2

# A function that advances by one frame, and one that reads the vertices in any fixed order.
Swing = tuple[Callable[[], object], Callable[[], ArrayLike]]


def _nearest(points: ArrayLike, wanted: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(KDTree(points).query(wanted)[1])


@contextmanager
def _pybullet(side: int, substeps: int) -> Iterator[Swing]:
    import pybullet as bullet

    grid = ms.grid(side, side)
    bullet.connect(bullet.DIRECT)
    try:
        bullet.resetSimulation()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(fixedTimeStep=FRAME, numSubSteps=substeps)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sheet.obj")
            ms.Mesh(grid.vertices, grid.faces).save(path)
            body = bullet.loadSoftBody(str(path), mass=MASS, useMassSpring=0)

        def vertices() -> Any:
            return bullet.getMeshData(body, -1, flags=bullet.MESH_DATA_SIMULATION_MESH)[1]

        for vertex in _nearest(vertices(), grid.vertices[:side]):
            bullet.createSoftBodyAnchor(body, int(vertex), -1, -1)
        yield bullet.stepSimulation, vertices
    finally:
        bullet.disconnect()


@contextmanager
def _mujoco(side: int, substeps: int) -> Iterator[Swing]:
    import mujoco

    mujoco.set_mju_user_warning(lambda text: None)  # It would write a log file.
    cell = 1 / (side - 1)
    # Later releases have moved implicit elasticity to an integrator of its own.
    integrator = "discrete" if hasattr(mujoco.mjtIntegrator, "mjINT_DISCRETE") else "implicitfast"
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{FRAME / substeps}" integrator="{integrator}" solver="CG"
                  iterations="100"/>
          <worldbody>
            <flexcomp name="sheet" type="grid" dim="2" count="{side} {side} 1"
                      spacing="{cell} {cell} {cell}" mass="{MASS}" radius="0.001">
              <contact selfcollide="none" contype="0" conaffinity="0"/>
              <edge equality="false"/>
              <elasticity elastic2d="stretch" young="4e6" thickness="1e-3" poisson="0"/>
              <pin gridrange="0 0 {side - 1} 0"/>
            </flexcomp>
          </worldbody>
        </mujoco>""")
    data = mujoco.MjData(model)

    def vertices() -> Any:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_flex(model, data)
        return data.flexvert_xpos

    yield lambda: mujoco.mj_step(model, data, substeps), vertices


@contextmanager
def _newton(side: int, substeps: int) -> Iterator[Swing]:
    import warp

    warp.config.log_level = warp.LOG_WARNING
    warp.config.enable_backward = False  # Gradients are unused, and take minutes to compile.
    import newton

    warp.set_device("cpu")
    grid, builder = ms.grid(side, side), newton.ModelBuilder()
    for vertex, place in enumerate(grid.vertices.tolist()):
        builder.add_particle(place, (0, 0, 0), 0 if vertex < side else MASS / side**2, radius=1e-3)
    sides = np.sort(grid.faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    # It relaxes all springs at once, which blows up if they are much stiffer than this.
    stiffest = 0.5 * MASS / side**2 * (substeps / FRAME) ** 2
    for a, b in np.unique(sides, axis=0).tolist():
        builder.add_spring(a, b, ke=stiffest if b - a in (1, side) else 100, kd=0, control=0)
    model = builder.finalize()
    model.particle_grid, model.particle_max_radius = None, 0  # No self-collision.
    solver = newton.solvers.SolverXPBD(model, iterations=1)
    states = [model.state(), model.state()]

    def advance(steps: int = substeps) -> None:
        for _ in range(steps):
            solver.step(states[0], states[1], None, None, FRAME / substeps)
            states.reverse()

    # Its kernels are compiled on first use, which must not be timed.
    solver.step(model.state(), model.state(), None, None, FRAME / substeps)
    yield advance, lambda: states[0].particle_q.numpy()


@dataclass(frozen=True)
class Peer:
    package: str
    start: Callable[[int, int], AbstractContextManager[Swing]]
    substeps: int
    """For 64 x 64 vertices."""
    sweep: tuple[int, ...]
    """The substeps to plot its accuracy at."""

    def swing(self, side: int, substeps: int) -> tuple[float, NDArray[Any]]:
        """The CPU seconds for a frame, and the (frames,side,side,3) positions."""
        with self.start(side, substeps) as (advance, vertices):
            order = _nearest(vertices(), ms.grid(side, side).vertices)
            seconds, frames = 0.0, [np.array(vertices())[order]]
            for _ in range(FRAMES):
                began = time.process_time()
                advance()
                seconds += time.process_time() - began
                frames.append(np.array(vertices())[order])
        return seconds / FRAMES, np.reshape(frames, (-1, side, side, 3)).astype(float)


PEERS = {
    "PyBullet": Peer("pybullet", _pybullet, 12, (4, 8, 12, 24)),
    "MuJoCo": Peer("mujoco", _mujoco, 2, (1, 2, 4)),
    "Newton": Peer("newton", _newton, 180, (80, 120, 180, 300)),
}


def failed_conditions(sheets: NDArray[Any]) -> list[str]:
    return [*conditions.swing_edges_hold(sheets), *conditions.swing_is_on_time(sheets)]
