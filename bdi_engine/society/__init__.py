"""Several agents, run together: the society file, the members' turns, and the carrying of their messages."""

from bdi_engine.society.report import MemberReport, SocietyReport
from bdi_engine.society.society import Society

__all__ = ["MemberReport", "Society", "SocietyReport"]
