"""Imports an agent's actions on a thread of their own, and starts their calls without waiting for them."""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import Context, copy_context
from datetime import tzinfo
from typing import Any

from bdi_engine.definition.actions import Action, ActionFailed, load_actions
from bdi_engine.definition.importing import forget_siblings
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import DefinitionError
from bdi_engine.rdf.terms import Term
from bdi_engine.spans import Attributes, end_span, is_tracing, make_current, start_span
from bdi_engine.threads import SerialThread, run_in_pool, run_on_loop, settle

_local = threading.local()  # agents that one thread opens share modules, so they share the thread that imported those
_hung = set[Future[object]]()


def has_hung_calls() -> bool:
    """Return whether any call that this process has given up is still running."""
    return bool(_hung)


class ActionRunner:
    """An agent's actions, with `replacements` in place of those of the same name. Raises DefinitionError.

    Those that declare no concurrency run on the thread that imported them. If a call hangs there, the files are
    imported afresh on a new thread, so that nothing of theirs is shared with that call.
    """

    _importer: threading.Thread | None = None  # that last imported any agent's files

    def __init__(self, file: AgentFile, replacements: Mapping[str, Callable[..., Any]]) -> None:
        self._file, self._replacements = file, replacements
        self.actions: dict[str, Action] = {}
        self.context: Context = copy_context()  # the opener's context variables, and those that the files set
        if not hasattr(_local, "thread") or _local.thread.is_busy:
            _local.thread = SerialThread()
        self.thread: SerialThread = _local.thread
        self._generation = self.thread.generation
        if not file.action_files:
            self.actions.update(load_actions(file, replacements))
            return
        imported = Future[object]()
        with _importable_while_importing():
            self.thread.submit(lambda: settle(imported, lambda: self.context.run(self._import)))
            imported.result()

    def _import(self) -> None:
        if ActionRunner._importer is not threading.current_thread():  # what they hold may be bound to that thread
            forget_siblings()
        ActionRunner._importer = threading.current_thread()
        self.actions.update(load_actions(self._file, self._replacements))

    def current(self, name: str) -> Action:
        """Return an action as the present thread has imported it. Call it on that thread. Raises ActionFailed."""
        if self._generation != (generation := self.thread.generation):
            try:
                self._import()
            except DefinitionError as error:
                raise ActionFailed(f"it was not called, for its file could not be imported again: {error}") from None
            self._generation = generation
        return self.actions[name]


class Invocation:
    """One run of an action's function, which starts at once. `outcome` gets its result, or whatever it raises."""

    def __init__(
        self, runner: ActionRunner, name: str, items: Sequence[Mapping[str, Term]], zone: tzinfo, key: str
    ) -> None:
        self._runner, self._action, self._zone, self._key = runner, runner.actions[name], zone, key
        self._items = [{f"?{parameter}": term for parameter, term in arguments.items()} for arguments in items]
        self._is_serial = self._action.policy.concurrency is None
        self.began: float | None = None  # by the monotonic clock. It may queue behind another agent's call.
        self.outcome, self._context = Future[object](), runner.context.copy()
        attributes: Attributes = {"bdi.action": name, "bdi.call.key": key, "bdi.call.items": len(items)}
        if span := start_span(f"call {name}", attributes) if is_tracing() else None:
            self._context.run(make_current, span)
            self.outcome.add_done_callback(lambda outcome: end_span(span, _error_type(outcome)))
        self._span = span
        if self._is_serial:
            runner.thread.submit(self._run)
        elif self._action.is_async:  # which needs no thread to wait on
            self.began = time.monotonic()
            self._context.run(run_on_loop, self._call_async(), self.outcome)
        else:
            run_in_pool(self._run)

    def give_up(self) -> None:
        """Let other calls go on without this one, which may still end. If it still waits its turn, it never begins."""
        if self._span:
            end_span(self._span, "timeout")
        if self._is_serial and not (self.outcome.cancel() or self.outcome.done()):
            self._runner.thread.give_up(self._run)
        _hung.add(self.outcome)
        self.outcome.add_done_callback(_hung.discard)

    def _run(self) -> None:
        self.began = time.monotonic()
        if self.outcome.set_running_or_notify_cancel():
            self._context.run(settle, self.outcome, self._call)

    def _call(self) -> object:
        action = self._runner.current(self._action.name) if self._is_serial else self._action
        returned = action.invoke(action.prepare_all(self._items, self._zone), self._key)
        return run_on_loop(returned, Future()).result() if inspect.isawaitable(returned) else returned

    async def _call_async(self) -> object:
        returned: Any = self._action.invoke(self._action.prepare_all(self._items, self._zone), self._key)
        return await returned


def _error_type(outcome: Future[object]) -> str | None:
    error = None if outcome.cancelled() else outcome.exception()
    return type(error).__name__ if error else None


@contextmanager
def _importable_while_importing() -> Iterator[None]:
    """Let another thread import the modules that this one is in the middle of importing, as this one itself could.

    An action file may import the module that opens its agent. Each thread would then wait for the other.
    """
    frame, specs = sys._getframe(), []
    while frame.f_back:
        frame = frame.f_back
        if getattr(spec := frame.f_globals.get("__spec__"), "_initializing", False):
            specs.append(spec)
            vars(spec)["_initializing"] = False
    try:
        yield
    finally:
        for spec in specs:
            vars(spec)["_initializing"] = True
