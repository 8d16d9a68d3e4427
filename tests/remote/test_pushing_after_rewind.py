"""A store whose clock was turned back goes on pushing, and sends nothing twice."""

import pytest

from bdi_engine import Agent
from tests.remote.servers import EVERYTHING
from tests.remote.test_pushing import CLERK, books, invoice
from tests.stories import make_agent


@pytest.mark.parametrize("pushed_before", [False, True])
def test_push_goes_on_after_a_rewind(remote, proxy, tmp_path, pushed_before):
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    with make_agent(tmp_path, CLERK, now="2162-01-01") as agent:
        agent.load_from(proxy.url, EVERYTHING, source="erp")
        agent.run()
        if pushed_before:
            agent.push(proxy.url)
        agent.export(tmp_path / "backup.nq", what="all")
    remote.insert(invoice("b"))
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "new") as agent:
        agent.restore(tmp_path / "backup.nq", rewind=True)
        agent.load_from(proxy.url, EVERYTHING, source="erp")
        agent.run()
        assert agent.push(proxy.url).ok
    assert books(remote, "a") == books(remote, "b") == ["Paid", "Agent", "800"]
