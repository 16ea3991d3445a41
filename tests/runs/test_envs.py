import copy

import numpy as np
import pytest

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error")


def make(name, **options):
    return gymnasium.make(f"muslin.envs:{name}Towel-v0", **options)


def steer(env, goals, grip, steps):
    """Heads the pickers for their goals, and returns the last reward and info."""
    for _ in range(steps):
        velocities = (goals - env.unwrapped.table.pickers) / 0.02
        velocities /= max(np.abs(velocities).max(), 1)
        action = np.column_stack([velocities, [grip, grip]]).ravel().astype(np.float32)
        _, reward, _, _, info = env.step(action)
    return reward, info


@pytest.mark.parametrize("name", ["Flatten", "Fold"])
def test_gymnasiums_checker_passes(name):
    check_env(make(name, size=8, starts=3).unwrapped, skip_render_check=True)


def fold_by_script(env, seed):
    observation, info = env.reset(seed=seed)
    rows = observation[8:].reshape(17, 17, 3)
    near, far, up = rows[[0, -1], 0], rows[[0, -1], -1], np.array([0, 0, 1])
    assert info["score"] < 0.02
    steer(env, near, -1, 25)
    for angle in np.linspace(0, np.pi, 50):
        along = (1 - np.cos(angle)) / 2
        steer(env, near + along * (far - near) + (0.1 * np.sin(angle) + 0.01) * up, 1, 1)
    reward, info = steer(env, far + 0.1 * up, -1, 15)
    return reward > 0.9 and info["is_success"]


def test_a_scripted_fold_succeeds():
    # Now and then the crease stands up as a loop, which leaves the halves a cell out of line.
    env = make("Fold")
    assert sum(fold_by_script(env, seed) for seed in range(8)) >= 6


def lift_by_two_corners(env, seed):
    """Returns the first info if the pickers got both corners, which a heap may have buried."""
    _, start = env.reset(seed=seed)
    table = env.unwrapped.table
    for _ in range(30):
        corners = table.towel.positions[[0, 16]]
        steer(env, corners, -1, 1)
    steer(env, corners + np.array([0, 0, 0.4]), 1, 25)
    return start if np.allclose(table.towel.positions[[0, 16]], table.pickers) else None


def test_a_scripted_stretch_and_drag_flattens_most_heaps():
    env, results = make("Flatten", max_episode_steps=1000), []
    for seed in range(12):
        if start := lift_by_two_corners(env, seed):
            assert start["score"] < 0.6
            steer(env, [(-0.2, -0.3, 0.45), (0.2, -0.3, 0.45)], 1, 40)
            steer(env, [(-0.2, 0.3, 0.01), (0.2, 0.3, 0.01)], 1, 35)
            reward, info = steer(env, [(-0.2, 0.3, 0.1), (0.2, 0.3, 0.1)], -1, 15)
            assert info["is_success"] == (reward >= 0.9)
            results.append(reward)
    # The script does not look, and some heaps come up with a twist in them.
    assert len(results) >= 6
    assert np.median(results) > 0.9


def test_the_pickers_cannot_pull_the_towel_apart():
    env = make("Fold", size=8)
    corners = env.reset(seed=0)[0][8:].reshape(-1, 3)[[0, 7]]
    steer(env, corners, -1, 25)
    steer(env, [(-0.5, 0, 0.1), (0.5, 0, 0.1)], 1, 20)
    assert env.unwrapped.table.holding == [True, True]
    assert np.linalg.norm(np.diff(env.unwrapped.table.pickers, axis=0)) <= 0.42


def test_a_copy_of_an_environment_goes_on_bit_for_bit():
    env = make("Fold", size=8)
    corners = env.reset(seed=1)[0][8:].reshape(-1, 3)[[0, 7]]
    steer(env, corners, 1, 15)
    twin, lift = copy.deepcopy(env), np.tile(np.float32([0, 0, 1, 1]), 2)
    assert any(twin.unwrapped.table.holding)
    for _ in range(5):
        assert twin.step(lift)[0].tobytes() == env.step(lift)[0].tobytes()


def test_bad_arguments_are_named():
    env = make("Fold", size=4).unwrapped
    with pytest.raises(ValueError, match=r"action\[0\] is nan"):
        env.step([np.nan] * 8)
    with pytest.raises(ValueError, match="task must be"):
        type(env)("iron")
