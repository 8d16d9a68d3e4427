"""Why a statement follows."""

from typing import NamedTuple, Protocol

from bdi_engine.rdf.patterns.scope import Bindings, Members
from bdi_engine.rdf.terms import Term, Triple


class Derivation(NamedTuple):
    """The premises of a derived statement, and the axiom or rule that concluded it."""

    premises: tuple[Triple, ...]
    axiom: str | None = None  # its kind
    rule: Term | None = None
    values: Bindings | None = None  # the solution of the rule's pattern
    cited: tuple[Term | None, ...] = ()  # once believed: the belief behind each premise, or None for background
    members: tuple[Term, ...] = ()  # once believed: references to the large groups that it rests on too
    groups: tuple[Members, ...] = ()  # those groups, until then


Conclusion = tuple[Triple, Derivation]


class PriorSupport(Protocol):
    """Tells a round of inference why each statement held when the round began."""

    def derivation(self, statement: Triple) -> Derivation | None: ...

    def is_given(self, statement: Triple) -> bool:
        """Return whether a statement holds without inference."""

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        """Return whether a premise still holds by the belief cited for it.

        `withdrawn` says that the round has withdrawn the premise's own derivation.
        """
