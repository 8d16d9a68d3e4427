"""Rules that people wrote become agents that run, or every part that does not translate is named."""

from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from bdi_engine.semas import from_semas
from tests.cli.calling import AT_NOW, bdi, refused, rows
from tests.stories import EXAMPLES, NOW

DESIRE = (
    "[HEAD: belief(clerk, invoice_due)] / [CONDITIONALS: time(working_hours)] "
    "» [TAIL: generate_desire(clerk, avoid_late_fee)].\n"
)
INTENTION = (
    "[HEAD: desire(clerk, avoid_late_fee)] / [CONDITIONALS: belief(clerk, funds_suffice)] "
    "» [TAIL: commit_intention(clerk, pay_by_transfer)].\n"
)
RULES = DESIRE + INTENTION
NAMES = "@prefix : <https://example.org/semas#> . "


def rule(head, conditionals, tail):
    return f"[HEAD: {head}] / [CONDITIONALS: {conditionals}] >> [TAIL: {tail}].\n"


def decisions(rules, world, *files):
    """Each plan that was committed to, with the things that it was for."""
    from_semas(*files, text=rules, output="agent.ttl")
    with Agent("agent.ttl", now=NOW) as agent:
        agent.load(text=NAMES + world, source="world")
        agent.run()
        found = agent.query("SELECT ?plan ?x { [] bdi:specifies ?plan ; bdi:fulfills ?d OPTIONAL { ?d eng:about ?x } }")
        return sorted(" ".join(term.partition("#")[2] for term in (row.plan, row.x) if term) for row in found)


@pytest.mark.parametrize("missing", [None, ":belief :invoice_due", ":time :working_hours", ":belief :funds_suffice"])
def test_the_clerk_pays_only_if_every_condition_is_stated(missing):
    stated = {":belief :invoice_due", ":time :working_hours", ":belief :funds_suffice"}
    notes = "\n".join(from_semas(text=RULES).notes)
    assert all(f":clerk {said} ." in notes for said in stated)
    assert decisions(RULES, f":clerk {' ; '.join(stated - {missing})} .") == ([] if missing else ["pay_by_transfer"])


@pytest.mark.parametrize(
    "retyped",
    [
        RULES.replace("»", ">>").encode(),
        RULES.replace(" ", "").rstrip().encode(),
        RULES.replace(" ", " \u00a0\t").replace("(", " ( ").replace(":", " :").encode(),
        RULES.replace("\n", "\r\n").encode("utf-8-sig"),
        RULES.replace("\n", "\r").encode("utf-16"),
        RULES.replace("] ", "]\n    ").lower().encode(),
        RULES.replace("].", "]").encode(),
        f"% clerk's rules\n# [HEAD: x]\n{DESIRE.strip()} // why\n/* one\ntwo */\n\n`{INTENTION.strip()}`".encode(),
    ],
)
def test_rules_read_the_same_however_they_are_typed(retyped):
    Path("rules.semas").write_bytes(retyped)
    assert bdi("from-semas", "rules.semas").out == bdi("from-semas", "-", stdin=retyped).out
    assert from_semas("rules.semas").text == from_semas(text=RULES).text


def test_a_meaning_lets_the_clock_decide():
    folder = EXAMPLES / "semas"
    assert (folder / "clerk.semas").read_text(encoding="utf-8") == RULES
    bdi("from-semas", folder / "clerk.semas", folder / "meanings.semas", "-o", "agent.ttl")
    bdi("run", "agent.ttl", folder / "beliefs.ttl", "--now", "2026-05-15T08:59:00Z")
    assert rows("SELECT ?plan { :clerk :committed_to ?plan }", *AT_NOW) == []
    bdi("run", "agent.ttl", *AT_NOW)
    assert rows("SELECT ?plan { :clerk :committed_to ?plan }", *AT_NOW) == [("pay_by_transfer",)]


def test_variables_alternatives_and_the_order_of_rules():
    rules = (
        rule("belief(c, invoice(I))", "not belief(c, disputed(I))", "generate_desire(c, pay(I))")
        + rule("belief(c, owes(I, Fine))", "", "generate_desire(c, pay(Fine))")
        + rule("belief(c, rent_day)", "true", "generate_desire(c, pay('Rent-1'))")
        + rule("desire(c, pay('Rent-1'))", "", "commit_intention(c, standing_order)")
        + rule("desire(c, pay(X))", "belief(c, amount(X, I)) & T is I * 2 & T =< 20", "commit_intention(c, cash)")
        + rule("desire(c, pay(X))", "belief(c, amount(X, _))", "commit_intention(c, bank)")
    )
    world = """:a a :invoice ; :amount 10 . :b a :invoice ; :amount 11 . :d a :invoice, :disputed ; :amount 1 .
        :me :owes :f . :f :amount 1 . :c :belief :rent_day ."""
    assert decisions(rules, world) == ["bank b", "cash a", "cash f", "standing_order Rent-1"]


CARE = (
    rule("belief(n, patient(P))", "", "generate_desire(n, care(P))")
    + rule("desire(n, care(P))", "fever(P, high)", "commit_intention(n, call)")
    + rule("desire(n, care(P))", "pain(P, mild)", "commit_intention(n, wait)")
    + rule("desire(n, care(P))", "age(P, A), A > 80 % in years\n", "commit_intention(n, call)")
)


def test_rules_keep_their_order_and_a_plan_its_name_wherever_it_is_used():
    Path("world.ttl").write_text(
        NAMES + ":a a :patient ; :pain :mild ; :age 90 . :b a :patient ; :age 90 . :c a :patient ; :fever :high .",
        encoding="utf-8",
    )
    said = bdi("from-semas", "-", "-o", "agent.ttl", stdin=CARE.encode()).err
    assert "belief(n, patient(P)) holds while a source says: ?p a :patient ." in said
    bdi("run", "agent.ttl", "world.ttl", *AT_NOW)
    chosen = rows("SELECT ?p ?plan { [] :committed_to ?plan ; :for ?p }", *AT_NOW)
    assert sorted(chosen) == [("a", "wait"), ("b", "call"), ("c", "call")]


def test_a_plan_with_tasks_cannot_have_two_places_in_the_order():
    tasks = f'%| {NAMES} @prefix eng: <urn:bdi-engine:> . :call eng:tasks ( [ eng:assert "?p :called true" ] ) '
    with pytest.raises(InputError, match="Put its rules together"):
        from_semas(text=f"{CARE}{tasks}.")
    assert decisions(f"{CARE}{tasks}; eng:priority 1 .", ":a a :patient ; :pain :mild ; :age 90 .") == ["call a"]


def test_a_meaning_takes_arguments_and_keeps_its_other_variables_to_itself():
    rules = (
        'means(big(Thing), "?thing :amount ?n FILTER(?n > 5) # in euros").\n'
        + rule("belief(c, pair(N, B))", "belief(c, big(N)), not(big(B))", "generate_desire(c, g(N))")
        + rule("desire(c, g(N))", "", "commit_intention(c, p)")
    )
    assert decisions(rules, ":a :amount 9 ; :pair :b . :b :amount 1 . :c :amount 8 ; :pair :a .") == ["p a"]


def test_turtle_beside_the_rules_gives_tasks_and_facts_stay_true():
    Path("more").mkdir()
    Path("more/bank.py").write_text(
        "from bdi_engine import action\n@action\ndef pay():\n    open('paid', 'w').close()\n", encoding="utf-8"
    )
    Path("more/tasks.ttl").write_text(
        f"{NAMES} @prefix eng: <urn:bdi-engine:> . :clerk eng:actions <bank.py> . "
        ':Pay eng:tasks ( [ eng:call "pay" ] ) .',
        encoding="utf-8",
    )
    rules = RULES + "pay_by_transfer = :Pay. belief(clerk, funds_suffice). time(working_hours)."
    assert decisions(rules, ":clerk :belief :invoice_due .", "more/tasks.ttl") == ["Pay"]
    assert Path("paid").exists()


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        (rule("belief(clerk, fraud)", "", "drop_desire(clerk, avoid_late_fee)"), "drop_desire(clerk, avoid_late_fee)"),
        (rule("belief(clerk, x)", "not(time(holiday))", "generate_desire(clerk, g)"), "time(holiday) has no meaning"),
        (rule("belief(clerk, x)", "not(belief(boss, y))", "generate_desire(clerk, g)"), "belief(boss, y)"),
        (rule("belief(clerk, x)", "not(belief(clerk, not(y)))", "generate_desire(clerk, g)"), "negative belief"),
        (rule("belief(clerk, x)", "a ; b", "generate_desire(clerk, g)"), "alternatives"),
        (rule("belief(clerk, x)", "intention(clerk, p)", "generate_desire(clerk, g)"), "intention(clerk, p)"),
        (rule("belief(clerk, owes(A, B, C))", "", "generate_desire(clerk, g)"), "more than the two arguments"),
        (rule("belief(clerk, p(q(A)))", "", "generate_desire(clerk, g)"), "q(A) is a term inside a term"),
        (rule("belief(clerk, x)", "", "commit_intention(clerk, p)"), "for no desire"),
        (rule("belief(clerk, x)", "", "generate_desire(clerk, avoid_late_fee(X))"), "number of arguments"),
        (rule("belief(clerk, x)", 'sparql("} UNION {")', "generate_desire(clerk, g)"), "faulty pattern"),
        ("belief(clerk, owes(X)).", "fact with a variable"),
        ("generate_desire(clerk, g).", "generate_desire(clerk, g) is not a rule"),
        (rule("belief(clerk, x)", "Fee is N * 2, size(a, N)", "generate_desire(clerk, g)"), "N * 2 comes before"),
    ],
)
def test_what_does_not_translate_is_named_and_makes_no_agent(extra, named):
    Path("rules.semas").write_text(RULES + extra + rule("a", "", "shout(clerk)"), encoding="utf-8")
    message = refused("from-semas", "rules.semas", "-o", "agent.ttl")
    assert [named in line for line in message.splitlines() if line.startswith("rules.semas, line 3: ")].count(True) == 1
    assert "shout(clerk)" in message
    assert not Path("agent.ttl").exists()


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("", "no rules"),
        (DESIRE + INTENTION[:-10], "line 2: expected \\)"),
        (RULES.replace("»", "Â»"), "line 1: expected » or >>"),
        (RULES.replace("belief(clerk, invoice_due)", ""), "something in the HEAD"),
        (RULES.replace("time(working_hours)", "not(" * 60 + "x" + ")" * 60), "limit of 50"),
        (RULES.replace("time(working_hours)", "Amount > 5"), "amount, which nothing binds"),
        (RULES.replace("time(working_hours)", "size(a, N), Half is N // 2\n"), "line 1: // begins a comment"),
        (RULES.replace("time(working_hours)", "size(a, N), 0 = (N + 1) % Base\n"), "line 1: % begins a comment"),
        (INTENTION, "never wanted"),
        (RULES + "%| :broken", "line 3"),
    ],
)
def test_faulty_rules_get_their_cause(rules, cause):
    with pytest.raises(InputError, match=cause):
        from_semas(text=rules)


def test_one_agent_is_chosen_from_several_and_the_rest_is_named():
    both = RULES + RULES.replace("clerk", "boss")
    with pytest.raises(InputError, match=r"clerk, boss\. Choose one"):
        from_semas(text=both)
    chosen = from_semas(text=both, agent="clerk")
    assert chosen.text == from_semas(text=RULES).text
    assert sum("left out" in note for note in chosen.notes) == 2


def test_a_desire_with_no_plan_stays_pending():
    assert decisions(DESIRE, ":clerk :belief :invoice_due ; :time :working_hours .") == []
    assert any("stay pending" in note for note in from_semas(text=DESIRE).notes)


def test_the_result_never_replaces_the_rules():
    Path("rules.semas").write_text(RULES, encoding="utf-8")
    assert "Name another" in refused("from-semas", "rules.semas", "-o", "./rules.semas")
