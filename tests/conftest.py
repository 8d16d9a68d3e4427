import os

import pytest


@pytest.fixture(autouse=True)
def _own_folder_and_no_settings(tmp_path, tmp_path_factory, monkeypatch):
    """No test finds the developer's store, or sends anything to their model."""
    for name in list(os.environ):
        if name.startswith(("BDI_", "OPENAI_")) and not name.startswith("BDI_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    if os.environ.get("PYTHONDONTWRITEBYTECODE"):  # or every process that a test starts would compile all it imports
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
