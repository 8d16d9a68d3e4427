"""Records a person's answers: decide, approve, reject, retry, resolve, resume and release.

The next run acts on them.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from bdi_engine.beliefs.naming import find_thing
from bdi_engine.definition.model import Plan
from bdi_engine.definition.topics.learning import STOP
from bdi_engine.deliberation.choice import REJECTED, Chooser
from bdi_engine.deliberation.commitments import Commitments
from bdi_engine.deliberation.question import Question
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import find_options
from bdi_engine.desires.reasons import Obstacle, Reason
from bdi_engine.desires.wait_index import RESUME, TURN
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.intentions.approval import proposal_is_outdated
from bdi_engine.intentions.approval_lists import Approved, Refused, approval_of, summary_of
from bdi_engine.intentions.call_log import end_uncertainty, unsure_since
from bdi_engine.intentions.calls import desire_of, is_under_way
from bdi_engine.intentions.fingerprints import fingerprint_of
from bdi_engine.intentions.quorums import UnverifiedName, approvals_of, name_key, shortfalls, with_approvals
from bdi_engine.intentions.replanning import Way, change_to, way_to_move
from bdi_engine.intentions.retrying import asks_to_repeat, counted_again, other_plan
from bdi_engine.intentions.scope import step_named
from bdi_engine.intentions.typed_results import awaited_results, given_results
from bdi_engine.journal import columns
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, AnswerRow
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import Term, local_name, text_of, time_text
from bdi_engine.record.input_log import note_input
from bdi_engine.record.vocabulary import Status


@dataclass(frozen=True)
class Recorded:
    """What was recorded, in a sentence."""

    text: str

    def __str__(self) -> str:
        return self.text


class OperatorCommands:
    """The commands of the person `by`. `Agent` has a method for each, which says what it does."""

    def __init__(self, desires: Desires, conditions: Conditions, by: str, reason: str | None) -> None:
        self._desires, self._conditions, self._record = desires, conditions, desires.record
        self._journal, self._by, self._reason = desires.record.journal, str(by), reason or None
        self._is_unverified = isinstance(by, UnverifiedName)
        self._prefixes = desires.record.prefixes()

    def decide(self, thing: str, plan_name: str, fingerprint: str | None) -> Recorded:
        def fits(desire: Desire) -> bool:
            return any(self._is_called(plan, plan_name) for plan in desire.goal.plans)

        waiting = self._find_all(thing, (Status.UNDECIDED,), "a decision")
        desire = self._only(thing, [desire for desire in waiting if fits(desire)] or waiting)
        self._conditions.examine(desire.goal, desire.key)
        if desire.status.ended:
            raise InputError(
                f"{self._title(desire)} no longer waits for a decision: the world has changed. Run the agent."
            )
        options = find_options(self._desires, self._conditions, desire)
        if desire.frame or (desire.goal.learning and not options.applicable):
            return self._decide_step(desire, plan_name, fingerprint)
        chooser = Chooser(self._desires, self._conditions, None)
        chosen = chooser.standing_choice(desire, options)
        if chosen and desire.choice and (first := desire.choice.get("word")):
            return self._answered(desire, first, agrees=self._is_called(chosen.plan, plan_name))
        shown, question = self._check_fingerprint(desire, fingerprint)
        option = next((o for o in options.applicable if self._is_called(o.plan, plan_name)), None)
        if option is None:
            names = [o.plan.name for o in options.applicable]
            fault = (
                "does not apply now" if fits(desire) else f"is not a plan of this goal{did_you_mean(plan_name, names)}"
            )
            raise InputError(f"{printable(plan_name)} {fault}. The options are: {', '.join(names) or 'none'}.")
        question = question or chooser.question(desire, options)[0]
        workspace = question.workspace
        # A person cites nothing, so their choice stands as long as what they were shown of the thing itself.
        rests_on = [iri for iri in workspace.beliefs if self._desires.beliefs.held(iri).about in desire.key]
        word = self._record_answer("decide", desire, {"fingerprint": shown}, option.plan.iri)
        said = {"by": "person", "decider": self._by, "reason": self._reason, "word": word}
        desire.choice = chooser.judgement(desire, option, workspace, rests_on, **said)
        desire.choice |= {"decision": {"asked": question.to_json()}, "seen": chooser.reports_on(desire)}
        return self._recorded(desire, f"will be pursued with '{option.plan.label}'")

    def _decide_step(self, desire: Desire, name: str, fingerprint: str | None) -> Recorded:
        step = step_named(self._desires, desire, name)
        if desire.choice and "step" in desire.choice:
            return self._answered(desire, desire.choice["word"], agrees=desire.choice["step"] == step)
        shown = self._check_fingerprint(desire, fingerprint)[0]
        word = self._record_answer("decide", desire, {"fingerprint": shown, "step": step or STOP})
        desire.choice = {"step": step, "word": word, "option": None, "guidance": None, "cites": {}}
        return self._recorded(desire, f"will go on with '{name}'" if step else "will not be explored further")

    def approve(self, thing: str, fingerprint: str | None) -> Recorded:
        return self._approve(*self._with_proposal(thing, fingerprint))

    def approve_many(self, fingerprints: Iterable[tuple[str, str | None]]) -> Approved:
        result, seen = Approved(), set[Term]()
        for thing, fingerprint in fingerprints:
            try:
                desire, proposal = self._with_proposal(thing, fingerprint)
                self._approve(desire, proposal)
            except InputError as error:  # which comes before anything is recorded
                result.refused.append(Refused(thing, str(error)))
                continue
            if desire.iri not in seen:  # or it would be in the total twice
                seen.add(desire.iri)
                result.approved.append(approval_of(self._desires, desire, self._prefixes))
        return result

    def _approve(self, desire: Desire, proposal: Json) -> Recorded:
        if "word" in proposal:
            return self._answered(desire, proposal["word"], agrees=True)
        words = approvals_of(proposal)
        is_new = all(name_key(self._journal.answers[word].decider) != name_key(self._by) for word in words)
        if is_new:
            self._check_approver(desire, proposal)
            words.append(self._write_answer("approve", desire, proposal, proposal["plan"]))
        desire.proposal = proposal = with_approvals(self._desires, proposal, words)
        if not (missing := [one.missing for one in shortfalls(self._desires, proposal)]):
            self._mark_for_the_next_run(desire)
            return self._recorded(desire, f"is approved{self._summary(proposal)}")
        others = "another person" if max(missing) == 1 else f"{max(missing)} more people"
        if not is_new:
            raise InputError(f"{printable(self._by)} has approved {self._title(desire)} already. It needs {others}.")
        self._record.events.note("desire", desire.iri, desire.status)  # it now waits for somebody else
        return Recorded(
            printable(f"{self._title(desire)} has your approval{self._summary(proposal)}. It needs {others}.")
        )

    def _check_approver(self, desire: Desire, proposal: Json) -> None:
        """Raise InputError unless this person is among those whose approval is still needed."""
        if self._is_unverified and "quorums" in proposal:
            raise InputError(
                f"It matters who answers {self._title(desire)}, so that takes a person's own token, "
                "which `bdi token --for NAME` makes."
            )
        if (unmet := shortfalls(self._desires, proposal)) and not any(one.admits(self._by) for one in unmet):
            names = sorted({name for one in unmet for name in (one.names or {}).values()})
            who = f"Only these may: {', '.join(first_few(names, 10, str))}" if names else "eng:approver names nobody"
            raise InputError(printable(f"{self._by} may not approve or reject {self._title(desire)}. {who}."))

    def reject(self, thing: str, fingerprint: str | None) -> Recorded:
        desire, proposal = self._with_proposal(thing, fingerprint)
        if "word" in proposal:
            return self._answered(desire, proposal["word"], agrees=False)
        self._check_approver(desire, proposal)
        desire.rejected[proposal["option"]] = self._record_answer("reject", desire, proposal, proposal["plan"])
        if desire.choice:
            options = find_options(self._desires, self._conditions, desire)
            Chooser(self._desires, self._conditions, None).drop_choice(desire, options, REJECTED)
        desire.proposal = None
        self._desires.set_status(desire, Status.PENDING)
        return self._recorded(desire, f"is rejected{self._summary(proposal)}")

    def retry(self, thing: str, again: bool, fingerprint: str | None) -> Recorded:
        found = self._find_all(thing, (Status.FAILED, Status.UNCONFIRMED), "another try")
        # A failed subgoal is tried again through the desire that needed it.
        desire = self._only(thing, [desire for desire in found if not desire.only_for_parents] or found)
        self._check_fingerprint(desire, fingerprint)
        counted = counted_again(self._desires, desire)
        again &= desire.has_standing_call or bool(counted)
        if desire.retry:
            was_again = asks_to_repeat(self._journal.answers[desire.retry])
            return self._answered(desire, desire.retry, agrees=was_again == again)
        if counted and not again:
            raise InputError(
                f"{self._title(desire)} {counted} Correct the figure if need be, and give --again "
                "(in Python, again=True)."
            )
        how = ", and will act a second time" if again else ", keeping the calls that stand" * desire.has_standing_call
        if desire.has_standing_call and desire.status is Status.UNCONFIRMED and not again:
            if not (plan := other_plan(self._desires, self._conditions, desire)):
                raise InputError(
                    f"{self._title(desire)} has made its call, and waits for the world to confirm it. Another try "
                    "would make the call a second time. If that is meant, give --again (in Python, again=True)."
                )
            how = f" with the plan '{plan.label}', on top of the call that stands"
        desire.retry = self._record_answer("retry", desire, {"again": again})
        return self._recorded(desire, f"will be tried again{how}")

    def replan(self, thing: str, fingerprint: str | None) -> Recorded:
        begun = [status for status in Status if not status.ended and status is not Status.UNCONFIRMED]
        found = self._find_all(thing, begun, "a move to a new version")
        desire = self._only(thing, [one for one in found if change_to(self._desires, one)] or found)
        if not desire.frame:
            raise InputError(f"{self._title(desire)} has not begun a plan, so it follows the new version already.")
        if desire.frame.moved_by:
            return self._answered(desire, desire.frame.moved_by, agrees=True)
        self._check_fingerprint(desire, fingerprint)
        if not isinstance(way := way_to_move(self._desires, desire), Way):
            raise InputError(f"{self._title(desire)} cannot be moved: {way}.")
        desire.frame.moved_by = self._record_answer("retry", desire, {"replan": True})
        return self._recorded(desire, f"will {way}")

    def resolve(
        self, thing: str, done: bool, again: bool, results: Mapping[str, object] | None, fingerprint: str | None
    ) -> Recorded:
        if done and again:
            raise InputError("Only a call that did not happen can be made again.")
        if batch := [row for row in self._journal.actions.where(key=thing.strip()) if row.batch_size]:
            return self._resolve_batch(batch, done, again, results)
        desire = self._only(thing, self._find_all(thing, (Status.IN_DOUBT,), "a call to be resolved"))
        return self._resolve(desire, done, again, results, fingerprint)

    def _resolve_batch(
        self, batch: list[ActionRow], done: bool, again: bool, results: Mapping[str, object] | None
    ) -> Recorded:
        """Answer for the items of a batch that are in doubt and have no answer yet. Its key is its own fingerprint."""
        members = [desire_of(self._desires, row) for row in batch if row.outcome == "in-doubt"]
        members = [one for one in members if one.frame and one.frame.call and not one.frame.call.resolution]
        if not members:
            raise InputError(f"No item of the batch {batch[0].key} is in doubt and waits for an answer.")
        for member in members:
            self._resolve(member, done, again, results, None)
        taken = f"{len(members):,} of the {len(batch):,} items of the batch are taken as {_taken(done, again)}"
        return Recorded(f"{taken}. The next run acts on this.")

    def _resolve(
        self, desire: Desire, done: bool, again: bool, results: Mapping[str, object] | None, fingerprint: str | None
    ) -> Recorded:
        assert desire.frame
        call, values = desire.frame.call, given_results(self._desires, desire, results)
        assert call
        if values and not done:
            raise InputError("A call that did not happen has no results.")
        shown = self._check_fingerprint(desire, fingerprint)[0]
        if first := call.resolution:
            said = first["done"], first.get("again", False), first["results"]
            return self._answered(desire, first["word"], agrees=said == (done, again, values))
        word = self._record_answer("resolve", desire, {"fingerprint": shown, "done": done, "again": again})
        call.resolution = {"done": done, "results": values, "word": word, "again": again}
        needed = [name[1:] for name in awaited_results(self._desires, desire) if name not in values]
        missing = f", without {', '.join(needed)}" if done and needed else ""
        return self._recorded(desire, f"has its call taken as {_taken(done, again)}{missing}")

    def resume(self, made: Iterable[str]) -> Recorded:
        if not unsure_since(self._record):
            raise InputError("The store makes calls already. If it has just been restored or copied, run it first.")
        held = list(map(self._desires.get, sorted(self._desires.wait_index.holders(RESUME))))
        for name in made:
            thing = find_thing(self._record, name)
            if not (own := [desire for desire in held if thing in (desire.iri, *desire.key)]):
                raise InputError(f"No call for {printable(name)} is held back. `bdi status` lists those that are.")
            for desire in own:
                desire.may_have_acted = True
        for desire in held:
            self._record_answer("resume", desire, {"calls": desire.held_calls})
        end_uncertainty(self._record)
        doubted = sum(desire.may_have_acted for desire in held)
        but = f" Those of {doubted:,} of the waiting desires will be left in doubt, for `bdi resolve`." * bool(doubted)
        return Recorded(f"The next run makes calls again.{but}")

    def release(self, thing: str) -> Recorded:
        commitments, node = Commitments(self._record), find_thing(self._record, thing)
        is_one = node in self._journal.commitments
        found = [commitments.get(node)] * commitments.is_open(node) if is_one else commitments.about([node])
        if not found:
            raise InputError(f"No commitment about {printable(thing)} is open.")
        if len(found) > 1:
            listed = "\n  ".join(
                ["", *first_few(found, 20, lambda one: f"{local_name(one.iri)}  {printable(one.text)}")]
            )
            raise InputError(f"{printable(thing)} could mean any of these commitments. Give one by its name:{listed}")
        commitments.close(found[0].iri, "released")
        self._journal.commitments.update(found[0].iri, released_by=self._by)
        return Recorded(f"The agent is released from its commitment: {printable(found[0].text)}")

    def _summary(self, proposal: Json) -> str:
        """So that whoever answers without a fingerprint sees what they answered."""
        return summary_of(self._desires, proposal, self._prefixes)

    def _with_proposal(self, thing: str, fingerprint: str | None) -> tuple[Desire, Json]:
        """Return the desire that waits for approval, and its proposal. Raises InputError if that is not current."""
        desire = self._only(thing, self._find_all(thing, (Status.UNAPPROVED,), "approval"))
        assert desire.proposal
        self._check_fingerprint(desire, fingerprint)
        if proposal_is_outdated(self._desires, self._conditions, desire):
            raise InputError(
                f"The proposal of {self._title(desire)} is out of date: something that it rests on has changed since "
                f"the last run. Nothing was recorded.{self._last_answer([desire])} Run the agent, and look at it again."
            )
        return desire, desire.proposal

    def _check_fingerprint(self, desire: Desire, given: str | None) -> tuple[str, Question | None]:
        """Return the result of `fingerprint_of`. Raises InputError if the person gave another fingerprint."""
        fingerprint, question = fingerprint_of(self._desires, self._conditions, desire)
        if given is not None and given.strip() != fingerprint:
            raise InputError(
                f"{self._title(desire)} now waits for something else than you were shown, so nothing was recorded."
                f"{self._last_answer([desire])} Look at it again."
            )
        return fingerprint, question

    def _answered(self, desire: Desire, first: Term, *, agrees: bool) -> Recorded:
        """Reply to a second answer. The first stands, so one that disagrees raises InputError."""
        if not agrees:
            raise InputError(
                f"{self._title(desire)} has another answer already, which stands: {self._describe_answer(first)}."
            )
        return self._recorded(desire, f"has that answer already: {self._describe_answer(first)}")

    def _last_answer(self, desires: list[Desire]) -> str:
        words = [row.iri for desire in desires for row in self._journal.answers.where(desire=desire.iri)]
        return f" The last answer: {self._describe_answer(max(words, key=number_of))}." if words else ""

    def _describe_answer(self, word: Term) -> str:
        row = self._journal.answers[word]
        done = row.evidence.read().get("done") if row.evidence else None
        what = local_name(row.plan) if row.plan else "" if done is None else "--done" if done else "--not-done"
        said = f"{row.verb} {what}".strip() + " --again" * asks_to_repeat(row)
        return printable(f"{row.decider} said '{said}' at {time_text(row.at)}")

    def _find_all(self, name: str, statuses: Collection[Status], awaited: str) -> list[Desire]:
        """Return the latest desires that a name means and that have one of these statuses.

        Raises InputError if none has.
        """
        desires, thing = self._desires, find_thing(self._record, name)
        if thing in self._journal.desires:
            candidates = [desires.get(thing)]
        elif thing in desires.goals:
            iris = (iri for status in statuses for iri in desires.with_status(status))
            candidates = [desires.get(iri) for iri in iris if self._journal.desires[iri].goal == thing]
        else:
            candidates = list(desires.about(thing))
        candidates = [desire for desire in candidates if desires.latest_iri(desire.goal, desire.key) == desire.iri]
        if found := [desire for desire in candidates if desire.status in statuses]:
            return found
        states = "; ".join(first_few(candidates, 5, self._state))
        raise InputError(
            f"Nothing about {printable(name)} waits for {awaited}{f': {states}' if states else ''}."
            + self._last_answer(candidates[:5])
        )

    def _state(self, desire: Desire) -> str:
        calling = "has a call under way, which is in doubt only if it breaks off or passes its time limit"
        return f"{self._title(desire)} {calling if is_under_way(desire.frame) else f'is {desire.status}'}"

    def _only(self, name: str, found: list[Desire]) -> Desire:
        if len(found) > 1:
            listed = "\n  ".join(["", *first_few(found, 20, lambda one: f"{local_name(one.iri)}  {self._title(one)}")])
            raise InputError(f"{printable(name)} could mean any of these desires. Give one by its name:{listed}")
        return found[0]

    def _is_called(self, plan: Plan, name: str) -> bool:
        full = re.sub(r"^<|>$", "", name)
        return name in (plan.name, plan.label, shorten(plan.iri, self._prefixes)) or full == text_of(plan.iri)

    def _record_answer(self, verb: str, desire: Desire, shown: Json, plan: Term | None = None) -> Term:
        self._mark_for_the_next_run(desire)
        return self._write_answer(verb, desire, shown, plan)

    def _write_answer(self, verb: str, desire: Desire, shown: Json, plan: Term | None) -> Term:
        """Write an answer as an eng:Word."""
        iri, now, evidence = self._record.new_node("word"), self._record.now, columns.Json.of(shown)
        self._journal.answers.put(AnswerRow(iri, desire.iri, verb, self._by, now, evidence, plan, self._reason))
        note_input(self._record, "answer", iri)
        return iri

    def _mark_for_the_next_run(self, desire: Desire) -> None:
        self._desires.wait_index.add(desire.iri, TURN)
        if not desire.status.ended:
            self._desires.reasons.note(desire, Obstacle(Reason("turn")))

    def _title(self, desire: Desire) -> str:
        things = ", ".join(shorten(thing, self._prefixes) for thing in desire.things)
        return f"'{printable(desire.goal.label)}'" + (f" for {things}" if things else "")

    def _recorded(self, desire: Desire, what: str) -> Recorded:
        return Recorded(f"{self._title(desire)} {printable(what)}. The next run acts on this.")


def _taken(done: bool, again: bool) -> str:
    return "done" if done else "not done, to be made again" if again else "not done"
