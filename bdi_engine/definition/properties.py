"""Checks that each property exists, is on the right kind of node, and has the right kind of value."""

import math
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from bdi_engine.definition.building import Dialect, variables_in
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.grammar import RULE, Property, Value
from bdi_engine.definition.language import KINDS, PROPERTIES, SPARQL_VALUES, is_known, is_ours, name_of, unknown
from bdi_engine.definition.outline import Outline
from bdi_engine.definition.source_nodes import Node, Source
from bdi_engine.definition.texts import faults_in_text
from bdi_engine.rdf.patterns.schedules import fault_in_schedule
from bdi_engine.rdf.patterns.values import Duration, value_of
from bdi_engine.rdf.terms import (
    FALSE,
    RDF,
    TRUE,
    XSD,
    Term,
    canonical,
    datatype_of,
    is_iri,
    is_literal,
    local_name,
    text_of,
)
from bdi_engine.record.vocabulary import BDI, ENG

_CRON = 'cron text such as "0 16 * * 1-5": minute, hour, day of month, month and day of week'
_BY_LOCAL_NAME = {local_name(term): term for term in PROPERTIES}
_DERIVED_FROM_TASKS = (BDI.hasComponent, BDI.isComponentOf, BDI.beginsWith, BDI.endsWith, BDI.precedes, BDI.follows)


def is_text(term: Term) -> bool:
    return is_literal(term) and datatype_of(term) in (XSD.string, RDF.langString)


def is_sparql(predicate: Term, value: Term) -> bool:
    """Return whether a property's value is a piece of SPARQL."""
    return predicate in PROPERTIES and PROPERTIES[predicate].value in SPARQL_VALUES and is_text(value)


def check_properties(outline: Outline, sources: list[Source], faults: Faults) -> None:
    for node in outline.nodes.values():
        for predicate, values in node.said.items():
            for value, source in values.items():
                for fault in _faults_in(node, predicate, value, source, outline):
                    faults.add(node.place(source), fault)
        for needed in (ENG.when, ENG.then) if node.kind == RULE else ():
            if needed not in node.said:
                faults.add(node.place(), f"a rule needs {name_of(needed)}")
        for needed, spec in PROPERTIES.items():
            if spec.needed and node.kind in spec.kinds and needed not in node.said:
                faults.add(node.place(), f"{name_of(str(node.kind))} needs {name_of(needed)}")
        if ENG.timeout in node.said and ENG.waitFor not in node.said:
            faults.add(node.place(), "eng:timeout limits an eng:waitFor, and there is none. It does not limit a call")
        if FALSE in map(canonical, node.said.get(ENG.needsApproval, ())):
            for term in sorted(node.said.keys() & {ENG.approvals, ENG.approver}):
                faults.add(node.place(), f"{name_of(term)} asks for approval, and eng:needsApproval is false")
    for source in sources:
        for subject, predicate, value in source.triples:
            term = value if predicate == RDF.type else predicate
            if not is_ours(term) or (subject in outline.nodes and predicate != RDF.type):
                continue
            if not is_known(term):
                faults.add(source.place(subject), unknown(term, KINDS) if predicate == RDF.type else unknown(term))
            elif term in ENG and term not in KINDS:
                faults.add(source.place(subject), _engine_only(term))


def _engine_only(term: Term) -> str:
    return f"{name_of(term)} belongs to the record, which only the engine writes"


def _faults_in(node: Node, predicate: Term, value: Term, source: Source, outline: Outline) -> list[str]:
    if predicate not in PROPERTIES:
        fault = _foreign(node, predicate, value, source)
        return [fault] if fault else []
    name, spec = name_of(predicate), PROPERTIES[predicate]
    if node.kind not in spec.kinds:
        return [f"{name} belongs on a {' or '.join(map(name_of, spec.kinds))}, and this is a {name_of(str(node.kind))}"]
    count = len(set(map(canonical, node.said[predicate])))
    if count > 1 and not spec.many:
        joined = ". Join them into one text" if spec.value in (Value.PATTERN, Value.TEMPLATE) else ""
        return [f"{name} takes one value, and has {count}{joined}"]
    if expected := _expected(spec.value, value) or _within(spec, value):
        return [f"{name} takes {expected}, not {'the text ' * is_text(value)}{source.show(value)}"]
    if predicate in (ENG.formerly, ENG.distinctFrom) and not is_iri(value):
        return [f"{name} takes an IRI, without quotes, not {source.show(value)}"]
    if predicate == ENG.formerly and (other := outline.nodes.get(value)) and (other is node or other.kind != node.kind):
        return [f"{name} names {source.show(value)}, which is still in the definition"]
    if spec.value == Value.SCHEDULE and (fault := fault_in_schedule(text_of(value))):
        return [f"{name} is {source.show(value)}, and {fault}. It takes {_CRON}"]
    if is_sparql(predicate, value):
        return faults_in_text(predicate, text_of(value), Dialect(source.prefixes, source.base), node.kind, outline)
    return []


def _foreign(node: Node, predicate: Term, value: Term, source: Source) -> str | None:
    """The fault, if any, in a property that is not of the agent language."""
    if not is_ours(predicate):
        meant = _BY_LOCAL_NAME.get(local_name(predicate))
        if meant and node.kind in PROPERTIES[meant].kinds and meant not in node.said and is_literal(value):
            return f"{source.show(predicate)} would have no effect (did you mean {name_of(meant)}?)"
        return None
    if not is_known(predicate):
        return unknown(predicate)
    if predicate in _DERIVED_FROM_TASKS:
        return f"{name_of(predicate)} is worked out by the engine. List a plan's steps with eng:tasks ( ... )"
    if predicate == BDI.isAddressedBy:
        return "write bdi:addresses on the plan in place of bdi:isAddressedBy"
    return _engine_only(predicate)


def _expected(kind: Value, term: Term) -> str | None:
    """Describe the value that is expected if this term is of the wrong kind, else return None."""
    value = value_of(canonical(term), UTC) if is_literal(term) else None
    is_number = isinstance(value, int | Decimal | float) and not isinstance(value, bool)
    number = float(text_of(term)) if is_number else math.nan
    text = text_of(term) if is_text(term) else None
    match kind:
        case Value.FLAG if canonical(term) not in (TRUE, FALSE):
            return "true or false, without quotes"
        case Value.NUMBER if not math.isfinite(number):
            return "a number, without quotes"
        case Value.WHOLE_NUMBER if not number.is_integer():
            return "a whole number, without quotes"
        case Value.DURATION if not (isinstance(value, Duration) and (value.months > 0 or value.delta > timedelta())):
            return 'a positive duration such as "PT30M"^^xsd:duration'
        case Value.TEXT if not (text and text.strip()):
            return "some text in quotes"
        case Value.SCHEDULE if text is None:
            return _CRON
        case Value.VARIABLES if not _are_variables(text):
            return 'distinct variables in one text, such as "?room ?day"'
        case Value.URGENCY if not (0 <= number <= 1 if text is None else _may_be_urgency(text)):
            return "a number from 0 to 1, or an expression in quotes"
        case Value.DEADLINE if not (isinstance(value, datetime) if text is None else _may_be_deadline(text)):
            return 'a time such as "2026-06-30"^^xsd:date, or an expression in quotes such as "?due"'
        case Value.PATTERN | Value.TEMPLATE | Value.ORDERING if text is None:
            return "SPARQL in quotes"
    return None


def _within(spec: Property, term: Term) -> str | None:
    """Describe the value that is expected if this term is outside the property's bounds or words, else return None."""
    if spec.bounds and not spec.bounds[0] <= float(text_of(term)) <= spec.bounds[1]:
        return f"a number from {spec.bounds[0]:,.10g} to {spec.bounds[1]:,.10g}"
    if spec.words and text_of(term) not in spec.words:
        return " or ".join(f'"{word}"' for word in spec.words)
    return None


def _are_variables(text: str | None) -> bool:
    words = variables_in(text or "")
    return 0 < len(words) == len(set(words)) and all(re.fullmatch(r"\?\w+", word) for word in words)


def _may_be_urgency(expression: str) -> bool:
    try:
        return 0 <= float(expression) <= 1
    except ValueError:
        return True


def _may_be_deadline(expression: str) -> bool:
    """Return False for a bare date such as 2026-06-30, which as an expression would be a subtraction."""
    return not re.fullmatch(r"[\d\s.:+TZ-]*", expression)
