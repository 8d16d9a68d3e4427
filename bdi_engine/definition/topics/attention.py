"""What an agent file says about how the gate and compression are set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bdi_engine.definition.grammar import Property
from bdi_engine.rdf.terms import Term

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.outline import Outline

KINDS: tuple[Term, ...] = ()
PROPERTIES: dict[Term, Property] = {}


@dataclass(frozen=True)
class Attention:
    pass


def check(outline: Outline, faults: Faults) -> None:
    pass


def build(nodes: Nodes, agent: Term) -> Attention:
    return Attention()
