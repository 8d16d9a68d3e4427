import os
import re

import pytest

from tests.needs import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def kinds_of_output(notebook):
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [{kind for output in cell.outputs for kind in output.get("data", [output.get("name")])} for cell in cells]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_runs_and_shows_what_was_saved_with_it(path):
    import nbclient
    import nbformat

    notebook = nbformat.read(path, as_version=4)
    saved = kinds_of_output(notebook)
    assert all(saved)
    assert any("text/html" in kinds for kinds in saved)
    assert not re.search(r"/(tmp|home|root|Users|var)/", path.read_text(encoding="utf-8"))
    assert kinds_of_output(nbclient.execute(notebook, cwd=os.getcwd(), timeout=300)) == saved
