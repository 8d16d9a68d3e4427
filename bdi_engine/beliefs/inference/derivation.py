"""Why a statement follows."""

from typing import NamedTuple, Protocol

from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple


class Derivation(NamedTuple):
    premises: tuple[Triple, ...]
    axiom: str | None = None  # its kind
    rule: Term | None = None
    values: Bindings | None = None  # the solution of the rule's pattern
    cited: tuple[Term | None, ...] = ()  # once believed: the belief behind each premise, or None for background


Conclusion = tuple[Triple, Derivation]


class Grounds(Protocol):
    """What the world rested on when a round began."""

    def derivation(self, statement: Triple) -> Derivation | None: ...

    def is_given(self, statement: Triple) -> bool:
        """Whether it holds without inference."""

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        """Whether a premise still holds by the belief cited for it. `withdrawn`: its own derivation has fallen."""
