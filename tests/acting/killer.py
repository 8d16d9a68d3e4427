"""Kills an agent at a random moment of one phase of its work.

`Killer` starts this module as a process that forks each victim, since starting Python takes longer than most phases.
That process never opens a store, because RocksDB's threads do not survive a fork. A victim reports through a pipe when
its phase begins and ends, so it is known where each kill landed.
"""

import contextlib
import importlib
import json
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.acting import bank
from tests.needs import ROOT
from tests.stories import NOW, values

PATIENCE = 120  # seconds for a victim to reach its phase, or to finish one that is only timed
MOST_MISSES = 200  # in a row


class Killer:
    """`tally` counts the kills `inside` a phase, those `early` (it had written nothing), and the victims `spared`."""

    def __init__(self, seed):
        self.tally, self._draw = Counter(), random.Random(seed)
        self._misses, self._window = 0, None

    def __enter__(self):
        command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
        self._forker = subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True)
        return self

    def __exit__(self, *exception):
        self._forker.communicate()

    def kill_during(self, phase, folder):
        """Whether the kill landed inside. The first two victims are spared, to load the modules and time the phase."""
        number = self.tally.total()
        delay = self._draw.uniform(0, self._window) if number > 1 else PATIENCE
        print(json.dumps([phase, str(folder), number, delay]), file=self._forker.stdin, flush=True)
        landed, seconds = json.loads(self._forker.stdout.readline())
        assert landed != "failed", f"victim {number} failed or hung in {phase}; see its standard error"
        self.tally[landed] += 1
        # The window grows until a victim outruns it, so that kills reach the very end of the phase.
        self._window = 1.05 * (seconds if landed == "spared" else self._window)
        self._misses = 0 if landed == "inside" else self._misses + 1
        assert self._misses < MOST_MISSES, f"the kills do not land inside {phase}: {self.tally}"
        return landed == "inside"


def drop_projection(store):
    if (store / "rdf").exists():
        shutil.rmtree(store / "rdf")


# What a victim does. `phase(folder)` encloses the part to be killed, which must write to that folder if one is given.


def paying(home, number, phase):
    with bank.open_clerk(home) as clerk:
        bank.resolve_doubts(clerk, home)
        bank.receive_bills(clerk, f"r{number}")
        with phase(home):
            clerk.run()


def paying_at_once(home, number, phase, rounds=2):
    """It never closes its agent, so even a victim that is spared leaves calls in flight."""
    busy = bank.BusyBank(home, seed=number)
    clerk = bank.open_clerk(home, actions={"pay": busy.pay})
    bank.resolve_doubts(clerk, home)
    bank.receive_bills(clerk, f"r{number}", busy.ROOM + rounds * (busy.ROOM - busy.IN_FLIGHT))
    threading.Thread(target=clerk.run, daemon=True).start()
    busy.fill()
    with phase(None):
        for _ in range(rounds):
            busy.answer_a_few()
            busy.fill()


def catching_up(home, number, phase, lose_projection=False):
    store = home / "store"
    with bank.open_clerk(home) as clerk:
        bank.receive_bills(clerk, f"r{number}")
        clerk.run()
    if lose_projection:
        drop_projection(store)
    with bank.open_clerk(home) as clerk, phase(store / "rdf" if (store / "journal.sqlite").exists() else None):
        assert f"r{number}n0" in values(clerk, '?desire eng:about ?x ; eng:status "achieved" . ?x :settled true')


def rebuilding(home, number, phase):
    catching_up(home, number, phase, lose_projection=True)


def migrating(folder, number, phase):
    with phase(folder):
        clerk = bank.open_clerk(folder, NOW)
    clerk.close()


PHASES = {work.__name__: work for work in (paying, paying_at_once, catching_up, rebuilding, migrating)}


def _fingerprint(folder):
    files = {path: path.stat() for path in Path(folder).rglob("*") if path.is_file()}
    return hash(frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in files.items()))


def _be_victim(work, folder, number, pipe):
    def report(*words):
        print(json.dumps(words), file=pipe, flush=True)

    @contextlib.contextmanager
    def phase(written):
        began = (str(written), _fingerprint(written)) if written else (None, None)
        report(*began, time.monotonic())
        yield
        report(time.monotonic())

    try:
        os.dup2(2, 1)  # standard output carries the answers to `Killer`
        work(folder, number, phase)
        report(*(name for name, module in list(sys.modules.items()) if getattr(module, "__spec__", None)))
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _fork_and_kill(name, folder, number, delay):
    """Where the kill landed and, if the victim was spared, the seconds that its phase took."""
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        _be_victim(PHASES[name], Path(folder), number, os.fdopen(writing, "w"))
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:

        def hear(seconds):
            return select.select([pipe], [], [], max(0, seconds))[0] and json.loads(pipe.readline() or "[]")

        began = hear(PATIENCE)
        ended = began and hear(began[-1] + delay - time.monotonic())
        modules = ended and hear(PATIENCE)
        os.kill(victim, signal.SIGKILL)  # not yet waited for, so the id is still its own
        status = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
        late = not ended and pipe.readline()
    if not modules and (not began or ended or delay == PATIENCE or status not in (0, -signal.SIGKILL)):
        return "failed", None
    for module in set(modules or ()) - set(sys.modules):
        with contextlib.suppress(ImportError):  # an agent's actions are not found by name
            importlib.import_module(module)
    written, before, start = began
    if ended or late:
        return "spared", (ended or json.loads(late))[0] - start
    return "early" if written and _fingerprint(written) == before else "inside", None


if __name__ == "__main__":
    os.environ["BANK_DELAY"] = "0.002"
    for request in sys.stdin:
        print(json.dumps(_fork_and_kill(*json.loads(request))), flush=True)
