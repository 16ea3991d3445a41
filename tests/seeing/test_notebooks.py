"""Runs each notebook in a real kernel that cannot import OpenGL. Their own asserts check them."""

from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_something(path, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(
        0, nbformat.v4.new_code_cell("import sys; sys.modules['moderngl'] = None")
    )
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    # IPython turns a display that fails into an output, not an exception.
    assert [output for output in outputs if output.output_type == "error"] == []
    assert [output for output in outputs if "Warning" in output.get("text", "")] == []
