import matplotlib
import pytest
from stories import eventful

import muslin as ms

matplotlib.use("agg")


@pytest.fixture(scope="session")
def story():
    return eventful(cut=False)


@pytest.fixture(scope="session")
def torn_story():
    return eventful(cut=True)


@pytest.fixture(scope="session")
def opengl():
    try:
        ms.render(ms.box(), (8, 8))
    except (ImportError, RuntimeError) as error:
        pytest.skip(str(error))
