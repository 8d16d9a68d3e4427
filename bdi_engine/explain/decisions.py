"""Explain one desire, backwards: its status, what was done, why that plan, and why it was wanted."""

import re
from datetime import UTC, datetime, timedelta
from itertools import filterfalse

from bdi_engine.attention.workspace import Workspace
from bdi_engine.beliefs.members import with_members
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.desire import Json
from bdi_engine.explain.attention import workspace_steps
from bdi_engine.explain.cuts import first, left_out
from bdi_engine.explain.english import capitalised, listed, quoted, sentence, words_of
from bdi_engine.explain.executions import Executions
from bdi_engine.explain.history import belief_history
from bdi_engine.explain.judgements import judgement_steps
from bdi_engine.explain.proposals import answer_step
from bdi_engine.explain.provenance import contents
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.waiting import Waiting
from bdi_engine.explain.world_view import WorldView
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ChoiceRow
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.schedules import SCHEDULED
from bdi_engine.rdf.terms import RDF, Term, canonical, local_name, time_text
from bdi_engine.record.vocabulary import BDI, Status

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999
_MOST_ATTEMPTS = 10
_MOST_DESIRES = 25  # told in one answer, subgoals included
_ENDED = {Status.ACHIEVED: "was achieved", Status.FAILED: "failed", Status.DROPPED: "was dropped"}


class Decisions:
    """Builds the stories of desires for one answer. `told` holds the desires that it has explained so far."""

    def __init__(self, view: WorldView) -> None:
        self._provenance, self._record, self._wording = view.provenance, view.provenance.record, view.wording
        self._journal, self._waiting = view.provenance.journal, Waiting(view)
        self.asked_for: set[Term] = set()  # attempts and steps that are told wherever they come in a long list
        self._executions = Executions(view.provenance, self._subgoal, self.asked_for)
        self.told: set[Term] = set()

    def headline(self, iri: Term) -> Step:
        """Say what a desire waits for, or how it ended."""
        row, desire = self._journal.desires[iri], self._provenance.desires.get(iri)
        end, outcome = row.end, row.outcome
        facts = {
            "goal": desire.goal.iri,
            "things": desire.things,
            "aim": self._provenance.aim(iri),
            "status": str(desire.status),
            "formed": time_text(row.start),
        }
        if end is None:
            phrase, steps = self._waiting.of(desire)
            return Step("desire", f"The goal {self._provenance.aim(iri)} {phrase}.", steps, iri, facts)
        text = f"The goal {self._provenance.aim(iri)} {_ENDED[desire.status]} on {self._wording.time(end)}: {outcome}"
        return Step("desire", sentence(text), [], iri, facts | {"ended": time_text(end), "outcome": outcome})

    def story(self, iri: Term) -> Step:
        """Explain a desire in full: its headline, each attempt (latest first), and why it was wanted."""
        self.told.add(iri)
        journal, step = self._journal, self.headline(iri)
        step.steps += self._ending(iri)
        intentions = {row.process: row.iri for row in journal.intentions.where(desire=iri)}
        own = (p.iri for p in journal.processes.where(trigger=iri) if p.iri in intentions or p.kind == "deliberation")
        rounds = sorted(filterfalse(self._is_told_elsewhere, own), key=number_of, reverse=True)
        older = [p for p in rounds[_MOST_ATTEMPTS:] if self.asked_for.isdisjoint((p, intentions.get(p)))]
        for process in filterfalse(set(older).__contains__, rounds):
            if process in intentions:
                step.steps.append(self._intention(intentions[process]))
            else:
                step.steps.append(self._deliberation(journal.choices[process], self._provenance.goal_of(iri)))
        if older:
            step.steps += left_out(len(older), "earlier attempt", f": bdi explain {local_name(older[0])}")
        mentioned = {inner.node for inner in step.walk()}
        words = sorted({row.iri for row in journal.answers.where(desire=iri)} - mentioned, key=number_of, reverse=True)
        step.steps += [
            *first(words, _MOST_ATTEMPTS, "earlier answer", self._provenance.person_answer),
            self._motive(iri),
        ]
        return step

    def plan_origin(self, node: Term) -> list[Step]:
        """Say where a learned or explored plan, or a step of one, came from."""
        from bdi_engine.explain.exploring import origin

        definition = self._record.definition
        step = definition.value(node, RDF.first) or node  # a cell of a plan's list of tasks stands for its task
        return origin(self._provenance, next(definition.subjects(BDI.hasComponent, step), step))

    def _is_told_elsewhere(self, process: Term) -> bool:
        """The choice of a step is told with that step, and the making of a plan with the intentions that had it."""
        choice = self._journal.choices.get(process)
        return bool(choice and choice.step) or any(self._journal.planned.where(process=process))

    def _subgoal(self, iri: Term) -> Step:
        if iri in self.told or len(self.told) >= _MOST_DESIRES:
            return cut(f"the subgoal {self._provenance.aim(iri)} is not told here: bdi explain {local_name(iri)}")
        step = self.story(iri)
        step.text = step.text.replace("The goal", "The subgoal", 1)
        return step

    def _ending(self, iri: Term) -> list[Step]:
        """Say what change in the world met the goal, or made it unwanted."""
        provenance, desire = self._provenance, self._provenance.desires.get(iri)
        row = self._journal.desires[iri]
        goal, because, time = desire.goal, desire.because, row.end or self._record.now
        if not because:
            return []
        if "part" in because:
            text = sentence(f"It stopped being wanted, because {provenance.obstacle(because, time)}")
            steps = provenance.obstacle_sources(because)
            for s, p, o, held_by in with_members(self._journal, row.evidence.read())["statements"]:
                if held_by and because["atom"] == [s, p, canonical(o)] and held_by in self._journal.beliefs:
                    steps = [belief_history(provenance, provenance.belief_base.belief(held_by), [(s, p, canonical(o))])]
            return [Step("obstacle", text, steps)]
        return [Step("heading", "What met the goal:", provenance.match(goal.achieved, because, time, goal.for_each))]

    def _motive(self, iri: Term) -> Step:
        provenance, journal, goal = self._provenance, self._journal, self._provenance.goal_of(iri)
        row = journal.desires[iri]
        evidence, time = row.evidence.read(), row.start
        steps, weighed = [], time
        if earlier := evidence.get("retries"):
            provenance.causes[earlier] = None
            steps.append(Step("retry", "It had failed before.", facts={"cause": earlier}))
            steps += map(provenance.person_answer, row.answers)
            while earlier:  # the evidence is that of the first try
                tried = journal.desires[earlier]
                weighed, earlier = tried.start, tried.evidence.read().get("retries")
        parents = sorted((link.intention for link in journal.subgoals.where(desire=iri)), key=number_of)
        for parent in parents[:_MOST_ATTEMPTS]:
            cause = journal.intentions[parent].desire
            provenance.causes[cause] = None
            steps.append(
                Step("subgoal", f"It was needed by {provenance.intention_name(parent)}.", facts={"cause": cause})
            )
        steps += left_out(len(parents) - _MOST_ATTEMPTS, "more plan", " that needed it")
        if goal.schedule and not parents and (occurrence := evidence["values"].get(SCHEDULED)):
            text = f"Its schedule {quoted(goal.schedule.cron)} came round on {self._wording.name(occurrence)}."
            steps.append(Step("schedule", text, facts={"scheduled": occurrence}))
        if evidence["statements"] or not parents:
            steps += provenance.match(goal.when, evidence, weighed)
        if goal.urgency:
            steps.append(Step("urgency", f"Its urgency was {evidence['urgency']:.2f}, on a scale from 0 to 1."))
        if "deadline" in evidence:
            deadline = _EPOCH + timedelta(seconds=min(max(evidence["deadline"], _FIRST_SECOND), _LAST_SECOND))
            steps.append(Step("deadline", f"Its deadline was {self._wording.time(deadline)}."))
        text = f"Why it was wanted, as things stood on {self._wording.time(time)}:"
        return Step(
            "motive",
            text,
            steps or [Step("note", "The goal asks for nothing in the world.")],
            facts={"values": evidence["values"]},
        )

    def _intention(self, intention: Term) -> Step:
        provenance, record, plan = self._provenance, self._record, self._provenance.plan_of(intention)
        row = self._journal.intentions[intention]
        start, end, outcome, process, version = row.start, row.end, row.outcome, row.process, row.version
        later = f" on {self._wording.time(end)}" if end and end != start else ""
        fate = (
            "is under way"
            if end is None
            else f"finished{later}"
            if outcome == "finished"
            else f"was given up{later}: {outcome}"
        )
        text = sentence(f"The plan {self._wording.title(plan)} was taken up on {self._wording.time(start)}, and {fate}")
        evidence, choice = row.evidence.read(), self._journal.choices[process]
        goal = provenance.desires.versions[version].goals[plan.goal]
        steps = [self._executions.of(intention)]
        if "resumes" in evidence:
            assert choice.answer
            resumed = "It went on from the failed try, after the last call that stood."
            if "moved" in self._journal.intentions[evidence["resumes"]].evidence.read():
                resumed = "It went on from the step that the earlier version had reached."
            steps.append(Step("choice", resumed, [provenance.person_answer(choice.answer)], process))
        elif record.owns(plan.iri):
            from bdi_engine.explain.exploring import plan_choice

            steps.append(plan_choice(provenance, process, plan, evidence))
            if "mends" not in evidence and (context := provenance.match(plan.context, evidence, start, goal.for_each)):
                steps.append(Step("context", "Why the habit applied:", context, facts={"values": evidence["values"]}))
        else:
            steps.append(self._choice(choice, goal, plan))
            if "approval" in evidence:
                steps[-1].steps.append(answer_step(provenance, evidence["approval"]))
            if context := provenance.match(plan.context, evidence, start, goal.for_each):
                steps.append(Step("context", "Why the plan applied:", context, facts={"values": evidence["values"]}))
        steps += [provenance.person_answer(evidence["moved"])] if "moved" in evidence else []
        if version != provenance.desires.versions.current_node:
            used = self._journal.versions[version]
            file, since = printable(used.source), self._wording.time(used.at)
            steps.append(
                Step("note", f"This was under an earlier version of {file}, first used on {since}.", [], version)
            )
        return Step("intention", text, steps, intention, {"plan": plan.iri, "at": time_text(start), "outcome": outcome})

    def _choice(self, choice: ChoiceRow, goal: Goal, plan: Plan) -> Step:
        by, decider, others = choice.decided_by, choice.decider, contents(choice.options) or []
        if by == "model":
            text = f"the model {quoted(decider or '')} chose it"
        elif by == "person":
            text = "a person chose it"
        elif later := {row["plan"] for row in others if row["why"] in ("priority", "unsure")}:
            tied = any(other.iri in later and other.priority == plan.priority for other in goal.plans)
            text = "it came first by priority" + ", and then by name" * tied
        elif any(row["why"] == "order" for row in others) and plan.order_by:
            text = f"this way of doing it came first, ordered by {_order(plan.order_by.text)}"
        elif others and all(row["why"] == "context" for row in others):
            text = "no other plan applied"
        else:
            text = "it was the only option left" if others else "the goal has no other"
        steps = self._judgement(choice, goal, plan)
        return Step("choice", f"Why this plan: {text}.", steps, choice.process, {"by": by, "decider": decider})

    def _deliberation(self, choice: ChoiceRow, goal: Goal) -> Step:
        result = {"wait": "chose to wait", "stop": "gave up"}.get(choice.outcome or "", f"gave {choice.outcome}")
        when = self._wording.time(self._journal.processes[choice.process].at)
        text = sentence(f"The model {quoted(choice.decider or '')} was asked on {when}, and {result}")
        facts = {"by": "model", "decider": choice.decider}
        return Step("choice", text, self._judgement(choice, goal, None), choice.process, facts)

    def _judgement(self, choice: ChoiceRow, goal: Goal, taken: Plan | None) -> list[Step]:
        provenance, journal, steps = self._provenance, self._journal, []
        if word := choice.answer:
            steps.append(provenance.person_answer(word))
        elif reason := choice.reason:
            steps.append(Step("quotation", f"It said: {quoted(reason)}", facts={"reason": reason}))
        if taken and goal.guidance:
            steps.append(Step("guidance", f"The guidance was: {quoted(goal.guidance)}"))
        process = journal.processes[choice.process]
        made = next(journal.intentions.where(process=process.iri), None) or journal.desires[process.trigger]
        chosen, time = made.evidence.read()["values"], process.at
        for row in contents(choice.options) or ():
            steps.append(self._option(row, goal, taken, chosen, time))
            steps += left_out(row.get("more", 0), "more way", " of doing it, later in the order")
            steps += [cut("and more ways of doing it, later in the order")] * ("has_more" in row)
        steps += judgement_steps(provenance, process.iri)
        if workspace := contents(choice.workspace):
            cites = () if word else choice.cites
            seen = workspace_steps(provenance, Workspace.from_json(workspace), cites, scores=True)
            steps.append(Step("workspace", f"What {'they were' if word else 'it was'} shown:", seen))
        return steps

    def _option(self, row: Json, goal: Goal, taken: Plan | None, chosen: Json, time: datetime) -> Step:
        provenance, steps = self._provenance, []
        plan = next((plan for plan in goal.plans if plan.iri == row["plan"]), None)
        title = self._wording.title(plan) if plan else quoted(self._wording.name(row["plan"]))
        values = self._wording.values({n: t for n, t in row.get("values", {}).items() if chosen.get(n) != t})
        match row["why"]:
            case "failed":
                why = f"it had been tried, and {row['reason']}"
            case "rejected":
                why, steps = "a person had rejected it", [provenance.person_answer(row["word"])]
            case "priority":
                why = "it was not looked at"
                if plan and taken:
                    lower = f"its priority, {plan.priority:g}, is lower than {taken.priority:g}"
                    why = (
                        lower
                        if plan.priority < taken.priority
                        else "it has the same priority, and its name sorts later"
                    )
                    why += ". It applied too" if row.get("applied") else ". Whether it applied was not checked"
            case "unsure":
                why = "whether it applied could not be told, because of a bad value or a conflict"
            case "context" if row["stop"]:
                why, steps = (
                    f"it did not apply, because {provenance.obstacle(row['stop'], time)}",
                    provenance.obstacle_sources(row["stop"]),
                )
            case "context":
                why = "it did not apply"
            case "held":
                why = f"what it needed was held for {listed(map(provenance.aim, row['holders']))}"
            case "order":
                why = "it came later in the order"
            case _:
                why = "it applied, but was not chosen"
        other = "another way of doing it" if plan is taken else f"the plan {title}"
        text = sentence(f"Passed over: {other}{f', with {values}' if values else ''}. {capitalised(why)}")
        return Step("passed-over", text, steps, row["plan"], {"why": row["why"]})


def _order(text: str) -> str:
    """Word an eng:orderBy: `DESC(?price)` becomes `highest price`."""
    text = re.sub(r"(?i)DESC\s*\(\s*(\?\w+)\s*\)", r"highest \1", re.sub(r"(?i)ASC\s*\(\s*(\?\w+)\s*\)", r"\1", text))
    return re.sub(
        r"\?(\w+)", lambda found: words_of(found[1]), re.sub(r"(\?\w+)\s+(?=[?\w])", r"\1, then ", text.strip())
    )
