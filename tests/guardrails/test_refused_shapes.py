"""A shape that would check less than its author meant is a fault in the definition."""

import pytest

from bdi_engine.errors import DefinitionError
from tests.stories import PREFIXES, make_agent

ON_A = ":S sh:targetNode :a ; "
LIMIT = "sh:targetClass :Pump ; sh:property [ sh:path :speed ; sh:maxInclusive 10 ] ."
COMPONENT = ":C sh:parameter [ sh:path :low ], [ sh:path :high ]"


def query(text):
    return f'{ON_A} sh:sparql [ sh:select """{text}""" ]'


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (ON_A + "sh:property [ sh:path :p ; sh:minInclusiv 0 ]", r":S, sh:property on :p: .*mean sh:minInclusive"),
        (":S a sh:Nodeshape ; sh:targetNode :a", "did you mean sh:NodeShape"),
        (":S <https://www.w3.org/ns/shacl#targetNode> :a", "SHACL's namespace"),
        (":S sh:property [ sh:path :p ; sh:minCount 1 ]", "applies to nothing"),
        (ON_A + "sh:property [ sh:minInclusive 0 ]", "needs sh:path"),
        (ON_A + "sh:minCount 1", "needs sh:path"),
        (ON_A + "sh:path 'p'", "other than a literal"),
        (ON_A + "sh:path ( :p )", "at least two"),
        (ON_A + "sh:path _:x . _:x sh:inversePath _:x", "a path must be"),
        (ON_A + "sh:path :p ; sh:maxCount '1'", "whole number"),
        (ON_A + "sh:path :p ; sh:maxCount 1, 2", "only one value"),
        (ON_A + "sh:minInclusive '0'", "needs no quotes"),
        (ON_A + "sh:closed 'true'", "true or false"),
        (ON_A + "sh:in :b", "round brackets"),
        (ON_A + "sh:pattern '('", "regular expression"),
        (ON_A + "sh:node :Adress . :Address sh:class :C", "did you mean :Address"),
        (ON_A + "sh:path :p ; sh:qualifiedMinCount 1", "needs sh:qualifiedValueShape"),
        (ON_A + "sh:property [ sh:path :p ; sh:node :S ]", "refers back to itself"),
        (":S sh:target [ a sh:SPARQLTarget ]", "not supported"),
        (query("SELECT ?x { $this :p ?x }"), "must SELECT"),
        (query("SELECT $this {"), "in its query, line 1"),
        (query("SELECT $this { SERVICE <urn:nowhere> { $this :p ?x } }"), "SERVICE"),
        (query("SELECT $this FROM <urn:nowhere> { $this :p ?x }"), "FROM"),
        (query("SELECT $this { $this :due ?x FILTER(?x < NOW()) }"), "NOW"),
        (ON_A + "sh:rule [ a sh:TripleRule ; sh:subject sh:this ]", "sh:rule is not supported.*eng:Rule"),
        (ON_A + "sh:property [ sh:path :p ; sh:values :q ]", "sh:values is not supported"),
        (ON_A + "sh:expression [ sh:path :p ]", "sh:expression is not supported"),
        (ON_A + "<http://datashapes.org/dash#closedByTypes> true", "closedByTypes> is not supported"),
        (ON_A + "sh:singleLine true", "not a SHACL term that guardrails apply"),
        (":Agent sh:shapesGraph <limits.ttl>", "eng:shapes"),
        (ON_A + "sh:select 'SELECT $this {}'", "belongs in sh:sparql"),
        (ON_A + "sh:inversePath :p", "belongs in sh:path"),
        (ON_A + "xsd:maxInclusive 10", "SHACL's namespace"),
        (ON_A + "sh:property [ sh:path :p ; :minCount 1 ]", "SHACL's namespace"),
        (ON_A + "sh:maxInclusive 'NaN'^^xsd:double", "well-formed"),
        (ON_A + "sh:maxInclusive '2 hours'^^xsd:duration", "well-formed"),
        (ON_A + "sh:pattern 'a' ; sh:flags 'g'", "not a flag"),
        (f"{COMPONENT} ; sh:validator [ sh:ask 'ASK {{}}' ] . {ON_A} :low 1", "also needs :high"),
        (f"{COMPONENT} . {ON_A} :low 1 ; :high 2", "sh:validator"),
        (f":T {LIMIT} :S sh:property [ sh:path :p ; sh:minCount 1 ]", ":S: this shape applies to nothing"),
    ],
)
def test_it_is_refused_with_its_file_and_cause(tmp_path, shape, words):
    with pytest.raises(DefinitionError, match=rf"agent\.ttl: .*{words}"):
        make_agent(tmp_path, f"{shape} .")


@pytest.mark.parametrize("prefix", ["sh", "shacl"])
@pytest.mark.parametrize(
    "namespace",
    [
        "https://www.w3.org/ns/shacl#",
        "http://www.w3.org/ns/shacl",
        "http://www.w3.org/ns/shacl/",
        "http://w3.org/ns/shacl#",
        "http://www.w3.org/ns/SHACL#",
        "http://www.w3.org/shacl#",
        "http://www.w3.org/ns/shalc#",
        "https://www.w3.org/TR/shacl/#",
    ],
)
def test_a_namespace_that_is_nearly_shacls(tmp_path, prefix, namespace):
    with pytest.raises(DefinitionError, match="is not in SHACL's namespace"):
        make_agent(tmp_path, f"@prefix {prefix}: <{namespace}> . :S {LIMIT.replace('sh:', f'{prefix}:')}")


def test_an_authors_own_words_and_an_ontologys_rules_are_background(tmp_path):
    (tmp_path / "ontology.ttl").write_text(
        f"{PREFIXES} :Pump a owl:Class, sh:NodeShape ; sh:rule [ a sh:TripleRule ] ."
    )
    own = ":edge :targetNode :a . :Big owl:equivalentClass [ owl:hasValue 1 ], [ xsd:minInclusive 5 ] ."
    make_agent(tmp_path, f"<> owl:imports <ontology.ttl> . {own} :S :owner :Ann ; {LIMIT}").close()


def test_a_file_of_shapes_must_be_named_as_one_and_have_a_target(tmp_path):
    (tmp_path / "limits.ttl").write_text(f"{PREFIXES} <> a owl:Ontology . :Spare sh:class :C . :S {LIMIT}")
    with pytest.raises(DefinitionError, match=r"limits\.ttl: .*Name it with eng:shapes"):
        make_agent(tmp_path, "<> owl:imports <limits.ttl> .")
    make_agent(tmp_path, ":Agent eng:shapes <limits.ttl> .").close()
    (tmp_path / "limits.ttl").write_text(f"{PREFIXES} :Spare sh:class :C .")
    with pytest.raises(DefinitionError, match=r"limits\.ttl: :Spare: no shape has a target"):
        make_agent(tmp_path, ":Agent eng:shapes <limits.ttl> .")
