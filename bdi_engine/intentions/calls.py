"""Calls to Python actions. Each is on disk before it starts, and one whose outcome is unknown is never guessed."""

import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC
from uuid import UUID, uuid5

from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.actions import Action, ActionFailed, results_of
from bdi_engine.desires.arguments import record_signatures
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.log import CallMade
from bdi_engine.desires.wait_index import CALLING, RESUME, TURN
from bdi_engine.errors import StoreError
from bdi_engine.intentions import rates
from bdi_engine.intentions.call_log import CallLog, unsure_since
from bdi_engine.intentions.dispatcher import Call, Dispatcher, Ending, lane_of
from bdi_engine.intentions.machine import Event, Failure, Pause
from bdi_engine.intentions.recording import move
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import OpenCall, Resolution, State
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, canonical

BACKOFF_SECONDS = (0.2, 0.8)  # before an idempotent action's second and third attempt in a run
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 300  # the pause before a refused call is retried doubles
_BEFORE_THE_RESTORE = "this call was begun before the store was restored"
_REFUSED_AGAIN = "; a repeat was refused, which says nothing of that attempt"


def arguments_of(action: Action, bindings: Bindings, forms: Mapping[Term, Term]) -> dict[str, Term]:
    """Return the bound values of an action's parameters, with literals as their source gave them."""
    given = ((name, bindings.get(f"?{name}")) for name in action.parameters)
    return {name: forms.get(term, term) for name, term in given if term}


def storable_text(text: str) -> str:
    """Return text cut if it is long, and without the lone surrogates that an exception may hold."""
    if len(text) > 2000:
        text = f"{text[:2000]}... (cut: {len(text) - 2000:,} more characters)"
    return text.encode(errors="replace").decode()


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
    move(desires, desire, Event.DOUBTED)
    desires.wait(desire, [TURN] if desire.frame.call.idempotent or desire.frame.call.resolution else [])
    for member in (desire, *desires.ancestors(desire)):
        desires.reservations.prolong(member.iri)


def _is_the_actions_own(error: BaseException) -> bool:
    """Return whether an exception means that the action broke off, and not that the program is to stop."""
    from asyncio import CancelledError  # slow to import, and most runs never need it

    return isinstance(error, Exception | SystemExit | CancelledError)


class Caller:
    """Records calls for the dispatcher to make, and records how they end."""

    def __init__(self, desires: Desires, runner: ActionRunner, dispatcher: Dispatcher, log: CallLog) -> None:
        self._desires, self._record, self._journal = desires, desires.record, desires.record.journal
        self._runner, self._actions, self._dispatcher, self._log = runner, runner.actions, dispatcher, log
        self.is_real = dispatcher.is_real
        self.has_filled_a_lane = False  # since the last `send`, so there is little to gain from waiting for more
        if definition := desires.versions.current:
            record_signatures(desires.record, definition, runner.actions)

    def wait_for_room(self, name: str) -> Pause | None:
        """Return the pause that a call of this action must make now, if any."""
        if not (action := self._actions.get(name)):
            return None
        if self.is_real and (until := rates.free_at(self._record, action)) > time.time():
            return Pause(Event.QUEUED, line=name, until=until)
        return None if self._dispatcher.has_room(action) else Pause(Event.QUEUED, line=name)

    def prepare(self, desire: Desire, frame: IntentionFrame, name: str) -> dict[str, Term] | Pause | Failure:
        """Return an action's arguments, unless it is gone, cannot take them, or the store makes no calls."""
        if not (action := self._actions.get(name)):
            return Failure(f"the agent no longer has the action {name}")
        arguments = arguments_of(action, frame.bindings, frame.forms)
        # In a dry run an earlier call, had it been made, might have given the rest.
        is_whole = self.is_real or not frame.completed or len(arguments) == len(action.parameters)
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
        if doubt := self._made_before(desire, call, position):
            call.idempotent = False
            journal.actions.update(call.action, outcome="in-doubt", reason=f"{doubt}, so it was not made again")
            return Pause(Event.DOUBTED)
        self._add(desire, call, action, arguments, position, _BEFORE_THE_RESTORE if self._log.lost(position) else None)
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
        if pause := self.wait_for_room(action.name):
            return Pause(None, line=pause.line, until=pause.until)
        self._add(desire, call, action, arguments, None, row.reason or "it broke off")
        return Pause(Event.REPEATED, [CALLING])

    def retry(self, frame: IntentionFrame, name: str) -> bool:
        """Set a refused call up to be made again after a pause, if its action has retries left. Return whether."""
        assert frame.call
        count, action = frame.refusals["count"] if frame.refusals else 0, self._actions.get(name)
        if not action or count >= action.policy.retries:
            return False
        frame.refusals = {"count": count + 1, "position": frame.call.position}
        frame.not_before = time.time() + min(FIRST_RETRY_SECONDS * 2 ** min(count, 20), LONGEST_RETRY_SECONDS)
        frame.call = None
        return True

    def note_failure(self, call: OpenCall) -> None:
        """Log that an idempotent call failed.

        A restored store must not take its key for one that is safe to repeat, since a later try may have succeeded.
        """
        if call.idempotent and self.is_real:
            self._log.note([(call.key, "failed")])

    def send(self, commit: Callable[[bool], None]) -> None:
        """Commit, and then start the calls that were waiting for that. `commit` takes whether it must be synced."""
        dispatcher, calls, self.has_filled_a_lane = self._dispatcher, list(self._dispatcher.unsent), False
        commit(bool(calls))
        try:
            self._log.note([(call.key, call.position) for call in calls if call.position and self.is_real])
        except StoreError:
            for call in (call for call in calls if call.position):
                reason = f"this call was not made, because {self._log.file} cannot be written"
                _leave_in_doubt(self._desires, self._desires.get(call.desire), reason)
            commit(True)
            raise
        dispatcher.send(self._runner)
        for call in calls:
            if call.rate_place is not None:
                rates.note_start(self._record, call.action, call.rate_place, time.time())

    def collect(self) -> Iterator[Desire]:
        """Record the outcomes that have come in, and yield the desires that can go on."""
        for ending in self._dispatcher.collect(self._runner):
            call, desire = ending.call, self._desires.get(ending.call.desire)
            is_open = desire.frame and desire.frame.call and desire.frame.call.action == call.node
            outcome = self._outcome(ending)
            if not ending.is_late:
                if is_open and isinstance(outcome, str) and call.pauses:
                    self._attempt_again(call, outcome)
                    continue
                self._end(call)
            if isinstance(outcome, str):
                if is_open and not ending.is_late:
                    _leave_in_doubt(self._desires, desire, outcome)
                    yield desire
            elif is_open:
                assert desire.frame
                assert desire.frame.call
                desire.frame.call.resolution = outcome
                if (repeat := self._dispatcher.calls.get(call.node)) and repeat.due and not repeat.invocation:
                    self._end(repeat)
                yield desire
            elif outcome["done"] and self._journal.actions[call.node].outcome == "failed":
                self._note_wrong_answer(desire, call)

    def _outcome(self, ending: Ending) -> Resolution | str:
        """Return what an attempt has settled, or else why the call is in doubt."""
        call, name = ending.call, ending.call.action.name
        if not ending.outcome:
            return f"{name} did not return within its time limit of {call.action.policy.timeout:g} s"
        if isinstance(error := ending.outcome.exception(), ActionFailed):
            said = f": {error}" if str(error) else ""
            if call.doubt is None and not (ending.is_late and call.action.policy.idempotent):
                return {"done": False, "results": {}, "refusal": storable_text(f"{name} refused{said}")}
            return (call.doubt or "").partition(_REFUSED_AGAIN)[0] + _REFUSED_AGAIN + said
        if error and not (ending.is_late or _is_the_actions_own(error)):
            raise error
        if error:
            return f"{name} raised {type(error).__name__}: {error}".removesuffix(": ")
        try:
            return {"done": True, "results": results_of(ending.outcome.result())}
        except ValueError as fault:
            call.pauses = []  # it would return the same again
            return f"{name} returned, but {fault}"

    def _note_wrong_answer(self, desire: Desire, call: Call) -> None:
        """Report that a call has returned after a person said that it did not happen."""
        remark = f"{call.action.name} returned after a person had said that the call did not happen"
        self._journal.actions.update(call.node, reason=f"{remark}, so it did take effect")
        self._desires.log.wrong_answers.append((desire, f"{remark}. Its key is {call.key}"))

    def _made_before(self, desire: Desire, call: OpenCall, position: str) -> str | None:
        """Why a call may have been made already, unless to repeat it is harmless."""
        if lost := self._log.lost(position):
            if lost.key != call.key:
                return f"another call was begun in its place before the store was restored, with the key {lost.key}"
            return None if call.idempotent and not lost.failed else _BEFORE_THE_RESTORE
        if desire.may_have_acted:
            return "a person said that this call may have been made before the store was restored"
        return None

    def _add(
        self,
        desire: Desire,
        call: OpenCall,
        action: Action,
        arguments: dict[str, Term],
        position: str | None,
        doubt: str | None,
    ) -> None:
        desires = self._desires
        call.began, call.timeout = time.time(), action.policy.timeout
        new = Call(desire.iri, call.action, action, arguments, desires.evaluation.zone, call.key, position, doubt)
        new.pauses = list(BACKOFF_SECONDS if call.idempotent else ())
        new.rate_place = rates.take_place(self._record, action, call.began) if self.is_real else None
        desires.log.calls.append(CallMade(desire, action.name, arguments))
        self._dispatcher.add(new)
        if not self._dispatcher.has_room(action):
            for name in self._sharing_a_lane(action):
                desires.lines.close(name)
            self.has_filled_a_lane = True

    def _attempt_again(self, call: Call, doubt: str) -> None:
        start = max(time.time() + call.pauses.pop(0), rates.free_at(self._record, call.action))
        rates.take_place(self._record, call.action, start)
        call.doubt = doubt
        self._dispatcher.repeat(call, start - time.time())

    def _end(self, call: Call) -> None:
        self._dispatcher.remove(call)
        self._desires.log.attempted.add(call.node)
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
