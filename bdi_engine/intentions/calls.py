"""Calls to Python actions. Each is on disk before it starts, and one whose outcome is unknown is never guessed."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC
from uuid import UUID, uuid5

from bdi_engine.definition.actions import Action, ActionFailed, results_of
from bdi_engine.desires.arguments import record_signatures
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.log import CallMade
from bdi_engine.desires.wait_index import RESUME, TURN
from bdi_engine.errors import StoreError
from bdi_engine.intentions.call_log import CallLog, unsure_since
from bdi_engine.intentions.signals import Paused, TaskFailed
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import ClaimedSlotRow, OpenCall
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, canonical
from bdi_engine.record.vocabulary import Status

BACKOFF_SECONDS = (0.2, 0.8)  # before an idempotent action's second and third attempt in a run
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


def _is_the_actions_own(error: BaseException) -> bool:
    """Return whether an exception means that the action broke off, and not that the program is to stop."""
    from asyncio import CancelledError  # slow to import, and most runs never need it

    return isinstance(error, Exception | SystemExit | CancelledError)


class Caller:
    """Records and makes calls. With no `commit`, this is a dry run, in which every call succeeds without being made."""

    def __init__(
        self,
        desires: Desires,
        actions: Mapping[str, Action],
        commit: Callable[[], None] | None,
        tick: Callable[[], None],
        log: CallLog,
    ) -> None:
        self._desires, self._record, self._actions, self._commit = desires, desires.record, actions, commit
        self._journal, self._attempted = desires.record.journal, desires.log.attempted
        self._tick, self._log = tick, log
        self.is_real = commit is not None
        self.has_unsaved_outcome = False
        if definition := desires.versions.current:
            record_signatures(desires.record, definition, actions)

    def prepare(self, name: str, frame: IntentionFrame) -> tuple[Action, dict[str, Term]]:
        """Return an action and its arguments. Raises TaskFailed if it is gone, or cannot take them."""
        if name not in self._actions:
            raise TaskFailed(f"the agent no longer has the action {name}")
        arguments = arguments_of(self._actions[name], frame.bindings, frame.forms)
        if not self.is_real and frame.completed and len(arguments) < len(self._actions[name].parameters):
            return self._actions[name], arguments  # an earlier call, had it been made, might have given the rest
        try:
            self._python_values(self._actions[name], arguments)
        except ActionFailed as error:
            raise TaskFailed(str(error)) from None
        return self._actions[name], arguments

    def hold_if_unsure(self, desire: Desire, action: Action, arguments: dict[str, Term]) -> None:
        """Raise Paused if the store was restored or copied, and cannot know which calls it has missed."""
        if unsure_since(self._record):
            desire.held_calls = [{"name": action.name, "arguments": arguments}]
            raise Paused([RESUME])

    def start(
        self, desire: Desire, call: OpenCall, action: Action, arguments: dict[str, Term], slots: Iterable[str]
    ) -> Bindings:
        """Give a call its key, record it and make it, unless it may have been made before a restore.

        No other task may set the functional `slots` until its outcome is known.
        """
        journal, position = self._journal, self._desires.next_call_position(desire)
        occasion = journal.desires[desire.iri].start.astimezone(UTC).isoformat() if desire.goal.repeats else ""
        given = sorted(f"{name} {canonical(term)}" for name, term in arguments.items())
        call.key = str(uuid5(UUID(position), "\n".join([occasion, action.name, *given])))
        journal.actions.update(call.action, called=action.name, key=call.key, arguments=Json.of(arguments))
        doubt = self._made_before(desire, call, position)
        for slot in slots if doubt or self.is_real else ():  # in a dry run, the call succeeds at once
            journal.claimed_slots.put(ClaimedSlotRow(slot, desire.iri))
        if doubt:
            call.idempotent = False
            self._leave_in_doubt(desire, call, f"{doubt}, so it was not made again")
            raise Paused
        self._desires.log.calls.append(CallMade(desire, action.name, arguments))
        if self._commit is None:
            return {}
        self._desires.set_status(desire, Status.IN_DOUBT, provisional=True)
        self._commit()
        try:
            self._log.note(call.key, position)
        except StoreError:
            self._leave_in_doubt(desire, call, f"this call was not made, because {self._log.file} cannot be written")
            self._commit()
            raise
        return self._invoke(desire, call, action, arguments, _BEFORE_THE_RESTORE if self._log.lost(position) else None)

    def note_failure(self, call: OpenCall) -> None:
        """Log that an idempotent call failed.

        A restored store must not take its key for one that is safe to repeat, since a later try may have succeeded.
        """
        if call.idempotent and self.is_real:
            self._log.note(call.key, "failed")

    def _made_before(self, desire: Desire, call: OpenCall, position: str) -> str | None:
        """Why a call may have been made already, unless to repeat it is harmless."""
        if lost := self._log.lost(position):
            if lost.key != call.key:
                return f"another call was begun in its place before the store was restored, with the key {lost.key}"
            return None if call.idempotent and not lost.failed else _BEFORE_THE_RESTORE
        if desire.may_have_acted:
            return "a person said that this call may have been made before the store was restored"
        return None

    def resume(self, desire: Desire, call: OpenCall) -> Bindings:
        """Go on with a call that was left in doubt."""
        rows = self._journal.actions
        if call.resolution:
            rows.update(call.action, answers=(call.resolution["word"],))
            if not call.resolution["done"]:
                raise TaskFailed("a person said that the call did not happen")
            return dict(call.resolution["results"])
        if rows[call.action].outcome == "started":
            desire.status = Status.ACTIVE  # patterns never heard of the provisional status
            self._leave_in_doubt(desire, call, "the program stopped during the call")
        row = rows[call.action]
        action = self._actions.get(row.called or "")
        if not (action and action.idempotent and call.idempotent):
            raise Paused
        if call.action in self._attempted or self._commit is None:
            raise Paused([TURN])
        arguments = row.arguments.read() if row.arguments else {}
        try:
            self._python_values(action, arguments)
        except ActionFailed:
            raise Paused from None  # the action's signature changed, which says nothing of the earlier attempt
        self._desires.log.calls.append(CallMade(desire, action.name, arguments))
        self._commit()
        return self._invoke(desire, call, action, arguments, row.reason or "it broke off")

    def _python_values(self, action: Action, arguments: dict[str, Term]) -> dict[str, object]:
        return action.prepare({f"?{name}": term for name, term in arguments.items()}, self._desires.evaluation.zone)

    def _invoke(
        self, desire: Desire, call: OpenCall, action: Action, arguments: dict[str, Term], doubt: str | None
    ) -> Bindings:
        """Call the action, more than once if it is idempotent, and return its results. Raises Paused or TaskFailed.

        `doubt` says why an earlier attempt may have taken effect, if there was one.
        """
        self._attempted.add(call.action)
        self.has_unsaved_outcome = True
        waits = list(BACKOFF_SECONDS if call.idempotent else ())
        while True:
            try:
                returned = action.invoke(self._python_values(action, arguments), call.key)
                break
            except ActionFailed as error:
                said = f": {error}" if str(error) else ""
                if doubt is None:
                    raise TaskFailed(f"{action.name} refused{said}") from None
                doubt = doubt.partition(_REFUSED_AGAIN)[0] + _REFUSED_AGAIN + said
            except BaseException as error:
                if not _is_the_actions_own(error):
                    raise
                doubt = f"{action.name} raised {type(error).__name__}: {error}".removesuffix(": ")
            finally:
                self._tick()
            if not waits:
                self._leave_in_doubt(desire, call, doubt)
                raise Paused([TURN] if call.idempotent else [])
            time.sleep(waits.pop(0))
        try:
            return results_of(returned)
        except ValueError as error:
            self._leave_in_doubt(desire, call, f"{action.name} returned, but {error}")
            raise Paused([TURN] if call.idempotent else []) from None

    def _leave_in_doubt(self, desire: Desire, call: OpenCall, reason: str) -> None:
        self._journal.actions.update(call.action, outcome="in-doubt", reason=storable_text(reason))
        self._desires.set_status(desire, Status.IN_DOUBT)
