"""SHACL Core and SHACL-SPARQL, with the comparisons and the SPARQL of patterns.

SHACL takes a comparison that fails for false, which sh:not turns into a pass. Here it stays undecided through every
enclosing shape, and what is undecided at the top is a violation. pySHACL is the oracle in tests.
"""

import re
from collections import Counter
from collections.abc import Iterator

from bdi_engine.definition.shape_graph import QueryConstraint, Shapes, regular_expression
from bdi_engine.guardrails.outcomes import Outcome, Undecided, all_of, any_of, at_least, compared, is_bad_value, negated
from bdi_engine.guardrails.view import View
from bdi_engine.guardrails.violation import Result
from bdi_engine.rdf.patterns.paths import follow
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.terms import SH, TRUE, Term, canonical, datatype_of, is_blank, is_iri, is_literal, literal, text_of

_RANGES = {"minInclusive": ">=", "maxInclusive": "<=", "minExclusive": ">", "maxExclusive": "<"}
_PAIRS = {"lessThan": "<", "lessThanOrEquals": "<="}
_OF_ONE_VALUE = (*_RANGES, "class", "datatype", "nodeKind", "minLength", "maxLength", "pattern", "languageIn", "in")
_OF_SHAPES = ("node", "not", "and", "or", "xone")
_NODE_KINDS = {"<": "IRI", "_": "BlankNode", '"': "Literal"}

_Finding = tuple[Outcome, Term | None]  # with the value that it is about, if it is about one


class Validator:
    """Evaluates shapes against one view of the world."""

    def __init__(self, shapes: Shapes, view: View, evaluation: EvaluationContext) -> None:
        self.shapes, self.view, self._evaluation = shapes, view, evaluation

    def reading_all(self) -> "Validator":
        """Return a validator that takes nothing from materialised views, so that its `view` sees all that counts."""
        old = self._evaluation
        return Validator(self.shapes, self.view, EvaluationContext(old.world, old.now, old.zone))

    def values(self, shape: Term, focus: Term) -> list[Term]:
        """Return a shape's value nodes at a focus node: the ends of its path, or the node itself."""
        path = self.shapes.path(shape)
        return sorted({end for end, _ in follow(self.view, path, focus, True)}) if path else [focus]

    def results(self, shape: Term, focus: Term) -> list[Result]:
        """Return every constraint of a shape that a node breaks, or that cannot be decided for it."""
        shapes, found = self.shapes, []
        if not shapes.is_active(shape):
            return []
        values = self.values(shape, focus)

        def add(outcome: Outcome, parameter: Term | None, path: Term | None, value: Term | None, remark: str) -> None:
            if outcome is not True:
                unusable = outcome.terms if isinstance(outcome, Undecided) else ()
                remark = remark or _message(shapes.values(shape, SH.message), {})
                found.append(Result(shape, parameter, focus, path, value, remark, unusable))

        for parameter, arguments in shapes.about.get(shape, {}).items():
            name = parameter[len(SH.base_iri) + 1 : -1] if parameter in SH else ""
            for argument in arguments:
                if name == "property":
                    found += [result for value in values for result in self.results(argument, value)]
                elif name == "closed" and argument == TRUE:
                    for predicate, other in self._not_allowed(shape, values):
                        add(False, parameter, predicate, other, "")
                else:
                    for outcome, value in self._findings(shape, name, argument, focus, values):
                        add(outcome, parameter, None, value, "")
        for query in shapes.queries(shape):
            for outcome, row in self._rows(query, focus, values):
                path, value = row.get("?path"), row.get("?value", None if shapes.values(shape, SH.path) else focus)
                remark = _message(query.messages or shapes.values(shape, SH.message), row)
                add(outcome, None, path if path and is_iri(path) else None, value, remark)
        return found

    def _conforms(self, shape: Term, node: Term) -> Outcome:
        return all_of(Undecided(found.unusable) if found.unusable else False for found in self.results(shape, node))

    def _findings(self, shape: Term, name: str, argument: Term, focus: Term, values: list[Term]) -> Iterator[_Finding]:
        if name in _OF_ONE_VALUE:
            for value in values:
                yield Undecided((value,)) if is_bad_value(value) else self._test(shape, name, argument, value), value
        elif name in _OF_SHAPES:
            yield from ((self._combine(name, argument, value), value) for value in values)
        elif name in ("minCount", "maxCount"):
            limit = int(text_of(argument))
            yield len(values) >= limit if name == "minCount" else len(values) <= limit, None
        elif name in ("qualifiedMinCount", "qualifiedMaxCount"):
            limit, fitting = int(text_of(argument)), (self._qualifies(shape, value) for value in values)
            yield at_least(limit, fitting) if "Min" in name else negated(at_least(limit + 1, fitting)), None
        elif name == "hasValue":
            yield self._is_among(argument, values), None
        elif name == "uniqueLang" and argument == TRUE:
            yield from ((count == 1, None) for tag, count in Counter(map(language_of, values)).items() if tag)
        elif name in ("equals", "disjoint", *_PAIRS):
            others = self.view.objects(focus, argument)
            if name == "equals":
                yield from ((self._is_among(value, others), value) for value in values)
                yield from ((self._is_among(other, values), other) for other in others)
            elif name == "disjoint":
                yield from ((negated(self._is_among(value, others)), value) for value in values)
            else:
                yield from ((compared(_PAIRS[name], v, other, self._evaluation), v) for v in values for other in others)

    def _test(self, shape: Term, name: str, argument: Term, value: Term) -> Outcome:
        match name:
            case "class":
                classes = self.view.classes_of(value)
                return argument in classes or (ANY in classes and Undecided((ANY,)))
            case "datatype":
                return is_literal(value) and datatype_of(value) == argument
            case "nodeKind":
                return _NODE_KINDS[value[0]] in argument
            case "minLength" | "maxLength":
                length, limit = len(text_of(value)), int(text_of(argument))
                return not is_blank(value) and (length >= limit if name == "minLength" else length <= limit)
            case "pattern":
                flags = "".join(map(text_of, self.shapes.values(shape, SH.flags)))
                return not is_blank(value) and bool(regular_expression(text_of(argument), flags).search(text_of(value)))
            case "languageIn":
                tag, ranges = language_of(value), (text_of(item).lower() for item in self.shapes.items(argument))
                return bool(tag) and any(each == "*" or f"{tag}-".startswith(f"{each}-") for each in ranges)
            case "in":
                # As with IN in a pattern, a list may mix kinds, so long as the value compares with some member.
                outcomes = [compared("=", value, item, self._evaluation) for item in self.shapes.items(argument)]
                return True in outcomes if False in outcomes else any_of(outcomes)
        return compared(_RANGES[name], value, argument, self._evaluation)

    def _combine(self, name: str, argument: Term, value: Term) -> Outcome:
        members = [argument] if name in ("node", "not") else self.shapes.items(argument)
        outcomes = [self._conforms(member, value) for member in members]
        if name == "xone":
            return all_of([any_of(outcomes), negated(at_least(2, outcomes))])
        return negated(outcomes[0]) if name == "not" else any_of(outcomes) if name == "or" else all_of(outcomes)

    def _qualifies(self, shape: Term, value: Term) -> Outcome:
        own, *siblings = dict.fromkeys(self.shapes.members(shape, SH.qualifiedValueShape))
        return all_of([self._conforms(own, value), *(negated(self._conforms(other, value)) for other in siblings)])

    def _is_among(self, term: Term, others: list[Term]) -> Outcome:
        if term in others and not is_bad_value(term):
            return True
        return any_of(compared("=", term, other, self._evaluation) for other in others)

    def _not_allowed(self, shape: Term, nodes: list[Term]) -> Iterator[tuple[Term, Term]]:
        shapes = self.shapes
        allowed = {path for inner in shapes.values(shape, SH.property) for path in shapes.values(inner, SH.path)}
        allowed.update(item for head in shapes.values(shape, SH.ignoredProperties) for item in shapes.items(head))
        return ((p, o) for node in nodes for _, p, o in self.view.match(node, None, None) if p not in allowed)

    def _rows(self, query: QueryConstraint, focus: Term, values: list[Term]) -> Iterator[tuple[Outcome, Bindings]]:
        evaluation = self._evaluation.over(self.view.for_patterns)
        for asked in [{"?value": canonical(value)} for value in values] if query.is_ask else [{}]:
            given = {**query.given, "?this": canonical(focus), **asked}
            matches = query.pattern.solve(evaluation, given)
            rows: list[tuple[Outcome, Bindings]] = [
                (Undecided((focus,)) if row.get("?failure") == TRUE else True, row)
                for row in (solution.bindings for solution in matches.solutions)
            ]
            rows += [(Undecided(tuple(bad.value for bad in causes) or (focus,)), row) for row, causes in matches.doubts]
            if query.is_ask:
                yield any_of(outcome for outcome, _ in rows), given
            else:
                distinct = {(outcome, frozenset(row.items())): row for outcome, row in rows}
                yield from ((negated(outcome), given | row) for (outcome, _), row in distinct.items())


def language_of(term: Term) -> str:
    return term.rpartition("@")[2] if is_literal(term) and term[-1] not in '">' else ""


def _message(messages: list[Term], row: Bindings) -> str:
    """Return the message without a language tag or in English, with the row's values in place of `{?name}`."""
    chosen = min(messages, key=lambda text: (language_of(text).partition("-")[0] not in ("", "en"), text), default='""')
    return re.sub(r"\{[?$](\w+)}", lambda gap: text_of(row.get(f"?{gap[1]}", literal(gap[0]))), text_of(chosen))
