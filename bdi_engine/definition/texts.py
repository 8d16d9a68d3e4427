"""Checks on one pattern, template or expression by itself."""

import re
from collections.abc import Iterator

from bdi_engine.definition.building import Dialect
from bdi_engine.definition.grammar import GOAL, RULE, Value
from bdi_engine.definition.language import DESIRE_PROPERTIES, PROPERTIES, is_known, is_ours, name_of, unknown
from bdi_engine.definition.outline import Outline
from bdi_engine.definition.topics.messaging import WORLD_TERMS
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.own_functions import own_calls
from bdi_engine.rdf.patterns.pattern import Formula, Ordering, Pattern
from bdi_engine.rdf.patterns.template import Template
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Atom, Call, Path, is_variable, walk
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import ENG, Status

_VISIBLE = "patterns see only a desire's eng:goal, eng:about, eng:status and eng:since"


def faults_in_text(predicate: Term, text: str, dialect: Dialect, kind: Term | None, outline: Outline) -> list[str]:
    """Return the faults in the SPARQL that a node of this `kind` has as the value of `predicate`."""
    name, value = name_of(predicate), PROPERTIES[predicate].value
    if not text.strip() and predicate not in (ENG.when, ENG.context):
        return [f"{name} is empty. Fill it in or leave it out"]
    found: list[str] = []
    try:
        if value == Value.PATTERN:
            pattern = Pattern(text, *dialect)
            found += _in_rule(pattern) if kind == RULE else _in_pattern(pattern, dialect, outline)
        elif value == Value.TEMPLATE:
            found += _in_template(Template(text, *dialect), predicate)
        else:
            (Ordering if value == Value.ORDERING else Formula)(text, *dialect)
    except SparqlError as error:
        return [f"{name}, {error}{_quoted_line(text, str(error))}"]
    return [f"{name} {fault}" for fault in found]


def function_calls_in(predicate: Term, text: str, dialect: Dialect) -> list[Call]:
    """Return the calls of `@function`s in a piece of SPARQL that has no faults."""
    value = PROPERTIES[predicate].value
    if value == Value.TEMPLATE or not re.search(r"[:>][^\s(]*\s*[(#]", text):  # most need not be parsed again
        return []
    parse = Pattern if value == Value.PATTERN else Ordering if value == Value.ORDERING else Formula
    return list(own_calls(parse(text, *dialect).tree))


def predicates_in(predicate: Path | Term) -> Iterator[Term]:
    if isinstance(predicate, Path):
        for part in predicate.parts:
            yield from predicates_in(part)
    else:
        yield predicate


def _quoted_line(text: str, message: str) -> str:
    position = re.match(r"line (\d+), column (\d+)", message)
    if not position:
        return ""
    line, column = text.split("\n")[int(position[1]) - 1].replace("\t", " "), int(position[2]) - 1
    before, after = printable(line[:column].lstrip()[-80:]), printable(line[column:].rstrip()[:80])
    return f"\n    {before}{after}\n    {' ' * len(before)}^"


def _our_terms(atom: Atom) -> list[Term]:
    return [term for term in (atom.subject, *predicates_in(atom.predicate), atom.value) if is_ours(term)]


def _in_pattern(pattern: Pattern, dialect: Dialect, outline: Outline) -> Iterator[str]:
    atoms = [node for node in walk(pattern.tree) if isinstance(node, Atom)]
    desires = {atom.subject for atom in atoms if atom.predicate in DESIRE_PROPERTIES}
    for atom in atoms:
        for term in _our_terms(atom):
            if not is_known(term):
                yield f"has a fault: {unknown(term, DESIRE_PROPERTIES)}"
            elif term not in (*DESIRE_PROPERTIES, *WORLD_TERMS) and (term in ENG or atom.subject in desires):
                yield f"uses {name_of(term)}, but {_VISIBLE}"
        if is_variable(atom.value):
            continue
        shown = shorten(atom.value, dialect.prefixes)
        if atom.predicate == ENG.status and atom.value not in (statuses := [status.term for status in Status]):
            yield f"asks for the status {shown}, and there are only {', '.join(statuses)}"
        if atom.predicate == ENG.goal and atom.value not in (goals := [goal.term for goal in outline.of_kind(GOAL)]):
            hint = did_you_mean(shown, [shorten(goal, dialect.prefixes) for goal in goals])
            yield f"asks for desires of {shown}, which is not a bdi:Goal{hint}"


def _in_rule(pattern: Pattern) -> Iterator[str]:
    if pattern.uses_now:
        yield "uses NOW(), which a rule may not. Test the time in a goal's pattern"
    for name in {node.name for node in walk(pattern.tree) if isinstance(node, Call)} & set(UNREPEATABLE):
        yield f"uses {name}(), but a rule must conclude the same each time. Make the value in a task"
    for atom in (node for node in walk(pattern.tree) if isinstance(node, Atom)):
        for term in _our_terms(atom):
            if not is_known(term):
                yield f"has a fault: {unknown(term, ())}"
            elif term in ENG and term not in WORLD_TERMS:
                yield f"uses {name_of(term)}, but a rule sees only the world. A goal's pattern can see desires"


def _in_template(template: Template, predicate: Term) -> Iterator[str]:
    if template.has_blank_nodes and predicate == ENG.then:
        yield "has a blank node, and a rule cannot make new things. Build an IRI with BIND in eng:when"
    if template.has_blank_nodes and predicate == ENG.retract:
        yield "has a blank node, which matches nothing. Bind a variable in eng:requires and retract that"
    for atom in template.atoms:
        for term in _our_terms(atom):
            if term in ENG:
                yield f"speaks of {name_of(term)}, but only the engine writes eng: terms. Use a term of your own"
            elif not is_known(term):
                yield f"has a fault: {unknown(term, ())}"
