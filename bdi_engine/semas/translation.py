"""What a translation gives, in either direction."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.writing import replace_file

PathLike: TypeAlias = str | os.PathLike[str]

_CHECKSUM_NOTE = b" Translated by bdi, which will not overwrite this file once it is edited. Checksum: "


@dataclass(frozen=True)
class Translation:
    """The translated text, with notes on what did not carry over."""

    text: str
    notes: tuple[str, ...]  # what has no counterpart on the other side, and what became of it

    def __str__(self) -> str:
        return self.text

    def save(self, output: PathLike, read: Iterable[Path], comment: bytes) -> None:
        """Write the text with a checksum line, refusing to overwrite a file that was `read` or was edited by hand.

        `comment` is what begins a comment in the text's language.
        """
        if Path(output).resolve() in {path.resolve() for path in read}:
            raise InputError(f"{printable(str(output))} is one of the files to translate. Name another for the result.")
        with suppress(OSError):
            if Path(output).is_file() and _is_hand_written(Path(output).read_bytes(), self.text.encode(), comment):
                raise InputError(
                    f"{printable(str(output))} was written or edited by hand, and would be lost. "
                    "Name another file for the result, or delete that one."
                )
        with replace_file(Path(output)) as stream:
            stream.write(_with_checksum(self.text.encode(), comment))


def _with_checksum(text: bytes, comment: bytes) -> bytes:
    """Add a last line with a checksum, by which an edit is detected."""
    return text + comment + _CHECKSUM_NOTE + sha256(text).hexdigest()[:16].encode() + b"\n"


def _is_hand_written(old: bytes, new: bytes, comment: bytes) -> bool:
    """Return whether an existing file holds anything that someone wrote by hand."""
    old = old.replace(b"\r\n", b"\n")
    return old not in (b"", new, _with_checksum(old.rpartition(comment + _CHECKSUM_NOTE)[0], comment))


def folder_of(output: PathLike | None) -> Path:
    """The folder from which a translation names other files."""
    return Path(os.path.abspath(output)).parent if output else Path.cwd()
