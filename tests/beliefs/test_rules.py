"""One story for each rule of belief."""

from datetime import datetime, timedelta

import pytest

from bdi_engine import Agent, InputError, StoreError
from bdi_engine.beliefs.belief_base import BeliefBase
from tests.stories import NOW, PREFIXES, make_agent, statuses, tell, values

DAY = {n: f"2026-05-{15 + n}T09:00:00Z" for n in range(-5, 9)}
FUNCTIONAL = ":status a owl:FunctionalProperty . :price a owl:FunctionalProperty ."
CLERK = f"""{FUNCTIONAL}
    :Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ; eng:achieved "?i :status :Paid" ;
        eng:repeats true .
    :Plan a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?i :status :Paid" ; eng:retract "?i a :Due" ] ) .
"""
INVOICE = ":i a :Due ; :status :Open ."


def write(folder, **files):
    for name, turtle in files.items():
        (folder / f"{name}.ttl").write_text(PREFIXES + turtle, encoding="utf-8")
    return [folder / f"{name}.ttl" for name in files]


def sections(agent):
    return [step.kind for step in agent.status().steps if step.steps]


@pytest.fixture
def paid(tmp_path):
    """The source `erp` reported an invoice on day 0, and the agent paid it on day 1."""
    agent = make_agent(tmp_path, CLERK)
    tell(agent, INVOICE, "erp")
    agent.now = DAY[1]
    agent.run()
    agent.now = DAY[2]
    return agent


def test_news_about_a_subject_with_its_blank_nodes_is_one_belief_and_a_reload_is_none():
    agent = Agent(now=NOW)
    (first,) = tell(agent, ":a :has [ :n 1 ], [ :n 1 ] . :b :p 1 .")
    (again,) = tell(agent, ":b :p 1 . :a :has _:x, _:y . _:x :n 1 . _:y :n 1 .")
    assert (first.begun, first.beliefs, str(again)) == (5, 2, "world: no news")
    assert values(agent, "?b a bdi:Belief ; eng:about ?x") == ["a", "b"]
    assert values(agent, ":a :has [ :n ?x ]") == [1, 1]
    assert values(agent, "?s a bdi:WorldState ; eng:source ?x") == ["world", "world"]


@pytest.mark.parametrize("fault", ["broken", "<{node}> :p 1 .", ":a :p <{node}> .", "<{node}> {{ :a :p 2 }}"])
def test_a_load_with_one_bad_file_changes_nothing(tmp_path, fault):
    agent = Agent(store=tmp_path / "s", now=NOW)
    tell(agent, ":a :p 1 .")
    before, (node,) = agent.export(what="all"), values(agent, "?x a bdi:Belief")
    files = write(tmp_path, good="@prefix new: <urn:new:> . new:b :p 2 .", bad=fault.format(node=node))
    with pytest.raises(InputError, match="own record" if "node" in fault else "bad.ttl, line"):
        agent.load(*files, input_format="trig")
    assert (agent.export(what="all"), values(agent, "?s :p ?x")) == (before, [1])
    assert str(agent.load(files[0])[0]) == "good.ttl: 1 new statement"


def test_a_meeting_moves_room_and_its_hour_keeps_its_validity():
    agent = Agent(now=NOW)
    tell(agent, ":meeting :room :A ; :hour 10 .")
    agent.now = DAY[1]
    tell(agent, ":meeting :room :B ; :hour 10 .")
    whole = "GRAPH ?b { :meeting :hour 10 ; :room :A }"
    assert values(agent, f"{whole} ?b bdi:hasValidity/eng:startsAt ?x") == [datetime.fromisoformat(NOW)]
    assert values(agent, f"{whole} ?b bdi:hasValidity/eng:endsAt ?x") == []
    part = f"{whole} ?b bdi:hasPart ?part . [] a bdi:BeliefProcess ; bdi:modifies ?part ."
    assert values(agent, f"{part} GRAPH ?part {{ ?s ?p ?x }}") == ["A"]
    assert values(agent, f"{part} ?part bdi:hasValidity/eng:endsAt ?x") == [datetime.fromisoformat(DAY[1])]
    assert [values(agent, ":meeting :room ?x", at=at) for at in (DAY[-1], NOW, DAY[1])] == [[], ["A"], ["B"]]


def test_the_latest_value_holds_and_the_one_before_returns_when_it_ends():
    agent = Agent(now=NOW)
    tell(agent, ":tea :price 3 .", "list")
    tell(agent, ":tea :price 2 .", "list", append=True, valid_until=DAY[2])
    tell(agent, ":tea :price 1 .", "sale", valid_from=DAY[3], valid_until=DAY[4])
    assert values(agent, ":tea :price ?x") == [2, 3]
    tell(agent, FUNCTIONAL, "schema")
    for day, price in enumerate((2, 2, 3, 1, 3)):
        agent.now = DAY[day]
        assert values(agent, ":tea :price ?x") == [price]


def test_a_late_file_changes_what_was_true_but_not_what_was_known():
    agent = Agent(now=NOW)
    tell(agent, ":a :p 1 .", valid_from=DAY[-4])
    tell(agent, ":a :p 1 .")
    agent.now = DAY[1]
    tell(agent, ":a :p 2 .", valid_from=DAY[-2])
    assert [values(agent, ":a :p ?x", at=DAY[day]) for day in (-3, -2, 0)] == [[1], [2], [1]]
    assert values(agent, ":a :p ?x", at=DAY[-2], known_at=NOW) == [1]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("erp", {}),
        ("erp", {"append": True}),
        ("erp", {"valid_from": DAY[-3]}),
        ("erp", {"valid_until": DAY[5]}),
        ("copy", {}),
        ("copy", {"valid_from": DAY[-3]}),
    ],
)
def test_a_stale_echo_does_not_undo_the_agents_work_unless_it_overrules(paid, source, options):
    tell(paid, INVOICE, source, **options)
    paid.run()
    assert (values(paid, ":i ?p ?x", scope="world"), statuses(paid, ":i")) == (["Paid"], ["achieved"])
    assert "disagreements" in sections(paid)
    tell(paid, INVOICE, source, overrule=True)
    assert values(paid, ":i ?p ?x", scope="world") == ["Due", "Open"]
    assert "disagreements" not in sections(paid)


def test_the_same_report_is_news_once_the_world_has_said_something_else(paid):
    tell(paid, ":i :status :Paid .", "erp")
    tell(paid, INVOICE, "erp")
    paid.run()
    assert statuses(paid, ":i") == ["achieved", "achieved"]


def test_an_old_file_that_arrives_late_holds_only_until_the_agents_work(paid):
    tell(paid, ":i :status :Paid .", "erp")
    tell(paid, INVOICE, "archive", valid_from=DAY[-3])
    assert [values(paid, ":i a ?x", at=DAY[day]) for day in (-3, 0, 1, 2)] == [["Due"], ["Due"], [], []]


def test_a_late_file_does_not_take_back_an_overrule(paid):
    tell(paid, INVOICE, "erp", overrule=True)
    tell(paid, INVOICE, "erp", valid_from=DAY[-3])
    assert [values(paid, ":i :status ?x", at=DAY[day]) for day in (-3, 1, 2)] == [["Open"], ["Paid"], ["Open"]]


def test_a_forgotten_source_hands_its_echo_on(paid):
    paid.forget("erp")
    assert tell(paid, INVOICE, "copy")[0].stale == 2
    tell(paid, ":j a :Note .", "copy")
    tell(paid, ":i a :Due .", "copy")
    assert values(paid, ":i a ?x") == ["Due"]


def test_a_conflict_keeps_a_desire_pending_until_it_is_resolved(tmp_path):
    agent = make_agent(tmp_path, CLERK, store=tmp_path / "s")
    agent.load(*write(tmp_path, bank=":i :status :Open ."))
    agent.now = DAY[1]
    agent.load(*write(tmp_path, bank=":i :status :Open .", erp=":i :status :Void ."))
    agent.load(tmp_path / "bank.ttl", valid_from=DAY[-1])
    agent.run()
    assert (values(agent, ":i :status ?x"), statuses(agent, ":i")) == (["Open", "Void"], ["pending"])
    assert "conflicts" in sections(agent)
    agent.load(*write(tmp_path, erp=":j :status :Void ."))
    agent.run()
    assert (statuses(agent, ":i"), sections(agent)) == (["achieved"], [])


def test_literals_come_out_as_they_went_in(tmp_path):
    forms = ['"007"^^xsd:int', "1.50", "+2", "1E3", '"1"^^xsd:boolean', '"2026-05-15T09:00:00.000+00:00"^^xsd:dateTime']
    with Agent(store=tmp_path, now=NOW) as agent:
        tell(agent, f":a :p {', '.join(forms)} .")
        agent.now = DAY[1]
        tell(agent, ":a :p 1.5000 .")
    with Agent(store=tmp_path, now=DAY[1]) as agent:
        assert [form for form in forms if form not in agent.export(at=NOW)] == []
        assert "1.5000" in agent.export()


def test_a_store_of_a_newer_format_is_refused_untouched(tmp_path):
    with Agent(store=tmp_path, now=NOW) as agent:
        tell(agent, ":a :p 1 .")
    (tmp_path / "format").write_text("5\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(StoreError, match="Upgrade"):
        Agent(store=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_an_append_reads_few_beliefs_however_many_its_subject_has(tmp_path, monkeypatch):
    def append(agent, n):
        agent.now = datetime.fromisoformat(NOW) + timedelta(minutes=n)
        tell(agent, f":zone :hasReading :r{n} ; :price {n % 7} .", append=True)

    with Agent(store=tmp_path, now=NOW) as agent:
        tell(agent, FUNCTIONAL, "schema")
        for n in range(300):
            append(agent, n)
    read, real = [], BeliefBase.read
    monkeypatch.setattr(BeliefBase, "read", lambda *given, **named: read.append(given[1]) or real(*given, **named))
    with Agent(store=tmp_path) as agent:
        append(agent, 300)
        assert len(read) == 1
        assert values(agent, ":zone :price ?x") == [300 % 7]
        assert len(values(agent, ":zone :hasReading ?x")) == 301
