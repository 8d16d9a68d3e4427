"""An agent that went to rules and back decides as it did."""

import random
import re
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import InputError
from bdi_engine.record.vocabulary import ENG
from bdi_engine.semas import from_semas, to_semas
from tests.cli.calling import AT_NOW, CLERK, WORLD, bdi, desires, payments
from tests.stories import EXAMPLES, NOW, PREFIXES, write_agent

FORM = re.compile(
    r"\[HEAD: .+\] / \[CONDITIONALS: .+\] » \[TAIL: (generate_desire|commit_intention)\(\w+, [^][]+\)\]\."
)
WORLDS = {
    "payables": "world.ttl",
    "purchasing": "world.ttl",
    "building": "sample.ttl",
    "humidity": "sample.ttl",
    "climate": "zones.ttl",
}
TIMES = (NOW, "2026-05-15T09:20:00Z", "2026-05-15T10:00:00Z", "2026-06-15T09:00:00Z")


def there_and_back(agent_file):
    Path("rules").mkdir(exist_ok=True)
    to_semas(agent_file, "rules/agent.semas")
    from_semas("rules/agent.semas", output="back.ttl")
    return Path("back.ttl")


def life(agent_file, worlds):
    """After each run: its report, its calls, what waits and why, and the world. New names are left out."""
    told = []
    with Agent(agent_file, now=NOW) as agent:
        for time, world in zip(TIMES, worlds, strict=False):
            agent.now = time
            agent.load(text=world, source="world")
            report = agent.run()
            chosen = agent.query(
                "SELECT ?d ?goal ?status ?plan { ?d eng:goal ?goal ; eng:status ?status "
                "OPTIONAL { [] bdi:fulfills ?d ; bdi:specifies ?plan } }"
            )
            lines = [*(f"{r.d.split(':')[-1]} {r.goal} {r.status} {r.plan}" for r in chosen), agent.export(format="nt")]
            anonymous = re.sub(r"urn:uuid:[-\w]+|#(receipt|orderNumber)> \S+", "new", "\n".join(lines))
            told.append(([call.action for call in report.calls], sorted(anonymous.split("\n"))))
    return told


@pytest.mark.parametrize("name", WORLDS)
def test_the_example_agents(name):
    original, world = EXAMPLES / name / "agent.ttl", (EXAMPLES / name / WORLDS[name]).read_text(encoding="utf-8")
    back, worlds = there_and_back(original), [world] * 4
    if name == "climate":
        worlds = [f"{world} hvac:Lab hvac:temperature {degrees} ." for degrees in (25, 26, 26, 21)]
    expected = life(original, worlds)
    assert any(" achieved " in line or " active " in line for line in expected[-1][1])
    assert life(back, worlds) == expected

    goals = read_agent(original).definition.goals.values()
    lines = Path("rules/agent.semas").read_text(encoding="utf-8").splitlines()
    tails = [FORM.fullmatch(line)[1] for line in lines if line and not line.startswith("%")]
    assert tails == [tail for goal in goals for tail in ["generate_desire", *["commit_intention"] * len(goal.plans)]]


@pytest.mark.parametrize(
    "original",
    [path for path in sorted(EXAMPLES.rglob("*.ttl")) if "a bdi:Agent" in path.read_text(encoding="utf-8")],
    ids=lambda path: path.relative_to(EXAMPLES).as_posix(),
)
def test_no_part_of_any_example_is_lost(original):
    def beside_the_rules(agent_file):
        triples = read_agent(agent_file).definition.triples
        return sorted(
            tuple("_" if term[0] == "_" else term for term in triple)
            for triple in triples
            if triple[1] not in (ENG.when, ENG.context)
        )

    back = there_and_back(original)
    assert (beside_the_rules(back), patterns(back)) == (beside_the_rules(original), patterns(original))


CONDITIONS = [
    "?x a :Item",
    "?x :state :Open",
    "?x :size ?N . FILTER(?N > 2 && ?N != 7 || ?N IN (0, -1))",
    "?x :size ?in . BIND(-?in + 10 * 2 AS ?_rest) FILTER(!(?_rest < 14.50))",
    "?x :link [ :state :open ]",
    "?x :link/:link* ?far . ?far a :HTTPItem",
    "FILTER NOT EXISTS { ?x :link ?y . FILTER NOT EXISTS { ?y :state :Open } }",
    "FILTER EXISTS { ?x ?any :Open }",
    "{ ?x :state :open } UNION { ?x :size -1 }",
    "OPTIONAL { ?x :note ?note } FILTER(!BOUND(?note) || STRSTARTS(?note, '50% [HEAD: »'))",
    "MINUS { ?x :note 'é, \\\\\"so\\\\\"'@fr }",
    "{ SELECT ?x (COUNT(*) AS ?links) { ?x :link ?other } GROUP BY ?x } FILTER(?links >= 1)",
    "VALUES ?wanted { :Open :not <https://other.example/3#a(b)> } ?x :state ?wanted",
    "?x :due ?due FILTER(?due < NOW() + 'PT30M'^^xsd:dayTimeDuration)",
    "?x :state ?state FILTER(?state NOT IN (:true, :open)) # a comment\n",
    ":Pool :left ?pool FILTER(xsd:integer(?pool) - 1 >= (2 - 1) * 2)",
    "?x a :Derived",
]
TASKS = [
    '[ eng:assert "?x :state :Done" ]',
    '[ eng:assert "?x :state :Open" ; eng:undo [ eng:assert "?x :undone true" ] ]',
    '[ eng:retract "?x a :Item" ]',
    '[ eng:requires ":Pool :left ?left BIND(?left - 2 AS ?less)" ; eng:assert ":Pool :left ?less" ]',
    '[ eng:waitFor "?x :state :open" ; eng:timeout "PT30M"^^xsd:duration ]',
    "[ eng:subgoal :Sub ]",
]


def random_agent(chance):
    def pattern(*first):
        return '"""' + " .\n".join([*first, *chance.sample(CONDITIONS, chance.randint(not first, 2))]) + ' """'

    def some(*parts):
        return "".join(f" ; {part}" for part in parts if chance.random() < 0.3)

    text = """:state a owl:FunctionalProperty . :left a owl:FunctionalProperty .
        [] a sh:NodeShape ; sh:targetNode :Pool ; sh:property [ sh:path :left ; sh:minInclusive 0 ] .
        [] a eng:Rule ; eng:when "?a :link ?b" ; eng:then "?b a :Derived" .
        :Sub a bdi:Goal ; eng:forEach "?x" .
        :Help a bdi:Plan ; bdi:addresses :Sub ; eng:tasks ( [ eng:assert "?x :helped true" ] ) .
        :Start a bdi:Goal ; eng:when "" ; eng:urgency 1 .
        :Begin a bdi:Plan ; bdi:addresses :Start ; eng:context "BIND(:n0 AS ?x)" ;
            eng:tasks ( [ eng:subgoal :Sub ] ) ."""
    for goal in chance.sample([":Tidy", ":tidy", "<https://other.example/9>"], chance.randint(1, 3)):
        extras = some('eng:urgency "?weight / 10"', "eng:repeats true", 'eng:achieved "?x :state :Done"')
        text += f'\n{goal} a bdi:Goal ; eng:forEach "?x" ; eng:when {pattern("?x :size ?weight")}{extras} .'
        for _ in range(chance.randint(1, 3)):
            extras = some(f"eng:priority {chance.randint(-1, 1)}", "eng:needsApproval true", f"eng:context {pattern()}")
            tasks = " ".join(chance.sample(TASKS, chance.randint(1, 2)))
            text += f"\n:Plan{chance.getrandbits(30)} a bdi:Plan ; bdi:addresses {goal} ; eng:tasks ({tasks}){extras} ."
    return text


def random_world(chance):
    text = f"{PREFIXES} :Pool :left {chance.randint(0, 8)} ."
    for thing in range(6):
        said = [
            f"a {chance.choice([':Item', ':HTTPItem'])}",
            f":state {chance.choice([':Open', ':open', ':not', ':true'])}",
            f":link :n{chance.randrange(6)}",
            ":note " + chance.choice(["'50% [HEAD: » x'", "'é, \"so\"'@fr"]),
            f":due '2026-05-15T09:{chance.randint(10, 59)}:00Z'^^xsd:dateTime",
        ]
        text += f"\n:n{thing} :size {chance.randint(-1, 8)} ; {' ; '.join(chance.sample(said, 4))} ."
    return text


@pytest.mark.parametrize("seed", range(10))
def test_random_agents_in_random_worlds(seed, tmp_path):
    chance = random.Random(seed)
    original = write_agent(tmp_path / "original", random_agent(chance))
    back, worlds = there_and_back(original), [random_world(chance) for _ in range(3)]
    assert life(back, worlds) == life(original, worlds)
    assert patterns(back) == patterns(original)


def patterns(agent_file):
    goals = read_agent(agent_file).definition.goals.values()
    return [(goal.when and goal.when.tree, [plan.context.tree for plan in goal.plans]) for goal in goals]


def test_it_is_the_rules_that_decide():
    outcome = bdi("to-semas", CLERK)
    assert "generate_desire(clerk, avoid_late_fee(Invoice))" in outcome.out
    assert "ex:SettleDispute: eng:guidance" in outcome.err
    edited = outcome.out.replace("not(belief(clerk, blocked(Supplier, true))), ", "")
    bdi("from-semas", "-", "-o", "lax.ttl", stdin=edited.encode())
    bdi("run", "lax.ttl", WORLD, *AT_NOW)
    assert sorted(payments()) == ["INV-42", "INV-43"]


def test_the_rebuilt_agent_takes_over_the_store_and_pays_nothing_again():
    bdi("run", CLERK, WORLD, *AT_NOW)
    before = desires(*AT_NOW)
    bdi("run", there_and_back(CLERK), WORLD, *AT_NOW)
    assert (desires(*AT_NOW), payments()) == (before, ["INV-42"])


def test_rules_that_lost_what_was_kept_beside_them_make_no_agent():
    text = to_semas(CLERK).text
    with pytest.raises(InputError, match="guidance is needed"):
        from_semas(text=re.sub(r"(?m)^%.*", "", text))
    with pytest.raises(InputError, match="guardrails is needed"):
        from_semas(text=re.sub(r"(?m)^%\|.*(sh:[a-z]|NodeShape).*\n", "", text))


def test_an_agent_in_several_files_with_prefixes_of_their_own(tmp_path):
    original = write_agent(
        tmp_path / "my agent",
        """:Agent owl:imports <plans.ttl>, <ontology.ttl> ; eng:shapes <shapes.ttl> ;
               rdfs:comment "one\\n%| two \\"\\"\\" \\\\n \\"three\\"" .
           :Mark a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Thing" .""",
    )
    files = {
        "plans.ttl": """@prefix ex: <https://example.org/> . @prefix : <https://other.example/> .
            @base <https://base.example/> . ex:Do a bdi:Plan ; bdi:addresses ex:Mark ;
            eng:context "?x ex:size ?n" ; eng:tasks ( [ eng:assert "?x :mark ?n ; <by> 1.50" ] ) .""",
        "ontology.ttl": ":Box rdfs:subClassOf :Thing . [] sh:targetClass :Box ; sh:closed true .",
        "shapes.ttl": """[] sh:targetClass :Box ;
            sh:property [ sh:path <https://other.example/mark> ; sh:maxInclusive 5 ] .""",
    }
    for name, text in files.items():
        (original.parent / name).write_text(PREFIXES + text, encoding="utf-8")
    back, worlds = there_and_back(original), [PREFIXES + ":a a :Box ; :size 1 . :b a :Box ; :size 9 ."]
    told = life(back, worlds)
    assert told == life(original, worlds)
    assert sum("other.example/mark" in line or "base.example/by" in line for line in told[0][1]) == 2
    comments = [[t for t in read_agent(file).definition.triples if "comment" in t[1]] for file in (back, original)]
    assert comments[0] == comments[1] != []


def test_a_part_with_no_name_is_listed_by_its_kind(tmp_path):
    original = write_agent(
        tmp_path,
        """:Mark a bdi:Goal ; eng:when ":a a :Thing" .
           :Do a bdi:Plan ; bdi:addresses :Mark ; eng:tasks ( [ a bdi:Task ; eng:assert ":a :marked true" ] ) .
           [] a eng:LetterForm ; eng:reportsOn :Do ; eng:wording "Done." .""",
    )
    assert to_semas(original).notes == (":Do: eng:tasks", "[ a eng:LetterForm ]: eng:reportsOn, eng:wording")
