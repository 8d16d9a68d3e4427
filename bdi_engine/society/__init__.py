"""Runs several agents together, and delivers their messages.

Start with `society.py`. `rounds.py` decides who takes a turn with which messages, `host.py` runs turns in one process,
and `member.py` is one turn. On Ray, `workers.py` spreads hosts over actors.
"""

from bdi_engine.society.report import MemberReport, SocietyReport
from bdi_engine.society.society import Society

__all__ = ["MemberReport", "Society", "SocietyReport"]
