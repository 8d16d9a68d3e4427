"""Erasing a source does not silently lose effects that a remote store still lacks."""

import pytest

from bdi_engine.errors import InputError
from tests.remote.servers import EVERYTHING
from tests.remote.test_pushing import CLERK, invoice
from tests.stories import make_agent, tell


@pytest.mark.parametrize("pushes", [True, False])
def test_erasing_waits_for_a_push_or_for_the_source_to_be_forgotten(remote, tmp_path, pushes):
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    with make_agent(tmp_path, CLERK) as agent:
        agent.load_from(remote.url, EVERYTHING, source="erp")
        agent.run()
        agent.push(remote.url)
        tell(agent, invoice("b"), source="mail")
        agent.run()
        with pytest.raises(InputError, match="have not been pushed"):
            agent.forget("mail", erase=True)
        if pushes:
            agent.push(remote.url)
        else:
            agent.forget("mail")
        assert agent.forget("mail", erase=True).erased
    assert remote.values(":b :status ?x") == ["Paid"] * pushes
