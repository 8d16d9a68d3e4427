from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine import Agent, InputError, StoreError
from bdi_engine.testing import ScriptedModel
from tests.stories import NOW, make_agent, statuses, tell, values

LATER = "2026-05-16T09:00:00Z"


def traces(folder):
    """All that a closed store holds: its files as bytes, and a raw dump, since the files may be compressed."""
    raw = b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
    dumps = [ox.Store.read_only(str(data)).dump(format=ox.RdfFormat.N_QUADS) for data in Path(folder).glob("rdf")]
    return b"".join([raw, *dumps]).decode(errors="ignore").lower()


def everything_told(agent):
    nodes = agent.query("SELECT ?n { ?n a ?kind FILTER(?kind IN (bdi:Desire, bdi:Intention, bdi:Action, bdi:Belief)) }")
    return "\n".join(map(str, [agent.status(), *(agent.explain(row.n) for row in nodes)]))


def test_forgetting_ends_present_and_future_support_and_keeps_history():
    agent = Agent(now=NOW)
    tell(agent, ":a :p 1, 2 .", source="x")
    tell(agent, ":a :p 1, 2, 3 .", source="x", valid_from="2026-06-01")
    tell(agent, ":a :p 2 .", source="y")
    agent.now = LATER
    assert str(agent.forget("x")) == "Forgot x. Statements ended: 3. Its history stays."
    assert values(agent, ":a :p ?x", at=NOW) == [1, 2]
    agent.now = "2026-07-01"
    assert values(agent, ":a :p ?x") == [2]
    assert [source.forgotten for source in agent.sources()] == [True, False]
    tell(agent, ":a :p 1 .", source="x", valid_from="2026-01-01")
    assert values(agent, ":a :p ?x") == [1, 2]
    assert agent.validate().ok
    with pytest.raises(InputError, match="no source called effects"):
        agent.forget("effects")


def test_a_file_that_is_forgotten_and_renamed_does_not_undo_a_payment(clerk):
    clerk.forget("./world.ttl")
    clerk.load(Path("world.ttl").rename("renamed.ttl"))
    assert [row.s.rpartition("#")[2] for row in clerk.query("SELECT ?s { ex:INV-42 ex:status ?s }")] == ["Paid"]


def test_erasing_leaves_a_note_and_the_agent_does_not_pay_again(clerk):
    clerk.now = LATER
    clerk.forget("world.ttl", erase=True)
    notes = clerk.query("SELECT ?c ?t { ?s eng:source 'world.ttl' ; rdfs:comment ?c ; bdi:atTime/eng:startsAt ?t }")
    assert [(row.c, row.t.day) for row in notes] == [("world.ttl was erased.", 16)]
    assert clerk.validate().ok
    assert not len(clerk.query("SELECT * { ?i a ex:Invoice }", at=NOW))
    assert "Pay by bank transfer" in everything_told(clerk)
    with pytest.raises(StoreError, match="in use"):
        Agent(store=".bdi")
    clerk.close()
    found = traces(".bdi")
    assert "750" in found
    assert not [word for word in ("inv-4", "acme", "twelve boxes", "250.00", "1000.00") if word in found]
    with Agent("agent.ttl", store=".bdi", now=LATER) as agent:
        agent.run()
        agent.load("world.ttl")
        agent.run()
        assert "had not yet seen" in str(agent.status())
        assert agent.validate().ok
    assert len(Path("payments.csv").read_text().splitlines()) == 1


CLINIC = """
    :Patient rdfs:subClassOf :Person .
    :Initials a eng:Rule ; eng:when "?p :name ?n BIND(SUBSTR(?n, 2) AS ?tail)" ; eng:then "?p :tail ?tail" .
    :Greet a bdi:Goal ; eng:forEach "?p" ; eng:when "?p a :Person" ; eng:guidance "Be kind." .
    :Phone a bdi:Plan ; bdi:addresses :Greet ; eng:context "?p :name ?name" ; eng:tasks ( [ eng:call "ring" ] ) .
    :Write a bdi:Plan ; bdi:addresses :Greet ;
        eng:context "?p :name ?name BIND(CONCAT('Dear ', UCASE(?name)) AS ?line) BIND(MD5(?name) AS ?hash)" ;
        eng:tasks ( [ eng:call "post" ; eng:assert "?p :greetedAs ?line ; :greeted true" ] ) .
    :Remind a bdi:Goal ; eng:forEach "?p" ; eng:when "?p :visit ?t FILTER(?t < NOW())" .
    :Nudge a bdi:Plan ; bdi:addresses :Remind ; eng:tasks ( [ eng:assert "?p :reminded true" ] ) .
"""
CLINIC_ACTIONS = """
@action
def ring(name: str):
    raise ActionFailed(f"{name[::-1]} is engaged")
@action
def post(line: str, hash: str):
    return {"copy": line[::-1]}
"""


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_nothing_derived_or_quoted_stays_on_disk(tmp_path, forgotten_first):
    secret = """:qzanonymous a :Patient ; :name "Zebulon Quixote" ; :qzrareproperty [ :code 8675309.50 ] ;
            :visit "2031-02-03T00:00:00Z"^^xsd:dateTime .
        :bob :name "Robertus Xylophone" ; :visit "2031-02-04"^^xsd:date . :qzmuddle :visit "qzsoon" .
        :cy :name "Cyrano Wysiwyg" . <https://qzhost.example/qzthing> :knows :ann ."""
    with make_agent(tmp_path, CLINIC, CLINIC_ACTIONS, store=tmp_path / "s") as agent:
        tell(agent, ':bob a :Patient . :cy a :Patient . :ann a :Patient ; :name "Ann Stays" .', source="register")
        agent.run()
        agent.decide(":ann", "Write", reason="A letter will do.")
        agent.run()
        tell(agent, secret, source="files")
        tell(agent, ':bob :name "Robertus Xylophone" .', source="files", append=True)
        agent.run()
        agent.decide(":bob", "Phone", reason="He likes to be called Xylo.")
        agent.run()
        for patient in (":bob", ":qzanonymous", ":cy"):
            agent.decide(patient, "Write")
            if patient != ":cy":
                agent.run()
        tell(agent, ':qzlate :name "Qzunthought Of" .', source="files", append=True)
        tell(agent, ':qzfuture :name "Qzfuture" .', source="files", append=True, valid_from="2030-01-01")
        agent.now = LATER
        if forgotten_first:
            agent.forget("files")
        assert agent.forget("files", erase=True).effects_erased == 3
        assert "A letter will do" in everything_told(agent)
        assert agent.validate().ok
    found = traces(tmp_path / "s")
    words = ["qzanon", "qzrare", "qzmuddle", "qzsoon", "qzhost", "qzlate", "qzunth", "qzfuture", "ebulon", "nolubez"]
    words += ["8675309", "2031-02", "xylo", "sutrebor", "wysiwyg", "robertus"]
    assert not [word for word in words if word in found]
    assert "dear ann stays" in found
    assert "a letter will do" in found
    with make_agent(tmp_path, CLINIC, CLINIC_ACTIONS, store=tmp_path / "s", now="2032-01-01") as agent:
        agent.run()
        assert values(agent, "?x :greeted true") == ["ann", "bob"]
        assert values(agent, "?p :tail ?x") == ["nn Stays"]
        assert [statuses(agent, thing) for thing in (":bob", ":cy")] == [["achieved"], ["pending"]]
        assert agent.validate().ok


def test_erasing_waits_for_an_intention_that_needs_the_values(tmp_path):
    agent = make_agent(
        tmp_path,
        """:Ship a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Order" .
        :Plan a bdi:Plan ; bdi:addresses :Ship ; eng:context "?x :address ?to" ;
            eng:tasks ( [ eng:waitFor "?x :paid true" ; eng:assert "?x a :Shipped" ] ) .""",
    )
    tell(agent, ":o a :Order .")
    tell(agent, ':o :address "1 Hidden Lane" .', source="crm")
    agent.run()
    before = agent.export(what="all")
    with pytest.raises(InputError, match="'Ship' for :o is open, and needs its values"):
        agent.forget("crm", erase=True)
    assert agent.export(what="all") == before
    tell(agent, ":o a :Order ; :paid true .")
    agent.run()
    agent.forget("crm", erase=True)
    assert "Hidden" not in agent.export(what="all")
    assert values(agent, "?x a :Shipped") == ["o"]


def test_erasing_is_refused_if_the_agent_would_do_its_work_again(tmp_path):
    agent = make_agent(
        tmp_path,
        """:Invite a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Guest" ; eng:achieved "?x :invitedAt ?any" ;
            eng:repeats true .
        :Plan a bdi:Plan ; bdi:addresses :Invite ; eng:context "?x :address ?to" ;
            eng:tasks ( [ eng:assert "?x :invitedAt ?to" ] ) .""",
    )
    tell(agent, ':g a :Guest ; :address "2 Open Road" .')
    tell(agent, ':g :address "1 Hidden Lane" .', source="crm")
    agent.run()
    with pytest.raises(InputError, match="would take up 'Invite' for :g"):
        agent.forget("crm", erase=True)
    assert values(agent, ":g :invitedAt ?x") == ["1 Hidden Lane"]


def test_a_models_reason_and_workspace_go_with_a_belief_that_it_only_saw(clerk):
    clerk.close()
    model = ScriptedModel({"choice": "AcceptCharge", "reason": "A courier with a hard name vouches for it."})
    with Agent("agent.ttl", store=".bdi", now=NOW, model=model) as agent:
        tell(agent, '<https://example.org/payables#INV-46> :note "Seen by Qzwalski" .', source="gossip")
        agent.run()
        assert "Qzwalski" in model.prompts[0].text
        agent.forget("gossip", erase=True)
        assert "scripted" in everything_told(agent)
        agent.run()
        assert agent.validate().ok
    assert not [word for word in ("qzwalski", "hard name") if word in traces(".bdi")]
    assert len(Path("payments.csv").read_text().splitlines()) == 2


def test_a_retry_after_erasing_neither_repeats_a_call_nor_passes_a_placeholder(tmp_path):
    agent = make_agent(
        tmp_path,
        """:Ship a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Order" .
        :Plan a bdi:Plan ; bdi:addresses :Ship ; eng:context "?x :address ?to" ;
            eng:tasks ( [ eng:call "charge" ] [ eng:subgoal :Send ] ) .
        :Send a bdi:Goal ; eng:forEach "?x ?to" .
        :Post a bdi:Plan ; bdi:addresses :Send ; eng:tasks ( [ eng:call "post" ] ) .""",
        """
@action
def charge(x: str): ...
@action
def post(to: str):
    raise ActionFailed(f"no way to {to}")
""",
    )
    tell(agent, ":o a :Order .")
    tell(agent, ':o :address "1 Hidden Lane" .', source="crm")
    assert len(agent.run().calls) == 2
    agent.forget("crm", erase=True)
    assert "Hidden" not in agent.export(what="all") + everything_told(agent)
    agent.retry(":o")
    assert not agent.run().calls
    assert agent.validate().ok
