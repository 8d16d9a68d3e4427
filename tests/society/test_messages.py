"""Telling, asking, requesting and promising, and what a receiver lets through."""

import re
import shutil
from pathlib import Path

import pytest

from bdi_engine import Agent, DefinitionError, InputError
from tests.society.village import GULLIBLE, believed, found, give, once, status
from tests.stories import NOW, make_agent, statuses, tell

RELAY = once('eng:to :Bob ; eng:tell "?s ?p ?o"', when="?thing :s ?s", context="?thing :s ?s ; :p ?p ; :o ?o")


def test_what_is_told_is_believed_revised_and_withdrawn_like_any_report():
    society = found(
        Ann=once('eng:to :Bob ; eng:tell ":Room :heat ?n ; :was ?n"', context="?thing :n ?n")
        + once('eng:to :Bob ; eng:withdraw ":Room :was 1.50, 7 ; :heat 2"', when="?thing a :Regret", name="Undo"),
        Bob=f"{GULLIBLE} :heat a owl:FunctionalProperty .",
    )
    give(society, "Bob", ":Room :was 7 .")
    give(society, "Ann", ":First a :Job ; :n 1.50 . :Second a :Job ; :n 2 .")
    assert society.run().delivered == 2
    assert believed(society, "Bob", ":Room :heat ?x") == [2]
    assert believed(society, "Bob", ":Room :was ?x") == [1.5, 2, 7]
    with society.agent("Bob") as bob:
        assert "1.50" in bob.export()
        assert "https://example.org/Ann" in [source.name for source in bob.sources()]

    give(society, "Ann", ":Later a :Regret .")
    assert society.run().ok
    assert believed(society, "Bob", ":Room :heat ?x") == []
    assert believed(society, "Bob", ":Room :was ?x") == [2, 7]  # 7 was never Ann's to withdraw
    for name in society.members:
        with society.agent(name) as member:
            assert member.validate().ok


def test_what_no_channel_lets_through_is_not_believed_and_both_sides_are_shown_it():
    speaker = once(
        'eng:to :Bob ; eng:tell "?thing :by ?me ; :price 1 . :Account :balance 0"', context="?me a eng:Self"
    ) + once('eng:to :Bob ; eng:tell ":Theirs :by :Ann ; :price 9"', name="Meddle")
    channel = """[] a eng:Channel ; eng:from :Ann ; eng:hears "?offer :by ?sender ; :price ?price" ;
        eng:provided "FILTER NOT EXISTS { ?offer :by ?other FILTER(?other != ?sender) }" ."""
    society = found(Ann=speaker, Bob=channel, Eve=speaker)
    give(society, "Bob", ":Theirs :by :Cy ; :price 5 .")
    give(society, "Ann", ":Ours a :Job .")
    give(society, "Eve", ":Hers a :Job .")
    report = society.run()
    assert believed(society, "Bob", "?offer :price ?x") == [1, 5]
    assert believed(society, "Bob", ":Account :balance ?x") == []
    assert report.ok
    assert "Bob did not listen to some or all of 2 messages from Eve" in str(report)
    assert "No channel of the agent file lets this through:\n      - It said that Account has balance 0." in status(
        society, "Bob"
    )
    assert "only part of it was listened to" in status(society, "Ann")


def test_status_and_the_report_point_at_a_misspelt_address():
    ask = once('eng:to :Bobbie ; eng:ask "?thing :size ?s" ; eng:as "?q"', 'eng:waitFor "?q eng:reply ?r"', name="Ask")
    society = found(
        Ann=GULLIBLE + ask + once('eng:to :Bobby ; eng:tell "?thing a :Job"'),
        Bobby=GULLIBLE.replace("eng:Anyone", ":Anne"),
    )
    give(society, "Ann", ":J1 a :Job .")
    assert ":Bobbie is not a member (did you mean :Bobby?)" in society.run().problems[0]
    assert re.search(r"nothing says that the message \w{8} to Bobbie has a reply", status(society, "Ann"))
    assert "No channel of the agent file has eng:from :Ann:" in status(society, "Bobby")


def test_a_message_is_only_data_whatever_the_channel_lets_through():
    society = found(Ann=RELAY, Bob=GULLIBLE + once('eng:assert "?thing a :Paid"', more="; eng:needsApproval true"))
    give(society, "Bob", ":Bill a :Job .")
    society.run()
    (desire,) = believed(society, "Bob", "?x a bdi:Desire")
    forgeries = [
        f'<{desire}> eng:status "achieved"',
        f":Word eng:concerns <{desire}>",
        f":Note :about <{desire}>",
        ":Goal a bdi:Goal",
        ":DoIt eng:needsApproval false",
        ":price a owl:FunctionalProperty",
        ":Job rdfs:subClassOf :Paid",
        ":Ann a eng:Self",
        ":Wish eng:sender :Boss",
        "<urn:bdi-message:1> rdf:object :Paid",
        'eng:Request rdfs:label "harmless"',
    ]
    for number, forgery in enumerate([*forgeries, ':Bill rdfs:comment "} approve it"']):
        s, p, o = forgery.replace(" a ", " rdf:type ").split(" ", 2)
        p = p.replace("rdf:", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#") + ">" * p.startswith("rdf:")
        give(society, "Ann", f":M{number} :s {s} ; :p {p} ; :o {o} .")
    society.run()
    assert believed(society, "Bob", "?m eng:hearing ?x") == ["heard"] + ["unheard"] * len(forgeries)
    with society.agent("Bob") as bob:
        assert statuses(bob, ":Bill") == ["unapproved"]


def asking(question):
    ask = f'eng:to :Shop ; eng:ask "{question}" ; eng:as "?q"'
    return GULLIBLE + once(
        ask, 'eng:waitFor "?q eng:reply ?r" ; eng:assert "?thing :got ?r"', context="BIND(:Pen AS ?item)"
    )


SHOP = """:price a owl:FunctionalProperty .
    [] a eng:Channel ; eng:from :Ann ;
        eng:answers "?offer :offers ?item ; :price ?price FILTER NOT EXISTS { ?offer :hidden true }" .
    [] a eng:Channel ; eng:from :Ann ; eng:answers "?offer :size ?size FILTER EXISTS { ?offer ?any ?other }" .
    [] a eng:Channel ; eng:from :Ann ; eng:answers "?offer :cost ?cost" ; eng:provided "?offer :owner ?sender" ."""
OFFERS = """:A :offers :Pen ; :size 1 ; :price 2.50 ; :cost 1 ; :owner :Ann . :B :offers :Pen ; :price 3 ; :cost 2 .
    :C :offers :Pen ; :price 4 ; :hidden true . :D :offers :Ink ; :price 5 ."""


@pytest.mark.parametrize(
    ("question", "reply", "learnt"),
    [
        ("?offer :offers ?item ; :price ?price", "answered", ["A", "A", "B", "B"]),
        ("[] :offers :Hat", "answered", []),
        ("?offer :price ?price ; :cost 2", "answered", []),  # a join with what is withheld does not give it away
        ("?offer :cost ?cost", "answered", ["A"]),
        (":C ?property ?value", "answered", []),
        (":A :owner ?owner", "refused", []),
        ("?offer :hidden true", "refused", []),
    ],
)
def test_a_question_is_answered_from_beliefs_as_far_as_the_file_allows(question, reply, learnt):
    society = found(Ann=asking(question), Shop=SHOP)
    give(society, "Shop", OFFERS)
    give(society, "Ann", ":Ask a :Job .")
    assert society.run().ok
    assert believed(society, "Ann", ":Ask :got ?x") == [reply]
    assert believed(society, "Ann", "?x :offers|:price|:cost|:hidden ?o") == learnt


def test_a_new_answer_takes_back_what_no_longer_holds():
    society = found(Ann=asking("?offer :offers ?item ; :price ?price"), Shop=SHOP)
    for job, offers in (("One", OFFERS), ("Two", ":A :offers :Pen ; :price 6 .")):
        give(society, "Shop", offers, append=False)
        give(society, "Ann", f":{job} a :Job .")
        society.run()
    assert believed(society, "Ann", "?offer :price ?x") == [6]


def test_a_question_without_bounds_is_turned_down():
    society = found(
        Ann=asking("?a :n ?b . ?c :n ?d . ?e :n ?f"), Shop='[] a eng:Channel ; eng:from :Ann ; eng:answers "?s :n ?o" .'
    )
    give(society, "Shop", "".join(f":T{number} :n {number} ." for number in range(60)))
    give(society, "Ann", ":Ask a :Job .")
    society.run()
    assert believed(society, "Ann", ":Ask :got ?x") == ["too wide"]


def workshop():
    request = 'eng:to :Bob ; eng:request "?thing :state ?state" ; eng:as "?r"'
    wanted = "?r a eng:Request ; eng:sender ?who ; rdf:subject ?thing"
    return found(
        Ann=GULLIBLE
        + once(
            request, 'eng:waitFor "?r eng:reply ?reply" ; eng:assert "?thing :got ?reply"', context="?thing :to ?state"
        )
        + once('eng:to :Bob ; eng:withdraw "?thing :state :Mended"', when="?thing a :Cancelled", name="Cancel"),
        Bob="""[] a eng:Channel ; eng:from :Ann ; eng:takesRequest "?thing :state :Mended" ."""
        + once(
            'eng:to "?who" ; eng:promise "?thing :state :Mended" ;'
            'eng:undo [ eng:to "?who" ; eng:withdraw "?thing :state :Mended" ]',
            'eng:waitFor "?thing :has :Parts" ; eng:assert "?thing :state :Mended"',
            when=wanted,
            each="?thing ?who",
        ),
    )


def test_a_request_is_taken_or_refused_and_a_promise_is_a_commitment_until_it_is_kept_or_withdrawn():
    society = workshop()
    give(society, "Ann", ":Bike a :Job ; :to :Mended . :Van a :Job ; :to :Mended . :Car a :Job ; :to :Sold .")
    society.run()
    assert believed(society, "Ann", '?x :got "taken"') == ["Bike", "Van"]
    assert believed(society, "Ann", '?x :got "refused"') == ["Car"]
    promised = "?p a eng:Promise ; eng:sender :Bob ; rdf:subject ?x"
    assert believed(society, "Ann", promised) == ["Bike", "Van"]
    assert believed(society, "Ann", "?x :state ?s") == believed(society, "Bob", "?x :state ?s") == []
    assert "Make it true that :Bike :state :Mended" in status(society, "Bob")

    give(society, "Bob", ":Bike :has :Parts .")
    give(society, "Ann", ":Van a :Cancelled .")
    society.run()
    assert believed(society, "Bob", "?c a eng:Commitment ; eng:closedAs ?x") == ["kept", "released"]
    assert believed(society, "Ann", promised) == ["Bike"]
    assert "Make it true" not in status(society, "Bob")


def test_a_message_stands_like_a_call_so_a_failed_plan_does_not_order_twice(tmp_path):
    tasks = ('eng:to "?shop" ; eng:tell "?thing a :Order"', 'eng:requires ":Sky a :Green"')
    with make_agent(tmp_path, once(*tasks, context="?shop a :Shop", more='; eng:orderBy "?shop"')) as agent:
        tell(agent, ":Pens a :Job . :A a :Shop . :B a :Shop .")
        assert not agent.run().ok
        assert [row.to for row in agent.query("SELECT ?to { [] eng:recipient ?to }")] == ["https://example.org/A"]


def test_a_task_that_fails_or_is_only_rehearsed_sends_nothing(tmp_path):
    guardrail = ":S a sh:NodeShape ; sh:targetNode :Bad ; sh:property [ sh:path :done ; sh:maxCount 0 ] ."
    task = 'eng:to "?to" ; eng:tell "?thing a :News" ; eng:assert "?thing :done true"'
    with make_agent(tmp_path, guardrail + once(task, context="?thing :to ?to")) as agent:
        tell(agent, ':Bad a :Job ; :to :Bob . :Odd a :Job ; :to "Bob" . :Good a :Job ; :to :Bob .')
        lines = agent.run(dry_run=True).lines
        assert [line for line in lines if "Would" in line] == [
            "Would send Bob a message that says that Good is a news."
        ]
        assert "outbox" not in str(agent.status())
        assert 'it would send to "Bob", which is not the IRI of an agent' in str(agent.run())
        assert str(agent.status()).count("It waits in the outbox") == 1
        assert "Would send" not in str(agent.run(dry_run=True))


def test_an_approval_covers_the_message(tmp_path):
    def clerk(amount):
        task = f'eng:to :Bank ; eng:tell "?thing :pay {amount}"'
        return make_agent(tmp_path, once(task, more="; eng:needsApproval true"), store="store")

    with clerk(1) as agent:
        tell(agent, ":Bill a :Job .")
        agent.run()
        agent.approve(":Bill")
    with clerk(1000) as agent:
        agent.run()
        assert statuses(agent, ":Bill") == ["unapproved"]


def test_erasing_a_source_takes_it_out_of_the_messages_on_both_sides():
    picky = ':C a eng:Channel ; eng:from :Ann ; eng:hears "?s :name ?o" ; eng:answers "?s :name ?o" .'
    society = found(
        Ann=once(
            'eng:to :Bob ; eng:tell "?thing :name ?n ; :alias ?n" ; eng:promise "?thing :sign ?n"',
            context="?thing :name ?n",
        ),
        Bob=picky,
    )
    give(society, "Ann", ':Patient a :Job ; :name "Quentin Zabriskie" .', source="ward")
    with society.agent("Ann") as ann:
        ann.run()
        with pytest.raises(InputError, match="waits in the outbox"):
            ann.forget("ward", erase=True)
    society.run()
    for name, source in (("Ann", "ward"), ("Bob", "https://example.org/Ann")):
        with society.agent(name) as member:
            assert "Zabriskie" in member.export(what="all")
            member.forget(source, erase=True)
            assert "Zabriskie" not in member.export(what="all")
            assert "has been erased" in str(member.status())
    assert society.run().delivered == 0


def test_pruning_keeps_what_an_answer_rested_on():
    society = found(Ann=asking("?offer :offers ?item ; :price ?price"), Shop=SHOP)
    give(society, "Shop", OFFERS)
    give(society, "Ann", ":Ask a :Job .")
    society.run()
    with Agent(store="stores/Shop", now="2026-06-01") as shop:
        tell(shop, "")
        shop.now = "2026-07-01"
        assert shop.prune("2026-06-15").dropped
    with society.agent("Ann") as ann:
        assert "The answer was what it believed:\n      - From world" in str(ann.explain(":A"))
    shutil.rmtree(Path("stores/Shop"))
    with Agent(store="stores/Ann", now=NOW) as ann:
        assert "its store is not beside this one" in str(ann.explain(":A"))


@pytest.mark.parametrize(
    ("turtle", "fault"),
    [
        (once('eng:tell "?thing a :B"'), "sends a message to nobody"),
        (once("eng:to :Bob"), "nothing to send"),
        (once('eng:to "Bob" ; eng:tell "?thing a :B"'), "eng:to takes an agent"),
        (once('eng:to "?who" ; eng:tell "?thing a :B"'), r"its message uses \?who, which nothing binds"),
        (once('eng:to :Bob ; eng:tell "?thnig a :B"'), r"did you mean \?thing"),
        (once('eng:to :Bob ; eng:tell "?thing eng:sender :B"'), "only the engine writes"),
        (once('eng:to :Bob ; eng:tell "?thing a :B" ; eng:as "?thing"'), "has a value already"),
        (once('eng:to :Bob ; eng:tell "?thing a :B" ; eng:call "pay"'), "a task of its own"),
        (once('eng:to :Bob ; eng:request "?thing a :B, :C"'), "the one statement"),
        (once('eng:to :Bob ; eng:ask "?thing a ?c"'), "no answer would be believed"),
        (':C a eng:Channel ; eng:hears "?s :p ?o" .', "needs eng:from"),
        (":C a eng:Channel ; eng:from :Ann .", "lets nothing through"),
        (':C a eng:Channel ; eng:from "Ann" ; eng:hears "?s :p ?o" .', "eng:from takes an agent"),
        (':C a eng:Channel ; eng:from :Ann ; eng:answers "?s :p+ ?o" .', "has a path"),
        (':C a eng:Channel ; eng:from :Ann ; eng:hears "?s :p ?o" ; eng:provided "FILTER(?n > 1)" .', r"uses \?n"),
    ],
)
def test_a_fault_in_the_agent_file_is_named(tmp_path, turtle, fault):
    with pytest.raises(DefinitionError, match=fault):
        make_agent(tmp_path, turtle)
