"""One value given in two ways, and one source given in two files."""

import pytest

from bdi_engine import Agent, InputError
from tests.stories import EXAMPLES, NOW, PREFIXES, tell, values

FUNCTIONAL = ":v a owl:FunctionalProperty ."


def write(tmp_path, **files):
    for name, turtle in files.items():
        (tmp_path / f"{name}.ttl").write_text(PREFIXES + turtle)
    return [tmp_path / f"{name}.ttl" for name in files]


@pytest.mark.parametrize(
    ("one", "other"),
    [("250", "250.00"), ('"2026-05-15T09:00:00Z"^^xsd:dateTime', '"2026-05-15T11:00:00+02:00"^^xsd:dateTime')],
)
def test_equal_values_are_no_conflict(tmp_path, one, other):
    agent = Agent(now=NOW)
    agent.load(*write(tmp_path, a=f"{FUNCTIONAL} :x :v {one} .", b=f":x :v {other} ."))
    assert len(values(agent, ":x :v ?x")) == 1
    assert agent.validate().ok


def test_overrule_settles_a_conflict(tmp_path):
    agent, files = Agent(now=NOW), write(tmp_path, a=f"{FUNCTIONAL} :x :v 1 .", b=":x :v 2 .")
    agent.load(*files)
    agent.load(files[0], overrule=True)
    assert values(agent, ":x :v ?x") == [1]


def test_a_file_cannot_overrule_work_that_was_done_after_it_became_valid():
    agent = Agent(EXAMPLES / "payables/agent.ttl", now=NOW)
    agent.load(EXAMPLES / "payables/world.ttl")
    agent.run()
    with pytest.raises(InputError, match="Leave out --valid-from"):
        agent.load(EXAMPLES / "payables/world.ttl", overrule=True, valid_from="2026-05-15")


@pytest.mark.parametrize("payment", [":acct :payment [ :amount 10 ] .", ":acct :payment _:p . _:p :amount 10 ."])
def test_look_alikes_in_two_files_of_one_source_stay_two(tmp_path, payment):
    agent = Agent(now=NOW)
    agent.load(*write(tmp_path, a=payment, b=payment), source="bank")
    assert values(agent, ":acct :payment/:amount ?x") == [10, 10]


def test_a_load_that_only_changes_validity_says_so():
    agent = Agent(now=NOW)
    tell(agent, ":x :v 1 .")
    assert str(*tell(agent, ":x :v 1 .", valid_until="2026-06-01")) == "world: a new validity for 1 statement"
