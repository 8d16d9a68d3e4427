"""What the agent's process tells the one that speaks HTTP."""

from dataclasses import dataclass, field
from pathlib import Path

from bdi_engine.live.limits import Limits


@dataclass(frozen=True)
class Settings:
    folder: Path
    agent_name: str | None
    host: str
    port: int
    limits: Limits
    token: str = field(repr=False)
    open_reads: bool = False
    public_url: str = ""  # at which a proxy serves it
