"""Turns back the clock of a store that was given a future time by mistake."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import replace

from bdi_engine.journal.columns import Column, Json
from bdi_engine.journal.schema import ROW_CLASSES
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.mapping import MAPPINGS
from bdi_engine.record.record import Record


def rewind_times(record: Record) -> None:
    """Change the times at which things were recorded, between now and the last write, to now, in every row.

    The record's order, the sources' data and the times at which commitments fall due stay as they are.
    """
    journal, now, clock = record.journal, record.now, record.clock
    if not clock or clock <= now:
        return
    skipped = {clock}
    for table in (journal.table(mapping.table) for mapping in MAPPINGS):
        names = [column.name for column in table.columns if column.type is datetime and column.name != "due"]
        times = (getattr(row, name) for row in table for name in names)
        skipped.update(time for time in times if time and now < time <= clock)

    def moved(value: Any) -> Any:
        """Return a time, or a document with times as text. A literal of the data is in quotes, and so is no time."""
        if isinstance(value, datetime):
            return now if value in skipped else value
        if isinstance(value, str) and value[10:11] == "T":
            with suppress(ValueError):
                if datetime.fromisoformat(value) in skipped:
                    return time_text(now) if value[-1] == "Z" else now.isoformat()
        if isinstance(value, dict):
            return {moved(key): moved(each) for key, each in value.items()}
        return type(value)(map(moved, value)) if isinstance(value, list | tuple) else value

    def moved_field(value: Any, column: Column) -> Any:
        if value is None or not column.is_json:
            return moved(value)
        if (new := moved(old := value.read() if isinstance(value, Json) else to_builtins(value))) == old:
            return value
        return Json.of(new) if isinstance(value, Json) else convert(new, column.type)

    for table in map(journal.table, ROW_CLASSES):
        for row in list(table):
            if (new := replace(row, **{c.name: moved_field(getattr(row, c.name), c) for c in table.columns})) != row:
                table.delete(table.key_of(row))
                table.put(new)
    # As after a change of the agent file, the next run looks at the whole world and sets its timers anew.
    # `rewound` is the last world state whose time may differ from the one in a remote store's push mark.
    record.header.update(moved(record.header))
    record.header.update({"background": "", "rewound": record.header["counts"].get("state", 0)})
