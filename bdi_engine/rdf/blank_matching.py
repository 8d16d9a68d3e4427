"""Pairs the blank nodes of one load with those of the load before it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from bdi_engine.rdf.blank_graphs import Links, cycles_last_first
from bdi_engine.rdf.blank_nodes import hash_of, inherit
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.terms import XSD, Term, Triple, datatype_of, is_blank, is_literal, text_of

Fields: TypeAlias = dict[Term, frozenset[str]]  # by property: values, or the content of blank nodes

_DAY = re.compile(r"\d{4}-\d\d-\d\d.*|-?\d+\.\d+")  # or an amount, as JSON without datatypes gives them


class Outlines:
    """What one load says of its blank nodes, by value, and apart from their labels."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.values: Links = defaultdict(list)  # those that are not blank
        self.children: Links = defaultdict(list)
        self.parents: Links = defaultdict(list)
        nodes: dict[Term, None] = {}
        for subject, predicate, value in dict.fromkeys(t for t in triples if t[0][0] == "_" or t[2][0] == "_"):
            if value[0] == "_":
                nodes[value] = None
                self.parents[value].append((predicate, subject))
            if subject[0] == "_":
                nodes[subject] = None
                (self.children if value[0] == "_" else self.values)[subject].append((predicate, value))
        self.nodes = nodes.keys()

    @cached_property
    def _own(self) -> dict[Term, str]:
        return {node: hash_of({p + normal_form(v) for p, v in self.values.get(node, ())}) for node in self.nodes}

    @cached_property
    def content(self) -> dict[Term, str]:
        """For each node, a hash of all that is said of it and of the blank nodes below it."""
        return inherit(self._own, self.children, cycles_last_first(self.nodes, self.children))

    def owners(self, node: Term) -> tuple[Term, ...]:
        """Return what names the subjects just above a node: their IRIs, or else their codes."""
        above = (parent for _, parent in self.parents.get(node, ()))
        return tuple(sorted({name for each in above for name in (self.codes(each) if is_blank(each) else [each])}))

    def context(self, node: Term) -> str:
        """Return a hash of what lies just above a node."""
        above = self.parents.get(node, ())
        return hash_of(f"{link}{self._own.get(parent, parent)}{self.owners(parent)}" for link, parent in above)

    def fields(self, node: Term) -> Fields:
        found = defaultdict(set)
        for predicate, value in (*self.values.get(node, ()), *self.children.get(node, ())):
            found[predicate].add(self.content[value] if is_blank(value) else normal_form(value))
        return {predicate: frozenset(values) for predicate, values in found.items()}

    def codes(self, node: Term) -> list[Term]:
        """Return a node's texts that have a digit in them, such as `INV-42`."""
        return [value for _, value in self.values.get(node, ()) if _is_code(value, XSD.string)]

    def is_distinctive(self, node: Term) -> bool:
        """Whether a node has a code, or at least two numbers or dates, so that an equal one is hardly chance."""
        literals = (text_of(value) for _, value in self.values.get(node, ()) if is_literal(value))
        return bool(self.codes(node)) or sum(any(map(str.isdigit, text)) for text in literals) > 1

    @cached_property
    def repeating(self) -> set[Term]:
        """The properties that give two nodes the same value, and so identify nothing."""
        counts = Counter(pair for pairs in self.values.values() for pair in pairs)
        return {predicate for (predicate, _), count in counts.items() if count > 1}


def same_by_content(old: Outlines, new: Outlines, taken: Mapping[Term, Term]) -> dict[Term, Term]:
    """Return `taken`, and for each other new node the old one that has the same content, the nearest in place first."""
    pairs = dict(taken)

    def groups(sign: Callable[[Outlines, Term], Hashable]) -> list[tuple[list[Term], list[Term]]]:
        found: dict[Hashable, tuple[list[Term], list[Term]]] = defaultdict(lambda: ([], []))
        for side, (outlines, done) in enumerate(((new, pairs.keys()), (old, set(pairs.values())))):
            for node in sorted(outlines.nodes - done):
                found[outlines.content[node], sign(outlines, node)][side].append(node)
        return [group for group in found.values() if all(group)]

    for sign in (lambda _, node: node, Outlines.context):
        for these, those in groups(sign):
            pairs.update(zip(these, those, strict=False))
    # Twins in different places could be mistaken for each other.
    for these, those in groups(Outlines.owners):
        if len(set(map(new.context, these))) == len(set(map(old.context, those))) == 1:
            pairs.update(zip(these, those, strict=False))
    # Under another subject it may be another thing, such as the next invoice's equal instalment.
    moved = {these[0]: those[0] for these, those in groups(lambda *_: None) if len(these) == len(those) == 1}
    moves = Counter((new.owners(this), old.owners(that)) for this, that in moved.items())
    for this, that in moved.items():
        move = (new.owners(this), old.owners(that))
        if not all(move) or (moves[move] > 1 and new.codes(this)):
            pairs[this] = that
    return pairs


def look_alikes(
    old: Outlines, new: Outlines, ended: Collection[Term], begun: Iterable[Term], differ: Callable[[Term, Term], bool]
) -> dict[Term, Term]:
    """Pair nodes that differ in one property at most, or share what may be an identifier. The likest come first.

    `differ` says whether a new node and an old one are known to be two things.
    """
    repeating = old.repeating | new.repeating
    before = {node: _with_owners(old, node) for node in ended}
    shapes = {tuple(sorted(fields)) for fields in before.values()}

    def signs(fields: Fields, shapes: Iterable[tuple[Term, ...]]) -> Iterator[Hashable]:
        for shape in shapes:
            for left_out in shape:
                rest = tuple(fields.get(name) for name in shape if name != left_out)
                if any(rest) or len(shape) == 2:
                    yield shape, left_out, rest
        for name in fields.keys() - repeating:
            yield from ((name, value) for value in fields[name] if _is_code(value, XSD.string, XSD.integer))

    by_sign = defaultdict(list)
    for node, fields in before.items():
        for sign in signs(fields, [tuple(sorted(fields))]):
            by_sign[sign].append(node)
    candidates = []
    for node in begun:
        fields = _with_owners(new, node)
        for other in {other for sign in signs(fields, shapes) for other in by_sign.get(sign, ())}:
            if not differ(node, other):
                candidates.append((len(fields.items() ^ before[other].items()), node, other))
    pairs: dict[Term, Term] = {}
    for _, node, other in sorted(candidates):
        if node not in pairs and other in before:
            pairs[node] = other
            del before[other]
    return pairs


def _with_owners(outlines: Outlines, node: Term) -> Fields:
    owners = frozenset(f"^{owner}" for owner in outlines.owners(node))
    return {**outlines.fields(node), "^": owners}


def _is_code(value: str, *datatypes: Term) -> bool:
    if not (is_literal(value) and datatype_of(value) in datatypes):
        return False
    return any(map(str.isdigit, text_of(value))) and not _DAY.fullmatch(text_of(value))
