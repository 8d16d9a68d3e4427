"""What one desire remembers between rounds: its threshold, and which candidates it has met."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass
class Memory:
    """Its fields are plain JSON values."""

    next_threshold: float
    threshold: float = 0
    fingerprint: str = ""
    news: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)

    def begin_round(self, fingerprint: str, candidates: Collection[str]) -> Memory:
        """Looking again at unchanged candidates is the same round, so it shows the same workspace."""
        if fingerprint == self.fingerprint:
            return self
        met = {*self.news, *self.known}
        return Memory(
            next_threshold=self.next_threshold,
            threshold=self.next_threshold,
            fingerprint=fingerprint,
            news=[candidate for candidate in candidates if candidate not in met],
            known=[candidate for candidate in candidates if candidate in met],
        )
