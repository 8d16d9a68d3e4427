"""The agent file that a store had at an earlier time: its definition and its background.

Each change of the file is logged with what undoes it, so the present is stored once and costs nothing more.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.belief_base import background_key, number_of
from bdi_engine.beliefs.report import in_store_form
from bdi_engine.definition.building import Dialect
from bdi_engine.definition.digest import version_of
from bdi_engine.errors import InputError
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.terms import RDF, Term, Triple, json_literal, json_of, text_of, time_text
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

_BATCH = 1000  # statements in one literal


def log_change(record: Record, previous: Term | None, background: Iterable[Triple]) -> None:
    """Note that the store takes an agent file now. Call it before the background is replaced."""
    forms: dict[Triple, Term] = {}
    old, new = _as_given(record), {(s, p, forms.get((s, p, o), o)) for s, p, o in in_store_form(background, forms)}
    if previous == record.header["definition"] and old == new:
        return
    number = record.count("definition-change")
    record.index.add((ENG.store, ENG.definitionChange, json_literal([number, record.now.isoformat(), previous])))
    for was_there, statements in ((True, old - new), (False, new - old)) if previous else ():
        for batch in in_batches(sorted(statements), _BATCH):
            record.index.add((ENG.store, ENG.backgroundChange, json_literal([number, was_there, batch])))


def _as_given(record: Record) -> set[Triple]:
    """Return the present background, with its literals as the agent file spells them."""
    forms = {row.statement: row.form for row in record.journal.background_forms}
    statements = record.background.match(None, None, None)
    if not forms:
        return set(statements)
    return {(s, p, forms.get(background_key((s, p, o)), o)) for s, p, o in statements}


class PastDefinitions:
    """Finds the definition and background of an earlier time, from the log that `log_change` writes."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._backgrounds: dict[object, set[Triple]] = {}
        logged = sorted(map(json_of, record.index.objects(ENG.store, ENG.definitionChange)))
        self._changes = [(number, datetime.fromisoformat(time), previous) for number, time, previous in logged]
        # A store from before changes were logged already had a definition.
        self._unlogged: Term | None = self._changes[0][2] if logged else record.header.get("definition")

    def time_for(self, at: datetime, known_at: datetime | None) -> datetime:
        """Return the time whose agent file applies. The first file also covers the time before it, once it is known."""
        first = self._uses[0][0] if self._uses else self._changes[0][1] if self._changes else at
        return min(max(at, first), known_at) if known_at else max(at, first)

    def definition(self, time: datetime) -> Term | None:
        """Return the node of the definition in force at a time. Raises InputError if an older store leaves it open."""
        first, *others = self._candidates(time)
        if others:
            raise self._unknown("which agent file it had", time)
        return first

    def latest_use(self, time: datetime) -> Term | None:
        """Return the definition that was last seen in use by a time."""
        return self._candidates(time)[0]

    def background(self, time: datetime) -> set[Triple]:
        """Return the background of a time. Raises InputError if an older store had another, which it did not keep."""
        if (candidates := self._candidates(time)) == [None]:
            return set()
        statements = _as_given(self._record)
        later = {number for number, since, _ in self._changes if since > time}
        batches = map(json_of, self._record.index.objects(ENG.store, ENG.backgroundChange) if later else ())
        for _, was_there, batch in sorted((batch for batch in batches if batch[0] in later), reverse=True):
            (statements.update if was_there else statements.difference_update)(map(tuple, batch))
        older = [node for node in candidates if node and node != self._unlogged and len(later) == len(self._changes)]
        if not all(self._had_background(node, statements) for node in older):
            raise self._unknown("the background that it had", time)
        return set(in_store_form(statements, {}))

    def is_known_background(self, statement: Triple, at: datetime) -> bool:
        """Return whether a statement is known to have been background at a time. The present one is not read whole."""
        time = self.time_for(at, None)
        period = (sum(since > time for _, since, _ in self._changes), *self._candidates(time))
        if period == (0, self._record.header.get("definition")):
            return statement in self._record.background
        if period not in self._backgrounds:
            self._backgrounds[period] = set()
            with suppress(InputError):
                self._backgrounds[period] = self.background(time)
        return statement in self._backgrounds[period]

    def _candidates(self, time: datetime) -> list[Term | None]:
        later = [previous for _, since, previous in self._changes if since > time]
        if len(later) < len(self._changes) or not self._unlogged:
            return [later[0] if later else self._record.header.get("definition")]
        if time >= self._sure_since:
            return [self._unlogged]
        seen = [node for since, node in self._uses if since <= time]
        came_back_unseen = seen and len(seen) == len(self._uses)
        return [seen[-1], self._unlogged] if came_back_unseen else [seen[-1] if seen else None]

    @cached_property
    def _uses(self) -> list[tuple[datetime, Term]]:
        """When each unlogged definition was seen in use: first, for its rules, or by an intention."""
        record, seen = self._record, []
        nodes = list(record.graph.subjects(RDF.type, ENG.Definition)) if self._unlogged else []
        for node in nodes:
            users = record.graph.subjects(ENG.definition, node) if len(nodes) > 1 else ()
            kinds = {user: record.graph.value(user, RDF.type) for user in users}
            order = max((number_of(user) for user, kind in kinds.items() if kind == BDI.Planning), default=0)
            times = {record.time(node), *(record.span(user)[0] for user in kinds if kinds[user] == BDI.Intention)}
            times.update(change.since for change in record.journal.rule_changes if change.version == node)
            seen += [(time, node == self._unlogged, order, node) for time in times]
        end = self._changes[0][1] if self._changes else NEVER
        return [(time, node) for time, last, _, node in sorted(seen) if time < end or (last and time == end)]

    @cached_property
    def _sure_since(self) -> datetime:
        """From when the last unlogged definition is known to have been in force."""
        since = self._changes[0][1] if self._changes else self._record.clock or self._record.now
        for time, node in reversed(self._uses):
            if node != self._unlogged:
                break
            since = min(since, time)
        return since

    def _had_background(self, node: Term, background: Collection[Triple]) -> bool:
        """Return whether a definition had this background.

        Its version is a digest of both, so a guess can be checked.
        """
        record, kept = self._record, json.loads(text_of(self._record.get(node, ENG.text)))
        dialects = [dialect and Dialect(*dialect) for dialect in kept["dialects"]]
        statements = {(s, p, o): dialects[number] for s, p, o, number in kept["statements"]}
        home = record.folder.parent if record.folder else Path.cwd()
        folder = (home / (record.text(node, ENG.source) or "")).resolve().parent.as_uri()
        return bool(version_of(folder, statements, map(tuple, kept["shapes"]), background) == kept["version"])

    def _unknown(self, what: str, time: datetime) -> InputError:
        return InputError(
            f"An earlier bdi-engine wrote this store, and did not keep {what} at {time_text(time)}. "
            f"Give a time from {time_text(self._sure_since)} on, or restore a backup of that time into a new store."
        )
