"""A reader that goes from snapshot to snapshot without reading the whole store again at each."""

from pathlib import PurePosixPath

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.given_forms import GivenForms
from bdi_engine.live.status import ServedReader
from bdi_engine.sharing.minds import SnapshotMind
from bdi_engine.sharing.snapshots import SnapshotStore


class _CarriedForms(GivenForms):
    """A cache of literals as they were written, kept across snapshots.

    What a committed belief says never changes, so the cache stays right until the store is rewritten.
    """

    def __init__(self, beliefs: Beliefs, generation: str) -> None:
        super().__init__(beliefs)
        self._generation: str | None = generation

    def carry_to(self, beliefs: Beliefs, generation: str) -> bool:
        """Move the cache to a newer snapshot, and return whether it is still valid there."""
        if beliefs is not self.beliefs:
            if generation != self._generation:
                return False
            self.beliefs = beliefs
        if beliefs.record.journal.changed_nodes:  # reading has drawn conclusions, whose numbers will be given again
            self._generation = None
        return True


class FollowingReader(ServedReader):
    """A reader that keeps its cache of literal forms from one snapshot to the next."""

    def __init__(self, mind: SnapshotMind) -> None:
        super().__init__(mind)
        self._carried: _CarriedForms | None = None

    def _given_forms(self) -> GivenForms:
        store, beliefs = self._mind.store, self._mind.beliefs
        assert isinstance(store, SnapshotStore)
        generation = f"{beliefs.record.namespace} {PurePosixPath(store.snapshot.place).parent}"
        while not (self._carried and self._carried.carry_to(beliefs, generation)):
            self._carried = _CarriedForms(beliefs, generation)
        self._carried.catch_up()
        return self._carried
