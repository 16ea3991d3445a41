import warnings

import pytest

import muslin as ms


@pytest.fixture(autouse=True)
def _sound_scenes_do_not_warn():
    with warnings.catch_warnings():
        warnings.simplefilter("error", ms.SimulationWarning)
        yield
