"""Calls to Python actions. Each is on disk before it starts, and one whose outcome is unknown is never guessed."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC
from uuid import NAMESPACE_URL, UUID, uuid5

from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.actions import Action, ActionFailed
from bdi_engine.desires.arguments import record_signatures
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.log import CallMade
from bdi_engine.desires.wait_index import CALLING, RESUME, TURN
from bdi_engine.errors import StoreError
from bdi_engine.intentions import rates
from bdi_engine.intentions.batches import Batches
from bdi_engine.intentions.call_log import CallLog, unsure_since
from bdi_engine.intentions.dispatcher import Call, Dispatcher, Ending, Item, lane_of
from bdi_engine.intentions.log_lines import log_call
from bdi_engine.intentions.machine import Event, Failure, Pause
from bdi_engine.intentions.outcomes import outcomes_of, storable_text
from bdi_engine.intentions.recording import move
from bdi_engine.journal.columns import Json
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, OpenCall, Resolution, State
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, canonical

BACKOFF_SECONDS = (0.2, 0.8)  # before an idempotent action's second and third attempt in a run
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 300  # the pause before a refused call is retried doubles
_BEFORE_THE_RESTORE = "this call was begun before the store was restored"
_BELIED = {True: ("returned", "did not happen", "did"), False: ("refused", "happened", "did not")}


def arguments_of(action: Action, bindings: Bindings, forms: Mapping[Term, Term]) -> dict[str, Term]:
    """Return the bound values of an action's parameters, with literals as their source gave them."""
    given = ((name, bindings.get(f"?{name}")) for name in action.parameters)
    return {name: forms.get(term, term) for name, term in given if term}


def is_under_way(frame: IntentionFrame | None) -> bool:
    """Return whether a frame's call is with its action, which has not answered yet."""
    if not (frame and frame.call and frame.state in (State.CALLING, State.REPEATING)):
        return False
    return not frame.call.resolution or "word" in frame.call.resolution


def doubt_abandoned_calls(desires: Desires, dispatcher: Dispatcher) -> None:
    """Leave in doubt the calls that were under way in a program that has stopped. No other may be calling."""
    for desire in map(desires.get, sorted(desires.wait_index.holders(CALLING))):
        if desire.frame and desire.frame.call and desire.frame.call.action not in dispatcher.calls:
            reason = desires.record.journal.actions[desire.frame.call.action].reason
            _leave_in_doubt(desires, desire, reason or "the program stopped during the call")


def _leave_in_doubt(desires: Desires, desire: Desire, reason: str) -> None:
    assert desire.frame
    assert desire.frame.call
    desires.record.journal.actions.update(desire.frame.call.action, outcome="in-doubt", reason=storable_text(reason))
    desires.record.events.note("call", desire.frame.call.action, "in-doubt")
    move(desires, desire, Event.DOUBTED)
    desires.wait(desire, [TURN] if desire.frame.call.idempotent or desire.frame.call.resolution else [])
    for member in (desire, *desires.ancestors(desire)):
        desires.reservations.prolong(member.iri)


def desire_of(desires: Desires, action: ActionRow) -> Desire:
    journal = desires.record.journal
    return desires.get(journal.intentions[journal.executions[action.execution].intention].desire)


class Caller:
    """Records calls for the dispatcher to make, and records how they end."""

    def __init__(self, desires: Desires, runner: ActionRunner, dispatcher: Dispatcher, log: CallLog) -> None:
        self._desires, self._record, self._journal = desires, desires.record, desires.record.journal
        self._runner, self._actions, self._dispatcher, self._log = runner, runner.actions, dispatcher, log
        self.is_real, self.has_results = dispatcher.is_real, dispatcher.has_results
        self.has_filled_a_lane = False  # since the last `send`, so there is little to gain from waiting for more
        self.batches = Batches(desires, runner.actions, dispatcher)
        if definition := desires.versions.current:
            record_signatures(desires.record, definition, runner.actions)

    def wait_for_room(self, desire: Desire, name: str, bindings: Bindings) -> Pause | None:
        """Return the pause that a call of this action, with these values, must make now, if any."""
        if not (action := self._actions.get(name)):
            return None
        if not action.policy.batch:
            return self._wait_for_lane(action)
        group = self.batches.group_of(action, bindings)
        if not desire.frame and None in group.values:  # a task is yet to bind them
            return None
        return None if self.batches.admits(desire, action, group) else Pause(Event.QUEUED, line=group)

    def _wait_for_lane(self, action: Action) -> Pause | None:
        if self.is_real and (until := rates.free_at(self._record, action)) > time.time():
            return Pause(Event.QUEUED, line=action.name, until=until)
        return None if self._dispatcher.has_room(action) else Pause(Event.QUEUED, line=action.name)

    def prepare(self, desire: Desire, frame: IntentionFrame, name: str) -> dict[str, Term] | Pause | Failure:
        """Return an action's arguments, unless it is gone, cannot take them, or the store makes no calls."""
        if not (action := self._actions.get(name)):
            return Failure(f"the agent no longer has the action {name}")
        arguments = arguments_of(action, frame.bindings, frame.forms)
        # In a dry run an earlier call, had it been made, might have given the rest.
        is_whole = self.has_results or not frame.completed or len(arguments) == len(action.parameters)
        if is_whole and (misfit := self._misfit(action, arguments)):
            return Failure(misfit)
        if unsure_since(self._record):
            desire.held_calls = [{"name": name, "arguments": arguments}]
            return Pause(marks=[RESUME])
        return arguments

    def start(self, desire: Desire, frame: IntentionFrame, name: str, arguments: dict[str, Term]) -> Pause:
        """Give a frame's call its key and hand it to the dispatcher, unless it may have been made before a restore."""
        call, action, journal = frame.call, self._actions[name], self._journal
        assert call
        position = self._desires.next_call_position(desire)
        call.position = frame.refusals["position"] if frame.refusals else position
        occasion = journal.desires[desire.iri].start.astimezone(UTC).isoformat() if desire.goal.repeats else ""
        given = sorted(f"{name} {canonical(term)}" for name, term in arguments.items())
        call.key = str(uuid5(UUID(call.position), "\n".join([occasion, name, *given])))
        call.idempotent = action.policy.idempotent
        journal.actions.update(call.action, called=name, key=call.key, arguments=Json.of(arguments))
        if doubt := self._made_before(desire, call, position, is_batched=bool(action.policy.batch)):
            call.idempotent = False
            journal.actions.update(call.action, outcome="in-doubt", reason=f"{doubt}, so it was not made again")
            self._desires.record.events.note("call", call.action, "in-doubt")
            return Pause(Event.DOUBTED)
        self._record.events.note("call", call.action, "started")
        item = Item(desire.iri, call.action, arguments, position)
        if action.policy.batch:
            group = self.batches.group_of(action, frame.bindings)
            self._dispatcher.extend(self.batches.open[group], item)
            self.batches.note_joined(group)
            self.has_filled_a_lane |= not (self.batches.open or self._dispatcher.has_room(action))
        else:
            self._add(action, [item], call.key, _BEFORE_THE_RESTORE if self._log.lost(position) else None)
        return Pause(Event.CALLED, [CALLING])

    def repeat(self, desire: Desire, call: OpenCall) -> Pause:
        """Hand a call in doubt to the dispatcher again, if that is harmless and due."""
        row = self._journal.actions[call.action]
        action, arguments = self._actions.get(row.called or ""), row.arguments.read() if row.arguments else {}
        # If the action's signature has changed, that says nothing of the earlier attempt.
        if not (action and action.policy.idempotent and call.idempotent) or self._misfit(action, arguments):
            return Pause(None)
        if call.action in self._desires.log.attempted or not self.is_real:
            return Pause(None, [TURN])
        if pause := self._wait_for_lane(action):
            return Pause(None, line=pause.line, until=pause.until)
        rows = (
            sorted(self._journal.actions.where(key=row.key), key=lambda one: number_of(one.iri))
            if row.batch_size
            else [row]
        )
        members = [desire_of(self._desires, one) for one in rows]
        calls = [member.frame.call if member.frame else None for member in members]
        is_whole = all(one and one.key == call.key and not one.resolution for one in calls)
        if not is_whole or bool(row.batch_size) != bool(action.policy.batch):  # it could not be the same call again
            for one in filter(None, calls):
                one.idempotent &= one.key != call.key
            return Pause(None)
        items = [
            Item(m.iri, one.iri, one.arguments.read() if one.arguments else {}, None)
            for m, one in zip(members, rows, strict=True)
        ]
        self._add(action, items, call.key, row.reason or "it broke off")
        for member in (member for member in members if member is not desire):
            move(self._desires, member, Event.REPEATED)
            self._desires.wait(member, [CALLING])
        return Pause(Event.REPEATED, [CALLING])

    def retry(self, desire: Desire, frame: IntentionFrame, name: str, outcome: Resolution) -> bool:
        """Set a call that did not happen up to be made again with the same key, and return whether it will be.

        That is at once if a person asked for it, and after a pause if it was refused and its action has retries left.
        """
        assert frame.call
        count, action = frame.refusals["count"] if frame.refusals else 0, self._actions.get(name)
        if outcome.get("again"):
            pause, desire.may_have_acted = 0.0, False
        elif "refusal" in outcome and action and count < action.policy.retries:
            pause, count = min(FIRST_RETRY_SECONDS * 2 ** min(count, 20), LONGEST_RETRY_SECONDS), count + 1
        else:
            return False
        frame.refusals, frame.not_before = {"count": count, "position": frame.call.position}, time.time() + pause
        frame.call = None
        return True

    def note_failure(self, call: OpenCall) -> None:
        """Log that an idempotent call failed.

        A restored store must not take its key for one that is safe to repeat, since a later try may have succeeded.
        """
        if call.idempotent and self.is_real and not call.item_key:
            self._log.note([(call.key, "failed")])

    def send(self, commit: Callable[[bool], None]) -> None:
        """Commit, and then start the calls that were waiting for that. `commit` takes whether it must be synced."""
        self.batches.close_all()
        dispatcher, calls, self.has_filled_a_lane = self._dispatcher, list(self._dispatcher.unsent), False
        for call in calls:
            self._record_start(call)
        commit(bool(calls))
        new = [(call, item) for call in calls for item in call.items if item.position and self.is_real]
        try:
            self._log.note([(call.key, item.position or "") for call, item in new])
        except StoreError:
            for _, item in new:
                reason = f"this call was not made, because {self._log.file} cannot be written"
                _leave_in_doubt(self._desires, self._desires.get(item.desire), reason)
            commit(True)
            raise
        dispatcher.send(self._runner)
        for call in calls:
            if call.rate_number is not None:
                rates.note_start(self._record, call.action, call.rate_number, time.time())

    def _record_start(self, call: Call) -> None:
        """Note when a call begins. A new batch gets its key, now that its items are known."""
        policy, is_new_batch = call.action.policy, not call.key
        call.pauses = list(BACKOFF_SECONDS if policy.idempotent else ())
        call.key = call.key or str(uuid5(NAMESPACE_URL, repr([(one.position, one.arguments) for one in call.items])))
        for item in call.items:
            desire = self._desires.get(item.desire)
            assert desire.frame
            own = desire.frame.call
            assert own
            own.began, own.timeout = time.time(), policy.timeout
            self._desires.log.calls.append(
                CallMade(desire, call.action.name, item.arguments, item is not call.items[0])
            )
            if is_new_batch:
                own.item_key, own.key = own.key, call.key
                self._journal.actions.update(item.node, key=call.key, batch_size=len(call.items))

    def collect(self) -> Iterator[Desire]:
        """Record the outcomes that have come in, and yield the desires that can go on."""
        for ending in self._dispatcher.collect(self._runner):
            call, outcomes = ending.call, outcomes_of(ending)
            if not ending.is_late:
                if isinstance(outcomes[0], str) and call.pauses and self._open_call(call.items[0]):
                    self._attempt_again(call, outcomes[0])
                    continue
                self._end(call)
            # All of a batch is settled before any of it goes on, since that may come to look at another item.
            pairs = zip(call.items, outcomes, strict=True)
            yield from [
                self._desires.get(item.desire) for item, outcome in pairs if self._settle(ending, item, outcome)
            ]

    def _open_call(self, item: Item) -> OpenCall | None:
        frame = self._desires.get(item.desire).frame
        return frame.call if frame and frame.call and frame.call.action == item.node else None

    def _settle(self, ending: Ending, item: Item, outcome: Resolution | str) -> bool:
        """Record what an attempt means for one item, and return whether its desire can go on."""
        desire, own = self._desires.get(item.desire), self._open_call(item)
        if isinstance(outcome, str):
            if is_news := own is not None and not ending.is_late:
                _leave_in_doubt(self._desires, desire, outcome)
            return is_news
        if own:
            own.resolution = outcome
            if (repeat := self._dispatcher.calls.get(item.node)) and repeat.due and not repeat.invocation:
                self._end(repeat)
        elif self._journal.actions[item.node].outcome == ("failed" if outcome["done"] else "done"):
            ended, said, truth = _BELIED[outcome["done"]]
            remark = f"{ending.call.action.name} {ended} after a person had said that the call {said}"
            self._journal.actions.update(item.node, reason=f"{remark}, so it {truth} take effect")
            self._desires.log.wrong_answers.append((desire, f"{remark}. Its key is {ending.call.key}"))
        return own is not None

    def _made_before(self, desire: Desire, call: OpenCall, position: str, *, is_batched: bool) -> str | None:
        """Why a call may have been made already, unless to repeat it is harmless."""
        if lost := self._log.lost(position):
            if is_batched:
                return f"{_BEFORE_THE_RESTORE}, in a batch with the key {lost.key}"
            if lost.key != call.key:
                return f"another call was begun in its place before the store was restored, with the key {lost.key}"
            return None if call.idempotent and not lost.failed else _BEFORE_THE_RESTORE
        if desire.may_have_acted:
            return "a person said that this call may have been made before the store was restored"
        return None

    def _add(self, action: Action, items: list[Item], key: str, doubt: str | None) -> None:
        desires = self._desires
        new = Call(action, items, desires.evaluation.zone, key, doubt)
        new.rate_number = rates.count_call(self._record, action, time.time()) if self.is_real else None
        self._dispatcher.add(new)
        if not self._dispatcher.has_room(action):
            for name in self._sharing_a_lane(action):
                desires.lines.close(name)
            self.has_filled_a_lane = True

    def _attempt_again(self, call: Call, doubt: str) -> None:
        start = max(time.time() + call.pauses.pop(0), rates.free_at(self._record, call.action))
        rates.count_call(self._record, call.action, start)
        call.doubt = doubt
        log_call(self._record, call.items[0].node, logging.WARNING, "is made again", "repeated", doubt)
        for own in filter(None, map(self._open_call, call.items)):
            own.began = start
        self._dispatcher.repeat(call, start - time.time())

    def _end(self, call: Call) -> None:
        self._dispatcher.remove(call)
        self._desires.log.attempted.update(item.node for item in call.items)
        for name in self._sharing_a_lane(call.action):
            self._desires.lines.open(name)

    def _sharing_a_lane(self, action: Action) -> list[str]:
        """Return the actions that take turns with this one. Each has a line of its name."""
        return [name for name, other in self._actions.items() if lane_of(other) == lane_of(action)]

    def _misfit(self, action: Action, arguments: dict[str, Term]) -> str | None:
        """Return why an action cannot take these arguments, if it cannot."""
        try:
            action.prepare({f"?{name}": term for name, term in arguments.items()}, self._desires.evaluation.zone)
        except ActionFailed as error:
            return str(error)
        return None
