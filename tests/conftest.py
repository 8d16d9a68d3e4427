import gc
import os

import pytest

from bdi_engine.journal.journal import Journal
from bdi_engine.record.checker import check_nodes
from bdi_engine.record.graph import RecordGraph

_COMMIT = Journal.commit


def pytest_collection_finish():
    """Spare the garbage collector the walks over all that has been imported and collected."""
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def _every_commit_fits_the_shapes(monkeypatch):
    """The engine checks the record when it is projected, which most tests never ask for."""

    def checked_commit(journal, **options):
        record = RecordGraph(journal)
        nodes = [(node, record.describe(node)) for node in journal.changed_nodes[:300] if record.has_subject(node)]
        check_nodes(record, journal.graphs["definition"], nodes)
        _COMMIT(journal, **options)

    monkeypatch.setattr(Journal, "commit", checked_commit)


@pytest.fixture
def unchecked_commits(monkeypatch):
    monkeypatch.setattr(Journal, "commit", _COMMIT)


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


@pytest.fixture
def everything_is_large(monkeypatch):
    """Has the smallest world use the views and indexes that are meant for large ones."""
    monkeypatch.setattr("bdi_engine.rdf.patterns.views.LARGE", 1)
    monkeypatch.setattr("bdi_engine.rdf.patterns.narrowing._FEW", 1)
    monkeypatch.setattr("bdi_engine.desires.number_changes.COSTLY", 0)
    monkeypatch.setattr("bdi_engine.desires.options._LEADING", 1)
