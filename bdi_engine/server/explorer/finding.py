"""Search by any part of a name, a label or a source. Names are read once; after that, only those of new beliefs."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple
from unicodedata import combining, normalize
from urllib.parse import unquote

from bdi_engine.beliefs.naming import is_known, readings
from bdi_engine.desires.reasons import RETRIED, shown_status
from bdi_engine.explain.english import capitalised, counted
from bdi_engine.explain.provenance import Provenance
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.phrasing import LABELS
from bdi_engine.rdf.terms import RDF, Term, local_name, text_of
from bdi_engine.reader import Reader
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

MOST_FOUND = 12
_MOST_SOURCES = 4
_CANDIDATES = 200
_MOST_KINDS = 3
_MOST_DESIRES = 20  # that are read for a thing's statuses
_PATIENCE = 0.15  # seconds
_FEW_BELIEFS = 2000
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2019]")  # spaces and punctuation
_DEFINED = (BDI.Agent, BDI.Goal, BDI.Plan, BDI.Task, ENG.Rule)


class Coverage(NamedTuple):
    """How much of a store's names has been read."""

    store: tuple[str | None, ...] = ()  # if this changes, all names must be read again
    beliefs: int = 0
    mentioned: bool = False  # the things that are only ever a value, which take longest to find


class NameBatch(NamedTuple):
    """NameIndex read from the store. If `whole`, they replace the index; otherwise they are added to it."""

    coverage: Coverage
    names: list[tuple[str, Term]]  # folded, each with the thing that bears it
    whole: bool


class NameIndex:
    """A search index in the front process. It may hold stale names, since its hits are checked against the store."""

    def __init__(self) -> None:
        self.coverage = Coverage()
        self._known: set[tuple[str, Term]] = set()
        self._things: list[Term] = []
        self._starts: list[int] = []
        self._text = "\n"  # each name on a line, which `find` runs through at the speed of memory

    def add(self, batch: NameBatch) -> None:
        """Add names. The text is extended last, so that another thread can search meanwhile."""
        fresh = [entry for entry in dict.fromkeys(batch.names) if entry not in self._known]
        self._known.update(fresh)
        self._things += (thing for _, thing in fresh)
        self._starts += islice(accumulate((len(name) + 1 for name, _ in fresh), initial=len(self._text)), len(fresh))
        self._text += "".join(f"{name}\n" for name, _ in fresh)
        self.coverage = batch.coverage

    def candidates(self, text: str) -> list[Term]:
        """Return the things whose names match, and then those that match but for a word such as "invoice"."""
        words, found = _words(text), dict[Term, None]()
        for some in filter(None, (words, words[1:], words[2:], words[:-1])):
            wanted = "".join(some)
            # Whole names come first, then beginnings, numbers with leading zeros, endings, and any with every word.
            for needle in (
                f"\n{wanted}\n",
                f"\n{wanted}",
                f"0{wanted}\n",
                f"{wanted}\n",
                min(some, key=self._text.count),
            ):
                place = self._text.find(needle)
                while place >= 0 and len(found) < _CANDIDATES:
                    line = bisect_right(self._starts, place + (needle[0] == "\n")) - 1
                    end = self._text.index("\n", self._starts[line])
                    if all(word in self._text[self._starts[line] : end] for word in some):
                        found[self._things[line]] = None
                    place = self._text.find(needle, end)
        return list(found)


class NameSearch:
    """Keeps the names up to date in a task of its own, which a search can neither cancel nor wait long for."""

    def __init__(self, read_names: Callable[[Coverage], Awaitable[NameBatch]]) -> None:
        self._read_names, self._names = read_names, NameIndex()
        self._task: asyncio.Task[None] | None = None

    async def candidates(self, text: str, patience: float | None = _PATIENCE) -> tuple[list[Term], bool]:
        """Return the matching things, and whether the index was up to date within `patience` seconds."""
        try:
            async with asyncio.timeout(patience):
                if self._task and not self._task.done():  # it may have begun before the latest load
                    await asyncio.wait([self._task])
                if not self._task or self._task.done():
                    ended, self._task = self._task, asyncio.create_task(self._catch_up())
                    if ended:
                        ended.result()  # a failure that no search was there to see
                await asyncio.shield(self._task)
        except TimeoutError:
            return self._names.candidates(text), False
        return self._names.candidates(text), True

    async def _catch_up(self) -> None:
        while True:
            before = self._names.coverage
            batch = await self._read_names(before)
            names = NameIndex() if batch.whole else self._names
            await asyncio.to_thread(names.add, batch)
            self._names = names
            if before.mentioned and not batch.whole:
                return


def names_since(reader: Reader, coverage: Coverage) -> NameBatch:
    """Read the names that an index with this coverage lacks. Runs in a reader process."""
    mind = reader._mind
    with mind.reading():
        record = mind.record
        store = (record.namespace, record.header.get("background"), mind.versions.current_node)
        now = Coverage(store, record.header["counts"].get("belief", 0), mentioned=True)
        if store != coverage.store or not 0 <= now.beliefs - coverage.beliefs <= max(
            _FEW_BELIEFS, coverage.beliefs // 20
        ):
            return NameBatch(now._replace(mentioned=False), _names_of_subjects(record), whole=True)
        if not coverage.mentioned:
            mentioned = {value for _, _, value in record.world.match(None, None, None) if value[0] == "<"}
            return NameBatch(coverage._replace(mentioned=True), _names(mentioned, []), whole=False)
        iris = (record.node(f"belief-{number + 1}") for number in range(coverage.beliefs, now.beliefs))
        said = [s for node in iris for s in record.journal.said.read(node)]
        labels = [(subject, value) for subject, predicate, value in said if predicate in LABELS]
        return NameBatch(now, _names({term for statement in said for term in statement[::2]}, labels), whole=False)


def found(reader: Reader, text: str, candidates: list[Term]) -> dict[str, Any]:
    """Return the first `things` that match the text, checked against the store, and whether there may be `more`."""
    with reader._mind.reading():
        record, provenance, words = reader._mind.record, Provenance(reader._mind.desires), _words(text)

        def fits(thing: Term) -> bool:
            graphs = (record.world, record.definition)
            labels = [(thing, label) for graph in graphs for link in LABELS for label in graph.objects(thing, link)]
            kinds = " ".join(_folded(provenance.wording.noun(kind)) for kind in record.world.objects(thing, RDF.type))
            unmet = ([word for word in words if word not in name] for name, _ in _names([thing], labels))
            return any(len(rest) < len(words) and all(word in kinds for word in rest) for rest in unmet)

        named = dict.fromkeys(_spelt_out(record, text.strip()))
        fitting = chain(named, (thing for thing in candidates if thing not in named and fits(thing)))
        things = list(islice((thing for thing in fitting if is_known(record, thing)), MOST_FOUND + 1))
        sources = list(islice(_sources(record, words), _MOST_SOURCES + 1))
        return {
            "things": [described(provenance, thing) for thing in (*things[:MOST_FOUND], *sources[:_MOST_SOURCES])],
            "more": len(things) > MOST_FOUND or len(sources) > _MOST_SOURCES or len(candidates) >= _CANDIDATES,
        }


def _sources(record: Record, words: list[str]) -> Iterator[Term]:
    """Yield the latest load of each source whose name has all the words."""
    for name in record.journal.sources.all_keys() if words else ():
        if all(word in folded for folded in [_folded(name)] for word in words):
            loads = record.journal.world_states.ordered("sequence", reverse=True, source=name)
            yield from (load.iri for load in islice(loads, 1))


def described(provenance: Provenance, thing: Term) -> dict[str, Any]:
    """Return a thing's name, types and desire statuses, for the page."""
    record, wording = provenance.record, provenance.wording
    graphs = (record.world, record.definition, record.graph)
    kinds = list(dict.fromkeys(kind for graph in graphs for kind in graph.objects(thing, RDF.type)))
    desires = list(islice(record.journal.desire_things.where(thing=thing), _MOST_DESIRES + 1))
    statuses = {shown_status(record.journal, row.desire) for row in desires[:_MOST_DESIRES]} - {RETRIED}
    own = record.owns(thing)
    name = wording.name(thing)
    if own and (state := record.journal.world_states.get(thing)) and state.origin == "load":
        loaded = f"loaded {wording.time(state.at)}"
        return {
            "iri": text_of(thing),
            "name": printable(state.source),
            "short": loaded,
            "kinds": ["source"],
            "statuses": [],
        }
    return {
        "iri": text_of(thing),
        "name": capitalised(name) if own and " " in name else name,
        "short": local_name(thing) if own else shorten(thing, wording.prefixes),
        "kinds": [wording.noun(kind) for kind in kinds[:_MOST_KINDS]]
        + [counted(len(kinds) - _MOST_KINDS, "more type")] * (len(kinds) > _MOST_KINDS),
        "statuses": sorted(statuses) + ["perhaps-others"] * (len(desires) > _MOST_DESIRES),
    }


def _spelt_out(record: Record, text: str) -> list[Term]:
    """Return the terms that the text names exactly. They need no index, so are found while it is being built."""
    spellings = dict.fromkeys((text, text.upper(), capitalised(text))) if text else ()
    return [term for spelling in spellings for term in sorted(readings(record, spelling))]


def _names_of_subjects(record: Record) -> list[tuple[str, Term]]:
    things = {row.about for row in record.journal.beliefs}
    things.update(thing for thing, _, _ in record.background.match(None, None, None))
    things.update(thing for kind in _DEFINED for thing in record.definition.subjects(RDF.type, kind))
    graphs = (record.world, record.definition)
    return _names(things, ((s, o) for graph in graphs for link in LABELS for s, _, o in graph.match(None, link, None)))


def _names(things: Iterable[Term], labels: Iterable[tuple[Term, Term]]) -> list[tuple[str, Term]]:
    names = [(_folded(unquote(local_name(thing))), thing) for thing in things if thing[0] == "<"]
    names += [(_folded(text_of(label)), thing) for thing, label in labels if label[0] == '"']
    return sorted(names)


def _words(text: str) -> list[str]:
    """Split a search text into folded words. Of an IRI or a prefixed name, keep only the local name."""
    text = text.strip().strip("<>")
    text = unquote(local_name(f"<{text}>")) if ":" in text and " " not in text else text
    return list(filter(None, map(_folded, text.split())))


def _folded(text: str) -> str:
    """Remove case, accents, spaces and punctuation, so that inv42 finds INV-42."""
    if not text.isascii():
        text = "".join(letter for letter in normalize("NFKD", text) if not combining(letter))
    return _SEPARATORS.sub("", text.casefold())
