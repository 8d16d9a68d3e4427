"""Compiles a pattern's syntax tree into steps."""

from collections.abc import Iterator
from itertools import count

from bdi_engine.rdf.patterns.block import Block, Inner, Step
from bdi_engine.rdf.patterns.expressions import Evaluator, ExpressionCompiler, Solver, rechecked_continually, slope
from bdi_engine.rdf.patterns.narrowing import Narrowing
from bdi_engine.rdf.patterns.scope import Frame
from bdi_engine.rdf.patterns.steps import (
    BindStep,
    FilterStep,
    Match,
    MinusStep,
    OptionalStep,
    PathMatch,
    UnionStep,
    ValuesStep,
)
from bdi_engine.rdf.patterns.subquery import Modifiers, Subquery
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Element,
    Expression,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Select,
    Union,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import canonical


class PatternCompiler:
    """Compiles the groups and expressions of one pattern, whose syntax tree is `whole`."""

    def __init__(self, whole: Node) -> None:
        self._whole, nodes = whole, list(walk(whole))
        self._fresh = count(1)
        self._slopes: dict[str, int] = {}
        for node in nodes:
            if isinstance(node, Bind):
                self._slopes[node.variable] = slope(node.expression, self._slopes)
        self._in_atoms = {name for node in nodes if isinstance(node, Atom | Aggregate) for name in mentioned(node)}
        # The author who asks whether a variable is bound has allowed for its BIND to fail.
        probes = (node for node in nodes if isinstance(node, Call) and node.name in ("BOUND", "COALESCE"))
        self._probed = {argument for call in probes for argument in call.arguments if isinstance(argument, str)}

    def block(self, group: Group) -> Block:
        block = Block([step for element in group.elements for step in self._steps(element)], self._whole)
        Narrowing(block, self.block, lambda expression: self.expression(expression, []), self._slopes).attach()
        return block

    def expression(self, expression: Expression, inner: list[Inner], positive: bool | None = None) -> Evaluator:
        """Compile an expression, and add the groups of any EXISTS in it to `inner`."""

        def exists(group: Group, polarity: bool | None) -> Solver:
            block = self.block(group)
            inner.append(Inner(block, polarity, None, sees_row=True))
            return lambda scope, bindings: block.solve(Frame(scope, bindings, {}))

        return ExpressionCompiler(self._slopes, exists).compile(expression, positive)

    def _steps(self, element: Element) -> Iterator[Step]:
        match element:
            case Atom():
                yield from self._matches(element)
            case Filter(condition):
                test = FilterStep(element)
                test.condition = self.expression(condition, test.inner, True)
                yield test
            case Bind(expression, variable):
                assign = BindStep(element, may_fail=variable in self._probed)
                assign.expression = self.expression(expression, assign.inner)
                if self._slopes.get(variable) and variable in self._in_atoms:
                    assign.expression = rechecked_continually(assign.expression)
                yield assign
            case Inline():
                yield ValuesStep(element)
            case Group():
                yield UnionStep(element, [self.block(element)])
            case Union(branches):
                yield UnionStep(element, [self.block(branch) for branch in branches])
            case Nested("OPTIONAL", group):
                yield OptionalStep(element, self.block(group))
            case Nested("MINUS", group):
                yield MinusStep(element, self.block(group))
            case Nested(keyword):
                raise SparqlError(f"{keyword} cannot be used in a pattern, which sees the world as one graph")
            case Select():
                yield self._subquery(element)

    def _matches(self, atom: Atom) -> Iterator[Match]:
        subject, path, value = canonical(atom.subject), atom.predicate, canonical(atom.value)
        if not isinstance(path, Path):
            yield Match(Atom(subject, path, value))
        elif path.operator == "^":
            yield from self._matches(Atom(value, path.parts[0], subject))
        elif path.operator == "/":
            stops = [subject, *(f"_:p{next(self._fresh)}" for _ in path.parts[1:]), value]
            for position, part in enumerate(path.parts):
                yield from self._matches(Atom(stops[position], part, stops[position + 1]))
        else:
            yield PathMatch(Atom(subject, path, value), path)

    def _subquery(self, select: Select) -> Subquery:
        modifiers = Modifiers()
        inner: list[Inner] = []

        def named(expression: Expression) -> Expression:
            if isinstance(expression, Call):
                return Call(expression.name, tuple(map(named, expression.arguments)))
            if not isinstance(expression, Aggregate):
                return expression
            name, argument = f"?-{next(self._fresh)}", expression.argument
            modifiers.aggregates.append((name, expression, None if argument is None else compiled(argument)))
            return name

        def compiled(expression: Expression) -> Evaluator:
            evaluator = self.expression(expression, inner)
            return rechecked_continually(evaluator) if slope(expression, self._slopes) else evaluator

        for key in select.group_by:
            name = key.variable if isinstance(key, Bind) else key if isinstance(key, str) else f"?-{next(self._fresh)}"
            modifiers.keys.append((name, compiled(key.expression if isinstance(key, Bind) else key)))
        computed = [Bind(named(c.expression), c.variable) for c in select.projection or () if isinstance(c, Bind)]
        elements: list[Element] = [*computed, *(Filter(named(condition)) for condition in select.having)]
        for element in elements:
            modifiers.steps.extend(self._steps(element))
        modifiers.order = [(compiled(named(key)), descending) for key, descending in select.order_by]
        if select.values:
            modifiers.steps.append(ValuesStep(select.values))
        if modifiers.keys or modifiers.aggregates:
            keys = {name for name, _ in modifiers.keys}
            for column in select.projection or ("*",):
                if isinstance(column, str) and column not in keys:
                    raise SparqlError(f"the subquery selects {column}, which is neither grouped by nor aggregated")
        subquery = Subquery(select, self.block(select.where), modifiers)
        inner += [part for step in modifiers.steps for part in step.inner]
        subquery.inner += [Inner(part.block, None, frozenset()) for part in inner]
        return subquery
