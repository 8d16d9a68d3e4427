"""What one desire remembers between rounds: its threshold, and which candidates it has met."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass
class Memory:
    """The gate's state for one desire. It is stored as JSON, so its fields are plain values."""

    next_threshold: float
    threshold: float = 0
    fingerprint: str = ""
    news: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)

    def begin_round(self, fingerprint: str, candidates: Collection[str]) -> Memory:
        """Start a new round, unless the candidates are unchanged: then the same workspace is shown again."""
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
