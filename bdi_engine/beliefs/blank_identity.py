"""Gives a blank node the same label from load to load, so that the agent does not act on it twice.

A node is recognised by its owl:hasKey values, by its content, or by an identifying number in it. If a new node only
resembles one that the agent has acted on, the load is refused until a person says whether they are the same. A node is
*taken up* once a desire or an effect is about it. In pairs, `this` is the new node and `that` the old one.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.blank_keys import Keys
from bdi_engine.beliefs.blank_questions import newly_named, same_or_another
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.sources import Source
from bdi_engine.definition.versions import Versions
from bdi_engine.journal.schema import BlankLabelRow
from bdi_engine.rdf.blank_matching import BlankNodeDescriptions, look_alikes, same_by_content
from bdi_engine.rdf.blank_nodes import hash_of
from bdi_engine.rdf.sparql.tree import Atom, is_variable, walk
from bdi_engine.rdf.terms import RDF, Term, is_blank
from bdi_engine.record.record import Record

_SEVERAL = "_:several"  # in place of a label, for a number that a person has said is no one thing's

_Entry = tuple[Literal["blank", "number"], str]  # what a node is known by: the key of a `BlankLabelRow`
_KeysByNode = dict[Term, dict[Term, str]]


def follow_blank_nodes(record: Record, base: BeliefBase, source: Source, report: Report, same: bool | None) -> None:
    """Relabel a report's blank nodes. `same` is a person's answer for the look-alikes. Raises InputError."""
    if (new := BlankNodeDescriptions(report.statements)).nodes:
        record.header["has_blank_nodes"] = True
    if "has_blank_nodes" in record.header and (labels := _Matching(record, base, source, report, new).labels(same)):
        report.relabel(labels)


class _Matching:
    """Pairs the blank nodes of one report with those that the store already knows."""

    def __init__(
        self, record: Record, base: BeliefBase, source: Source, report: Report, new: BlankNodeDescriptions
    ) -> None:
        self._record, self._base, self._source, self._report, self._new = record, base, source, report, new
        self._has_desires = "definition" in record.header
        said = base.live_from(source.key) if report.snapshot and source.loads and self._has_desires else ()
        self._old = self._outlines(said)
        self._keys = Keys(record.world, report)
        self._by_beliefs: dict[tuple[Term, ...], BlankNodeDescriptions] = {}

    def labels(self, same: bool | None) -> dict[Term, Term]:
        """Return the label that each new node is to have, where that is not the one that was computed for it."""
        old, new, kept = self._old, self._new, self._kept()
        keys = {node: self._keys.of(new, node) for node in new.nodes}
        old_keys = {node: self._keys.of(old, node) for node in sorted(kept)}
        by_key = {key: node for node in old_keys for key in old_keys[node].values()}
        pairs = {node: by_key[key] for node in keys for key in keys[node].values() if key in by_key}
        pairs = same_by_content(old, new, pairs) if kept else {}
        entries = {node: key_entries(new, node, keys[node]) for node in new.nodes}
        numbers = {node: number_entries(new, node) for node in new.nodes if not keys[node]}
        if self._has_desires:
            pairs |= self._remembered(entries, pairs, keys)
            ended = {node for node in kept - set(pairs.values()) if self._was_acted_on(node)}
            begun = sorted(new.nodes - pairs.keys())

            def differ(this: Term, that: Term) -> bool:
                return not keys[this].keys().isdisjoint(old_keys[that])

            alike = look_alikes(old, new, ended, begun, self._states, differ) if ended and begun else {}
            alike |= self._by_number(numbers, pairs | alike, same)
            unsure = {this: that for this, that in alike.items() if not self._continues(this, that)}
            if unsure and same is None:
                raise same_or_another(self._source.name, unsure, new, self._earlier, self._record.prefixes())
            pairs |= {this: that for this, that in alike.items() if same or this not in unsure}
            if same is not False:
                self._check_not_named(ended - set(pairs.values()))
        labels = {this: that for this, that in pairs.items() if that in kept or that not in old.nodes}
        used, first = kept | set(labels.values()), dict[str, Term]()
        for node in sorted(new.nodes, key=lambda node: (node not in labels, node)):
            label = labels.get(node, node)
            while node not in labels and label in used:  # by a node that has changed since it was given that one
                label = f"_:b{hash_of([label])}"
            for key in keys[node].values():  # one key is one thing, also within a load
                label = first.setdefault(key, label)
            labels[node] = label
        for node in kept:
            self._remember(key_entries(old, node, old_keys[node]), node)
        for node, label in labels.items():
            self._remember(entries[node], label)
            self._remember(filter(self._is_free, numbers.get(node, ())), label)
        return {node: label for node, label in labels.items() if node != label}

    def _by_number(
        self, numbers: dict[Term, list[_Entry]], pairs: dict[Term, Term], same: bool | None
    ) -> dict[Term, Term]:
        """Pair the nodes that are left with any that was acted on under the same number, whenever and wherever."""
        found: dict[Term, Term] = {}
        used, counts = set(pairs.values()), Counter(entry for own in numbers.values() for entry in own)
        for this in sorted(numbers.keys() - pairs.keys() - self._old.nodes):
            for entry in numbers[this]:
                that = self._label_at(entry) if counts[entry] == 1 else None
                if not that or that in used or not self._was_acted_on(that) or self._is_taken_up(this):
                    continue
                if self._is_of_one_kind(this, that):
                    used.add(found.setdefault(this, that))
                    if same is False and not self._continues(this, that):
                        self._remember([entry], _SEVERAL)
        return found

    def _check_not_named(self, ended: set[Term]) -> None:
        """Refuse a load that gives a node an IRI and nothing else new, since its history cannot go with it."""
        if not ended:
            return
        names = {
            name: f"_:{name}" for name in self._report.groups if not (is_blank(name) or self._base.live_about(name))
        }
        named = BlankNodeDescriptions((names.get(s, s), p, o) for s, p, o in self._report.statements if names)
        by_content = {self._old.content[node]: node for node in sorted(ended)}
        for name, node in names.items():
            if that := by_content.get(named.content[node]):
                raise newly_named(self._source.name, name, that, self._old, self._record.prefixes())

    def _kept(self) -> set[Term]:
        """Return the old nodes that a desire or an effect is about, and those below, which an intention may hold."""
        found = [node for node in self._old.nodes if self._is_taken_up(node)]
        kept = set(found)
        for node in found:
            found += (below := {child for _, child in self._old.children.get(node, ())} - kept)
            kept |= below
        return kept

    def _remember(self, entries: Iterable[_Entry], label: Term) -> None:
        for entry in entries:
            self._record.journal.blank_labels.add(BlankLabelRow(*entry, label))

    def _label_at(self, entry: _Entry) -> Term | None:
        return row.label if (row := self._record.journal.blank_labels.get(entry)) else None

    def _is_free(self, entry: _Entry) -> bool:
        """Return whether a number's entry may pass to the node that has the number now."""
        label = self._label_at(entry)
        return label is None or not (label == _SEVERAL or self._was_acted_on(label))

    def _remembered(
        self, entries: dict[Term, list[_Entry]], pairs: dict[Term, Term], keys: _KeysByNode
    ) -> dict[Term, Term]:
        """Return the labels that unpaired nodes had before an absence, in an earlier addition or in another source."""
        found: dict[Term, Term] = {}
        used, counts = set(pairs.values()), Counter(entry for own in entries.values() for entry in own)
        for node in sorted(entries.keys() - pairs.keys()):
            label = next(filter(None, (self._label_at(entry) for entry in entries[node] if counts[entry] == 1)), None)
            if label is None or label in used:
                continue
            if label != node and node not in self._old.nodes and self._is_taken_up(node):
                continue  # it has a history of its own, as one of twins
            # Equal numbers alone are no reason to make one node of two that the agent has no concern with.
            if keys[node] or self._new.codes(node) or not self._base.live_about(label) or self._is_taken_up(label):
                used.add(found.setdefault(node, label))
        return found

    def _is_taken_up(self, node: Term) -> bool:
        return is_taken_up(self._record, self._base, node)

    def _was_acted_on(self, node: Term) -> bool:
        journal = self._record.journal
        intended = (any(journal.intentions.where(desire=row.desire)) for row in journal.desire_things.where(thing=node))
        return any(intended) or _has_effects(self._base, node)

    def _continues(self, this: Term, that: Term) -> bool:
        """Return whether a new node is surely an old one, so that nobody need be asked.

        It is if it differs only by the agent's own effects, or has the same long number and only a new status or new
        fields.
        """
        new, earlier = self._new, self._earlier(that)
        now, before = new.fields(this), earlier.fields(that)
        world = BlankNodeDescriptions(self._record.world.match(that, None, None)).fields(that)
        if not before:  # it is back after an absence, and only the agent's effects are known
            states = world.keys() & self._states
            return bool(states) and all(now.get(name) == world[name] for name in states)
        changed = {name for name, _ in now.items() ^ before.items()}
        unexplained = {name for name in changed if now.get(name) != world.get(name)}
        is_in_place = new.owners(this) == earlier.owners(that)
        if shared := new.numbers(this).items() & earlier.numbers(that).items():
            is_in_place |= that in self._old.nodes or not (new.owners(this) and earlier.owners(that))
            if any(is_long for _, is_long in shared):
                return is_in_place and all(name in self._states for name in unexplained & before.keys())
        return bool(changed) and is_in_place and not unexplained

    def _is_of_one_kind(self, this: Term, that: Term) -> bool:
        """Return whether two nodes are of one kind, unlike an invoice and a payment that quotes its number."""
        now, before = self._new.fields(this), self._earlier(that).fields(that)
        if RDF.type in now and RDF.type in before:
            return not now[RDF.type].isdisjoint(before[RDF.type])
        return all(name in now for name in before if name in self._states)

    def _earlier(self, node: Term) -> BlankNodeDescriptions:
        """Return what this source, or else any other, has said of a node so far."""
        if node in self._old.nodes:
            return self._old
        iris = tuple(iri for iri in self._base.live_about(node) if self._base.belief(iri).state.origin == "load")
        if iris not in self._by_beliefs:
            self._by_beliefs[iris] = self._outlines(map(self._base.belief, iris))
        return self._by_beliefs[iris]

    def _outlines(self, beliefs: Iterable[Belief]) -> BlankNodeDescriptions:
        now = self._record.now
        return BlankNodeDescriptions(
            s for belief in beliefs for s in belief.statements if belief.until.get(s, NEVER) > now
        )

    @cached_property
    def _states(self) -> set[Term]:
        """The properties that a goal tests for a fixed value, such as a status."""
        definition = Versions(self._record).current
        goals = definition.goals.values() if definition else ()
        nodes = (node for goal in goals for each in (goal.when, goal.achieved) if each for node in walk(each.tree))
        names = (node.predicate for node in nodes if isinstance(node, Atom) and not is_variable(node.value))
        return {name for name in names if isinstance(name, str)} - {RDF.type}


def is_taken_up(record: Record, base: BeliefBase, node: Term) -> bool:
    """Return whether a desire or an effect is about a node."""
    return any(record.journal.desire_things.where(thing=node)) or _has_effects(base, node)


def _has_effects(base: BeliefBase, node: Term) -> bool:
    beliefs = map(base.belief, base.live_about(node))
    return any(belief.state.origin == "effect" or any(s[0] == node for s in belief.overridden) for belief in beliefs)


def number_entries(outlines: BlankNodeDescriptions, node: Term) -> list[_Entry]:
    return [("number", hash_of([number])) for number in outlines.numbers(node)]


def key_entries(outlines: BlankNodeDescriptions, node: Term, keys: dict[Term, str]) -> list[_Entry]:
    """Return the entries that a node is known by: its keys, or else its content if that tells it from others."""
    content = [f"{outlines.content[node]}{outlines.owners(node)}"] if not keys and outlines.is_distinctive(node) else []
    return [("blank", hash_of([each])) for each in (*keys.values(), *content)]
