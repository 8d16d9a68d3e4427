import pytest


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.learner.RETRY_SECONDS", 0)
