"""A process that answers reads from snapshots, one at a time, and can be killed in the middle of one."""

import math
import signal
import sys
import traceback
from contextlib import closing, suppress

from bdi_engine.errors import BdiError
from bdi_engine.live.following import FollowingReader
from bdi_engine.live.limits import MEGABYTE, Limits
from bdi_engine.live.pipes import framed, receive, to_parent
from bdi_engine.sharing.minds import SnapshotMind

_GRACE = 5  # seconds past the time limit


def main() -> None:
    incoming, outgoing = to_parent()
    with suppress(EOFError, BrokenPipeError):
        folder, limits = receive(incoming)
        _bound_memory(limits)
        with closing(SnapshotMind(folder)) as mind:
            reader, answer = FollowingReader(mind), framed(None)
            while True:
                outgoing.write(answer)
                outgoing.flush()
                del answer
                _die_in(0)
                function, arguments, options = receive(incoming)
                _die_in(math.ceil(limits.seconds) + _GRACE)
                try:
                    mind.follow()
                    answer = framed(function(reader, *arguments, **options))
                    if len(answer) > limits.bytes:
                        raise limits.answer_too_large()
                except BdiError as error:
                    answer = framed(error)
                except MemoryError:
                    sys.exit(signal.SIGABRT)  # as Oxigraph ends when it is the one to run out
                except Exception as error:
                    traceback.print_exc()
                    answer = framed(RuntimeError(f"{type(error).__name__} in a reader"))


def _bound_memory(limits: Limits) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory * MEGABYTE,) * 2)


def _die_in(seconds: int) -> None:
    """In case whoever would have killed this process has been killed first."""
    if sys.platform != "win32":
        signal.alarm(seconds)


if __name__ == "__main__":
    main()
