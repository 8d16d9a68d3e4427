"""Recorded questions, put to another model or with another prompt. They are rebuilt from the record alone."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from bdi_engine.attention.workspace import Workspace
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.checks import checked
from bdi_engine.deliberation.commitments import Commitments
from bdi_engine.deliberation.cost import Cost, cost_of
from bdi_engine.deliberation.decision import is_intact
from bdi_engine.deliberation.judging import answer_to
from bdi_engine.deliberation.model import Consultation, Model
from bdi_engine.deliberation.model_requests import ModelRequest, at_once, start
from bdi_engine.deliberation.prompt import INSTRUCTIONS
from bdi_engine.deliberation.question import WAIT, Answer, Option, Question
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted, listed, quoted, sentence
from bdi_engine.explain.judgements import cost_in_words
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.explain.trace import Trace
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ChoiceRow
from bdi_engine.progress import Progress
from bdi_engine.rdf.terms import Term, local_name

_JUDGES = ("model", "person")
_TOTALS = {"same": "the same", "differ": "different", "unanswered": "with no usable answer", "erased": "partly erased"}


@dataclass(frozen=True)
class Recorded:
    """A past decision: the question that was asked, and the answer that was given."""

    process: Term
    title: str
    question: Question | None  # None: an erasure has taken a part of it
    decider: str
    choice: str
    reason: str
    cost: Cost
    urgency: float
    plans: frozenset[Term]
    settings: Controller


@dataclass
class Replay(Trace):
    """The answer of `bdi replay`. Its steps of the kind `differs` have the facts `then` and `now`."""

    @property
    def totals(self) -> dict[str, int]:
        """How many were the `same`, how many `differ`, and how many went `unanswered` or were `erased`."""
        return dict(self.facts["totals"])


def recorded_questions(desires: Desires, thing: str | None, limit: int) -> list[Recorded]:
    """Return the latest decisions that a model or a person made, oldest first."""
    if limit < 1:
        raise InputError("The limit must be at least 1.")
    journal, provenance = desires.record.journal, Provenance(desires)
    if thing:
        node = find_thing(desires.record, thing)
        causes = [
            node,
            *(one.iri for one in desires.about(node)),
            *(row.iri for row in journal.desires.where(goal=node)),
        ]
        processes = {node, *(row.iri for cause in causes for row in journal.processes.where(trigger=cause))}
        judged = [row.process for row in map(journal.choices.get, processes) if row and row.decided_by in _JUDGES]
    else:
        judged = [row.process for by in _JUDGES for row in journal.choices.where(decided_by=by)]
    latest = (journal.choices[process] for process in sorted(judged, key=number_of, reverse=True))
    asked = (choice for choice in latest if "asked" in (contents(choice.decision) or {}))
    return [_recorded(provenance, choice) for choice in reversed(list(islice(asked, limit)))]


def _recorded(provenance: Provenance, choice: ChoiceRow) -> Recorded:
    record, process = provenance.record, provenance.journal.processes[choice.process]
    said, desire, question = contents(choice.decision), process.trigger, None
    assert desire
    asked, definition = said["asked"], provenance.desires.versions[said["version"]]
    if is_intact(record, process.iri):
        question = Question(
            asked["label"],
            said["things"],
            asked["guidance"],
            Workspace.from_json(contents(choice.workspace)),
            [Option(**option) for option in asked["options"]],
            record.prefixes(),
            asked["trends"],
            list(map(Commitments(record).get, asked["commitments"])),
            asked["awaited"],
            asked.get("speaks", True),  # a store of format 1 does not say
        )
    return Recorded(
        process.iri,
        f"{provenance.aim(desire)}, on {provenance.wording.time(process.at)}",
        question,
        choice.decider or "",
        local_name(said["plan"]) if said["plan"] else WAIT,
        choice.reason or "",
        cost_of(record, process.iri),
        said["urgency"],
        frozenset(plan.iri for plan in definition.goals[record.journal.desires[desire].goal].plans),
        definition.controller,
    )


def replay(
    recorded: Sequence[Recorded],
    model: str | Model,
    instructions: str | None,
    guidance: str | None,
    progress: Progress,
) -> Replay:
    """Put recorded questions to a model, and report where its answers differ."""
    for name, text in (("instructions are", instructions), ("guidance is", guidance)):
        if text is not None and not text.strip():
            raise InputError(f"The {name} empty.")
    model = ChatModel(model) if isinstance(model, str) else model
    asked = [
        (one, replace(one.question, guidance=guidance or one.question.guidance)) for one in recorded if one.question
    ]
    totals = Counter(same=0, differ=0, unanswered=len(asked), erased=len(recorded) - len(asked))
    steps, then, now, unsure, failing = [], Cost(), Cost(), 0, 0
    for done, (one, question, consultation) in enumerate(_answers(asked, model, instructions or INSTRUCTIONS)):
        progress("Replaying", done + 1, len(asked))
        then, now = then + one.cost, now + consultation.cost
        if not (answer := consultation.answer):
            steps.append(Step("unanswered", sentence(f"{one.title}: {consultation.faults[-1]}"), [], one.process))
            continue
        decision = checked(one.settings, question, answer, one.plans, one.urgency)
        unsure += decision["confidence"] < one.settings.confidence_floor
        failing += bool(decision["checks"])
        choice = local_name(answer.choice.plan) if answer.choice else WAIT
        totals.update({"unanswered": -1, "same" if choice == one.choice else "differ": 1})
        if choice != one.choice:
            steps.append(_difference(one, model.name, choice, answer))
    if recorded:
        checks = f"Of its answers, {failing:,} failed a check and {unsure:,} would have been left to a person."
        costs = [f"{when}: {cost_in_words(cost) or 'no calls'}." for when, cost in (("Then", then), ("Now", now))]
        steps += [Step("checks", checks), Step("cost", " ".join(costs), facts={"then": vars(then), "now": vars(now)})]
    told = listed(f"{totals[kind]:,} {words}" for kind, words in _TOTALS.items() if totals[kind])
    title = f"Replayed {counted(len(recorded), 'decision')} with the model {quoted(model.name)}: {told}."
    title = title if recorded else "No decision by a model or a person is recorded, so there is nothing to replay."
    return Replay(title, steps, {"totals": dict(totals), "model": model.name})


def _answers(
    asked: Sequence[tuple[Recorded, Question]], model: Model, instructions: str
) -> Iterator[tuple[Recorded, Question, Consultation[Answer]]]:
    """Yield the answers in order, asking a few at a time. Stop if the model cannot be reached."""
    waiting, under_way = deque(asked), deque[tuple[Recorded, Question, ModelRequest]]()
    while waiting or under_way:
        while waiting and len(under_way) < at_once(model, waiting[0][0].settings):
            one, question = waiting.popleft()
            under_way.append((one, question, ModelRequest()))
            start(under_way[-1][2], partial(answer_to, question=question, instructions=instructions), model)
        one, question, request = under_way.popleft()
        request.done.wait()
        yield one, question, request.consultation
        if request.consultation.unreachable:
            return


def _difference(one: Recorded, model: str, choice: str, answer: Answer) -> Step:
    said = [
        Step("then", f"{quoted(one.decider)} chose {one.choice}{f': {quoted(one.reason)}' if one.reason else '.'}"),
        Step("now", f"{quoted(model)} now chooses {choice}: {quoted(answer.reason)}"),
    ]
    facts = {"then": one.choice, "now": choice, "confidence": answer.confidence}
    return Step("differs", f"{one.title}:", said, one.process, facts)
