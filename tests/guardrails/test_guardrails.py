import pytest

from bdi_engine.guardrails import Guardrails, Violation
from bdi_engine.rdf.terms import integer

AT_LEAST_0 = "[ sh:path :balance ; sh:minInclusive 0 ]"
ON_A = ":S sh:targetNode :a ; "
OVERDRAWN = 'sh:sparql [ sh:select "SELECT $this { $this :balance ?b FILTER(?b < 0) }" ]'


@pytest.fixture
def added(turtle, world_of):
    def check(shapes, world="", add="", remove=""):
        guardrails = Guardrails(turtle(f"{shapes} ."), {"": "urn:"})
        return world_of(turtle(world)).added_violations(guardrails, turtle(add), turtle(remove))

    return check


def test_an_overdraft_is_reported_in_a_sentence(added):
    shape = f"{ON_A} sh:property {AT_LEAST_0}"
    assert added(shape, ":a :balance 5 .", ":a :balance 0 .", ":a :balance 5 .") == []
    assert added(shape, ":a :balance 5 .", ":a :balance -1 .", ":a :balance 5 .") == [
        Violation(
            "<urn:S>", "<urn:a>", "<urn:balance>", integer(-1), "The :balance of :a, -1, must be at least 0 (:S)."
        )
    ]


@pytest.mark.parametrize(
    "constraint",
    [
        f"sh:property {AT_LEAST_0}",
        f"sh:node [ sh:property {AT_LEAST_0}, [ sh:path :name ; sh:minLength 1 ] ]",
        f"sh:or ( {AT_LEAST_0} [ sh:class :Loan ] )",
        f"sh:xone ( {AT_LEAST_0} [ sh:class :Loan ] )",
        "sh:not [ sh:path :balance ; sh:maxExclusive 0 ]",
        "sh:property [ sh:path :balance ; sh:qualifiedValueShape [ sh:minInclusive 0 ] ; sh:qualifiedMinCount 1 ]",
        "sh:property [ sh:path :floor ; sh:lessThan :balance ]",
        f"{OVERDRAWN} ; sh:property [ sh:path :name ; sh:minLength 1 ]",
    ],
)
def test_an_old_violation_blocks_only_a_change_to_itself(added, constraint):
    shape, world = ON_A + constraint, ":a :balance -5 ; :floor -1 . :b :balance 1 ."
    assert added(shape, world, ":a :name 'x' . :b :balance 2 .") == []
    assert added(shape, world, ":a :balance -5 .", ":a :balance -5 .") == []
    assert added(shape, world, ":a :balance 0 .", ":a :balance -5 .") == []
    assert len(added(shape, world, ":a :balance -10 .", ":a :balance -5 .")) == 1


@pytest.mark.parametrize(
    ("constraint", "better", "worse"),
    [
        ("sh:maxCount 1", ("", ":a :p 'x'@en ."), (":a :p 4 .", "")),
        ("sh:minCount 5", (":a :p 4 .", ""), ("", ":a :p 'x'@en .")),
        ("sh:uniqueLang true", ("", ":a :p 'x'@en ."), (":a :p 'w'@en .", "")),
    ],
)
def test_a_wrong_count_may_improve_but_not_worsen(added, constraint, better, worse):
    shape, world = f"{ON_A} sh:property [ sh:path :p ; {constraint} ]", ":a :p 'x'@en, 'y'@en, 'z'@en ."
    assert (len(added(shape, world, *better)), len(added(shape, world, *worse))) == (0, 1)


def test_shapes_see_literals_as_given(added):
    shape = ":S sh:targetClass :Meter ; sh:property [ sh:path :code ; sh:datatype xsd:int ; sh:minLength 3 ]"
    assert added(shape, ":a :code '007'^^xsd:int .", ":a a :Meter .") == []
    assert len(added(shape, ":a :code 7 .", ":a a :Meter .")) == 2


def test_an_ill_formed_literal_is_a_violation_and_prints_nothing(added, capfd):
    assert added(f"{ON_A} sh:property {AT_LEAST_0}", add=":a :balance 'lots'^^xsd:integer .")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("lenience", ["sh:severity sh:Warning", "sh:deactivated true"])
def test_warnings_and_deactivated_shapes_stop_nothing(added, lenience):
    assert added(f"{ON_A} sh:path :balance ; sh:minInclusive 0 ; {lenience}", add=":a :balance -1 .") == []


def test_an_inverted_sequence_is_followed_backwards(added):
    shape = f"{ON_A} sh:path [ sh:inversePath ( :p :q ) ] ; sh:maxCount 0"
    assert [v.path for v in added(shape, ":b :q :a .", ":c :p :b .")] == ["(^<urn:q>)/(^<urn:p>)"]
    assert added(shape, ":b :p :a .", ":c :q :b .") == []


def test_a_comparison_that_fails_does_not_pass(added):
    [found] = added(f"{ON_A} sh:path :p ; sh:lessThan :q", ":a :q 1 .", ":a :p [] .")
    assert "cannot be checked with a blank node" in found.message


def test_a_query_is_woken_by_a_change_far_from_its_focus(added):
    shape = f'''{ON_A} sh:sparql [ sh:message "{{?sum}} is over budget" ; sh:select """
        SELECT $this (SUM(?n) AS ?sum) {{ ?order :from $this ; :cost ?n }} GROUP BY $this HAVING (SUM(?n) > 10)""" ]'''
    world = ":x :from :a ; :cost 6 . :y :from :a ."
    assert added(shape, world, ":y :cost 4 .") == []
    assert [v.message for v in added(shape, world, ":y :cost 5 .")] == [":a breaks :S: 11 is over budget."]


def test_a_constraint_component_of_the_authors_own(added):
    shape = f"""{ON_A} sh:property [ sh:path :pays ; <urn:x#unless> :blocked ] .
        :Unless a sh:ConstraintComponent ; sh:parameter [ sh:path <urn:x#unless> ] ;
            sh:validator [ a sh:SPARQLAskValidator ; sh:ask "ASK {{ FILTER NOT EXISTS {{ $value $unless true }} }}" ]"""
    assert added(shape, ":a :pays :b .", ":c :blocked true .") == []
    assert [v.message for v in added(shape, ":a :pays :b .", ":b :blocked true .")] == [
        "The :pays of :a, :b, breaks :S."
    ]


def test_what_a_check_reads_does_not_grow_with_the_world(turtle, world_of):
    shapes = f""":S sh:targetClass :Invoice ; sh:property [ sh:path :to ; sh:class :Account ; sh:minCount 1 ] .
        :T sh:targetClass :Account ; sh:property {AT_LEAST_0}, [ sh:path [ sh:inversePath :to ] ; sh:minCount 1 ] ."""
    reads = []
    for size in (10, 1000):
        world = world_of(turtle(":a a :Account ." + "".join(f":i{n} a :Invoice ; :to :a ." for n in range(size))))
        found = world.added_violations(Guardrails(turtle(shapes)), turtle(":a :balance -1 . :new a :Invoice ."), [])
        assert len(found) == 2
        reads.append(world.reads)
    assert reads[0] == reads[1]
