"""The threads on which actions and model requests run. All are daemons, so one that hangs cannot hold up an exit."""

from __future__ import annotations

import os
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Lock, Semaphore, Thread, current_thread
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")
Job: TypeAlias = Callable[[], object]  # it must not raise

_IDLE_SECONDS = 10  # after which a thread of the pool ends


def take_within(queue: SimpleQueue[T], seconds: float) -> T:
    """Return the next item of a queue that only this thread takes from. Raises Empty after this long.

    Unless the queue has just been found empty, CPython 3.11's `get` waits for ever if its time runs out as it begins.
    """
    with suppress(Empty):
        return queue.get_nowait()
    return queue.get(timeout=max(seconds, 0))


class SerialThread:
    """Runs jobs one at a time, in order. `give_up` puts a new thread in the place of one that hangs."""

    def __init__(self) -> None:
        self.generation = 0  # how often it has been replaced
        self._process, self._lock = 0, Lock()
        self._unfinished: dict[Job, None] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._unfinished)

    def submit(self, job: Job) -> None:
        if self._process != os.getpid():  # at first, and after a fork
            self._process, self._jobs, self._unfinished = os.getpid(), SimpleQueue[Job | None](), {}
            weakref.finalize(self, self._jobs.put, None)
            self._start()
        if current_thread() is self._thread:  # it would wait for itself
            job()
        else:
            self._unfinished[job] = None
            self._jobs.put(job)

    def give_up(self, job: Job) -> None:
        """If this job is running, leave it to its thread, and go on with another."""
        with self._lock:
            if next(iter(list(self._unfinished)), None) == job:
                del self._unfinished[job]
                self.generation += 1
                self._start()

    def _start(self) -> None:
        arguments = (self._jobs, self._unfinished, self._lock)  # and not `self`, which would never be freed
        self._thread = Thread(target=_work_in_order, args=arguments, name="bdi actions", daemon=True)
        self._thread.start()


def _work_in_order(jobs: SimpleQueue[Job | None], unfinished: dict[Job, None], lock: Lock) -> None:
    while job := jobs.get():
        job()
        with lock:
            if job not in unfinished:
                return
            del unfinished[job]
        del job


def settle(outcome: Future[Any], work: Callable[[], object]) -> None:
    """Give a future the result of some work, or whatever that raises."""
    try:
        result = work()
    except BaseException as error:
        outcome.set_exception(error)
    else:
        outcome.set_result(result)


def run_in_pool(job: Job) -> None:
    """Run a job now, on an idle thread or a new one."""
    jobs, idle = _pool(os.getpid())

    def work() -> None:
        while True:
            try:
                jobs.get(timeout=_IDLE_SECONDS)()
                idle.release()
            except Empty:
                if idle.acquire(blocking=False):
                    return

    jobs.put(job)
    if not idle.acquire(blocking=False):
        Thread(target=work, name="bdi worker", daemon=True).start()


@cache
def _pool(process: int) -> tuple[SimpleQueue[Job], Semaphore]:
    """Return this process's queue of jobs, and its count of idle threads. `ThreadPoolExecutor` has no daemons."""
    return SimpleQueue(), Semaphore(0)


def run_on_loop(awaitable: Awaitable[object], outcome: Future[object]) -> Future[object]:
    """Run an awaitable on the shared event loop, and return `outcome`, which gets its result or whatever it raises."""
    import asyncio  # slow to import, and most agents never need it

    async def run() -> None:
        try:
            outcome.set_result(await awaitable)
        except BaseException as error:
            outcome.set_exception(error)

    asyncio.run_coroutine_threadsafe(run(), _loop(os.getpid()))
    return outcome


@cache
def _loop(process: int) -> AbstractEventLoop:
    """Return this process's event loop. There is only one, so a client that an action keeps stays usable."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    class Daemons(ThreadPoolExecutor):
        def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
            (outcome := Future[Any]()).set_running_or_notify_cancel()
            run_in_pool(lambda: settle(outcome, lambda: work(*arguments, **named)))
            return outcome

    loop = asyncio.new_event_loop()
    loop.set_default_executor(Daemons())  # for `asyncio.to_thread`

    def run() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # a task's; whoever awaits that task gets it too
                loop.run_forever()

    Thread(target=run, name="bdi async actions", daemon=True).start()
    return loop
