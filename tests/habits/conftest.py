import pytest


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("bdi_engine.execution.steps.BACKOFF_SECONDS", (0,))
