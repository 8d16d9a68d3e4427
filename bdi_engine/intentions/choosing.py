"""Chooses an option for a desire that has no intention, and begins one."""

from itertools import takewhile

from bdi_engine.definition.model import Plan
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.desires.conditions import Conditions, outside_outcome
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import evidence_of, forms_in
from bdi_engine.desires.options import Applicable, Options, find_options
from bdi_engine.desires.proposals import covered_by, plan_proposal
from bdi_engine.desires.reasons import Obstacle, Reason, furthest_obstacle
from bdi_engine.desires.wait_index import CHANGE, JUDGEMENT, RESUME
from bdi_engine.intentions.approval import approve_plan
from bdi_engine.intentions.call_log import unsure_since
from bdi_engine.intentions.calls import Caller
from bdi_engine.intentions.machine import Event, Pause
from bdi_engine.intentions.planner import Planner
from bdi_engine.intentions.quorums import approvals_of
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.recording import begin_intention
from bdi_engine.intentions.reserving import Reserver, pause_for
from bdi_engine.journal.schema import Episode
from bdi_engine.rdf.terms import local_name
from bdi_engine.record.vocabulary import Status
from bdi_engine.spans import span


class PlanSelector:
    """Commits desires to plans."""

    def __init__(
        self, desires: Desires, conditions: Conditions, chooser: Chooser, caller: Caller, reserver: Reserver
    ) -> None:
        self._desires, self._conditions, self._record = desires, conditions, desires.record
        self._chooser, self._caller, self._reserver = chooser, caller, reserver

    def commit_to_a_plan(self, desire: Desire, planner: Planner) -> Pause | None:
        """Begin an intention, or end the desire if no option is left, or return what it must wait for."""
        conditions = self._conditions
        if desire.ending:
            conditions.end(desire, Status(desire.ending), outside_outcome(desire))
            return None
        options = find_options(self._desires, conditions, desire)
        if options.unsure:
            has_doubts = desire.unsure or any(found.doubts for _, found in options.searched)
            if not (has_doubts and self._desires.standing_doubts.has(desire.goal, desire.key)):
                conditions.look_again(desire.goal, desire.key)
            return Pause(marks=options.marks, obstacle=Obstacle(Reason("bad-data")))
        held = [pause_for(desire, hold) for hold in options.holds.values()]
        marks = options.marks = [*options.marks, *(mark for pause in held for mark in pause.marks)]
        if held and not options.applicable:
            return held[-1].also(*marks)
        if begun := planner.begin(desire, options):
            return begun if isinstance(begun, Pause) else None
        if not options.applicable and desire.tried:
            conditions.end(desire, Status.FAILED, f"{list(desire.tried.values())[-1]}; no other option was left")
            return None
        if not options.applicable:
            return Pause(marks=marks, obstacle=furthest_obstacle(desire, options.searched, self._desires.evaluation))
        with span("choose plan") as choosing:
            option = self._chooser.choose(desire, options)
            if choosing:
                choosing.set_attributes({"bdi.goal": desire.goal.name, "bdi.desire": local_name(desire.iri)})
                choosing.set_attributes({"bdi.plan": option.plan.name} if option else {})
                choosing.set_attributes(
                    {"bdi.options": len(options.applicable), "bdi.dry_run": not self._caller.is_real}
                )
        if not option:
            return Pause(Event.ASKED, [*marks, CHANGE if desire.waited_on else JUDGEMENT], options=options.applicable)
        return self._begin_when_allowed(desire, planner, options, option)

    def _begin_when_allowed(
        self, desire: Desire, planner: Planner, options: Options, option: Applicable
    ) -> Pause | None:
        desires, plan = self._desires, option.plan
        if pause := self._reserver.wait_before_beginning(desire, option):
            return pause.also(*options.marks)
        if unsure_since(self._record) and any(task.call or task.subgoal for task in plan.tasks):
            desire.held_calls = plan_proposal(desires, desire, plan, option.name, option.solution)["calls"]
            return Pause(marks=[*options.marks, RESUME])
        approval = approve_plan(desires, desire, option) if plan.needs_approval else None
        if isinstance(approval, Pause):
            return Pause(approval.event, options.marks, options=[option])
        if (name := first_call(plan)) and (pause := self._caller.wait_for_room(desire, name, option.solution.bindings)):
            return Pause(pause.event, line=pause.line, until=pause.until, options=[option])
        if isinstance(episode := planner.episode_of(desire, plan), Pause):
            return episode
        self._begin(desire, options, option, approval, episode)
        return None

    def _begin(
        self, desire: Desire, options: Options, option: Applicable, approval: Json | None, episode: Episode | None
    ) -> None:
        desires, record, plan = self._desires, self._record, option.plan
        evidence = evidence_of(desires.beliefs, [option.solution])
        forms = forms_in(evidence, plan.context)
        if approval:
            evidence["approval"] = approval["word"]
        process = self._chooser.record(desire, options, option, desire.choice)
        version = desires.version_of(desire) or record.header["definition"]
        intention, execution = begin_intention(record, desire, plan, version, process, evidence)
        reads = [reading(desires.beliefs, plan, plan.context, option.solution)]
        desire.frame = IntentionFrame(
            version, plan.iri, option.name, intention, execution, option.solution.named, forms, reads
        )
        desire.frame.episode = episode
        if approval:
            record.journal.intentions.update(intention, answers=tuple(approvals_of(approval)))
            desire.frame.approved = sorted(covered_by(approval))
        desire.choice = desire.proposal = desire.waited_on = None
        desires.set_status(desire, Status.ACTIVE)
        desires.log.plans[desire.iri] = plan


def first_call(plan: Plan) -> str | None:
    """Return the action that a plan calls before it waits for anything else. It begins only once that has room."""
    tasks = takewhile(lambda task: not (task.wait_for or task.subgoal or task.needs_approval), plan.tasks)
    return next((task.call for task in tasks if task.call), None)
