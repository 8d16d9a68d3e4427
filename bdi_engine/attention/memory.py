"""What one desire remembers between rounds: its threshold, and which candidates it has met."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from bdi_engine.attention.gate import FIRST_THRESHOLD


@dataclass
class Memory:
    """Its fields are plain JSON values."""

    fingerprint: str = ""
    threshold: float = FIRST_THRESHOLD
    next_threshold: float = FIRST_THRESHOLD
    news: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)

    def begin_round(self, fingerprint: str, candidates: Collection[str]) -> Memory:
        """Looking again at unchanged candidates is the same round, so it shows the same workspace."""
        if fingerprint == self.fingerprint:
            return self
        met = {*self.news, *self.known}
        return Memory(
            fingerprint,
            threshold=self.next_threshold,
            news=[candidate for candidate in candidates if candidate not in met],
            known=[candidate for candidate in candidates if candidate in met],
        )
