"""A condition in words without the values of any one case, as in `amount is more than balance`."""

from datetime import tzinfo

from bdi_engine.explain.clauses import Clauses
from bdi_engine.explain.english import words_of
from bdi_engine.explain.wording import SPOKEN_OF, Wording
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.sparql.tree import Element, Expression, Filter, Nested
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record


class _GeneralWording(Wording):
    def name(self, term: Term) -> str:
        return f"the {words_of(term[1:])}" if term[0] in ("?", SPOKEN_OF) else super().name(term)


class GeneralClauses(Clauses):
    """Words conditions for no row in particular."""

    def __init__(self, record: Record, zone: tzinfo) -> None:
        evaluation = EvaluationContext(Graph(), record.now, zone)
        super().__init__(_GeneralWording(record, zone), evaluation, {}, {}, past=False)

    def unmet(self, element: Element) -> str:
        """Say what is so in every case that a part of a pattern stops."""
        match element:
            case Filter(condition):
                return self._condition(condition, False)
            case Nested("MINUS", excluded):
                return self._group(excluded)
        return self.failed(element, ())

    def met(self, condition: Expression) -> str:
        """Say what a filter asks for."""
        return self._condition(condition, True)

    def _operand(self, expression: Expression, *, exact: bool = False) -> str:
        return self._formula(expression)
