"""Cite the file, sheet and row that a table's statements came from."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from bdi_engine.beliefs.belief import Belief
from bdi_engine.explain.english import listed
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.files import TableOrigin
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Triple, canonical

_MOST_ROWS = 5  # of one table, in a sentence


def rows_behind(statements: Iterable[Triple], belief: Belief, rows: str, journal: Journal) -> list[dict[str, Any]]:
    """Return the rows that gave some of a belief's statements. `rows` is as `BeliefRow` has it."""
    numbers, stored = list(map(int, rows.split())), journal.world_states[belief.state.iri].tables
    if len(numbers) > 1:
        said, wanted = sorted(journal.said.read(belief.iri)), {(s, p, canonical(o)) for s, p, o in statements}
        pairs = zip(said, numbers, strict=True) if len(said) == len(numbers) else ()  # unless some were erased
        numbers = sorted({number for statement, number in pairs if number and statement in wanted})
    tables, found = [TableOrigin(*table) for table in stored.read()] if stored else [], []
    for number in numbers if tables else ():
        table = next(table for table in reversed(tables) if table.after < number)
        found.append(
            {"file": table.name, "sheet": table.sheet or None, "unit": table.unit, "row": number - table.after}
        )
    return found


def cited(rows: list[dict[str, Any]], source: str) -> str:
    """Word rows as in `may.xlsx, sheet Open, rows 2 and 3`. A file that has the source's name is not named again."""
    parts = []
    for (file, sheet, unit), group in groupby(rows, itemgetter("file", "sheet", "unit")):
        numbers = [str(row["row"]) for row in group]
        if len(numbers) > _MOST_ROWS + 1:
            numbers[_MOST_ROWS:] = [f"{len(numbers) - _MOST_ROWS:,} more"]
        place = [file] * (file != source) + [f"sheet {sheet}"] * bool(sheet)
        parts.append(", ".join([*place, f"{unit}{'s' * (len(numbers) > 1)} {listed(numbers)}"]))
    return printable("; ".join(parts))
