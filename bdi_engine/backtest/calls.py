"""Answers the new version's calls from the record. No action runs."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from bdi_engine.backtest.inputs import LAST, Inputs
from bdi_engine.backtest.work import Act, Things, Values, Work
from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.desires.wait_index import TURN
from bdi_engine.intentions.dispatcher import Call, Dispatcher, Ending, Item
from bdi_engine.intentions.effect_recording import WAS_IN_DOUBT
from bdi_engine.intentions.retrying import asks_to_repeat
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, Resolution
from bdi_engine.rdf.terms import Term


class RecordedCall(NamedTuple):
    """A call of the old version."""

    act: Act
    arguments: Values


class _Held(NamedTuple):
    """A call that is under way."""

    ending: Ending
    end: datetime


class ReplayDispatcher(Dispatcher):
    """Gives a call the outcome of the recorded one for the same things, action and arguments.

    Any other is assumed to succeed, with the results of the most similar call that did.
    """

    is_real = False

    def __init__(self, old: Work, new: Work, inputs: Inputs) -> None:
        super().__init__()
        self._old, self._new, self._inputs = old, new, inputs
        rows = sorted((row for row in old.journal.actions if row.called), key=lambda row: number_of(row.iri))
        self.recorded = list(map(old.act, rows))
        self.answers_given: set[Term] = set()  # of the old record, so far
        self.assumed: dict[Things, list[tuple[str, dict[str, Term]]]] = defaultdict(list)  # each action, and results
        self.matched: set[Term] = set()  # the old calls that the new version has made, if with other arguments
        self._unused: dict[tuple[Things, str], list[RecordedCall]] = defaultdict(list)
        for act in self.recorded:
            self._unused[act.things, act.row.called or ""].append(RecordedCall(act, old.arguments(act)))
        self._last_success = {row.called: row for row in rows if row.outcome == "done"}
        self.next_input = LAST  # the time of the next load, message or answer
        self._held: list[_Held] = []
        self._in_doubt: dict[tuple[Term, Term], ActionRow] = {}  # by the new desire and action

    def catch_up(self) -> None:
        """Give their outcomes to the calls, under way or in doubt, that had them by now."""
        for held in [held for held in self._held if held.end <= self.next_input]:
            self._held.remove(held)
            self.under_way[held.ending.call] = None
            self._again.append(held.ending)
        desires = self._new.mind.desires
        for (desire, node), row in list(self._in_doubt.items()):
            if not isinstance(outcome := self._outcome(row), str):
                del self._in_doubt[desire, node]
                frame = desires.get(desire).frame
                if frame and frame.call and frame.call.action == node:
                    frame.call.resolution = outcome
                    desires.wait_index.add(desire, TURN)

    def _start(self, runner: ActionRunner, call: Call) -> None:
        """End a call at once, unless the recorded one was still under way when the next input came."""
        call.pauses, now = [], self._new.mind.record.now
        outcomes, rows = zip(*(self._answer(call.action.name, item) for item in call.items), strict=True)
        ending = Ending(call, None, known=list(outcomes))
        ends = [_end_of(row) for row in rows if row and self._inputs.is_same_time(row.start, now)]
        if ends and max(ends) > self.next_input:
            self._held.append(_Held(ending, max(ends)))
            del self.under_way[call]  # it keeps its room, and the run does not wait for it
        else:
            self._again.append(ending)

    def _answer(self, name: str, item: Item) -> tuple[Resolution | str, ActionRow | None]:
        """Return the outcome of one item of a call, and the recorded call that it is from."""
        act, now = self._new.act(self._new.journal.actions[item.node]), self._new.mind.record.now
        arguments, unused = self._new.arguments(act), self._unused[act.things, name]

        def likeliest(calls: Iterator[RecordedCall]) -> RecordedCall | None:
            first = next(calls, None)
            if first and not self._inputs.is_same_time(first.act.row.start, now):
                return next((one for one in calls if self._inputs.is_same_time(one.act.row.start, now)), first)
            return first

        if same := likeliest(one for one in unused if one.arguments == arguments):
            unused.remove(same)
            self.matched.add((row := same.act.row).iri)
            frame = self._new.mind.desires.get(item.desire).frame
            if frame and frame.call and row.key and not row.batch_size:
                frame.call.key = row.key  # from which its effects name their blank nodes
            if isinstance(outcome := self._outcome(row), str):
                self._in_doubt[item.desire, item.node] = row
            return outcome, row
        like = likeliest(c for c in unused if c.act.row.outcome != "failed" and c.act.row.iri not in self.matched)
        if like:
            self.matched.add(like.act.row.iri)
        results = _results(like.act.row if like and like.act.row.outcome == "done" else self._last_success.get(name))
        self.assumed[act.things].append((name, results))
        return {"done": True, "results": results}, None

    def _outcome(self, row: ActionRow) -> Resolution | str:
        """Return how a recorded call stood by now: its outcome, or why it was in doubt."""
        was_doubted = WAS_IN_DOUBT in (row.reason or "") and max(row.start, self._new.mind.record.now) < row.end
        if row.outcome in ("started", "in-doubt") or was_doubted or not self.answers_given.issuperset(row.answers):
            return row.reason if row.reason and row.outcome == "in-doubt" else "the recorded call had no outcome yet"
        outcome: Resolution = {"done": row.outcome == "done", "results": _results(row)}
        if row.outcome == "failed" and not row.answers:
            outcome["refusal"] = row.reason or ""
        outcome["again"] = any(asks_to_repeat(self._old.journal.answers[word]) for word in row.answers)
        return outcome


def _end_of(row: ActionRow) -> datetime:
    """Return when a recorded call stopped being under way. Of one that was in doubt, the record does not say."""
    return (
        NEVER
        if row.outcome == "started"
        else row.start
        if row.answers or WAS_IN_DOUBT in (row.reason or "")
        else row.end
    )


def _results(row: ActionRow | None) -> dict[str, Term]:
    return row.results.read() if row and row.results else {}
