"""Describe a model's decisions (checks, commitments, cost), and the controller's sections of `status`."""

from datetime import timedelta
from itertools import islice

from bdi_engine.deliberation.commitments import Commitment, Commitments
from bdi_engine.deliberation.cost import Cost, cost_of, total_cost
from bdi_engine.deliberation.history import History, trending
from bdi_engine.deliberation.letters import Letters
from bdi_engine.desires.desire import Json
from bdi_engine.desires.wait_index import JUDGEMENT
from bdi_engine.explain.commands import command
from bdi_engine.explain.cuts import first
from bdi_engine.explain.english import capitalised, counted, listed, quoted, sentence
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step, cut
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, local_name

_TREND_IS_NEWS = timedelta(days=7)
_STATES = {
    "fallback": "in fallback, for the model gave no usable answer. The last decision stays in force",
    "collecting": "collecting questions for its next round",
    "compressing": "compressing a workspace",
    "deciding": "deciding",
}


def cost_in_words(cost: Cost) -> str:
    tokens = f"{counted(cost.prompt_tokens, 'token')} in and {cost.completion_tokens:,} out"
    calls = [counted(cost.calls, "call"), *[tokens] * bool(cost.tokens), f"{cost.seconds:,.1f} s"]
    cached = [f"{counted(cost.cached, 'answer')} from the cache"]
    return ", ".join(calls * bool(cost.calls) + cached * bool(cost.cached))


def judgement_steps(provenance: Provenance, process: Term) -> list[Step]:
    """Return the details of a model's decision, to go under the step for that choice."""
    record, journal, steps = provenance.record, provenance.journal, []
    said = contents(journal.choices[process].decision) or {}
    if "checks" in said:
        steps += [Step("trend", f"It was told of a trend. {trend}") for trend in said["asked"]["trends"]]
        if said["summary"]:
            steps.append(Step("summary", f"It summed the matter up as: {quoted(said['summary'])}"))
        if said["speech"]:
            limits = [Step("constraint", f"On these terms: {quoted(text)}") for text in said["constraints"]]
            steps.append(Step("speech", f"It wanted this said: {quoted(said['speech'])}", limits))
        steps.append(_checks(said))
    commitments = Commitments(record)
    for iri in said.get("carried", ()):
        steps.append(Step("commitment", f"Carried forward: {_commitment(provenance, commitments.get(iri))}", [], iri))
    intentions = [row.iri for row in journal.intentions.where(process=process)]
    causes = (process, *intentions)
    promises = {row.iri: row for cause in causes for row in journal.commitments.where(trigger=cause) if row.kept_by}
    for iri, promise in sorted(promises.items()):
        how = f"It was {promise.closed_as}." if promise.closed_as else "It is open."
        steps.append(Step("commitment", f"It promised: {_commitment(provenance, commitments.get(iri))} {how}", [], iri))
    letters = {row.iri: row for one in intentions for row in journal.letters.where(intention=one) if row.text}
    for iri, letter in sorted(letters.items()):
        lead = f"The agent wrote to {printable(letter.file)}" if letter.file else "The agent is yet to write"
        facts = {"file": letter.file, "text": letter.text}
        steps.append(Step("letter", f"{lead}: {quoted(letter.text)}", [], iri, facts))
    if cached := said.get("cached"):
        when = provenance.wording.time(journal.processes[cached].at)
        steps.append(Step("cost", f"The answer came from the cache: the same was asked on {when}.", [], cached))
    elif cost := cost_of(record, process):
        steps.append(Step("cost", f"It took {cost_in_words(cost)}.", facts=vars(cost)))
    return steps


def _checks(said: Json) -> Step:
    stated, confidence = said["stated"], said["confidence"]
    text = "It stated no confidence" if stated is None else f"Its confidence was {stated:g}"
    if said["checks"]:
        text += f", and {confidence:.2g} was left after the checks."
    else:
        text += ". The checks of structure, speech and commitments were passed."
    steps = [Step("check", check["text"], facts={"check": check["kind"]}) for check in said["checks"]]
    if said["sent_back"]:
        steps.insert(0, Step("check", f"{counted(said['sent_back'], 'faulty answer')} had been sent back before."))
    return Step("checks", text, steps, facts={name: said[name] for name in ("stated", "confidence", "priority")})


def low_confidence_steps(provenance: Provenance, process: Term) -> list[Step]:
    """Show the answer that the model was not confident enough of, to the person who decides in its place."""
    choice = provenance.journal.choices[process]
    said, reason = contents(choice.decision), quoted(choice.reason or "")
    text = f"The model leaned to {local_name(said['plan']) if said['plan'] else 'waiting'}: {reason}"
    return [Step("quotation", text, [_checks(said)], process)]


def _commitment(provenance: Provenance, commitment: Commitment) -> str:
    wording, due = provenance.wording, commitment.due
    parts = [
        quoted(commitment.text),
        commitment.about and f"for {listed(map(wording.name, commitment.about))}",
        commitment.to and f"to {printable(commitment.to)}",
        due and f"by {wording.time(due)}",
    ]
    return f"{' '.join(part for part in parts if part)}."


def controller_sections(provenance: Provenance, limit: int) -> list[Step]:
    """Return the sections of `status` on trends, open commitments and unwritten letters."""
    record, commitments = provenance.record, Commitments(provenance.record)
    open_ones = [
        Step("commitment", _commitment(provenance, one), [command("release", local_name(one.iri))], one.iri)
        for one in sorted(islice(commitments.all_open(), min(limit, commitments.count)), key=lambda one: one.made)
    ]
    more = [cut(f"and {commitments.count - limit:,} more")] * (commitments.count > limit)
    waiting = Letters(record).count
    letters = [Step("note", f"{capitalised(counted(waiting, 'letter'))}, for the next run.")] * bool(waiting)
    return [
        Step("trends", "Trends:", first(_trends(provenance), limit, "more trend", lambda step: step)),
        Step("commitments", "Open commitments:", open_ones + more),
        Step("letters", "To write:", letters),
    ]


def _trends(provenance: Provenance) -> list[Step]:
    record, desires, steps = provenance.record, provenance.desires, []
    for _, process in reversed(trending(record)):
        row = record.journal.processes[process]
        assert row.trigger
        desire = desires.get(row.trigger)
        if desires.versions.current and (not desire.status.ended or record.now - row.at < _TREND_IS_NEWS):
            about = provenance.wording.things(desire.goal, desire.key) or provenance.wording.title(desire.goal)
            trends = History(record, desire, desires.versions.current.controller).trends
            steps += [Step("trend", f"{about}. {trend}", [], desire.iri, {"things": desire.things}) for trend in trends]
    return steps


def model_section(provenance: Provenance) -> Step:
    """Return the section of `status` on the model's state and cost. It is empty if no model has been asked."""
    record, cost = provenance.record, total_cost(provenance.record)
    state = record.header.get("controller", "idle") if provenance.desires.wait_index.count(JUDGEMENT) else "idle"
    if not cost and state == "idle":
        return Step("model", "The model:")
    when = f" That was on {provenance.wording.time(record.clock)}." if record.clock and state != "idle" else ""
    steps = [Step("state", sentence(f"The controller is {_STATES.get(state, state)}") + when, facts={"state": state})]
    if cost:
        each = f" A call takes {cost.seconds / cost.calls:,.1f} s on average." if cost.calls else ""
        steps.append(Step("cost", f"In all: {cost_in_words(cost)}.{each}", facts=vars(cost)))
    return Step("model", "The model:", steps)
