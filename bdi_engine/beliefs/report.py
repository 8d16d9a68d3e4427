"""What one source says in one load, ready to be compared with what it said before."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter

from bdi_engine.beliefs.timeline import Stance
from bdi_engine.rdf.blank_nodes import by_subject, relabel
from bdi_engine.rdf.files import Document, TableOrigin
from bdi_engine.rdf.terms import Term, Triple, canonical


def in_store_form(triples: Iterable[Triple], given: dict[Triple, Term]) -> list[Triple]:
    """Return statements with canonical literals, as the store keeps them. Forms that differ go into `given`."""
    statements: dict[Triple, None] = {}
    for triple in triples:
        if triple[2][0] == '"' and (value := canonical(triple[2])) != triple[2]:
            form, triple = triple[2], (triple[0], triple[1], value)
            given.setdefault(triple, form)
        statements[triple] = None
    return list(statements)


def _joined(documents: Sequence[Document]) -> Document:
    """Merge one source's files into one document, keeping each file's blank nodes apart."""
    triples: dict[Triple, None] = {}
    graphs: dict[Triple, list[Term]] = {}
    rows: dict[Triple, int] = {}
    tables: list[TableOrigin] = []
    after = 0
    for number, document in enumerate(documents):
        for triple in document.triples:
            s, p, o = (f"{term}-{number}" if term[0] == "_" else term for term in triple)
            triples[s, p, o] = None
            if triple in document.graphs:
                graphs.setdefault((s, p, o), []).extend(document.graphs[triple])
            if triple in document.rows:
                rows.setdefault((s, p, o), after + document.rows[triple])
        if document.rows:
            last = max(document.rows.values())
            tables += [table._replace(after=after + table.after) for table in document.tables if table.after < last]
            after += last
    return Document(list(triples), {}, graphs, rows, tables)


class Report:
    """The statements of one load. A `snapshot` is all that its source has to say; otherwise it is appended."""

    def __init__(self, groups: dict[Term, list[Triple]], *, snapshot: bool) -> None:
        self.groups = groups  # the statements, by the subject whose belief they belong in
        self.snapshot = snapshot
        self.given: dict[Triple, Term] = {}  # literals that arrived in another form than the store's
        self.graphs: dict[Triple, list[Term]] = {}  # the named graphs that a statement came in
        self.anew: set[Triple] = set()  # statements that begin again, even if the source said them before
        self.rows: Mapping[Triple, int] = {}  # the row of `tables` that gave each statement, by its form as given
        self.tables: Sequence[TableOrigin] = ()

    @classmethod
    def of(cls, documents: Sequence[Document], *, snapshot: bool) -> "Report":
        document = documents[0] if len(documents) == 1 else _joined(documents)
        report = cls(by_subject(document.triples), snapshot=snapshot)
        if respelt := {value for value in document.terms if value[0] == '"' and canonical(value) != value}:
            for owner, triples in report.groups.items():
                if not respelt.isdisjoint(map(itemgetter(2), triples)):
                    report.groups[owner] = in_store_form(triples, report.given)
        labels = relabel(document.triples) if document.graphs or document.rows else {}
        report.tables, report.rows = document.tables, document.rows
        if labels:
            report.rows = {(labels.get(s, s), p, labels.get(o, o)): row for (s, p, o), row in document.rows.items()}
        for (s, p, o), names in document.graphs.items():
            report.graphs.setdefault((labels.get(s, s), p, labels.get(o) or canonical(o)), []).extend(names)
        return report

    def relabel(self, labels: Mapping[Term, Term]) -> None:
        """Give blank nodes other labels. Two that are given the same become one."""

        def moved(triple: Triple) -> Triple:
            return labels.get(triple[0], triple[0]), triple[1], labels.get(triple[2], triple[2])

        groups: dict[Term, dict[Triple, None]] = defaultdict(dict)
        for statement, owner in {moved(s): owner for s, owner in self.owners.items()}.items():
            groups[labels.get(owner, owner)][statement] = None
        self.groups = {owner: list(statements) for owner, statements in groups.items()}
        self.given = {moved(statement): form for statement, form in self.given.items()}
        self.graphs = {moved(statement): names for statement, names in self.graphs.items()}
        self.rows = {moved(statement): row for statement, row in self.rows.items()}
        for cached in ("owners", "values"):
            vars(self).pop(cached, None)

    def rows_of(self, statements: Sequence[Triple]) -> str | None:
        """Return the rows that gave some statements, as `BeliefRow.rows` has them."""
        if not self.rows:
            return None
        rows, given = self.rows, self.given
        found = [rows.get(s) or (rows.get((s[0], s[1], given[s]), 0) if s in given else 0) for s in statements]
        if len(set(found)) == 1:
            return str(found[0]) if found[0] else None
        return " ".join(str(row) for _, row in sorted(zip(statements, found, strict=True)))

    @cached_property
    def owners(self) -> dict[Triple, Term]:
        return {statement: owner for owner, statements in self.groups.items() for statement in statements}

    @property
    def statements(self) -> Iterator[Triple]:
        return chain.from_iterable(self.groups.values())

    @cached_property
    def values(self) -> dict[tuple[Term, Term], list[Term]]:
        values = defaultdict(list)
        for subject, predicate, value in dict.fromkeys(self.statements):
            values[subject, predicate].append(value)
        return values

    def stance(self, statement: Triple, functional: Collection[Term], *, expires: bool) -> Stance:
        """Return what this load says of a statement.

        An appended value ends the one before it, unless it expires: then it only outranks it for a while.
        """
        replaces = not self.snapshot and statement[1] in functional and statement[:2] in self.values
        if statement not in self.owners:
            return Stance.DENIES if self.snapshot or (replaces and not expires) else Stance.SILENT
        # Values that arrive together must begin together, or the later would hide the conflict.
        anew = statement in self.anew or (replaces and len(self.values[statement[:2]]) > 1)
        return Stance.SAYS_ANEW if anew else Stance.SAYS
