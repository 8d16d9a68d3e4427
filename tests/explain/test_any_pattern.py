"""Every pattern can be put into words, and the words are true."""

import json
import operator
import os
import re

import pytest

from bdi_engine import DefinitionError
from bdi_engine.explain.scoping import scoped
from bdi_engine.rdf.sparql.parser import parse_pattern
from bdi_engine.rdf.sparql.printer import sparql
from tests.explain.random_patterns import FACTS, THINGS, WORLD, Patterns
from tests.stories import PREFIXES, make_agent, tell

ROUNDS = int(os.environ.get("BDI_PATTERN_ROUNDS", "3"))
BINDS_ALL = "OPTIONAL { ?x :spare ?n, ?m, ?v, ?y }"  # an agent file may only use variables that something can bind
COMPARISONS = {
    "is less than": operator.lt,
    "is at most": operator.le,
    "is more than": operator.gt,
    "is at least": operator.ge,
    "is not": operator.ne,
    "is": operator.eq,
}
NUMBER = r"(-?[\d.]+)(?: \([^()]*\))?"


def agent_with(folder, contexts):
    """A goal for each context. Its second plan applies once a thing is let go."""
    goals = "".join(
        f""":G{n} a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Job" .
        :P{n} a bdi:Plan ; bdi:addresses :G{n} ; eng:context \"\"\"{context} \"\"\" ; eng:tasks ( :Rest ) .
        :Q{n} a bdi:Plan ; bdi:addresses :G{n} ; eng:context ":gate :open true" ; eng:tasks ( :Rest ) ."""
        for n, context in enumerate(contexts)
    )
    agent = make_agent(folder, f':Rest a bdi:Task ; eng:requires "FILTER(true)" . :z :spare [] . {goals}')
    tell(agent, WORLD)
    return agent


def accepted(folder, seed, count, contexts_of):
    """Agents for the first random patterns that an agent file may hold."""
    patterns = Patterns(seed)
    for _ in range(10 * count):
        parts = patterns.parts()
        try:
            agent = agent_with(folder, contexts_of(parts))
        except DefinitionError:
            continue
        with agent:
            yield parts, agent
        if not (count := count - 1):
            return
    pytest.fail("Nearly all the patterns were refused.")


def claims(answer):
    """What an answer says of the world, in the present tense."""
    for step in answer.walk():
        found = re.search(r'(?:"P\d+" does not apply:|"P\d+". It did not apply, because) (.*)\.$', step.text)
        if found or step.kind == "condition":
            text = found[1] if found else step.text[0].lower() + step.text[1:-1]
            yield text.replace("nothing said", "nothing says")


def split(text, joiner):
    """At each joiner outside brackets."""
    parts = [""]
    for piece in text.split(joiner):
        parts[-1] += piece
        if parts[-1].count("(") == parts[-1].count(")"):
            parts.append("")
        else:
            parts[-1] += joiner
    return parts[:-1]


def truth(claim):
    """Read a claim as a person would, and hold it against the world. None if it is beyond this reader."""
    if claim.startswith("nothing says that "):
        return None if (inner := truth(claim.removeprefix("nothing says that "))) is None else not inner
    if claim.startswith("whenever "):
        return None
    for joiner, deciding in ((", and ", False), (", or ", True)):
        if len(parts := split(claim.removeprefix("either "), joiner)) > 1:
            verdicts = {truth(part[1:-1] if part[0] + part[-1] == "()" else part) for part in parts}
            return deciding if deciding in verdicts else None if None in verdicts else not deciding
    if found := re.fullmatch(f"{NUMBER} ({'|'.join(COMPARISONS)}) {NUMBER}", claim):
        return COMPARISONS[found[2]](float(found[1]), float(found[3]))
    if found := re.fullmatch(r"([abc]) (has [\w ]+)", claim):
        verdicts = set()
        for phrase in found[2].split(" and "):
            some = re.fullmatch(r"has an? (size|cost|owner|peer)", phrase)
            one = re.fullmatch(r"has (size|cost|owner|peer) ([abc\d])", phrase)
            values = list(map(str, FACTS[found[1]].get((some or one)[1], ()))) if some or one else None
            verdicts.add(None if values is None else bool(values) if some else one[2] in values)
        return False if False in verdicts else None if None in verdicts else True
    return None


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_every_answer_has_true_words_in_every_format(tmp_path, seed):
    def in_three_places(parts):
        text = " ".join(parts)
        return [text, f"FILTER NOT EXISTS {{ {text} }}", f"{BINDS_ALL} FILTER EXISTS {{ {text} }}"]

    read, kinds = 0, set()
    for parts, agent in accepted(tmp_path, seed, 12, in_three_places):
        str(agent.run())
        for row in agent.report(status="pending"):
            assert not re.search(r"[?^]\w|_:|<http|gone since", row["reason"].replace("^^xsd", "")), parts
        answers = [agent.status(), *map(agent.why_not, THINGS)]
        tell(agent, ":gate :open true .", source="gate")
        agent.run()
        answers += map(agent.explain, THINGS)
        for answer in answers:
            assert all(map(answer.render, answer.formats))
            json.loads(answer.render("json"))
            kinds.update(step.kind for step in answer.walk())
            for claim in claims(answer):
                assert not re.search(r"[?^]\w|_:|<http|  |that $", claim.replace("^^xsd", "").replace("^a", "")), parts
                assert truth(claim) is not False, (claim, parts)
                read += truth(claim) is True
    assert read > 5
    assert {"obstacle", "passed-over", "condition"} <= kinds


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_same_words_are_never_both_affirmed_and_denied(tmp_path, seed):
    """If words left a part out, a pattern would read like the one without that part, which holds more often."""

    def with_and_without_each_part(parts):
        shorter = (parts[:place] + parts[place + 1 :] for place in range(1, len(parts)))
        return [f"FILTER NOT EXISTS {{ {' '.join(some)} }}" for some in (parts, *shorter)]

    said = {}
    for parts, agent in accepted(tmp_path, 1000 + seed, 25, with_and_without_each_part):
        said |= {claim: parts for thing in THINGS for claim in claims(agent.why_not(thing))}
    assert len(said) > 50
    assert [(claim, parts) for claim, parts in said.items() if f"nothing says that {claim}" in said] == []


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_variable_means_in_words_what_it_means_in_the_pattern(tmp_path, seed):
    """Words are made from a rewritten pattern. It must hold for the same things."""
    prefixes = dict(re.findall(r"@prefix (\w*): <(.*)>", PREFIXES))

    def both(parts):
        text = " ".join(parts)
        return [text, sparql(scoped(parse_pattern(text, prefixes), {"?x"})).replace("\\", "\\\\")]

    for parts, agent in accepted(tmp_path, 2000 + seed, 25, both):
        report = agent.run()
        achieved = [{d.things for d in report.desires if d.plan == plan} for plan in ("P0", "P1")]
        assert achieved[0] == achieved[1] or report.problems, parts


@pytest.mark.parametrize(
    ("context", "claim"),
    [
        ("FILTER NOT EXISTS { ?x :owner/:blocked true }", "nothing says that a has an owner that is blocked"),
        ("?x :size ?n FILTER EXISTS { ?x :cost ?c BIND(?c * 2 AS ?d) FILTER(?d > 9) }", "d stands for c times 2"),
        ("FILTER EXISTS { ?x :size ?n . :b :size ?n }", "nothing says that a has a size (n), and b has size that n"),
        ("OPTIONAL { ?x :fee ?fee } FILTER(!(?fee + 1 = 2))", "no fee is known"),
        ("?x :size ?n FILTER(sameTerm(?n, 1e0))", '"1"^^xsd:integer (n) is not the same as "1e0"^^xsd:double'),
        (":b :title 'cd'", 'b has title "cd", as "cd"@en, not "cd"'),
        ("?x :item [ :cost ?cost ]", "nothing says that that item has a cost"),
        ("?x :size ?n FILTER(NOT EXISTS { ?x :peer [] } || ?n = 5)", "a has a peer, and 1 (n) is not 5"),
        ("OPTIONAL { ?x :boss ?y } MINUS { ?y :blocked true }", "no y is known"),
        ("{ ?x :size ?n FILTER(?n > 5) } UNION { ?x :size ?n FILTER(?n < 5) }", "1 (n) is less than 5"),
        (
            "?x :size ?n { SELECT (MAX(?n) AS ?top) { [] :size ?n FILTER(?n < 3) } }",
            "2 (top) is the highest inner n over all cases in which inner n is less than 3",
        ),
        (
            "?x :peer ?y { SELECT ?y { ?y :size ?n } ORDER BY ?n LIMIT 1 }",
            "among the first 1 of the results by lowest n), and inner y is",
        ),
    ],
)
def test_words_that_a_simpler_reading_would_get_wrong(tmp_path, context, claim):
    agent = agent_with(tmp_path, [context])
    assert claim in " | ".join(claims(agent.why_not("a")))
    tell(agent, ":gate :open true .", source="gate")
    agent.run()
    assert claim in " | ".join(claims(agent.explain("a")))


@pytest.mark.parametrize(
    "context",
    [
        f"?x :size ?n FILTER({' + '.join(['?n'] * 51)} = 51)",
        f"?x :size ?n FILTER({'!(?n = 3 || ' * 48} ?n = 1 {')' * 48})",
        "FILTER NOT EXISTS { ?x :size ?n . " * 48 + "?x :blocked true" + " }" * 48,
        "{ ?x :size 5 } UNION { " * 48 + "?x :blocked true" + " }" * 48,
        "SELECT ?x { ?x :blocked true }",
    ],
    ids=["sum", "negations", "groups", "unions", "bare subquery"],
)
def test_patterns_at_the_limits_of_the_grammar(tmp_path, context):
    agent = agent_with(tmp_path, [context])
    assert "for a is wanted" in str(agent.why_not("a"))
    assert '"P0" does not apply: ' in str(agent.why_not("b"))
    tell(agent, ":gate :open true .", source="gate")
    agent.run()
    assert '"P0" was taken up' in str(agent.explain("a"))
    assert "It did not apply, because" in str(agent.explain("b"))
