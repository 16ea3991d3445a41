import runpy
from pathlib import Path

import pytest


def test_the_arm_feels_holds_and_drops_the_towel():
    pytest.importorskip("mujoco")
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "mujoco_arm.py")
    outcome = example["carry_towel"]()
    assert outcome.felt_weight == pytest.approx(outcome.weight, rel=0.05)
    # The finger's spring is 2000 N/m. It stops short by 1 mm, and up to half the towel's 0.8 mm.
    assert 2 < outcome.squeeze < 3
    assert outcome.slip < 0.001
    assert outcome.final_height < 0.15
