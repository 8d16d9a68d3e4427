"""Checks whether a task's effects would add a violation of the agent's SHACL shapes.

Read `effects` first, which the engine calls, and then `guardrails`, which validates before and after a change. `reach`
finds the nodes that a change can affect, `validator` evaluates the constraints, and `violation` words the messages.
Shapes are parsed and checked in `definition`.
"""

from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.guardrails.violation import Violation

__all__ = ["Guardrails", "Violation"]
