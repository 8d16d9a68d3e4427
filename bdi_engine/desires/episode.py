"""Extra state of an intention whose goal may be explored, or whose current task has its own variable scope."""

from bdi_engine.journal.schema import Copy, Episode, Move, Turn

__all__ = ["EXPLORED", "Copy", "Episode", "Move", "Turn"]

EXPLORED = "exploring"  # the option of starting afresh with a model
