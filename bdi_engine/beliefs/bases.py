"""Keeps relative IRIs the same when files move: each is resolved against where the store first saw its file."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.ledger import source_key
from bdi_engine.definition.building import build
from bdi_engine.definition.model import AgentFile
from bdi_engine.rdf.blank_nodes import relabel
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.formats import format_of
from bdi_engine.rdf.terms import Term, Triple, text_of
from bdi_engine.record.vocabulary import ENG

_ADDRESS = re.compile(r'file:///[^\s<>"\\]*')


class Bases:
    """A file's *base* is the address that it had then. The index has it for each source that uses relative IRIs."""

    def __init__(self, beliefs: Beliefs, store: Path | None) -> None:
        self._ledger, self._record = beliefs.ledger, beliefs.record
        self._home = Path(os.path.abspath(store)).parent.as_uri().rstrip("/") + "/" if store else "file:///"

    def of_sources(self, sources: Mapping[str, Sequence[Content]], *, append: bool) -> dict[str, list[Content]]:
        """Return the same inputs, whose documents will have the IRIs that the store knows."""
        found: dict[str, list[Content]] = {}
        for name, contents in sources.items():
            key = source_key("load", name)
            # A whole file stands for the one before it, whatever its name. Parts and additions do not.
            is_whole = len(contents) == 1 and not append
            if is_whole and contents[0].address:
                self._note_name(key, contents[0].address)
            found[name] = [each.changed_by(partial(self._document, key, each.address, is_whole)) for each in contents]
        return found

    def of_agent(self, file: AgentFile) -> AgentFile:
        """Return an agent file whose patterns, guardrails and background have the IRIs that the store knows."""
        record, stored = self._record, file.definition.stored
        used = {*_ADDRESS.findall(stored), *_addresses(file.background)}
        if not (used and file.path):
            return file

        def earlier() -> set[str]:
            text = record.text(record.header["definition"], ENG.text) if "definition" in record.header else None
            return {*_ADDRESS.findall(text or ""), *_addresses(record.background.match(None, None, None))}

        self._note_name(ENG.store, address := Path(os.path.abspath(file.path)).as_uri())
        move = self._mover(ENG.store, address, used, earlier, is_whole=True)
        if all(move(each) == each for each in used):
            return file
        background = [_moved(triple, move) for triple in file.background]
        labels = relabel(background)
        return replace(
            file,
            definition=build(_ADDRESS.sub(lambda found: json.dumps(move(found[0]))[1:-1], stored)),
            background=tuple(sorted((labels.get(s, s), p, labels.get(o, o)) for s, p, o in background)),
        )

    def _document(self, source: Term, address: str | None, is_whole: bool, document: Document) -> Document:
        if not (address and (used := _addresses(document.triples))):
            return document

        def earlier() -> set[str]:
            return _addresses(s for belief in self._ledger.live_from(source) for s in belief.statements)

        move = self._mover(source, address, used, earlier, is_whole=is_whole)
        if all(move(each) == each for each in used):
            return document
        return Document(
            list(dict.fromkeys(_moved(triple, move) for triple in document.triples)),
            {prefix: move(base) for prefix, base in document.prefixes.items()},
            {_moved(t, move): [_moved_term(name, move) for name in names] for t, names in document.graphs.items()},
        )

    def _note_name(self, source: Term, address: str) -> None:
        """Other files refer to a renamed one by its new name. Note which base that stands for."""
        if base := self._record.index.value(source, ENG.base):
            expected, renamed = self._at_first_home(address), self._record.header.setdefault("renamed_files", {})
            renamed.pop(text_of(base), None)
            if expected != text_of(base):
                renamed[text_of(base)] = expected

    def _mover(
        self, source: Term, address: str, used: Collection[str], earlier: Callable[[], set[str]], *, is_whole: bool
    ) -> Callable[[str], str]:
        """Return what turns the IRIs that a file gives where it is into those that it gives at its base."""
        index, header = self._record.index, self._record.header
        if is_whole and (remembered := index.value(source, ENG.base)):
            base = text_of(remembered)
        else:
            # A store that has not noted its home yet can only tell it from the IRIs that it has.
            is_traced = not index.value(source, ENG.base) and (is_whole or "home" not in header)
            traced = _trace(address, used, earlier()) if is_traced else None
            base = traced or self._at_first_home(address)
            header.setdefault("home", _moving(address, base)(self._home))
            if is_whole:
                index.add((source, ENG.base, f"<{base}>"))
                self._note_name(source, address)
        folder, along = posixpath.dirname(address) + "/", _moving(address, base)
        renamed = {now: first for first, now in header.get("renamed_files", {}).items()}

        @cache
        def move(iri: str) -> str:
            file, mark, fragment = iri.partition("#")
            if file == address:
                file = base
            elif file.startswith(folder) and not format_of(Path(file)):
                file = along(file)  # a thing such as <INV-1> goes with the file that names it
            else:
                file = renamed.get(there := self._at_first_home(file), there)
            return file + mark + fragment

        return move

    def _at_first_home(self, address: str) -> str:
        """Return where a file would be, had the folder that holds the store not moved."""
        first: str = self._record.header.get("home", self._home)
        is_left_behind = address.startswith(first) and not address.startswith(self._home)
        return address if is_left_behind else _moving(self._home, first)(address)


def _moving(here: str, there: str) -> Callable[[str], str]:
    """Return the move of a folder that takes one address to where the other is, and all else in that folder along."""
    source, target = here.split("/")[:-1], there.split("/")[:-1]
    while min(len(source), len(target)) > 3 and source[-1] == target[-1]:
        del source[-1], target[-1]
    old, new = "/".join([*source, ""]), "/".join([*target, ""])
    return lambda address: new + address[len(old) :] if address.startswith(old) else address


def _trace(address: str, used: Collection[str], earlier: Collection[str]) -> str | None:
    """Return the address at which a file would give the most of the IRIs that its source gave earlier, if any."""
    folder, name = posixpath.split(address)
    tails = {name, *(iri.partition("#")[0][len(folder) + 1 :] for iri in used if iri.startswith(f"{folder}/"))}
    parts = [iri.partition("#")[::2] for iri in earlier]
    votes = Counter(
        f"{file[: cut.end()]}{name}"
        for file, _ in parts
        for cut in re.finditer("/", file)
        if file[cut.end() :] in tails
    )
    if not any(file.endswith(f"/{name}") for file, _ in parts):  # it may have had another name
        votes = Counter(file for file, fragment in parts if fragment and f"{address}#{fragment}" in used) or votes
    return max(sorted(votes), key=lambda each: (each == address, votes[each]), default=None)


def _addresses(triples: Iterable[Triple]) -> set[str]:
    return {term[1:-1] for term in set(chain.from_iterable(triples)) if term.startswith("<file:///")}


def _moved(triple: Triple, move: Callable[[str], str]) -> Triple:
    subject, predicate, value = (_moved_term(term, move) for term in triple)
    return subject, predicate, value


def _moved_term(term: Term, move: Callable[[str], str]) -> Term:
    return f"<{move(term[1:-1])}>" if term.startswith("<file:///") else term
