"""What a pattern matched or stopped at, in the form that the record keeps for explanations."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.desires.desire import Json
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, Stop
from bdi_engine.rdf.patterns.scope import Bindings, Setting
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Atom, Filter
from bdi_engine.rdf.terms import Term, Triple, canonical

MOST_STATEMENTS = 500


def cited(beliefs: Beliefs, statements: Iterable[Triple]) -> list[list[Term | None]]:
    """Each statement as it was given, followed by the belief that it holds by (None for background)."""
    rows: list[list[Term | None]] = []
    for statement in statements:
        belief = beliefs.support(statement)
        if belief:
            rows.append([*(belief.as_given(statement) if belief.given else statement), belief.iri])
        else:
            rows.append([*beliefs.as_given(statement), None])
    return rows


def evidence_of(beliefs: Beliefs, solutions: Sequence[Solution]) -> Json:
    """The first solution's values, and the statements of all, the first's first."""
    statements = list({statement: None for solution in solutions for statement in solution.statements})
    evidence = {"values": solutions[0].named, "statements": cited(beliefs, statements[:MOST_STATEMENTS])}
    if len(solutions) > 1:
        return {
            **evidence,
            "solutions": len(solutions),
            "own": len(set(solutions[0].statements)),
            "all": len(statements),
        }
    return {**evidence, "all": len(statements)} if len(statements) > MOST_STATEMENTS else evidence


def beliefs_in(evidence: Json) -> dict[Term, None]:
    return {belief: None for _, _, _, belief in evidence["statements"] if belief}


def forms_in(evidence: Json) -> dict[Term, Term]:
    return {stored: form for _, _, form, _ in evidence["statements"] if (stored := canonical(form)) != form}


def stop_of(stop: Stop | None, cite: Callable[[Iterable[Triple]], Sequence[Sequence[Term | None]]]) -> Json | None:
    """`part` is the SPARQL that no row got past, with full IRIs; `atom` its three slots, if it is a triple pattern."""
    if stop is None:
        return None
    element, bindings = stop.element, stop.reached.bindings
    slots = (element.subject, sparql(element.predicate), element.value) if isinstance(element, Atom) else ()
    return {
        "values": stop.reached.named,
        "statements": cite(list(dict.fromkeys(stop.reached.statements))[:MOST_STATEMENTS]),
        "part": sparql(element),
        "text": element.text if isinstance(element, Filter) else None,
        "atom": [bindings.get(slot, slot) for slot in slots] or None,
        "obstacles": cite(stop.obstacles[:MOST_STATEMENTS]),
        "instead": cite(stop.instead),
    }


def why_stopped(
    beliefs: Beliefs, setting: Setting, pattern: Pattern, given: Bindings | None = None, seed: Bindings | None = None
) -> Json | None:
    return stop_of(pattern.stop(setting, given, seed), partial(cited, beliefs))
