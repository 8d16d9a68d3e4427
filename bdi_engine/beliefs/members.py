"""Keeps what the large groups of aggregates rested on: each statement once, however many decisions counted it.

Evidence holds a *reference* to a group at a version. A row of `members` says at which versions a statement counted.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from bdi_engine.beliefs.belief import Belief
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import MemberRow
from bdi_engine.rdf.patterns.member_statements import MemberStatements
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record, digest

_REFERENCE = re.compile(r":members-(\w+)-(\d+)>$")
_STILL = 0  # as `until`, for a statement that counts at the latest version


class Reference(NamedTuple):
    """A group at a version."""

    group: str
    version: int

    @classmethod
    def of(cls, term: Term) -> "Reference | None":
        found = _REFERENCE.search(term)
        return cls(found[1], int(found[2])) if found else None


class MemberLog:
    """Writes the changes of groups to the table `members`."""

    def __init__(
        self, record: Record, support: Callable[[Triple], Belief | None], as_given: Callable[[Triple], Triple]
    ) -> None:
        self._record, self._support, self._as_given = record, support, as_given
        self._seen: set[str] = set()  # the groups that may have uncommitted rows

    def refer_to(self, name: Sequence[str], members: MemberStatements) -> Term:
        """Record a group as it is now, and return a reference to that."""
        group, table, counts = digest(*name), self._record.journal.members, self._record.header["counts"]
        tokens = self._record.journal.views.root.child(b"members", bytes)  # by group: of the changes that the table has
        changed, token = members.changes_since(known := tokens.get(group.encode()))
        if token != known:
            tokens.put(group.encode(), token)
        if changed is None:
            stored, now = self._stored(group), set(members)
            changed = [one for one in now.union(stored) if not (stored.get(one) and one in now)]
        self._seen.add(group)
        version = counts.get("members", 0) + 1
        for statement in changed:
            old, new = table.get((group, _STILL, *statement)), None
            if statement in members:
                belief, form = self._support(statement), self._as_given(statement)[2]
                form_if_other = None if form == statement[2] else form
                new = MemberRow(group, _STILL, *statement, version, belief.iri if belief else None, form_if_other)
            if (old and replace(old, since=version)) != new:
                counts["members"] = version
                if old:
                    table.delete(table.key_of(old))
                    table.put(replace(old, until=version))
                if new:
                    table.put(new)
        return self._record.node(f"members-{group}-{counts.get('members', 0)}")

    def _stored(self, group: str) -> dict[Triple, bool]:
        """Return the statements of a group's latest version, each with whether its belief is sure to stand."""
        journal = self._record.journal
        if group not in self._seen:
            return journal.said.members_of(group)
        return dict.fromkeys(map(statement_of, journal.members.where(group=group, until=_STILL)), False)


def statement_of(row: MemberRow) -> Triple:
    return row.subject, row.predicate, row.value


def counted_in(row: MemberRow, versions: Sequence[int]) -> range:
    """Return the places of those of some sorted versions at which a row's statement counted."""
    return range(bisect_left(versions, row.since), bisect_left(versions, row.until) if row.until else len(versions))


def rows_of(journal: Journal, references: Iterable[Term]) -> Iterator[MemberRow]:
    """Yield the rows that count for any of these references."""
    versions = defaultdict[str, list[int]](list)
    for reference in sorted(filter(None, map(Reference.of, references))):
        versions[reference.group].append(reference.version)
    for group, wanted in versions.items():
        yield from (row for row in journal.members.where(group=group) if counted_in(row, wanted))


def with_members(journal: Journal, evidence: Mapping[str, Any], field: str = "statements") -> dict[str, Any]:
    """Return evidence, or a derivation, with the members that it refers to after the other rows in `field`."""
    if not (references := evidence.get("members")):
        return dict(evidence)
    rows = {(row[0], row[1], canonical(row[2])): row for row in evidence[field]}
    for row in sorted(rows_of(journal, references), key=statement_of):
        rows[statement_of(row)] = [row.subject, row.predicate, row.form or row.value, row.belief]
    whole = {**evidence, field: list(rows.values())}
    del whole["members"]
    return whole


class Referrers:
    """Finds what refers to a group at a version at which a statement counted."""

    def __init__(self, referrers: Iterable[tuple[Term, Any]]) -> None:
        """Index pairs of a term, which counts if it is a reference, and whatever holds that."""
        self._versions, self._holders = defaultdict[str, list[int]](list), defaultdict[str, list[Any]](list)
        found = ((reference, holder) for term, holder in referrers if (reference := Reference.of(term)))
        for reference, holder in sorted(found, key=lambda pair: pair[0]):
            self._versions[reference.group].append(reference.version)
            self._holders[reference.group].append(holder)

    def take(self, row: MemberRow) -> list[Any]:
        """Return those for which a row counted, other than those that an earlier call has returned."""
        places = counted_in(row, self._versions[row.group])
        taken = self._holders[row.group][places.start : places.stop]
        del self._versions[row.group][places.start : places.stop], self._holders[row.group][places.start : places.stop]
        return taken
