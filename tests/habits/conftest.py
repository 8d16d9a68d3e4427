import pytest


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.steps.BACKOFF_SECONDS", (0,))
