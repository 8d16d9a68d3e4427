"""How much one request may take."""

from dataclasses import dataclass

from bdi_engine.errors import BdiError

MEGABYTE = 1 << 20


class LimitError(BdiError):
    """A request was stopped, or never had its turn. Nothing was changed."""


def too_busy() -> LimitError:
    return LimitError("The agent has been busy for too long. Nothing was changed; try again.")


@dataclass(frozen=True)
class Limits:
    """The limits on one request, and the error for each."""

    seconds: float = 30
    memory: int = 2048  # megabytes, for the process that answers a read
    size: int = 100  # megabytes, of a load or an answer

    @property
    def bytes(self) -> int:
        return self.size * MEGABYTE

    def out_of_time(self) -> LimitError:
        return LimitError(
            f"The request was stopped at the limit of {self.seconds:g} seconds. Ask for less, or raise --time-limit."
        )

    def out_of_memory(self) -> LimitError:
        return LimitError(
            f"The process that was answering has ended, most likely at the limit of {self.memory:,} MB of memory. "
            "Ask for less, or raise --memory-limit."
        )

    def answer_too_large(self) -> LimitError:
        return LimitError(f"The answer is larger than the limit of {self.size:,} MB. Use LIMIT, or raise --size-limit.")
