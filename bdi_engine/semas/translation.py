"""What a translation gives, in either direction."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.writing import replace_file

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Translation:
    text: str
    notes: tuple[str, ...]  # what has no counterpart on the other side, and what became of it

    def __str__(self) -> str:
        return self.text

    def save(self, output: PathLike, read: Iterable[Path]) -> None:
        if Path(output).resolve() in {path.resolve() for path in read}:
            raise InputError(f"{printable(str(output))} is one of the files to translate. Name another for the result.")
        with replace_file(Path(output)) as stream:
            stream.write(self.text.encode())


def folder_of(output: PathLike | None) -> Path:
    """The folder from which a translation names other files."""
    return Path(os.path.abspath(output)).parent if output else Path.cwd()
