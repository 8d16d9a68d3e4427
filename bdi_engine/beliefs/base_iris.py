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
from bdi_engine.beliefs.belief_base import BeliefBase, source_key
from bdi_engine.beliefs.sources import Source
from bdi_engine.definition.building import build
from bdi_engine.definition.model import AgentFile
from bdi_engine.journal.schema import BaseIriRow, FingerprintRow, RenamedFileRow
from bdi_engine.rdf.blank_nodes import relabel
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.formats import format_of
from bdi_engine.rdf.terms import Term, Triple, canonical, is_blank, text_of
from bdi_engine.record.record import Record, digest

AGENT_FILE = ""  # in place of the name of a source

_SAMPLE = 50
_ADDRESS = re.compile(r'file:///[^\s<>"\\]*')


class BaseIris:
    """Parses files so that their relative IRIs come out as they did when the store first saw them.

    A file's *base* is the address that it had then. The journal has it for each source that uses relative IRIs.
    """

    def __init__(self, record: Record, belief_base: BeliefBase, store: Path | None) -> None:
        self._record, self._journal, self._belief_base = record, record.journal, belief_base
        self._home = Path(os.path.abspath(store)).parent.as_uri().rstrip("/") + "/" if store else ""
        self._parsed: dict[Content, tuple[Document, set[str]]] = {}  # each with its file: IRIs

    def note_names(self, sources: Iterable[tuple[Source, Sequence[Content]]], *, append: bool) -> None:
        """Note which files were renamed.

        Call it before `documents`, with all the sources of a command, since they may refer to each other.
        """
        for source, contents in sources:
            if len(contents) == 1 and not append:
                self._note_name(source.name, contents[0].address)

    def documents(self, source: Source | None, contents: Sequence[Content], *, append: bool) -> list[Document]:
        """Parse inputs, with the IRIs that the store knows.

        If `source` is None, the likeliest source's base is used.
        """
        # A whole file stands for the one before it, whatever its name. Parts and additions do not.
        is_whole = len(contents) == 1 and not append and bool(contents[0].address)
        return [self._document(source.name if source else None, content, is_whole) for content in contents]

    def of_agent(self, file: AgentFile) -> AgentFile:
        """Return an agent file whose patterns, guardrails and background have the IRIs that the store knows."""
        record, stored = self._record, file.definition.stored
        used = {*_ADDRESS.findall(stored), *_addresses(chain(*file.background))}
        if not (used and file.path):
            return file

        def earlier() -> set[str]:
            text = self._journal.versions[record.header["definition"]].text if "definition" in record.header else ""
            return {*_ADDRESS.findall(text), *_addresses(chain(*record.background.match(None, None, None)))}

        self._note_name(AGENT_FILE, address := Path(os.path.abspath(file.path)).as_uri())
        move = self._mover(address, self._base(AGENT_FILE, address, used, earlier, True))
        if all(move(each) == each for each in used):
            return file
        background = [_moved(triple, move) for triple in file.background]
        labels = relabel(background)
        return replace(
            file,
            definition=build(_ADDRESS.sub(lambda found: json.dumps(move(found[0]))[1:-1], stored)),
            background=tuple(sorted((labels.get(s, s), p, labels.get(o, o)) for s, p, o in background)),
        )

    def _note_name(self, source: str, address: str | None) -> None:
        """Note which base a renamed file's address stands for, since other files refer to it by the new name."""
        if address and (base := self._noted_base(source)):
            self._journal.renamed_files.delete_where(base=base)
            if (expected := self._at_first_home(address)) != base:
                self._journal.renamed_files.put(RenamedFileRow(expected, base))

    def _noted_base(self, source: str) -> str | None:
        return text_of(row.base) if (row := self._journal.base_iris.get(source)) else None

    def _document(self, source: str | None, content: Content, is_whole: bool) -> Document:
        if content not in self._parsed:
            self._parsed[content] = (document := content.document()), _addresses(document.terms)
        (document, used), known = self._parsed[content], self._journal.fingerprints
        if not (used and (address := content.address or self._home)):
            return document
        things = fingerprints(document.triples, address) if is_whole else []
        if source is None:
            base = None
            for likely, _ in Counter(row.source for row in map(known.get, things) if row).most_common(1):
                base = self._noted_base(likely) or _infer_base(address, used, self._addresses_in(likely))
            move = self._mover(address, base or self._at_first_home(address))
        else:
            base = self._base(source, address, used, lambda: self._addresses_in(source), is_whole)
            move = self._mover(address, base)
            if is_whole:
                known.delete_where(source=source)
            for thing in things:
                known.put(FingerprintRow(thing, source))
        if all(move(each) == each for each in used):
            return document
        return Document(
            list(dict.fromkeys(_moved(triple, move) for triple in document.triples)),
            {prefix: move(base) for prefix, base in document.prefixes.items()},
            {_moved(t, move): [_moved_term(name, move) for name in names] for t, names in document.graphs.items()},
            {_moved(triple, move): row for triple, row in document.rows.items()},
            document.tables,
        )

    def _addresses_in(self, source: str) -> set[str]:
        beliefs, now = self._belief_base.live_from(source_key("load", source)), self._record.now
        said = (s for belief in beliefs for s in belief.statements if belief.until.get(s, NEVER) > now)
        return _addresses(set(chain.from_iterable(said)))

    def _base(self, source: str, address: str, used: set[str], earlier: Callable[[], set[str]], is_whole: bool) -> str:
        """Return a file's base, and note it if it is the first of its source."""
        remembered, header = self._noted_base(source), self._record.header
        if remembered and is_whole:
            return remembered
        # A source that has no base yet may have given such IRIs before, as in parts or additions.
        inferred = (
            _infer_base(address, used, earlier()) if not remembered and (is_whole or "home" not in header) else None
        )
        base = inferred or self._at_first_home(address)
        if self._home:
            header.setdefault("home", _moving(address, base)(self._home))
        if is_whole:
            self._journal.base_iris.put(BaseIriRow(source, f"<{base}>"))
            self._note_name(source, address)
        return base

    def _mover(self, address: str, base: str) -> Callable[[str], str]:
        """Return what turns the IRIs that a file gives where it is into those that it gives at its base."""
        folder, along = address[: address.rindex("/") + 1], _moving(address, base)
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
                renamed = self._journal.renamed_files.get(there := self._at_first_home(file))
                file = renamed.base if renamed else there
            return file + mark + fragment

        return move

    def _at_first_home(self, address: str) -> str:
        """Return where a file would be, had the folder that holds the store not moved."""
        first: str = self._record.header.get("home", self._home)
        is_left_behind = address.startswith(first) and not address.startswith(self._home)
        return address if is_left_behind or not self._home else _moving(self._home, first)(address)


def fingerprints(triples: Iterable[Triple], address: str) -> list[str]:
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
    return nsmallest(_SAMPLE, (digest(relative(subject), *sorted(parts)) for subject, parts in said.items()))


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


def _addresses(terms: Iterable[Term]) -> set[str]:
    return {term[1:-1] for term in terms if term.startswith("<file:///")}


def _moved(triple: Triple, move: Callable[[str], str]) -> Triple:
    subject, predicate, value = (_moved_term(term, move) for term in triple)
    return subject, predicate, value


def _moved_term(term: Term, move: Callable[[str], str]) -> Term:
    return f"<{move(term[1:-1])}>" if term.startswith("<file:///") else term
