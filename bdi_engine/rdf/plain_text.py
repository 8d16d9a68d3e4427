"""Text that is not RDF, such as a query or rules, read with the same limits and messages as RDF."""

from pathlib import Path

from bdi_engine.errors import InputError
from bdi_engine.rdf.files import decode, file_bytes
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.syntax.faults import MAX_BYTES, Fault


def read_plain_text(path: Path, most: int = MAX_BYTES) -> str:
    return plain_text(file_bytes(path, most), str(path))


def plain_text(data: bytes, name: str) -> str:
    try:
        return decode(data).replace("\r\n", "\n").replace("\r", "\n")
    except Fault as fault:
        raise InputError(printable(f"{name}: {fault}.")) from None
