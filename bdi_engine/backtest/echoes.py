"""Holds back the reports that only reflect a call of the old version, until the new one has made that call too.

An export that calls an invoice paid, because the old version paid it, would otherwise end the new version's desire.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from bdi_engine.backtest.calls import ReplayDispatcher
from bdi_engine.backtest.loads import RecordedLoads, Said, Statements
from bdi_engine.backtest.work import Act, Things, Work
from bdi_engine.beliefs.amount_changes import Slot
from bdi_engine.beliefs.amount_effects import states_asked
from bdi_engine.beliefs.members import with_members
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, InputRow, WorldStateRow
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.vocabulary import Status


@dataclass
class _Echo:
    """How a source could show one call."""

    call: Act
    values: dict[Slot, set[Term]]  # that it would come to give. With none, any change shows the call.
    subjects: set[Term]  # those of the slots, and the call's things
    shown: set[Slot] = field(default_factory=set)  # by a source, so far


@dataclass
class _Withheld:
    """What was taken out of a load."""

    echo: _Echo
    statements: Statements
    is_standing: bool  # it is in the source's latest whole file, so the next will bring it again


class Echoes:
    """Takes the echoes out of loads.

    An echo is what followed a call in the old record: its effects, and what its plan or goal then took as confirmation.
    So is the end of a state that made the goal wanted, such as `status Open`, and a thing's leaving its source's list.
    """

    def __init__(self, old: Work, new: Work, loads: RecordedLoads, calls: ReplayDispatcher) -> None:
        self._old, self._new, self._loads, self._matched = old, new, loads, calls.matched
        self._ahead = deque(act for act in calls.recorded if act.row.outcome != "failed")
        self._open: list[_Echo] = []
        self._withheld: dict[str, dict[Slot, _Withheld]] = defaultdict(dict)  # by source
        self.held_back: dict[Things, dict[str, Triple | None]] = defaultdict(dict)  # the first of each source

    def take_out(self, position: InputRow, load: WorldStateRow, said: Statements) -> list[Triple]:
        """Change what a load says to what it would have said, and return the statements that this changed."""
        self._catch_up(position)
        withheld, known, changed = self._withheld[load.source], self._loads.subjects[load.source], list[Triple]()
        for slot in {statement[:2] for statement in said} if withheld else ():
            withheld.pop(slot, None)
        for one in withheld.values() if load.mode == "snapshot" else ():
            one.is_standing = False
        concerned = [(echo, subject) for echo in self._open for subject in sorted(echo.subjects) if subject in known]
        by_subject: dict[Term, list[Triple]] = {subject: [] for _, subject in concerned}
        for statement in said if by_subject else ():
            if statement[0] in by_subject:
                by_subject[statement[0]].append(statement)
        for echo, subject in concerned:
            before, now = self._reported(load.source, subject), by_subject[subject]
            was_listed = subject in echo.call.things and known[subject] <= echo.call.row.start
            if load.mode == "snapshot" and was_listed and before and not now:
                said |= before
                changed += before
                self.held_back[echo.call.things].setdefault(load.source, None)
                continue
            for slot in [slot for slot in echo.values if slot[0] == subject]:
                was = {statement: how for statement, how in before.items() if statement[:2] == slot}
                changed += self._revert(echo, load, said, slot, was, [s for s in now if s[:2] == slot and s in said])
        return changed

    def released(self) -> Iterator[tuple[str, Statements]]:
        """Yield, by source, what was held back for calls that have now been made, and would not come again."""
        for source, withheld in self._withheld.items():
            due = [slot for slot, one in withheld.items() if one.echo.call.row.iri in self._matched]
            gone = [one for one in map(withheld.pop, due) if not one.is_standing]
            if gone:
                yield source, {statement: how for one in gone for statement, how in one.statements.items()}

    def _revert(
        self, echo: _Echo, load: WorldStateRow, said: Statements, slot: Slot, was: Statements, now: list[Triple]
    ) -> list[Triple]:
        """Put a property back as the source last gave it, if its change is an echo."""
        expected, is_snapshot = echo.values[slot], load.mode == "snapshot"
        news = [statement for statement in now if statement not in was]
        echoed = [statement for statement in news if not expected or normal_form(statement[2]) in expected]
        if news and not echoed:
            if slot in echo.shown:  # the source has moved on, so that value is news if it comes again
                del echo.values[slot]
            return []
        gone = {statement: how for statement, how in was.items() if is_snapshot and statement not in now}
        taken = {statement: said.pop(statement) for statement in echoed}
        said |= gone
        if taken:
            self._withheld[load.source][slot] = _Withheld(echo, taken, is_snapshot)
        if taken or gone:
            echo.shown.add(slot)
            self.held_back[echo.call.things].setdefault(load.source, next(iter(taken), None))
        return [*taken, *gone]

    def _reported(self, source: str, subject: Term) -> Statements:
        """Return what a source says of a thing in the new store."""
        belief_base, now = self._new.mind.beliefs.belief_base, self._new.mind.record.now
        return {
            statement: Said(belief.about, belief.given.get(statement))
            for belief in map(belief_base.belief, belief_base.live_about(subject))
            if belief.state.source == source and belief.state.origin == "load"
            for statement in belief.statements
            if belief.reports(statement, max(now, belief.start))
        }

    def _catch_up(self, position: InputRow) -> None:
        """Find the calls that the old version had made by a position, and that the new one has not."""
        self._open = [echo for echo in self._open if echo.call.row.iri not in self._matched]
        while self._ahead and number_of(self._ahead[0].row.iri) <= position.actions:
            if (call := self._ahead.popleft()).row.iri not in self._matched:
                values = self._values_showing(call)
                self._open.append(_Echo(call, values, {*call.things, *(subject for subject, _ in values)}))

    def _values_showing(self, call: Act) -> dict[Slot, set[Term]]:
        journal, desires = self._old.journal, self._old.mind.desires
        family = [call.intention.desire]
        for member in family:
            parents = (journal.intentions[link.intention].desire for link in journal.subgoals.where(desire=member))
            family += set(parents).difference(family)
        later = [row for row in self._actions_of(family) if number_of(row.iri) > number_of(call.row.iri)]
        end = next((place for place, row in enumerate(later) if row.called), None)
        values, shown = defaultdict[Slot, set[Term]](set), list[Triple]()
        for effect in filter(None, (self._old.effects.get(row.iri) for row in (call.row, *later[:end]))):
            shown += (statement for statement in effect.begun if statement[:2] not in effect.steps)
            values |= {statement[:2]: set() for statement in effect.retracted}
        for row in later if end is None else later[: end + 1]:
            parts = row.evidence.read() if row.evidence else ()
            waits = (with_members(self._old.journal, part) for part in parts if part.get("part") == "waitFor")
            shown += self._reports_in(row for part in waits for row in part["statements"])
        for desire in map(desires.get, family if end is None else ()):
            if desire.because and desire.status is Status.ACHIEVED:
                shown += self._reports_in(with_members(self._old.journal, desire.because)["statements"])
            asked = states_asked(desire.goal, desire.key)
            values |= {(thing, predicate): set() for thing in desire.key for predicate, _ in asked}
        for subject, predicate, value in shown:
            values[subject, predicate].add(normal_form(value))
        return dict(values)

    def _actions_of(self, desires: Iterable[Term]) -> list[ActionRow]:
        journal = self._old.journal
        intentions = (row.iri for desire in desires for row in journal.intentions.where(desire=desire))
        executions = (row.iri for intention in intentions for row in journal.executions.where(intention=intention))
        actions = (row for execution in executions for row in journal.actions.where(execution=execution))
        return sorted(actions, key=lambda row: number_of(row.iri))

    def _reports_in(self, evidence: Iterable[Sequence[Any]]) -> list[Triple]:
        """Return the statements of some evidence, with the premises of each derived one in its place."""
        rows, found = list(dict.fromkeys(map(tuple, evidence))), []
        for subject, predicate, value, belief in rows:
            statement, row = (subject, predicate, canonical(value)), belief and self._old.journal.beliefs.get(belief)
            if row and row.derivation:
                entries = (entry for entry in row.derivation.read() if tuple(entry["statement"]) == statement)
                whole = (with_members(self._old.journal, entry, "premises") for entry in entries)
                rows += {tuple(premise) for entry in whole for premise in entry["premises"]}.difference(rows)
            elif row:
                found.append(statement)
        return found
