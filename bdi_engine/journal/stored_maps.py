"""The table `views`, which holds the maps of the materialised views."""

from bdi_engine.journal.database import Database
from bdi_engine.rdf.sorted_map import END, MapStore

_MOST_CACHED = 500_000  # entries; more are dropped at a commit


class StoredMaps(MapStore):
    """Maps whose changes go into the next commit, but are no reason for one: all that they say can be worked out."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.reset(is_empty=False)

    def read(self, low: bytes, high: bytes, most: int, *, reverse: bool = False) -> list[tuple[bytes, bytes]]:
        sql = f"SELECT key, value FROM views WHERE key >= ? AND key < ? ORDER BY key{' DESC' * reverse} LIMIT ?"
        return self._database.run(sql, (low, high, most))

    def write(self) -> None:
        """Write the changes, inside the journal's transaction."""
        if not self.changed:
            return
        cleared, entries = [], []
        for each in self.changed:
            was_cleared, own = each.take_changes()
            cleared += [(each.path, each.path + END)] * was_cleared
            entries += own
        run = self._database.run_for_each
        run("DELETE FROM views WHERE key >= ? AND key < ?", cleared)
        run("DELETE FROM views WHERE key = ?", [(key,) for key, value in entries if value is None])
        run("REPLACE INTO views VALUES (?, ?)", [entry for entry in entries if entry[1] is not None])

    def settle(self) -> None:
        """Forget the changes, which have been committed."""
        self.changed = {}
        if self.cached > _MOST_CACHED:
            self.reset(is_empty=False)
