"""Pairs the blank nodes of one load with those of the load before it."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import TypeAlias

from bdi_engine.rdf.blank_graphs import Links, strongly_connected_components
from bdi_engine.rdf.blank_nodes import hash_of, reachable_hashes
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.terms import RDF, XSD, Term, Triple, datatype_of, is_blank, is_literal, local_name, text_of

Fields: TypeAlias = dict[Term, frozenset[str]]  # by property: values, or the content of blank nodes

_DAY = re.compile(r"\d{4}-\d\d-\d\d.*|-?\d+\.\d+")  # or an amount, as JSON without datatypes gives them
_NUMBER = re.compile(r"(.*?)[-_]?(?:identifier|id|number|num|no|nr|reference|ref|$)")
_SHORT = re.compile(r"\d\d?")  # a position, such as a line's in its order
_MOST_COMPARED = 8  # old nodes for each sign of a new one, so that many look-alikes are not quadratic


class BlankNodeDescriptions:
    """Describes the blank nodes of one load by their values and links, regardless of their labels."""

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
        return reachable_hashes(self._own, self.children, strongly_connected_components(self.nodes, self.children))

    def owners(self, node: Term) -> tuple[Term, ...]:
        """Return what names the subjects just above a node: their IRIs, or else their codes."""
        above = (parent for _, parent in self.parents.get(node, ()))
        return tuple(sorted({name for each in above for name in (self.codes(each) if is_blank(each) else [each])}))

    def context(self, node: Term) -> str:
        """Return a hash of what lies just above a node."""
        above = self.parents.get(node, ())
        return hash_of(f"{link}{self._own.get(parent, parent)}{self.owners(parent)}" for link, parent in above)

    def fields(self, node: Term) -> Fields:
        """Return a node's values by property, in normal form. A blank value is given as its content hash."""
        found = defaultdict(set)
        for predicate, value in (*self.values.get(node, ()), *self.children.get(node, ())):
            found[predicate].add(self.content[value] if is_blank(value) else normal_form(value))
        return {predicate: frozenset(values) for predicate, values in found.items()}

    def codes(self, node: Term) -> list[Term]:
        """Return a node's texts that have a digit in them, such as `INV-42`."""
        return [value for _, value in self.values.get(node, ()) if _is_code(value, XSD.string)]

    def numbers(self, node: Term) -> dict[str, bool]:
        """Return a node's values under names like `id` and `invoiceNumber`, each with whether it is a long one.

        They are spelt without case, punctuation and leading zeros. A short one holds only under its owner.
        """
        values = self.values.get(node, ())
        kinds = (*(v for name, v in values if name == RDF.type), *(link for link, _ in self.parents.get(node, ())))
        long, short = {}, {}
        for name, value in values:
            if _names_a_number(name, kinds) and _is_code(value := normal_form(value), XSD.string, XSD.integer):
                plain = " ".join(
                    part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", text_of(value).lower())
                )
                if _SHORT.fullmatch(plain):
                    short[f"{name}{plain}{self.owners(node)}"] = False
                else:
                    long[f"{name}{plain}"] = True
        return long or short

    def is_distinctive(self, node: Term) -> bool:
        """Whether a node has a code, or at least two numbers or dates, so that an equal one is hardly chance."""
        literals = (text_of(value) for _, value in self.values.get(node, ()) if is_literal(value))
        return bool(self.codes(node)) or sum(any(map(str.isdigit, text)) for text in literals) > 1


def same_by_content(
    old: BlankNodeDescriptions, new: BlankNodeDescriptions, taken: Mapping[Term, Term]
) -> dict[Term, Term]:
    """Return `taken`, and for each other new node the old one that has the same content, the nearest in place first."""
    pairs = dict(taken)

    def groups(sign: Callable[[BlankNodeDescriptions, Term], Hashable]) -> list[tuple[list[Term], list[Term]]]:
        found: dict[Hashable, tuple[list[Term], list[Term]]] = defaultdict(lambda: ([], []))
        for side, (outlines, done) in enumerate(((new, pairs.keys()), (old, set(pairs.values())))):
            for node in sorted(outlines.nodes - done):
                found[outlines.content[node], sign(outlines, node)][side].append(node)
        return [group for group in found.values() if all(group)]

    for sign in (lambda _, node: node, BlankNodeDescriptions.context):
        for these, those in groups(sign):
            pairs.update(zip(these, those, strict=False))
    # Twins in different places could be mistaken for each other.
    for these, those in groups(BlankNodeDescriptions.owners):
        if len(set(map(new.context, these))) == len(set(map(old.context, those))) == 1:
            pairs.update(zip(these, those, strict=False))
    # Under another subject it may be another thing, such as the next invoice's equal instalment.
    moved = {these[0]: those[0] for these, those in groups(lambda *_: None) if len(these) == len(those) == 1}
    moves = Counter((new.owners(this), old.owners(that)) for this, that in moved.items())
    for this, that in moved.items():
        move = (new.owners(this), old.owners(that))
        if not all(move) or any(new.numbers(this).values()) or (moves[move] > 1 and new.codes(this)):
            pairs[this] = that
    return pairs


def look_alikes(
    old: BlankNodeDescriptions,
    new: BlankNodeDescriptions,
    ended: Collection[Term],
    begun: Collection[Term],
    states: Collection[Term],
    differ: Callable[[Term, Term], bool],
) -> dict[Term, Term]:
    """Pair each new node with the most similar old one that it may be a correction of.

    `states` are properties that say nothing of identity. `differ` says whether two are known to be two things.
    """
    before = {node: _with_owners(old, node) for node in sorted(ended)}
    after = {node: _with_owners(new, node) for node in begun}
    shapes = {tuple(sorted(fields)) for fields in before.values()}
    common = _common_values(old) | _common_values(new)
    repeating = {name for name, _ in common}

    def distinguishing(fields: Fields) -> set[tuple[Term, str]]:
        names = fields.keys() - {RDF.type, "^", *states}
        return {(name, value) for name in names for value in fields[name]} - common

    def signs(
        side: BlankNodeDescriptions, node: Term, fields: Fields, shapes: Iterable[tuple[Term, ...]]
    ) -> Iterator[Hashable]:
        """Yield what look-alikes share: all properties but one, a number or, for want of that, a code."""
        for shape in shapes:
            for left_out in shape:
                rest = tuple(fields.get(name) for name in shape if name != left_out)
                if any(rest) or len(shape) == 2:
                    yield shape, left_out, rest
        yield from (numbers := side.numbers(node))
        if not any(numbers.values()):
            datatype = XSD.string if side.codes(node) else XSD.integer
            yield from (
                each for each in distinguishing(fields) if each[0] not in repeating and _is_code(each[1], datatype)
            )

    def half_agree(this: Term, that: Term) -> bool:
        now, was = after[this], before[that]
        changed = [name for name in now.keys() & was.keys() - {"^", *states} if now[name] != was[name]]
        if new.numbers(this) or any(_is_code(value, XSD.string) for name in changed for value in now[name]):
            return False
        return len(distinguishing(now) & distinguishing(was)) >= len(changed)

    def scored_candidates(waiting: Iterable[Term]) -> Iterator[tuple[int, Term, Term]]:
        by_sign: dict[Hashable, deque[Term]] = defaultdict(deque)
        for that, fields in before.items():
            for sign in signs(old, that, fields, [tuple(sorted(fields))]):
                by_sign[sign].append(that)
        by_value = {value: that for that, fields in before.items() for value in distinguishing(fields)}
        for this in waiting:
            near = {by_value[value] for value in distinguishing(after[this]) if value in by_value}
            found = {that for that in near if half_agree(this, that)}
            for others in filter(None, map(by_sign.get, signs(new, this, after[this], shapes))):
                found.update(islice(others, _MOST_COMPARED))
                others.rotate(-1)
            yield from ((len(after[this].items() ^ before[t].items()), this, t) for t in found if not differ(this, t))

    pairs: dict[Term, Term] = {}
    while before and (candidates := sorted(scored_candidates(node for node in after if node not in pairs))):
        for _, this, that in candidates:
            if this not in pairs and that in before:
                pairs[this] = that
                del before[that]
    return pairs


def _common_values(outlines: BlankNodeDescriptions) -> set[tuple[Term, str]]:
    """Return the properties and values that several nodes have."""
    counts = Counter((name, normal_form(value)) for pairs in outlines.values.values() for name, value in pairs)
    return {pair for pair, count in counts.items() if count > 1}


@lru_cache(maxsize=4096)
def _names_a_number(name: Term, kinds: tuple[Term, ...]) -> bool:
    """Whether a property is named as a node's own identifier: `orderId` is on an order, and not on its lines."""
    found = _NUMBER.fullmatch(local_name(name).lower())
    nouns = ("", "invoice", "document", *(local_name(kind).lower().removeprefix("has") for kind in kinds))
    return found is not None and (found[1] in nouns or f"{found[1]}s" in nouns)


def _with_owners(outlines: BlankNodeDescriptions, node: Term) -> Fields:
    owners = frozenset(f"^{owner}" for owner in outlines.owners(node))
    return {**outlines.fields(node), "^": owners}


def _is_code(value: str, *datatypes: Term) -> bool:
    if not (is_literal(value) and datatype_of(value) in datatypes):
        return False
    return any(map(str.isdigit, text_of(value))) and not _DAY.fullmatch(text_of(value))
