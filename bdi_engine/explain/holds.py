"""Say what is held for other desires, for whom and why, and what would be left."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from uuid import uuid4

from msgspec.structs import replace

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.definition.model import Plan
from bdi_engine.desires.availability import SIDES, Hold, free_solutions
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.evidence import stop_of
from bdi_engine.desires.options import Applicable
from bdi_engine.desires.reservations import ANY
from bdi_engine.explain.cuts import first
from bdi_engine.explain.english import counted, sentence
from bdi_engine.explain.steps import Step
from bdi_engine.explain.world_view import WorldView
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.intentions.calls import is_under_way
from bdi_engine.intentions.effect_checks import with_bookings
from bdi_engine.intentions.effects import Effects
from bdi_engine.intentions.machine import Pause
from bdi_engine.intentions.read_set import differences, reading
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.intentions.resuming import wait_for_others
from bdi_engine.journal.schema import ReservationRow
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.record.vocabulary import Status

RESERVED = "for what is held for other desires"

_MOST_HOLDERS = 5  # of one number or property
_MOST_HELD = 3  # numbers or properties
_AWAITED = {Status.UNAPPROVED: "approval", Status.UNDECIDED: "a decision"}
_OUTCOMES = ("Then", "If only what is to be taken were taken,", "If only what is to be added were added,")


class Holds:
    """Asks what the executor asks before it lets a desire go on, and words what stands in the way."""

    def __init__(self, view: WorldView) -> None:
        self._view, self._provenance, self._wording = view, view.provenance, view.wording
        self._desires, self._reserver = view.provenance.desires, Reserver(view.provenance.desires)

    def of_plan(self, desire: Desire, plan: Plan, solutions: list[Solution]) -> tuple[list[Solution], list[Step]]:
        """Return the solutions of a plan's context that are free, or else what holds them."""
        desires, context = self._desires, plan.context
        free, hold = free_solutions(desires, desire, plan, plan.tasks, context, desire.bindings, by_text(solutions))
        if hold and not free:
            steps = self._of_pattern(hold, context, desire.bindings)
            if len(desire.goal.plans) > 1 and (hold.would_apply or hold.brief):
                steps.append(Step("note", "No other plan is taken meanwhile, since this one may yet apply."))
            return [], steps
        if desire.status is Status.UNDECIDED:  # it may be chosen, and then waits
            return free, []
        steps = self._of_calls(self._reserver.wait_before_beginning(desire, Applicable(plan, free[0], plan.iri)))
        return [] if steps else free, steps

    def of_habit(self, desire: Desire, plan: Plan) -> list[Step]:
        return self._of_calls(self._reserver.wait_for_calls(desire, plan, plan.tasks, desire.bindings, []))

    def of_task(self, desire: Desire, frame: IntentionFrame, pattern: Pattern | None) -> list[Step]:
        """Return what holds up an intention's current task, which is to match `pattern` next."""
        desires, plan = self._desires, self._desires.plan_of(desire)
        if not (ahead := frame.tasks_ahead(plan) if frame.task(plan) else ()):
            return []
        task, bindings, readings = ahead[0], frame.bindings, frame.readings
        if (pause := wait_for_others(desires, desire)) and pause.hold:
            return self._of_pattern(pause.hold, plan.context, desire.bindings)
        if pattern and (solutions := by_text(pattern.solve(desires.evaluation, bindings).solutions)):
            free, hold = free_solutions(desires, desire, plan, ahead, pattern, bindings, solutions)
            if hold and not (free or frame.unwinding):
                return self._of_pattern(hold, pattern, bindings)
            one = (free or solutions)[0]
            bindings, readings = one.named, [*readings, reading(desires.beliefs, plan, pattern, one, bindings)]
        pause = self._reserver.wait_for_calls(desire, plan, ahead if task.call else [task], bindings, readings)
        if pause or not ((definition := desires.versions.current) and definition.shapes):
            return self._of_calls(pause)
        guardrails, read = guardrails_of(definition), replace(frame, bindings=bindings, readings=readings)
        effects = Effects.of(task, bindings, frame.forms, str(uuid4()), final=False)
        own = effects, differences(desires.beliefs, readings, plan, task, bindings)
        outcomes = with_bookings(desires.beliefs, read, plan, own, ahead[1:] if task.call else ())
        pauses = (self._reserver.wait_for_guardrails(desire, *outcome, guardrails) for outcome in outcomes)
        if not (hold := next((pause.hold for pause in pauses if pause), None)):
            return []
        checked = [lookup for lookup in hold.lookups if guardrails.reads(lookup[1])] or hold.lookups
        why = "Together with that, its own effects would break a guardrail."
        return [*self._held(hold._replace(lookups=checked)), Step("note", why)]

    def _of_calls(self, pause: Pause | None) -> list[Step]:
        why = "It would change that too, so it waits to learn how the call ends."
        if pause and pause.hold and not pause.hold.would_apply:
            why = "Then it might no longer be wanted, so it waits to learn how the call ends."
        return [*self._held(pause.hold), Step("note", why)] if pause and pause.hold else []

    def _of_pattern(self, hold: Hold, pattern: Pattern, given: Bindings) -> list[Step]:
        """Say what is held, and which part of a pattern would then fail."""
        text = "Then it would match with other values, so it waits to learn them."
        for side, lead in zip(SIDES, _OUTCOMES, strict=True):
            evaluation = self._view.evaluation.over(hold.view.other(side))
            if stop := stop_of(pattern.stop(evaluation, given, None), self._view.cite, given):
                clause = self._provenance.obstacle(stop, evaluation.now, past=False)
                text = sentence(f"{lead} this would stand in the way: {clause}")
                break
        else:
            text = text if hold.would_apply else "Then its condition would no longer hold."
        return [*self._held(hold), Step("forecast", text)]

    def _held(self, hold: Hold) -> list[Step]:
        groups: dict[object, list[ReservationRow]] = defaultdict(list)
        for row in dict.fromkeys(hold.rows):
            is_number = row.kind == "difference"
            groups[(row.subject, row.predicate, _step(row) < 0) if is_number else row.predicate].append(row)
        numbers_first = sorted(groups.values(), key=lambda rows: rows[0].kind != "difference")
        return first(numbers_first, _MOST_HELD, "more hold", self._group)

    def _group(self, rows: Sequence[ReservationRow]) -> Step:
        """Sum up the reservations of one number, or of one property."""
        row, holders = rows[0], len({row.desire for row in rows})
        facts: dict[str, object] = {"property": row.predicate, "holders": holders}
        if row.kind == "difference":
            total, values = (
                sum(map(_step, rows), Decimal(0)),
                self._view.evaluation.world.objects(row.subject, row.predicate),
            )
            number = (
                f"the {self._wording.noun(row.predicate).removeprefix('has ')} of {self._wording.name(row.subject)}"
            )
            what = f"{-total:f} of {number}" if total < 0 else f"a rise of {total:f} in {number}"
            facts |= {"subject": row.subject, "amount": f"{total:f}"}
            if len(values) == 1 and (now := amount(min(values))) is not None:
                what += f", which would {'leave' if total < 0 else 'make'} {now + total:f} "
                what += f"of {now:f}" if total < 0 else f"in place of {now:f}"
                facts["left"] = f"{now + total:f}"
        else:
            what = self._statement(row) + f", and {counted(len(rows) - 1, 'more such change')}" * (len(rows) > 1)
        whom = self._provenance.aim(row.desire) + f" and {counted(holders - 1, 'other desire')}" * (holders > 1)
        steps = first(rows, _MOST_HOLDERS, "more reservation", self._holder)
        return Step("hold", sentence(f"Held for {whom}: {what}"), steps, facts=facts)

    def _holder(self, row: ReservationRow) -> Step:
        holder, step = self._desires.get(row.desire), _step(row)
        if not (frame := holder.frame):
            why = f"It keeps its place while it waits for {_AWAITED.get(holder.status, 'room for its call')}."
        elif frame.call:
            why = f"Its call is {'under way' if is_under_way(frame) else 'in doubt'}."
        else:
            why = f"It has started the plan {self._wording.title(self._desires.plan_of(holder))}."
        if row.kind == "difference":
            change = f"{'take' if step < 0 else 'add'} {abs(step):f}"
        else:
            change = f"record {self._statement(row)}"
        text = f"{self._provenance.aim(row.desire)} is to {change}. {why}"
        return Step("holder", text, facts={"cause": row.desire, "change": row.kind, "value": row.value})

    def _statement(self, row: ReservationRow) -> str:
        if row.kind == "unknown":
            whose = "" if row.subject == ANY else f" of {self._wording.name(row.subject)}"
            return f"a change to the {self._wording.noun(row.predicate).removeprefix('has ')}{whose}, as yet unknown"
        clause = self._wording.statement((row.subject, row.predicate, row.value))
        return f"that it is no longer so that {clause}" if row.kind == "remove" else f"that {clause}"


def _step(row: ReservationRow) -> Decimal:
    return amount(row.value) or Decimal(0)
