import os
from pathlib import Path

import pytest

from muslin import _core


@pytest.fixture(scope="session")
def data():
    """The folder of meshes from other projects, which is not part of this one."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MUSLIN_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set MUSLIN_DATA")
    return folder


@pytest.fixture
def on_each_code_path():
    """Runs a function on each code path that this processor has, and lists the results."""
    before = _core.simd_in_use()

    def run(function):
        results = []
        for name in _core.simd_paths():
            _core.use_simd(name)
            results.append(function())
        return results

    yield run
    _core.use_simd(before)
