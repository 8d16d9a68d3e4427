"""Calls an agent's `@function`s, and keeps what they returned, for traces and for commands that import no Python."""

from collections.abc import Callable, Mapping
from datetime import datetime, tzinfo
from typing import TypeAlias

from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import FunctionResultRow
from bdi_engine.rdf.patterns.own_functions import FAILED, NOT_CALLED, Functions, is_failure, not_called
from bdi_engine.rdf.terms import Term, literal
from bdi_engine.record.record import Record, digest

Imported: TypeAlias = Mapping[str, Callable[[tuple[Term, ...], tzinfo], Term | None]]


class FunctionResults:
    """A function is pure, so a result holds until the Python files change. `imported` is None without those."""

    def __init__(self, record: Record, imported: Imported | None = None) -> None:
        self._record, self._table, self._imported = record, record.journal.function_results, imported

    def install(self, code: str | None) -> bool:
        """Note a digest of the functions' code. Returns whether all that rests on them must be worked out again."""
        header = self._record.header
        is_stale = header.pop("functions_missed", False) or header.get("functions") != code
        if header.get("functions") != code:
            header["functions"] = code
        return bool(is_stale)

    def call(self, name: str, arguments: tuple[Term, ...], zone: tzinfo) -> Term | None:
        """Return a function's present result. One that failed is called again."""
        key, code = digest(name, *arguments), self._record.header.get("functions") or ""
        row = self._table.get(key)
        results = row.results.read() if row else []
        if row and row.code == code and (self._imported is None or not is_failure(results[-1][1] or "_")):
            return results[-1][1]  # type: ignore[no-any-return]
        result = self._call(name, arguments, zone)
        if self._imported is not None:
            if not results or results[-1][1] != result:
                results = [*results, [self._record.now.timestamp(), result]]
            self._table.add(FunctionResultRow(key, code, Json.of(results)))
        return result

    def call_for_rule(self, name: str, arguments: tuple[Term, ...], zone: tzinfo) -> Term | None:
        """Like `call`. Nothing else would make a rule ask again, so a missing result has `install` say so."""
        if (result := self.call(name, arguments, zone)) and result.endswith(NOT_CALLED):
            self._record.header["functions_missed"] = True
        return result

    def at(self, time: datetime) -> Functions:
        """Return the functions as they answered at a time, or else as they first did. Nothing is stored."""

        def call(name: str, arguments: tuple[Term, ...], zone: tzinfo) -> Term | None:
            row = self._table.get(digest(name, *arguments))
            if not row or (time > self._record.now and row.code != self._record.header.get("functions")):
                return self._call(name, arguments, zone)
            results: list[tuple[float, Term | None]] = row.results.read()
            return next((result for since, result in reversed(results) if since <= time.timestamp()), results[0][1])

        return call

    def erase(self) -> None:
        """Drop every result, since any may be made from an erased value. The next run calls again what it needs."""
        journal = self._record.journal
        if self._table.delete_where():
            self._record.header["functions_missed"] = True
        for row in [row for row in journal.bad_values if is_failure(row.value)]:
            journal.bad_values.delete(row.position)

    def _call(self, name: str, arguments: tuple[Term, ...], zone: tzinfo) -> Term | None:
        if self._imported is None:
            return not_called(name)
        if name not in self._imported:  # a plan goes on as it was written when it began
            return literal(f"The function {name} is no longer in the agent's Python files", FAILED)
        return self._imported[name](arguments, zone)
