import pytest

from tests.deliberation.service import Service


@pytest.fixture
def service(monkeypatch):
    """The endpoint that a model given by name reaches."""
    service = Service()
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    yield service
    service.close()
