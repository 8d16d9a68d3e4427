"""Keeps relative IRIs the same when files move: each is resolved against where the store first saw its file."""

import json
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from heapq import nsmallest
from itertools import chain
from pathlib import Path

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.definition.building import build
from bdi_engine.definition.model import AgentFile
from bdi_engine.rdf.blank_nodes import relabel
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.formats import format_of
from bdi_engine.rdf.terms import Term, Triple, canonical, is_blank, text_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

_SAMPLE = 50
_ADDRESS = re.compile(r'file:///[^\s<>"\\]*')


class BaseIris:
    """Parses files so that their relative IRIs come out as they did when the store first saw them.

    A file's *base* is the address that it had then. The index has it for each source that uses relative IRIs.
    """

    def __init__(self, record: Record, belief_base: BeliefBase, store: Path | None) -> None:
        self._record, self._belief_base = record, belief_base
        self._home = Path(os.path.abspath(store)).parent.as_uri().rstrip("/") + "/" if store else ""
        self._parsed: dict[Content, tuple[Document, set[str]]] = {}  # each with its file: IRIs

    def note_names(self, sources: Iterable[tuple[Source, Sequence[Content]]], *, append: bool) -> None:
        """Note which files were renamed.

        Call it before `documents`, with all the sources of a command, since they may refer to each other.
        """
        for source, contents in sources:
            if len(contents) == 1 and not append:
                self._note_name(source.key, contents[0].address)

    def documents(self, source: Source | None, contents: Sequence[Content], *, append: bool) -> list[Document]:
        """Parse inputs, with the IRIs that the store knows.

        If `source` is None, the likeliest source's base is used.
        """
        # A whole file stands for the one before it, whatever its name. Parts and additions do not.
        is_whole = len(contents) == 1 and not append and bool(contents[0].address)
        return [self._document(source.key if source else None, content, is_whole) for content in contents]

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
        move = self._mover(address, self._base(ENG.store, address, used, earlier, True))
        if all(move(each) == each for each in used):
            return file
        background = [_moved(triple, move) for triple in file.background]
        labels = relabel(background)
        return replace(
            file,
            definition=build(_ADDRESS.sub(lambda found: json.dumps(move(found[0]))[1:-1], stored)),
            background=tuple(sorted((labels.get(s, s), p, labels.get(o, o)) for s, p, o in background)),
        )

    def _note_name(self, source: Term, address: str | None) -> None:
        """Note which base a renamed file's address stands for, since other files refer to it by the new name."""
        if address and (base := self._record.index.value(source, ENG.base)):
            expected, renamed = self._at_first_home(address), self._record.header.setdefault("renamed_files", {})
            renamed.pop(text_of(base), None)
            if expected != text_of(base):
                renamed[text_of(base)] = expected

    def _document(self, source: Term | None, content: Content, is_whole: bool) -> Document:
        if content not in self._parsed:
            self._parsed[content] = (document := content.document()), _addresses(document.triples)
        (document, used), index = self._parsed[content], self._record.index
        if not (used and (address := content.address or self._home)):
            return document
        things = _fingerprints(document.triples, address) if is_whole else []
        if source is None:
            self._index_fingerprints()
            likely = Counter(each for thing in things for each in index.objects(thing, ENG.standsFor)).most_common(1)
            base = None
            for known, _ in likely:
                noted = index.value(known, ENG.base)
                base = text_of(noted) if noted else _infer_base(address, used, _addresses(self._said_by(known)))
            move = self._mover(address, base or self._at_first_home(address))
        else:
            base = self._base(source, address, used, lambda: _addresses(self._said_by(source)), is_whole)
            move = self._mover(address, base)
            for thing in set(index.subjects(ENG.standsFor, source)).difference(things) if is_whole else ():
                index.replace(thing, ENG.standsFor)
            for thing in things:
                index.replace(thing, ENG.standsFor, source)
        if all(move(each) == each for each in used):
            return document
        return Document(
            list(dict.fromkeys(_moved(triple, move) for triple in document.triples)),
            {prefix: move(base) for prefix, base in document.prefixes.items()},
            {_moved(t, move): [_moved_term(name, move) for name in names] for t, names in document.graphs.items()},
        )

    def _said_by(self, source: Term) -> list[Triple]:
        beliefs, now = self._belief_base.live_from(source), self._record.now
        return [s for belief in beliefs for s in belief.statements if belief.until.get(s, NEVER) > now]

    def _index_fingerprints(self) -> None:
        """Index the fingerprints of sources that were loaded before the store noted bases. This runs only once."""
        record = self._record
        if record.header.get("things_indexed"):
            return
        record.header["things_indexed"] = True
        for source in Sources(record, self._belief_base).all():
            said = [] if record.index.value(source.key, ENG.base) else self._said_by(source.key)
            if subjects := {subject[1:-1] for subject, _, _ in said if subject.startswith("<file:///")}:
                files = Counter(each.partition("#")[0] for each in sorted(subjects) if "#" in each)
                folder = posixpath.dirname(posixpath.commonprefix([*subjects]))
                for thing in _fingerprints(said, files.most_common(1)[0][0] if files else f"{folder}/#"):
                    record.index.add((thing, ENG.standsFor, source.key))

    def _base(self, source: Term, address: str, used: set[str], earlier: Callable[[], set[str]], is_whole: bool) -> str:
        """Return a file's base, and note it if it is the first of its source."""
        index, header = self._record.index, self._record.header
        remembered = index.value(source, ENG.base)
        if remembered and is_whole:
            return text_of(remembered)
        # A store that has not noted a base can only tell it from the IRIs that it has.
        inferred = (
            _infer_base(address, used, earlier()) if not remembered and (is_whole or "home" not in header) else None
        )
        base = inferred or self._at_first_home(address)
        if self._home:
            header.setdefault("home", _moving(address, base)(self._home))
        if is_whole:
            index.add((source, ENG.base, f"<{base}>"))
            self._note_name(source, address)
        return base

    def _mover(self, address: str, base: str) -> Callable[[str], str]:
        """Return what turns the IRIs that a file gives where it is into those that it gives at its base."""
        folder, along = address[: address.rindex("/") + 1], _moving(address, base)
        renamed = {now: first for first, now in self._record.header.get("renamed_files", {}).items()}
        # Only what lies in the project has moved with it, and an absolute IRI may name anything else.
        shared = posixpath.commonprefix([self._home, address]).rpartition("/")[0] + "/"
        project = shared if base == self._at_first_home(address) else self._home

        @cache
        def move(iri: str) -> str:
            file, mark, fragment = iri.partition("#")
            is_rdf = format_of(Path(file))
            if file == address:
                file = base
            elif file.startswith(folder) and not is_rdf:
                file = along(file)  # a thing such as <INV-1> goes with the file that names it
            elif is_rdf or file.startswith(project):
                file = renamed.get(there := self._at_first_home(file), there)
            return file + mark + fragment

        return move

    def _at_first_home(self, address: str) -> str:
        """Return where a file would be, had the folder that holds the store not moved."""
        first: str = self._record.header.get("home", self._home)
        is_left_behind = address.startswith(first) and not address.startswith(self._home)
        return address if is_left_behind or not self._home else _moving(self._home, first)(address)


def _fingerprints(triples: Iterable[Triple], address: str) -> list[Term]:
    """Return fingerprints of a sample of the things that a file names by relative IRIs.

    Each is a digest of all that the file says of one thing. A renamed file is recognised by them. Files of one pattern,
    each with its own `<#invoice>`, share none.
    """
    own, folder = f"<{address}", f"<{posixpath.dirname(address)}/"

    def relative(term: Term) -> str:
        return "[]" if is_blank(term) else term.removeprefix(own).removeprefix(folder)

    said = defaultdict(set)
    for subject, predicate, value in triples:
        if subject.startswith(folder):
            said[subject].add(relative(predicate) + relative(canonical(value)))
    digests = (digest(relative(subject), *sorted(parts)) for subject, parts in said.items())
    return [ENG[f"relative/{each}"] for each in nsmallest(_SAMPLE, digests)]


def _moving(here: str, there: str) -> Callable[[str], str]:
    """Return a function that maps addresses as if the folder of `here` had moved to that of `there`."""
    source, target = here.split("/")[:-1], there.split("/")[:-1]
    while min(len(source), len(target)) > 3 and source[-1] == target[-1]:
        del source[-1], target[-1]
    old, new = "/".join([*source, ""]), "/".join([*target, ""])
    return lambda address: new + address[len(old) :] if address.startswith(old) else address


def _infer_base(address: str, used: Collection[str], earlier: Collection[str]) -> str | None:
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
