"""Gives the new version the answers that people gave to the same questions. Each is used once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from bdi_engine.backtest.work import Things, Work, comparable
from bdi_engine.deliberation.decision import decision_in
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.options import find_options
from bdi_engine.errors import InputError
from bdi_engine.intentions.operator_commands import OperatorCommands
from bdi_engine.journal.schema import AnswerRow
from bdi_engine.rdf.terms import Term, local_name, text_of
from bdi_engine.record.vocabulary import Status


class RecordedAnswers:
    """The answers that had been given by now, and that no question has yet called for."""

    def __init__(self, old: Work, new: Work) -> None:
        self._old, self._new = old, new
        self._unused: dict[Things, list[AnswerRow]] = defaultdict(list)
        choices = old.journal.choices.where(decided_by="person")
        self._asked = {row.answer: decision_in(old.mind.record, row.process).get("asked") for row in choices}
        self._refused: set[Term] = set()  # desires whose question was out of date when its answer came

    def add(self, answer: AnswerRow) -> None:
        """Note that an answer was given now, and use it if its question is open."""
        if answer.verb in ("approve", "reject", "decide", "retry"):
            self._unused[self._old.things(answer.desire)].append(answer)
            desires = self._new.mind.desires
            key = self._old.mind.desires.get(answer.desire).key
            about = [one.iri for one in desires.about(key[0])] if key else self._without_things()
            self._refused.update(about)
            self._give(about)

    def has_any_for(self, moved: Iterable[Term]) -> bool:
        return any(self._unused.get(self._new.things(desire)) for desire in (*moved, *self._refused))

    def give_to(self, moved: Iterable[Term]) -> bool:
        """Answer what these desires have come to ask in a run. Return whether any answer was used."""
        candidates, self._refused = {*moved, *self._refused}, set()
        return self._give(sorted(candidates))

    def _without_things(self) -> list[Term]:
        desires = self._new.mind.desires
        return [iri for goal in desires.goals.values() if not goal.for_each if (iri := desires.latest_iri(goal, ()))]

    def _give(self, desires: Iterable[Term]) -> bool:
        has_given = False
        for iri in desires:
            for answer in list(unused := self._unused.get(self._new.things(iri), [])):
                if self._answers(answer, desire := self._new.mind.desires.get(iri)) and self._record(answer, desire):
                    unused.remove(answer)
                    has_given = True
        return has_given

    def _answers(self, answer: AnswerRow, desire: Desire) -> bool:
        """Return whether a desire now asks what an answer was given to, and has no answer yet."""
        shown, mind = answer.evidence.read() if answer.evidence else {}, self._new.mind
        if desire.answer and desire.status is not Status.PENDING:
            return False
        if answer.verb in ("approve", "reject"):
            return bool(desire.proposal) and _is_same_proposal(shown, desire.proposal or {})
        if answer.verb == "retry":
            old = self._old.journal.desires[answer.desire]
            is_failure = any(answer.iri in row.answers for row in self._recurrences(answer.desire))
            return mind.journal.desires[desire.iri].outcome == (old.outcome if is_failure else None)
        if desire.status is not Status.UNDECIDED or not (asked := self._asked.get(answer.iri)):
            return desire.status is Status.UNDECIDED
        offered = {
            option.plan.iri for option in find_options(mind.desires, mind.triggers.conditions, desire).applicable
        }
        return (desire.goal.guidance, offered) == (asked["guidance"], {option["plan"] for option in asked["options"]})

    def _recurrences(self, desire: Term) -> Iterable[Any]:
        journal, old = self._old.journal, self._old.mind.desires.get(desire)
        if not old.key:
            return journal.desires.where(goal=old.goal.iri)
        return (journal.desires[row.desire] for row in journal.desire_things.where(thing=old.key[0]))

    def _record(self, answer: AnswerRow, desire: Desire) -> bool:
        """Give an answer as its person did. Return False if the new version refuses it."""
        mind, name, said = self._new.mind, text_of(desire.iri), answer.evidence.read() if answer.evidence else {}
        commands = OperatorCommands(mind.desires, mind.triggers.conditions, answer.decider, answer.reason)
        try:
            if said.get("replan"):
                commands.replan(name, None)
            elif answer.verb == "retry":
                commands.retry(name, bool(said.get("again")), None)
            elif answer.verb == "decide":
                chosen = answer.plan or said.get("step", "")
                commands.decide(name, text_of(chosen) if chosen[:1] == "<" else local_name(chosen), None)
            else:
                (commands.approve if answer.verb == "approve" else commands.reject)(name, None)
        except InputError:
            return False
        return True


def _is_same_proposal(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Return whether two proposals have the same calls and values. Without calls, they must be for the same step."""

    def calls(proposal: Mapping[str, Any]) -> list[object]:
        return [(call["name"], comparable(call["arguments"])) for call in proposal.get("calls", ())]

    common = old.get("values", {}).keys() & new["values"].keys()
    values = {comparable({name: proposal["values"][name] for name in common}) for proposal in (old, new)}
    is_same_step = all(old.get(part) == new.get(part) for part in ("plan", "task"))
    return calls(old) == calls(new) and len(values) == 1 and bool(new["calls"] or is_same_step)
