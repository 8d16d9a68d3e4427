"""What can be wrong with a file, and the limits on one."""

import re

MAX_BYTES = 1 << 30  # of a file, before and after decompression
MAX_STATEMENTS = 10_000_000
MAX_NESTING = 200  # of XML elements, and of JSON objects and arrays
MAX_BRACKETS = 10_000  # open at once in Turtle, where some tools write a list as nested blank nodes
MAX_ENTITIES = 1_000


def max_expansion(size: int) -> int:
    """The text that a file may stand for once its prefixes and entities are written out."""
    return min(4 * MAX_BYTES, (64 << 20) + 200 * size)


class Fault(Exception):
    """An error in a file. Its message lacks the file's name. `foreign`: the file may be in another format."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None, *, foreign: bool = False):
        super().__init__(message)
        self.line, self.column, self.foreign = line, column, foreign

    @classmethod
    def at(cls, message: str, before: str) -> "Fault":
        """A fault that follows the text `before`."""
        return cls(message, before.count("\n") + 1, len(before) - before.rfind("\n"))

    @classmethod
    def from_oxigraph(cls, error: SyntaxError, *, foreign: bool = False) -> "Fault":
        message = re.sub(r"^Parser error (?:at|between) line [^:]*: ", "", error.msg)
        if message.startswith("No scheme found"):
            message = "an IRI is relative, and there is no base to resolve it against"
        return cls(message, error.lineno, error.offset, foreign=foreign)
