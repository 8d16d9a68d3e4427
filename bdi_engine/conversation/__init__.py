"""Agents that debate and collaborate: an orchestrator, a hub, and speakers who never call each other."""

from bdi_engine.conversation.conversing import converse
from bdi_engine.conversation.transcript import Transcript
from bdi_engine.conversation.turns import Conversation, Turn, Verdict

__all__ = ["Conversation", "Transcript", "Turn", "Verdict", "converse"]
