"""A MuJoCo arm takes a hanging towel by its edge, carries it and drops it.

MuJoCo moves the gripper's pads, which are colliders in muslin; the force and torque that the cloth
puts on them go back into MuJoCo. Only friction holds the towel. Needs `pip install mujoco`.

    python examples/mujoco_arm.py [recording.html]
"""

import sys
import time
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

import muslin as ms

# Pads press like stiff springs, and the two engines swap forces once a step. So the step is short,
# and the fingers are damped.
ARM = """
<mujoco>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint damping="60" armature="0.1"/>
    <position kp="2000"/>
    <default class="finger">
      <joint type="slide" damping="150" armature="0.3"/>
      <geom type="box" size="0.02 0.004 0.02" mass="0.05"/>
      <position kp="2000"/>
    </default>
  </default>
  <worldbody>
    <body pos="-0.5 0 0.6" gravcomp="1">
      <joint name="waist" axis="0 0 1"/>
      <joint name="shoulder" axis="0 -1 0"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>
      <body pos="0.3 0 0" gravcomp="1">
        <joint name="elbow" axis="0 -1 0"/>
        <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
        <body pos="0.2 0 0" gravcomp="1">
          <joint name="wrist" axis="0 -1 0"/>
          <geom type="box" size="0.02 0.03 0.01"/>
          <site name="wrist"/>
          <body name="left" pos="0 0.024 -0.08" childclass="finger" gravcomp="1">
            <joint name="left" axis="0 -1 0"/>
            <geom name="left"/>
          </body>
          <body name="right" pos="0 -0.024 -0.08" childclass="finger" gravcomp="1">
            <joint name="right" axis="0 1 0"/>
            <geom name="right"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="waist"/>
    <position joint="shoulder"/>
    <position joint="elbow"/>
    <position joint="wrist"/>
    <position joint="left" class="finger"/>
    <position joint="right" class="finger"/>
  </actuator>
  <sensor><force name="wrist" site="wrist"/></sensor>
</mujoco>
"""

# Time, then the waist, the shoulder, the elbow, the wrist and each finger's travel.
PLAN = np.array(
    [
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.000, 0.000],
        [0.4, 0.0, 0.0, 0.0, 0.0, 0.021, 0.021],
        [1.0, 0.0, 0.0, 0.0, 0.0, 0.021, 0.021],
        [2.0, 0.6, 0.5, -0.5, 0.0, 0.021, 0.021],
        [3.5, 0.6, 0.5, -0.5, 0.0, 0.021, 0.021],
        [3.7, 0.6, 0.5, -0.5, 0.0, 0.000, 0.000],
        [4.7, 0.6, 0.5, -0.5, 0.0, 0.000, 0.000],
    ]
)
UNPEGGED, GRASPED, AT_REST, OPENING = 0.9, 1.0, 3.0, 3.5


class Pad:
    """A box of the robot's, and its twin in the cloth's scene."""

    def __init__(
        self, name: str, model: mujoco.MjModel, data: mujoco.MjData, scene: ms.Scene
    ) -> None:
        self.geom, self.body = data.geom(name), data.body(name)
        # The box is added at the origin, so that the geom's pose is its transform.
        self.collider = scene.add_collider(ms.box(2 * model.geom(name).size), friction=1)
        self.pose = np.eye(4)
        self.follow(teleport=True)

    def follow(self, teleport: bool = False) -> None:
        self.pose[:3, :3], self.pose[:3, 3] = self.geom.xmat.reshape(3, 3), self.geom.xpos
        self.collider.move_to(self.pose, teleport)

    def feel(self) -> None:
        # Both take torque about the box's middle, which is this body's centre of mass. For any
        # other body, add the cross product of (collider.center - body.xipos) and the force.
        self.body.xfrc_applied[:3] = self.collider.force
        self.body.xfrc_applied[3:] = self.collider.torque


@dataclass
class Outcome:
    weight: float
    felt_weight: float
    """At the wrist's sensor, holding the towel less empty-handed."""
    squeeze: float
    slip: float
    final_height: float
    steps_per_second: float
    recording: ms.Recording


def carry_towel() -> Outcome:
    model = mujoco.MjModel.from_xml_string(ARM)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    scene = ms.Scene(threads=1)
    scene.add_plane()
    sheet = ms.grid(16, 16, size=(0.3, 0.3)).rotated((1, 0, 0), -90).translated((0, 0, 0.385))
    towel = scene.add_cloth(sheet, "denim")
    pegs = towel.pin([0, 4, 11, 15])
    pads = [Pad(name, model, data, scene) for name in ("left", "right")]

    def in_hand() -> NDArray[np.float64]:
        pose = pads[0].pose
        return (towel.positions[7] - pose[:3, 3]) @ pose[:3, :3]

    recording, rows, dt = ms.Recording(scene), [], model.opt.timestep
    began = time.perf_counter()
    for step in range(1, round(PLAN[-1, 0] / dt) + 1):
        data.ctrl = [np.interp(data.time, PLAN[:, 0], column) for column in PLAN.T[1:]]
        mujoco.mj_step(model, data)
        mujoco.mj_kinematics(model, data)
        for pad in pads:
            pad.follow()
        scene.step(dt)
        for pad in pads:
            pad.feel()

        if data.time > UNPEGGED:
            pegs.release()
        squeeze = pads[0].collider.force @ pads[0].pose[:3, 1]
        rows.append([data.time, data.sensor("wrist").data[2], squeeze, *in_hand()])
        if step % 10 == 0:
            recording.append(scene)
    seconds = time.perf_counter() - began

    log = np.array(rows)
    carried = log[(log[:, 0] > GRASPED) & (log[:, 0] < OPENING)]
    held = carried[carried[:, 0] > AT_REST]
    return Outcome(
        weight=towel.mass * 9.81,
        felt_weight=held[:, 1].mean() - log[-1, 1],
        squeeze=held[:, 2].mean(),
        slip=float(np.linalg.norm(carried[-1, 3:] - carried[0, 3:])),
        final_height=towel.positions[:, 2].max(),
        steps_per_second=len(log) / seconds,
        recording=recording,
    )


if __name__ == "__main__":
    outcome = carry_towel()
    print(f"The towel weighs {outcome.weight:.3f} N; the wrist felt {outcome.felt_weight:.3f} N.")
    print(f"Squeezed with {outcome.squeeze:.2f} N, it slipped {outcome.slip * 1000:.2f} mm.")
    print(f"Dropped, it lies below {outcome.final_height:.2f} m.")
    print(f"{outcome.steps_per_second:.0f} coupled steps of 2 ms a second.")
    if len(sys.argv) > 1:
        outcome.recording.save(sys.argv[1])
