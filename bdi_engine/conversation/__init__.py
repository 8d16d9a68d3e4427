"""Agents that debate and collaborate: an orchestrator, a hub, and speakers who never call each other.

Read `conversing.py` first, then `speaker.py` for one turn. A mode's roles and prompts are files under `modes/`, which
`mode.py` loads. `checks.py` checks each turn, and `transcript.py` holds and formats the result.
"""

from bdi_engine.conversation.conversing import converse
from bdi_engine.conversation.transcript import Transcript
from bdi_engine.conversation.turns import Conversation, Turn, Verdict

__all__ = ["Conversation", "Transcript", "Turn", "Verdict", "converse"]
