"""Things that bear the same number."""

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import CLERK, WORLD, payments
from tests.comprehension.mailroom import GOOD, MAIL, mailroom, says, tell, values
from tests.stories import NOW

BILL = "Boréalis Énergie, invoice INV-50: 80 euros"
THEIRS = [("ex:supplier", "ex:Borealis"), ("ex:amount", "80")]
ISSUED = [("a", "ex:Invoice"), *THEIRS]


def about(name, text, *rows):
    return says(*((name, *row, text) for row in rows))


def with_acmes_invoice(*answers):
    agent, model = mailroom(GOOD, *answers)
    agent.accept(agent.read(MAIL, source="mail"))
    return agent, model


@pytest.mark.parametrize("name", ["INV-50", "ex:INV-50"])
def test_another_suppliers_invoice_of_the_same_number_is_another_invoice(name):
    agent, _ = with_acmes_invoice(about(name, BILL, *ISSUED))
    reading = agent.read(text=BILL, source="bill")
    assert "ex:INV-50-Borealis is taken for another thing than ex:INV-50" in str(reading)
    assert not reading.outlook.ends
    agent.accept(reading)
    assert values(agent, "?x a ex:Invoice ; ex:supplier ex:Acme ; ex:amount 1250.0") == ["INV-50"]
    assert values(agent, "?x a ex:Invoice ; ex:supplier ex:Borealis ; ex:amount 80.0") == ["INV-50-Borealis"]
    assert agent.validate().ok


@pytest.mark.parametrize(
    ("sender", "rows", "meant"),
    [
        ("Boréalis Énergie", [("ex:supplier", "ex:Borealis")], "INV-50-Borealis"),
        ("Boréalis Énergie", [], "INV-50-Borealis"),
        ("Acme Paper", [], "INV-50"),
        ("Someone", [], None),
    ],
)
def test_a_later_text_means_the_one_of_its_sender_or_is_refused(sender, rows, meant):
    note = f"{sender}: INV-50 is now due on 1 July"
    later = about("INV-50", note, ("ex:due", "2026-07-01"), *rows)
    agent, _ = with_acmes_invoice(about("INV-50", BILL, *ISSUED), lambda prompt: later)
    agent.accept(agent.read(text=BILL, source="bill"))
    reading = agent.read(text=note, source="note")
    if meant:
        agent.accept(reading)
        assert values(agent, '?x ex:due "2026-07-01"^^xsd:date') == [meant]
    else:
        assert "could be ex:INV-50 or ex:INV-50-Borealis" in reading.faults[0]


@pytest.mark.parametrize("more", [[], [("a", "ex:Invoice"), ("ex:site", "ex:Depot")]])
def test_where_it_is_open_which_thing_is_meant_a_person_or_a_key_says(more):
    text = f"{BILL}, for the Depot"
    agent, _ = with_acmes_invoice(lambda prompt: about("INV-50", text, *THEIRS, ("ex:number", "50"), *more))
    tell(agent, 'ex:INV-50 ex:site ex:Depot ; ex:number "INV-50" . ex:Depot a ex:Site .')
    with pytest.raises(InputError, match=r"gives ex:INV-50 the ex:supplier ex:Borealis.*--same.*--another"):
        agent.read(text=text, source="bill")
    assert "- ex:INV-50 ex:supplier ex:Acme" in str(agent.read(text=text, source="bill", same=True))
    another = agent.read(text=text, source="bill", same=False)
    tell(agent, "ex:Invoice owl:hasKey ( ex:supplier ex:number ) .", "keys")
    assert agent.read(text=text, source="bill").claims == another.claims
    agent.accept(another)
    assert values(agent, "?x a ex:Invoice") == ["INV-50", "INV-50-Borealis"]


AMOUNT, CLASS, DUE = ("ex:amount", "80"), ("a", "ex:Invoice"), ("ex:due", "2026-07-01")


def test_a_model_that_leaves_out_the_supplier_is_asked_for_it():
    agent, model = with_acmes_invoice(about("INV-50", BILL, AMOUNT), about("INV-50", BILL, *ISSUED))
    agent.accept(agent.read(text=BILL, source="bill"))
    assert "another INV-50 than that of ex:Acme. State its ex:supplier" in model.prompts[-1].text
    assert values(agent, "?x ex:amount 1250.0") == ["INV-50"]
    assert values(agent, "?x ex:amount 80.0") == ["INV-50-Borealis"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (BILL, [AMOUNT]),
        (f"{BILL}, for goods from Acme Paper", [AMOUNT]),
        ("Zed Ltd, invoice INV-50: 80 euros", [CLASS, AMOUNT]),
        ("Zed Ltd, invoice INV-50: 80 euros by 1 July", [AMOUNT, DUE]),
    ],
)
def test_an_invoice_that_still_has_no_supplier_does_not_replace_its_namesake(text, rows):
    agent, _ = with_acmes_invoice(lambda prompt: about("INV-50", text, *rows))
    with pytest.raises(InputError, match=r"another ex:amount, and leaves out its ex:supplier.*--same.*--another"):
        agent.read(text=text, source="bill")
    assert "State its ex:supplier" in agent.read(text=text, source="bill", same=False).faults[-1]
    assert "- ex:INV-50 ex:amount 1250.00" in str(agent.read(text=text, source="bill", same=True))


@pytest.mark.parametrize(("note", "calls"), [("INV-50 is now due on 1 July", 2), ("Acme Paper: INV-50 on 1 July", 1)])
def test_a_note_on_one_change_means_the_known_invoice(note, calls):
    agent, _ = with_acmes_invoice(lambda prompt: about("INV-50", note, DUE))
    reading = agent.read(text=note, source="note")
    agent.accept(reading)
    assert (values(agent, '?x ex:due "2026-07-01"^^xsd:date'), reading.cost.calls) == (["INV-50"], calls)


def test_each_of_two_namesakes_is_paid_once_though_the_clerk_declares_nothing_of_suppliers():
    answers = []
    model = ScriptedModel(lambda prompt: answers.pop() if prompt.purpose == "reading" else "wait")
    with Agent(CLERK, now=NOW, model=model) as agent:
        agent.load(WORLD)
        tell(agent, 'ex:Zed a ex:Supplier ; rdfs:label "Zed" .')
        for number, (supplier, amount) in enumerate([("Acme", "10"), ("Zed", "11"), ("Zed", "11"), ("Acme", "10")]):
            text = f"Letter {number} of {supplier}, INV-90: {amount}"
            rows = [("a", "ex:Invoice"), ("ex:supplier", supplier), ("ex:amount", amount), ("ex:due", "2026-05-16")]
            answers.append(about("INV-90", text, *rows, ("ex:status", "ex:Open")))
            agent.accept(agent.read(text=text, source=f"letter {number}"))
            agent.run()
        assert [name for name in payments() if "90" in name] == ["INV-90", "INV-90-Zed"]


@pytest.mark.parametrize(
    ("key", "more"), [("", []), ("ex:Sensor owl:hasKey ( ex:serial ) .", [("a", "ex:Sensor"), ("ex:reads", "21")])]
)
def test_a_thing_that_only_moves_or_keeps_its_key_stays_itself(key, more):
    note = "TS-9 is now in the Attic, and reads 21"
    agent, _ = mailroom(about("TS-9", note, ("ex:room", "ex:Attic"), *more))
    world = "ex:room a owl:FunctionalProperty . ex:Hall a ex:Room . ex:Attic a ex:Room ."
    tell(agent, f'{world} {key} ex:TS-9 a ex:Sensor ; ex:room ex:Hall ; ex:serial "s1" ; ex:reads 20 .')
    agent.accept(agent.read(text=note, source="note"))
    assert values(agent, "?x ex:room ex:Attic") == ["TS-9"]
