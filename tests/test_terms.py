"""docs/terms.md says what the ontology says. After a change to that: python -m tests.test_terms"""

import rdflib
from rdflib.namespace import OWL, RDF, RDFS

from bdi_engine.definition.language import KINDS, PROPERTIES, name_of
from bdi_engine.rdf.patterns.calendars import CALENDAR_FUNCTIONS
from bdi_engine.record.vocabulary import ENG
from tests.needs import ROOT

PAGE = ROOT / "docs" / "terms.md"
HEAD = """\
# Terms

The terms that you write in an agent file, such as `eng:when`. `eng:` is `<urn:bdi-engine:>`.
[The agent file](agent-file.md) shows how they are used. A *pattern* is the inside of a SPARQL `WHERE { }`, and a
*template* the inside of an `INSERT { }`. [The ontology](../ontology/engine.ttl) also describes the terms that the
engine writes in [the record](record.md).

| Term | On | Meaning |
|---|---|---|
"""


def page():
    ontology = rdflib.Graph().parse(ROOT / "ontology" / "engine.ttl")
    rows = []
    for node in set(ontology.subjects()):
        term, kinds = node.n3(), set(ontology.objects(node, RDF.type))
        if term not in ENG or OWL.Ontology in kinds:
            continue
        inverses = (f"The inverse of `{name_of(other.n3())}`." for other in ontology.objects(node, OWL.inverseOf))
        meaning = " ".join(" ".join(sorted(ontology.objects(node, RDFS.comment)) or inverses).split())
        assert meaning, f"{term} has no rdfs:comment"
        if term in PROPERTIES or term in KINDS or term in CALENDAR_FUNCTIONS:
            on = "a class" if term in KINDS else "expressions"
            on = ", ".join(f"`{name_of(kind)}`" for kind in PROPERTIES[term].kinds) if term in PROPERTIES else on
            rows.append((name_of(term), on, meaning.replace("|", "\\|").replace("<", "\\<")))
    rows.sort(key=lambda row: (row[0].lower(), row[0]))
    return HEAD + "".join(f"| `{name}` | {' | '.join(rest)} |\n" for name, *rest in rows)


def test_the_page_has_every_term_of_the_agent_file_as_the_ontology_describes_it():
    written = PAGE.read_text(encoding="utf-8")
    assert written == page(), "docs/terms.md is out of date. Run: python -m tests.test_terms"
    assert [term for term in (*PROPERTIES, *KINDS) if term in ENG and f"| `{name_of(term)}` |" not in written] == []


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
