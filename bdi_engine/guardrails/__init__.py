"""Would these effects add a violation?"""

from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.guardrails.violation import Violation

__all__ = ["Guardrails", "Violation"]
