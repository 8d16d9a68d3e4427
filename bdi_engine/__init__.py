"""A BDI agent engine over RDF: triples in, explained decisions, triples out."""

from bdi_engine.garbage import reduced_gc

with reduced_gc():
    from bdi_engine.agent import Agent
    from bdi_engine.definition.actions import ActionFailed, action
    from bdi_engine.definition.functions import function
    from bdi_engine.errors import BadValueWarning, BdiError, DefinitionError, InputError, RecordError, StoreError

__all__ = [
    "ActionFailed",
    "Agent",
    "BadValueWarning",
    "BdiError",
    "DefinitionError",
    "InputError",
    "RecordError",
    "StoreError",
    "action",
    "function",
]
