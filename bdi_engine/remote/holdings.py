"""Reads what a remote store holds where a push would write, and builds an update that is conditional on it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import RDFS, XSD, Term, Triple, is_blank, is_literal, literal, text_of
from bdi_engine.remote.answers import Selection, all_rows
from bdi_engine.remote.changes import Change
from bdi_engine.remote.endpoint import Endpoint

MARKS = "<urn:bdi-engine:graph:pushes>"
_UP_TO = "<urn:bdi-engine:pushedUpTo>"
_LABEL = f'{RDFS.label} "How far an agent has pushed its effects"'
_LOOKUPS = 200  # in one request, since stores nest the branches of a union
_ESCAPE = re.compile(r"\\\\([uU])|\\.")

Slot = tuple[Term, Term]


def read_mark(endpoint: Endpoint, mark: Term) -> str | None:
    """Return the push mark, which says how far the agent's effects have arrived, or None if there is none."""
    rows = all_rows(endpoint, Selection(f"{{ GRAPH {MARKS} {{ {mark} {_UP_TO} ?at }} }}", ["?at"]))
    return max((text_of(row.get("?at", '""')) for row in rows), default=None)


class Holdings:
    """The remote store's present values for some changes.

    Every lookup names its subject and property, so none makes the store scan.
    """

    def __init__(self, endpoint: Endpoint, graph: Term | None, changes: Sequence[Change]) -> None:
        self._endpoint, self._graph = endpoint, graph
        self.values: dict[Slot, list[Term]] = defaultdict(list)  # of a functional property, all
        self.elsewhere: dict[Slot, list[Term | None]] = defaultdict(list)  # the other graphs that hold an old value
        self.subjects: set[Term] = set()  # that it says anything of
        self._whole = {(change.subject, change.predicate) for change in changes if change.functional}
        lookups: dict[str, tuple[str, Slot]] = {}
        for change in changes:
            slot = (change.subject, change.predicate)
            for value in [None] if change.functional else [*change.old, *change.new]:
                lookups[self._inside(_matching(slot, value))] = ("value", slot)
            for value in change.old:
                anywhere = f"GRAPH ?graph {{ {_matching(slot, value)} }}"
                lookups[f"{{ {_matching(slot, value)} }} UNION {{ {anywhere} }}" if graph else anywhere] = ("old", slot)
            if change.subject_was_there:
                anything = f"{{ {change.subject} ?p ?o }} UNION {{ GRAPH ?g {{ {change.subject} ?p ?o }} }}"
                lookups[f"SELECT ?p WHERE {{ {anything} }} LIMIT 1"] = ("subject", (change.subject, ""))
        entries = list(lookups.items())
        for start in range(0, len(entries), _LOOKUPS):
            self._look_up(entries[start : start + _LOOKUPS])

    def update(self, deleted: Sequence[Triple], inserted: Sequence[Triple], mark: Term, at: str | None, to: str) -> str:
        """Return a SPARQL update that also moves the mark from `at` to `to`.

        It does nothing unless the mark and all that it touches are still as they were read.
        """
        going, guards = list(deleted), []
        for number, (subject, predicate, value) in enumerate(deleted):
            if is_literal(value) and value[-1] == '"':  # no constant deletes a text that Virtuoso has as xsd:string
                going[number] = (subject, predicate, name := f"?old{number}")
                guards.append(self._inside(f"{subject} {predicate} {name} FILTER({_is(value, name)})"))
            else:
                guards.append(f"FILTER EXISTS {{ {self._inside(_matching((subject, predicate), value))} }}")
        for slot in sorted({triple[:2] for triple in (*deleted, *inserted)} & self._whole):
            known = " || ".join(_is(value) for value in self.values[slot] if not is_blank(value))
            others = _matching(slot, None) + (known and f" FILTER(!({known}))")
            guards.append(f"FILTER NOT EXISTS {{ {self._inside(others)} }}")
        guards += [f"FILTER({_speaks_of(s)})" for s in sorted({s for s, _, _ in inserted} & self.subjects)]
        before, after = (f"GRAPH {MARKS} {{ {mark} {_UP_TO} {term} }}" for term in (literal(at or ""), literal(to)))
        # Virtuoso ignores the filters of a WHERE that has no triple pattern, so the first update is given one.
        label = f"GRAPH {MARKS} {{ {mark} {_LABEL} }}"
        unmarked = f"{label} FILTER NOT EXISTS {{ GRAPH {MARKS} {{ {mark} {_UP_TO} ?at }} }}"
        guards.insert(0, unmarked if at is None else before)
        return (f"INSERT DATA {{ {label} }} ;\n" if at is None else "") + (
            f"DELETE {{\n{self._inside(_statements(going))}\n{before}\n}}\n"
            f"INSERT {{\n{self._inside(_statements(inserted))}\n{after}\n}}\n"
            "WHERE {\n" + "\n".join(guards) + "\n}"
        )

    def refuse_if_in_a_named_graph(self) -> None:
        """Raise InputError if an old value is in a named graph.

        Some stores show all graphs as the default one, and yet would delete nothing from them.
        """
        for graphs in self.elsewhere.values():
            raise InputError(
                f"What the agent replaced is in the graph {graphs[0]} of {self._endpoint.name}. "
                "Name the graph to write to with --graph, or insist on --graph default."
            )

    def _look_up(self, entries: list[tuple[str, tuple[str, Slot]]]) -> None:
        branches = (f"{{ {{ {pattern} }} BIND({number} AS ?lookup) }}" for number, (pattern, _) in enumerate(entries))
        selection = Selection(f"{{ {' UNION '.join(branches)} }}", ["?lookup", "?value", "?graph"])
        meanings = {str(number): meaning for number, (_, meaning) in enumerate(entries)}
        for row in all_rows(self._endpoint, selection):
            kind, slot = meanings.get(text_of(row.get("?lookup", '""')), ("", ("", "")))
            if kind == "subject":
                self.subjects.add(slot[0])
            elif kind == "old":
                self.elsewhere[slot].append(row.get("?graph"))
            elif kind != "value" or "?value" not in row:
                raise self._endpoint.error("gave an answer to another query than it was asked")
            elif row["?value"] not in self.values[slot]:
                self.values[slot].append(row["?value"])

    def _inside(self, pattern: str) -> str:
        return f"GRAPH {self._graph} {{ {pattern} }}" if self._graph and pattern else pattern


def _matching(slot: Slot, value: Term | None) -> str:
    subject, predicate = slot
    if value is None:
        return f"{subject} {predicate} ?value"
    if is_literal(value):
        return f"{subject} {predicate} ?value FILTER({_is(value)})"
    return f"{subject} {predicate} {value} BIND({value} AS ?value)"


def _is(value: Term, name: str = "?value") -> str:
    """Return a SPARQL test that a variable has a value, which is never an error.

    A store may keep `1.50` as `1.5`, and text with or without xsd:string.
    """
    spellings = map(_text, [value, f"{value}^^{XSD.string}"] if value[-1] == '"' else [value])
    return " || ".join(f"sameTerm({name}, {text}) || COALESCE({name} = {text}, false)" for text in spellings)


def _speaks_of(subject: Term) -> str:
    return f"EXISTS {{ {subject} ?p ?o }} || EXISTS {{ GRAPH ?g {{ {subject} ?p ?o }} }}"


def _statements(triples: Iterable[Triple]) -> str:
    return "\n".join(f"{subject} {predicate} {_text(value)} ." for subject, predicate, value in triples)


def _text(term: Term) -> str:
    """SPARQL 1.1 lets a store replace \\u escapes before it parses, even after a backslash that is itself escaped.

    So a `u` that follows a backslash in the text is written as an escape, which reads the same either way.
    """
    return _ESCAPE.sub(lambda found: f"\\\\\\U{ord(found[1]):08X}" if found[1] else found[0], term)
