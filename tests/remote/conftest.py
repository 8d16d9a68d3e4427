from contextlib import closing

import pytest

from tests.remote.servers import Oxigraph, Proxy


@pytest.fixture(scope="package")
def _oxigraph():
    with closing(Oxigraph()) as server:
        yield server


@pytest.fixture
def remote(_oxigraph, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    _oxigraph.update("DROP ALL")
    return _oxigraph


@pytest.fixture
def proxy(remote):
    with closing(Proxy(remote.root)) as proxy:
        yield proxy
