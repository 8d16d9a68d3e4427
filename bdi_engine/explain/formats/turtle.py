"""The part of the record that a trace was read from, with the trace's sentences as comments."""

import io
import re
from collections.abc import Iterator

from bdi_engine.explain.steps import RecordedStepTree, Step
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple, literal
from bdi_engine.rdf.writing import write_rdf

_CONTROL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # those that the writer leaves as they are


def render(explanation: RecordedStepTree) -> str:
    labels: dict[Triple, Term] = {}
    told = [t for step in explanation.steps for t in _told(step, explanation.facts["thing"], labels)]
    stream = io.BytesIO()
    write_rdf(((*t, None) for t in sorted({*explanation.triples, *told})), "turtle", explanation.prefixes, stream)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04X}", stream.getvalue().decode()).rstrip()


def _told(step: Step, owner: Term, labels: dict[Triple, Term]) -> Iterator[Triple]:
    """Yield a step's sentences as comments. Its statements are reified, because they may no longer be true."""
    owner = step.node or owner
    if owner[0] != '"' and step.kind != "heading":
        yield owner, RDFS.comment, literal(step.text)
        for statement in step.facts.get("statements", ()):
            said = labels.setdefault(tuple(statement), f"_:said{len(labels) + 1}")
            yield from ((owner, RDFS.member, said), (said, RDF.type, RDF.Statement))
            for place, term in zip((RDF.subject, RDF.predicate, RDF.object), statement, strict=True):
                yield said, place, term
    for inner in step.steps:
        yield from _told(inner, owner, labels)
