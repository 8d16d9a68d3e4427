"""The parts of a pattern in words, with the values that they had.

No part of a negated group is left out, since that would deny more than the pattern does. Nothing is concluded from a
statement's absence, since only the statements that a row matched are at hand.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from datetime import datetime, time
from itertools import count, groupby

from bdi_engine.explain.english import listed, quoted, words_of
from bdi_engine.explain.functions import AGGREGATES, AMOUNTS, ARITHMETIC, FUNCTIONS, OPPOSITE, TESTS, TIMES
from bdi_engine.explain.scoping import RENAMED, is_grouped, is_sliced, scoped, scoped_element
from bdi_engine.explain.wording import SPOKEN_OF, Wording
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.decimals import padded, places_in, places_of
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE, Unbound
from bdi_engine.rdf.patterns.pattern import Pattern, by_text
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Scope
from bdi_engine.rdf.patterns.values import BadValueError, truth, value_of
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Element,
    Exists,
    Expression,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Select,
    Union,
    children,
    in_scope,
    is_variable,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import FALSE, RDF, RDFS, TRUE, Term, Triple, canonical, local_name

_TYPE_OR_SUBTYPE = Path("/", (RDF.type, Path("*", (RDFS.subClassOf,))))
_PATHS = {"^": "{} backwards", "*": "any number of {}", "+": "one or more {}", "?": "at most one {}", "!": "any but {}"}
_CONDITIONS = {*OPPOSITE, *(name for name, _ in TESTS), "&&", "||", "!", "IN", "NOT IN", "BOUND"}
_NO_DEMAND = "the empty group matches"


class Clauses:
    """Puts the parts of a pattern into words, for one row of variable bindings.

    `evaluation.world` holds only what the row matched, and `forms` maps its literals to how they were written. `whole`
    says that none of those statements is missing.
    """

    def __init__(
        self,
        wording: Wording,
        evaluation: EvaluationContext,
        bindings: Bindings,
        forms: Mapping[Term, Term],
        *,
        past: bool,
        whole: bool = True,
    ) -> None:
        self._wording, self._evaluation, self._bindings, self._forms = wording, evaluation, bindings, forms
        self._says, self._whole = "said" if past else "says", whole
        self._spoken_of: frozenset[str] = frozenset()  # variables that an earlier part of the sentence brought in
        self._uses = Counter[str]()  # of each variable, in the part that is being told
        self._stopped = False  # whether that part failed, which a missing value can be the cause of
        self._fresh = count(1)

    def held(self, group: Group, given: Iterable[str] = ()) -> Iterator[str]:
        """Yield the tests that a solution passed. `given` are the variables that had values beforehand."""
        return self._held(scoped(group, {*given, *self._bindings.keys() - set(in_scope(group))}))

    def failed(self, element: Element, given: Iterable[str]) -> str:
        """Say why the row did not get past a part."""
        bound = self._bindings.keys()
        element = scoped_element(element, set(given), bound, bound | set(in_scope(element)))
        self._uses, self._stopped = Counter(_variables(element)), True
        match element:
            case Filter(Exists(group, True)) if witness := self._witness(group):
                return witness._group(group)
            case Filter(condition):
                return self._condition(condition, False, judged=True)
            case Bind(expression, variable):
                return "{} is not the same as {}".format(*self._contrasted((variable, expression)))
            case Inline():
                return f"it is not so that {self._group(Group((element,)))}"
        return self._absent(element if isinstance(element, Group) else Group((element,)))

    def needed(self, element: Element, given: Iterable[str]) -> str | None:
        """Say what would let the row past a part. None unless it is a comparison, or asks for a match or for none."""
        bound = self._bindings.keys()
        element = scoped_element(element, set(given), bound, bound | set(in_scope(element)))
        self._uses = Counter(_variables(element))
        if excluded := _excluded_by(element):
            return f"it must no longer be so that {self._group(excluded)}"
        match element:
            case Filter(Call(name, (left, right))) if name in OPPOSITE:
                ways = [(left, name, right), (right, name.translate(str.maketrans("<>", "><")), left)]
                return ", or ".join(filter(None, (self._must_be(*way) for way in ways))) or None
            case Filter(Exists(group, False)):
                return f"it must be known that {self._group(group)}"
            case Filter() | Bind():
                return None
        return f"it must be known that {self._group(element if isinstance(element, Group) else Group((element,)))}"

    def _must_be(self, side: Expression, operator: str, other: Expression) -> str | None:
        if not (mentioned(side) and self._value(side) and (limit := self._value(other))):
            return None
        verbs = TIMES if isinstance(value_of(limit, self._evaluation.zone), datetime | time) else AMOUNTS
        verb = "not be" if operator == "!=" else verbs[operator].replace("is", "be", 1)
        return f"{self._formula(side)} must {verb} {self._name(limit)}"

    def _witness(self, group: Group) -> "Clauses | None":
        """Return a copy that names what a plain NOT EXISTS found. None if the statements at hand do not show it."""
        is_plain = _is_monotone(group) and all(isinstance(part, Atom | Filter) for part in group.elements)
        if not is_plain or any(name.startswith(RENAMED) for name in mentioned(group)):
            return None
        if not (found := Pattern(sparql(group), {}).solve(self._evaluation, self._bindings).solutions):
            return None
        named = copy(self)
        named._bindings = {name: term for name, term in by_text(found)[0].named.items() if term[0] != "_"}
        named._bindings |= self._bindings
        return named

    def _held(self, group: Group) -> Iterator[str]:
        for element in group.elements:
            self._uses = Counter(_variables(element))
            match element:
                case Filter(Exists(inner, False)) if _is_monotone(inner):
                    pass  # the statements that it matched are told
                case Filter(condition):
                    yield self._condition(condition, True, judged=True)
                case Bind(Call() | Exists() as expression, variable) if variable in self._bindings:
                    yield f"{self._operand(variable)} is {self._formula(expression)}"
                case Group():  # the row does not have the values of its renamed variables
                    hidden = tuple(name for name in in_scope(element) if name.startswith(RENAMED))
                    yield from self._after(Inline(hidden, ()))._held(element)
                case Nested(_, inner) if self._whole and self._is_matched(inner):
                    yield from self._held(inner)
                case Union(branches) if self._whole:
                    possible = [branch for branch in branches if self._may_be_matched(branch)]
                    taken = [branch for branch in possible if self._is_matched(branch)][:1] or possible
                    told = [list(self._held(branch)) for branch in taken]
                    if len(told) == 1:
                        yield from told[0]
                    elif told and all(told):
                        yield "either " + _joined((_joined(clauses, "and") for clauses in told), "or")
                case Select() if clause := self._select(element, matched=True):
                    yield clause

    def _condition(self, expression: Expression, holds: bool, *, judged: bool = False) -> str:
        """Say what is so if an expression is true, or false. If `judged`, it came out so for this row."""
        match expression:
            case Exists(group, negated):
                return self._absent(group) if negated == holds else self._group(group)
            case Call("!", (inner,)):
                return self._condition(inner, not holds, judged=judged)
            case Call("&&" | "||" as name, parts):
                every = (name == "&&") == holds
                if judged and not every:
                    deciding = [part for part in parts if self._truth(part) == holds][:1]
                    parts = tuple(deciding or [part for part in parts if self._truth(part) is None] or parts)
                said = (self._condition(part, holds, judged=judged) for part in parts)
                return _joined(said, "and" if every else "or")
            case Call("BOUND", (str(variable),)):
                return f"{'some' if holds else 'no'} {words_of(variable[1:])} is known"
        if judged and self._stopped and (unknown := self._unknown(expression)):
            clause = f"no {listed(unknown, 'or')} is known"
            if _is_repeatable(expression):
                return clause
            return _joined([self._test(expression, holds), clause], "or")
        return self._test(expression, holds)

    def _test(self, expression: Expression, holds: bool) -> str:
        match expression:
            case Call(name, (left, right)) if name in OPPOSITE:
                name = name if holds else OPPOSITE[name]
                values = [
                    value_of(term, self._evaluation.zone) for side in (left, right) if (term := self._value(side))
                ]
                if name == "=" and (clause := self._equal(left, right)):
                    return clause
                verbs = TIMES if any(isinstance(value, datetime | time) for value in values) else AMOUNTS
                sides = (
                    self._contrasted((left, right)) if name in ("<", ">", "!=") else map(self._operand, (left, right))
                )
                return f" {verbs[name]} ".join(sides)
            case Call("IN" | "NOT IN" as name, arguments):
                among = (name == "IN") == holds
                needle, *members = map(self._operand, arguments) if among else self._contrasted(arguments)
                return f"{needle} is {'one' if among else 'none'} of {listed(members) or 'an empty list'}"
            case Call(name, arguments) if (name, len(arguments)) in TESTS:
                return TESTS[name, len(arguments)][not holds].format(*self._contrasted(arguments))
        value = self._value(expression)
        verb = "is" if value is None or canonical(value) in (TRUE, FALSE) else "counts as"
        said = self._formula(expression, valued=True) if verb == "is" else self._operand(expression)
        return f"{said} {verb} {'true' if holds else 'false'}"

    def _equal(self, *sides: Expression) -> str | None:
        """Say that two sides are equal without saying their value twice. None unless they read the same."""
        terms = list(map(self._value, sides))
        values = {term and self._name(term) for term in terms}
        named = [self._formula(side) for side, term in zip(sides, terms, strict=True) if side != term]
        if len(values) > 1 or not (value := values.pop()) or not named:
            return None
        return f"{named[0]} is {value}" if len(named) == 1 else f"{named[0]} and {named[1]} are both {value}"

    def _absent(self, group: Group) -> str:
        """Say that a group has no match. With a negation inside, that is SPARQL's way of saying "for all"."""
        demands = [inner for element in group.elements if (inner := _excluded_by(element))]
        cases = Group(tuple(element for element in group.elements if not _excluded_by(element)))
        premise = self._group(cases)
        if not demands:
            return f"nothing {self._says} that {premise}"
        demanded = _joined(map(self._after(cases)._group, demands), "or")
        return demanded if premise == _NO_DEMAND else f"whenever {_bracketed(premise)}, {demanded}"

    def _group(self, group: Group) -> str:
        """Say what a match of a group is. The order is kept, but filters go last, since they see the whole group."""
        here, clauses = self, list[str]()
        ordered = sorted(group.elements, key=lambda element: isinstance(element, Filter))
        for are_atoms, run in groupby(ordered, lambda element: isinstance(element, Atom)):
            for part in [Group(tuple(run))] if are_atoms else run:
                clauses += here._atoms(part) if are_atoms else [here._element(part)]
                here = here._after(part)
        return _joined((clause for clause in clauses if clause != _NO_DEMAND), "and") or _NO_DEMAND

    def _element(self, element: Element) -> str:
        match element:
            case Filter(condition):
                return self._condition(condition, True)
            case Bind(str(other), variable) if other.startswith(RENAMED):
                return f"{self._operand(other)} is {self._operand(variable)} if both are known"
            case Bind(expression, variable):
                return f"{self._operand(variable)} stands for {self._operand(expression)}"
            case Nested(_, inner):
                return f"optionally ({self._group(inner)})"
            case Union(branches):
                return "either " + _joined(map(self._group, branches), "or")
            case Select():
                return self._select(element)
            case Inline(variables, rows):
                cells = ("/".join(self._name(cell) if cell else "anything" for cell in row) for row in rows)
                return f"{'/'.join(map(self._operand, variables))} is {listed(cells, 'or') or 'one of an empty list'}"
        assert isinstance(element, Group)
        return self._group(element)

    def _select(self, select: Select, *, matched: bool = False) -> str:
        """Say what a subquery's result is. If it is `matched`, its statements are told elsewhere."""
        inside, parts = self._after(select.where), select.where.elements
        if matched:
            atoms = Group(tuple(part for part in parts if isinstance(part, Atom)))
            where = self._after(atoms)._group(Group(tuple(part for part in parts if not isinstance(part, Atom))))
        else:
            where = self._group(select.where)
        is_plain = matched and where == _NO_DEMAND
        binds = [part for part in (*select.group_by, *(select.projection or ())) if isinstance(part, Bind)]
        clauses = [f"{self._operand(bind.variable)} is {inside._formula(bind.expression)}" for bind in binds]
        inside = inside._after(Group(tuple(binds)))
        clauses += [inside._condition(condition, True) for condition in select.having]
        clauses += [inside._element(select.values)] if select.values else []
        if is_grouped(select) and not is_plain:
            keys = (key.variable if isinstance(key, Bind) else key for key in select.group_by)
            shared = listed(
                inside._formula(key) for key in keys if key not in self._bindings or key not in in_scope(select.where)
            )
            cases = f"the cases with the same {shared}" if shared else "the cases" if select.group_by else "all cases"
            result = _bracketed(_joined(clauses, "and")) or "there is a result"
            clauses = [f"{result} over {cases} in which {_bracketed(where)}"]
        elif not is_plain:
            clauses.insert(0, where)
        if select.distinct and not matched and not is_sliced(select):
            clauses.append(f"each {'/'.join(map(inside._formula, in_scope(select))) or 'result'} counts once")
        if is_sliced(select):
            rows = f"{'different ' * select.distinct}results"
            kept = f"the {rows}" if select.limit is None else f"the first {select.limit:,} of the {rows}"
            kept += f" after the first {select.offset:,}" * bool(select.offset)
            order = (f"{'highest' if down else 'lowest'} {inside._term(key)}" for key, down in select.order_by)
            clauses.append(f"that is among {kept}{' by ' * bool(select.order_by)}{' then '.join(order)}")
        return _joined(clauses, "and")

    def _after(self, element: Element) -> "Clauses":
        """Return a copy for the text that follows an element, in which its variables count as already mentioned."""
        then = copy(self)
        then._spoken_of = self._spoken_of | {name for name in in_scope(element) if name not in self._bindings}
        return then

    def _atoms(self, run: Element) -> list[str]:
        atoms = [node for node in walk(run) if isinstance(node, Atom)]
        triples = [t for a in atoms for t in self._triples(self._slot(a.subject), a.predicate, self._slot(a.value))]
        subjects = Counter(subject for subject, _, _ in triples)
        recurring = {name for name in mentioned(run) if self._uses[name] > subjects[name] + 1}
        return self._wording.statements(triples, recurring)

    def _triples(self, subject: Term, predicate: Path | Term, value: Term) -> Iterator[Triple]:
        match predicate:
            case Path("^", (inverse,)):
                yield from self._triples(value, inverse, subject)
            case Path() if predicate == _TYPE_OR_SUBTYPE:
                yield subject, RDF.type, value
            case Path("/", parts):
                stops = [subject, *(f"_:via{next(self._fresh)}" for _ in parts[1:]), value]
                for start, part, end in zip(stops, parts, stops[1:], strict=False):
                    yield from self._triples(start, part, end)
            case Path():
                yield subject, f"leads by {self._path(predicate)} to", value
            case _:
                link = self._slot(predicate)
                yield subject, link if link[0] == "<" else f"is linked by {self._wording.name(link)} to", value

    def _slot(self, slot: str) -> Term:
        if slot in self._spoken_of:
            return SPOKEN_OF + (slot[1:] if slot[0] == "?" else "thing")
        term = self._bindings.get(slot, slot)
        if term[0] == "_" and not self._wording.label(term):
            # Of a blank node of the world, "something" would say too much.
            names = [name[1:] for name, value in self._bindings.items() if value == term]
            links = [self._wording.noun(link) for _, link, _ in self._evaluation.world.match(None, None, term)]
            if names or links or any(self._evaluation.world.match(term, None, None)):
                return SPOKEN_OF + [*names, *links, "thing"][0].removeprefix("has ")
        return self._forms.get(term, term)

    def _path(self, path: Path | Term, *, nested: bool = False) -> str:
        if isinstance(path, str):
            return f"'{self._wording.noun(path)}'"
        inner = (" then " if path.operator == "/" else " or ").join(self._path(p, nested=True) for p in path.parts)
        said = _PATHS.get(path.operator, "{}").format(inner)
        return f"({said})" if nested else said

    def _name(self, term: Term) -> str:
        return self._wording.name(self._forms.get(term, term))

    def _operand(self, expression: Expression, *, exact: bool = False) -> str:
        """Word an expression with its value, as in `250 (amount)`."""
        term, formula = self._value(expression), self._formula(expression)
        if term and isinstance(expression, Call):
            known = {name: places_in(self._forms.get(bound, bound)) for name, bound in self._bindings.items()}
            term = padded(term, places_of(expression, known))
        value = term and (self._wording.exactly(term) if exact else self._name(term))
        return (
            value if value and expression == term else formula if value in (None, formula) else f"{value} ({formula})"
        )

    def _contrasted(self, expressions: Sequence[Expression]) -> list[str]:
        """Word several operands, with datatypes if different values would look alike, as 1 and 1e0 would."""
        terms = {canonical(term) for term in map(self._value, expressions) if term}
        exact = len(set(map(self._name, terms))) < len(terms)
        return [self._operand(expression, exact=exact) for expression in expressions]

    def _term(self, expression: Expression, *, valued: bool = False) -> str:
        """Word an expression for use inside a larger one."""
        said = self._operand(expression) if valued else self._formula(expression)
        return f"({said})" if isinstance(expression, Call) and expression.arguments else said

    def _formula(self, expression: Expression, *, valued: bool = False) -> str:
        match expression:
            case str():
                return words_of(expression[1:]) if is_variable(expression) else self._wording.name(expression)
            case Aggregate(name, argument, distinct, separator):
                what = "distinct " * distinct + (self._term(argument) if argument else "matches")
                return f"{AGGREGATES[name]} {what}" + (f" with {quoted(separator)} between" if separator else "")
            case Call("IF", (test, yes, no)):
                return f"{self._term(yes)} if {_bracketed(self._condition(test, True))} or else {self._term(no)}"
            case Call(name, arguments) if name not in _CONDITIONS:
                parts = [self._term(argument, valued=valued) for argument in arguments]
                if (name, len(parts)) in FUNCTIONS:
                    return FUNCTIONS[name, len(parts)].format(*parts)
                if name in ARITHMETIC:
                    return f" {ARITHMETIC[name]} ".join(parts)
                return f"{local_name(name) if name[0] == '<' else name.lower()}({', '.join(parts)})"
        return f"whether ({self._condition(expression, True)})"

    def _evaluate(self, expression: Expression) -> Term:
        return PatternCompiler(expression).expression(expression, [])(Scope(self._evaluation), self._bindings, [])

    def _value(self, expression: Expression) -> Term | None:
        """Evaluate an expression, or return None if the row's values alone do not decide it."""
        if isinstance(expression, str):
            return self._bindings.get(expression) if is_variable(expression) else expression
        if not _is_repeatable(expression) or not self._spoken_of.isdisjoint(mentioned(expression)):
            return None
        try:
            return self._evaluate(expression)
        except (Unbound, BadValueError, SparqlError):
            return None

    def _unknown(self, expression: Expression) -> list[str]:
        """Name the unbound variables that may have left an expression without a value."""
        if _is_repeatable(expression) and self._value(expression):
            return []
        return [words_of(name[1:]) for name in dict.fromkeys(_operands(expression)) if name not in self._bindings]

    def _truth(self, expression: Expression) -> bool | None:
        """Return whether an expression is true, or None if it had no value or the statements at hand cannot tell."""
        try:
            match expression:
                case Exists(group, negated):
                    found = _is_monotone(group) and self._evaluate(Exists(group, False)) == TRUE
                    return not negated if found else None
                case Call("!", (inner,)):
                    return None if (verdict := self._truth(inner)) is None else not verdict
                case Call("&&" | "||" as name, parts):
                    verdicts, deciding = set(map(self._truth, parts)), name == "||"
                    return deciding if deciding in verdicts else None if None in verdicts else not deciding
            return truth(canonical(term)) if (term := self._value(expression)) else None
        except (BadValueError, SparqlError):
            return None

    def _is_matched(self, branch: Group) -> bool:
        """Whether the row is surely a solution of a branch."""
        named = {name for name in in_scope(branch) if name[0] == "?"}
        return named <= self._bindings.keys() and self._truth(Exists(branch, False)) is True

    def _may_be_matched(self, branch: Group) -> bool:
        """Whether the row could have come from a branch, to judge by its statements and its filters."""
        tests = (self._truth(part.condition) for part in branch.elements if isinstance(part, Filter))
        atoms = Group(tuple(part for part in branch.elements if isinstance(part, Atom)))
        return self._is_matched(atoms) and False not in tests


def _variables(node: Node) -> Iterator[str]:
    """Yield each use of a variable. Being selected by a subquery does not count."""
    if isinstance(node, str):
        yield from [node] * is_variable(node)
    for part in children(node):
        if not (
            isinstance(node, Select) and isinstance(part, str) and part not in (*node.group_by, *dict(node.order_by))
        ):
            yield from _variables(part)


def _operands(expression: Expression) -> Iterator[str]:
    """The variables whose values an expression calculates with."""
    if isinstance(expression, str) and is_variable(expression):
        yield expression
    elif isinstance(expression, Call) and expression.name != "BOUND":
        for argument in expression.arguments:
            yield from _operands(argument)


def _excluded_by(element: Element) -> Group | None:
    match element:
        case Filter(Exists(group, True)) | Filter(Call("!", (Exists(group, False),))):
            return group
    return None


def _is_repeatable(expression: Expression) -> bool:
    """Whether the same values always give the same result, whatever the world holds."""
    nodes = walk(expression)
    return not any(isinstance(n, Exists | Aggregate) or (isinstance(n, Call) and n.name in UNREPEATABLE) for n in nodes)


def _is_monotone(group: Group) -> bool:
    """Whether a match among some of the world's statements is a match among all of them."""
    kinds: Set[type] = {type(node) for node in walk(group)}
    random = any(isinstance(node, Call) and node.name in UNREPEATABLE for node in walk(group))
    return not random and kinds.isdisjoint((Exists, Nested, Select))


def _bracketed(clause: str) -> str:
    """Bracket a clause that would otherwise run into its neighbours."""
    return f"({clause})" if ", and " in clause or ", or " in clause else clause


def _joined(clauses: Iterable[str], joiner: str) -> str:
    *others, last = [*dict.fromkeys(clauses)] or [""]
    if not others:
        return last
    # What follows a negation or a "whenever" would seem to belong to it.
    opens = ("nothing sa", "whenever ", " in which ")
    others = [f"({part})" if any(word in part for word in opens) else _bracketed(part) for part in others]
    return f", {joiner} ".join([*others, _bracketed(last)])
