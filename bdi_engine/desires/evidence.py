"""What a pattern matched or stopped at, in the form that the record keeps for explanations."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.desires.desire import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.patterns.decimals import calculated_forms
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, Stop
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Atom, Filter
from bdi_engine.rdf.terms import Term, Triple, canonical

S = TypeVar("S", bound=Sequence[Any])

# A long path or a GROUP_CONCAT must not be copied into every decision. What is not kept is counted.
MOST_STATEMENTS = 2_000  # of the solution that was acted on
_MOST_BESIDE = 500  # of its fellow solutions, or of a row that stopped


def sample(statements: Sequence[S], limit: int) -> Sequence[S]:
    """Keep `limit` statements in their order, some of each property, so that many lines cannot hide the one payee."""
    if len(statements) <= limit:
        return statements
    seen, ranks = Counter[Term](), []
    for place, statement in enumerate(statements):
        seen[statement[1]] += 1
        ranks.append((seen[statement[1]], place))
    return [statements[place] for place in sorted(place for _, place in sorted(ranks)[:limit])]


def cited(beliefs: Beliefs, statements: Iterable[Triple]) -> list[list[Term | None]]:
    """Return a row for each statement: its terms as given, then its supporting belief (None for background)."""
    rows: list[list[Term | None]] = []
    for statement in statements:
        belief = beliefs.support(statement)
        if belief:
            rows.append([*(belief.as_given(statement) if belief.given else statement), belief.iri])
        else:
            rows.append([*beliefs.as_given(statement), None])
    return rows


def evidence_of(beliefs: Beliefs, solutions: Sequence[Solution]) -> Json:
    """Return the first solution's values and statements, followed by the statements of the others.

    `own` says how many of the rows are the first solution's, and `left_out` how many more it had. `members` refers
    to its large groups.
    """
    own = dict.fromkeys(solutions[0].listed)
    kept = sample(list(own), MOST_STATEMENTS)
    evidence: Json = {"values": solutions[0].named, "statements": cited(beliefs, kept)}
    if solutions[0].groups:
        evidence["members"] = _members_of(beliefs, solutions[0])
    if len(own) > len(kept):
        evidence["left_out"] = len(own) - len(kept)
    if len(solutions) > 1:
        others = {statement: None for solution in solutions for statement in solution.listed if statement not in own}
        evidence["statements"] += cited(beliefs, list(others)[:_MOST_BESIDE])
        evidence |= {"solutions": len(solutions), "own": len(kept)}
    return evidence


def _members_of(beliefs: Beliefs, solution: Solution) -> list[Term]:
    return [beliefs.current.members.refer_to(group.name, group.find(group.evaluation)) for group in solution.groups]


def with_premises(beliefs: Beliefs, statements: Iterable[Triple], *, of_groups: bool = True) -> Iterable[Triple]:
    """These statements, and all that they are derived from. Without `of_groups`, only what is listed of a large one."""
    if not beliefs.record.header.get("derived"):
        return statements
    queue = list(dict.fromkeys(statements))
    seen = set(queue)
    for statement in queue:
        if derivation := beliefs.current.derivation(statement):
            premises = beliefs.current.all_premises(derivation) if of_groups else derivation.premises
            queue += (premise for premise in premises if premise not in seen)
            seen.update(premises)
    return queue


def shown_with(journal: Journal, word: Term) -> Json:
    """Return what a person was shown when they gave an answer. It is empty if that was not kept."""
    evidence = journal.answers[word].evidence
    return evidence.read() if evidence else {}


def beliefs_in(evidence: Json) -> dict[Term, None]:
    return {belief: None for _, _, _, belief in evidence["statements"] if belief}


def forms_in(
    evidence: Json, pattern: Pattern | None = None, earlier: dict[Term, Term] | None = None
) -> dict[Term, Term]:
    """Map each literal's canonical form to the form that its source gave, where they differ.

    What the `pattern` calculated gets its operands' decimal places. `earlier` has the forms of its given values.
    """
    rows = evidence["statements"]
    forms = {stored: form for _, _, form, _ in rows if (stored := canonical(form)) != form}
    if pattern and (places := pattern.places(evidence["values"], earlier | forms if earlier else forms, rows)):
        return calculated_forms(evidence["values"], places) | forms
    return forms


def stop_of(
    stop: Stop | None,
    cite: Callable[[Iterable[Triple]], Sequence[Sequence[Term | None]]],
    given: Bindings | None = None,
) -> Json | None:
    """Describe where a pattern failed to match, for the record.

    `part` is the SPARQL that no row got past, with full IRIs. `atom` has its three slots, if it is a triple pattern.
    """
    if stop is None:
        return None
    element, bindings, values = stop.element, stop.reached.bindings, stop.reached.named
    slots = (element.subject, sparql(element.predicate), element.value) if isinstance(element, Atom) else ()
    found: Json = {
        "values": values,
        "bound": len(values),  # so that a value that was erased is not taken for one that was missing
        "part": sparql(element),
        "text": element.text if isinstance(element, Filter) else None,
        "atom": [bindings.get(slot, slot) for slot in slots] or None,
        "instead": cite(stop.instead),
    }
    if given is not None and not isinstance(element, Atom | Filter):  # only other parts have variables of their own
        found["given"] = list(given)
    for name, statements in (("statements", stop.reached.statements), ("obstacles", stop.obstacles)):
        distinct = list(dict.fromkeys(statements))
        found[name] = cite(sample(distinct, _MOST_BESIDE))
        if len(distinct) > _MOST_BESIDE:
            found[f"more_{name}"] = len(distinct) - _MOST_BESIDE
    if stop.pattern.computed and (places := stop.pattern.places(values, forms_in(found), found["statements"])):
        found["places"] = places
    return found


def why_stopped(
    beliefs: Beliefs,
    evaluation: EvaluationContext,
    pattern: Pattern,
    given: Bindings | None = None,
    seed: Bindings | None = None,
) -> Json | None:
    """Evaluate a pattern, and describe where it fails to match."""
    if not (stop := pattern.stop(evaluation, given, seed)):
        return None
    listed = stop._replace(reached=Solution(stop.reached.bindings, stop.reached.listed))
    found = stop_of(listed, partial(cited, beliefs), given or {})
    return {**found, "members": _members_of(beliefs, stop.reached)} if found and stop.reached.groups else found
