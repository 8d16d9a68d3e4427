"""Resolves a name that a user typed, such as INV-42, to a term of the store."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import quote

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.journal.schema import NamespaceRow
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import XSD, Term, canonical, iri, literal, local_name
from bdi_engine.record.record import Record

_MOST_NAMESPACES = 1000
_GLANCE = 10_000  # statements that are read for a name that no namespace explains
_NAMESPACE = re.compile(r".*[#/:]|")
_MINTED = "<urn:uuid:"
_LITERAL_TYPES = (XSD.string, XSD.integer, XSD.decimal, XSD.date, XSD.dateTime)


class Namespaces:
    """Indexes the namespaces of all things believed in, so that a local name is found without reading the world."""

    def __init__(self, record: Record) -> None:
        self._table = record.journal.namespaces
        self._known = set(record.journal.namespaces.all_keys())

    def note(self, thing: Term) -> None:
        namespace = _NAMESPACE.match(thing)[0] + ">"  # type: ignore[index]
        if thing[0] == "<" and namespace not in self._known and len(self._known) < _MOST_NAMESPACES:
            self._known.add(namespace)
            self._table.put(NamespaceRow(namespace))


def find_thing(record: Record, name: str) -> Term:
    """Return the one term that a name means. Raises InputError if there is none, or several.

    The name is an IRI, a prefixed name or a local name; or a value, such as a date, that some desire is for.
    """
    prefixes = record.prefixes()
    name = unicodedata.normalize("NFC", name.strip())
    found = sorted({term for term in readings(record, name) if is_known(record, term)})
    namespaces, is_local = list(record.journal.namespaces.all_keys()), not re.search("[:/#]", name)
    beyond_the_index = is_local and len(namespaces) >= _MOST_NAMESPACES
    if not found or beyond_the_index:
        # Answers call a thing that an effect made by the first 8 digits of its UUID, which no index has.
        beyond_the_index |= f"{_MINTED}>" in namespaces and bool(re.fullmatch("[0-9a-f]{8}", name))
        statements = record.world.match(None, None, None)
        read = [
            *islice(statements, None if beyond_the_index else _GLANCE),
            *record.background.match(None, None, None),
        ]
        things, made = {term for triple in read for term in triple[::2] if term[0] == "<"}, f"{_MINTED}{name}-"
        found = sorted({*found, *(thing for thing in things if local_name(thing) == name or thing.startswith(made))})
        if not found:
            hint = did_you_mean(name.rpartition(":")[2], map(local_name, sorted(things)[:5000]))
            advice = " If it is only ever a value, give its full IRI." if is_local and any(statements) else ""
            raise InputError(f"The store knows nothing called {printable(name)}{hint}.{advice}")
    if len(found) > 1:
        listed = ", ".join(first_few(found, 20, lambda term: shorten(term, prefixes)))
        raise InputError(f"{printable(name)} could be any of {listed}. Give one of these.")
    return found[0]


def readings(record: Record, name: str) -> Iterator[Term]:
    """Yield every term that a name could mean, whether or not the store knows it."""
    prefixes = record.prefixes()
    prefix, colon, local = name.partition(":")
    addresses = [name.removeprefix("<").removesuffix(">"), record.namespace + name]
    if colon and prefix in prefixes:
        addresses.append(prefixes[prefix] + local)
    elif not colon:
        seen = [namespace[1:-1] for namespace in record.journal.namespaces.all_keys()]
        addresses += [base for base in seen if local_name(f"<{base}>") == name]  # an IRI that ends in a slash
        spellings = (name, quote(name), quote(name, safe=""))
        addresses += [base + spelling for base in {*prefixes.values(), *seen} for spelling in spellings]
    with suppress(ValueError):
        yield from (canonical(literal(name.strip('"'), datatype)) for datatype in _LITERAL_TYPES)
    for address in addresses:
        with suppress(ValueError):
            yield iri(address)
    if re.fullmatch(r"_:b[0-9a-f]+", name):
        yield name


def is_known(record: Record, term: Term) -> bool:
    """Return whether the world, the record or the definition mentions a term."""
    if any(record.journal.desire_things.where(thing=term)):
        return True
    if term[0] == '"':
        return False
    described = (any(graph.match(term, None, None)) for graph in (record.world, record.graph, record.definition))
    return any(described) or any(record.world.match(None, None, term)) or any(record.journal.beliefs.where(about=term))
