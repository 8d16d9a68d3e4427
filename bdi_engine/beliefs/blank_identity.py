"""Keeps the label of a blank node that the agent has taken up from load to load, or asks a person if unsure."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.sources import Source
from bdi_engine.errors import InputError
from bdi_engine.rdf.blank_matching import Outlines, look_alikes, same_by_content
from bdi_engine.rdf.blank_nodes import hash_of
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import OWL, RDF, RDFS, Term, local_name
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

_MOST_SHOWN = 10
_STEM = ENG["label/"][:-1]


def follow_blank_nodes(
    record: Record, belief_base: BeliefBase, source: Source, report: Report, same: bool | None
) -> None:
    """Relabel a report's blank nodes. `same` is a person's answer for the look-alikes. Raises InputError."""
    new = Outlines(report.statements)
    if new.nodes and (labels := _Matching(record, belief_base, source, report, new).labels(same)):
        report.relabel(labels)


class _Matching:
    def __init__(self, record: Record, belief_base: BeliefBase, source: Source, report: Report, new: Outlines) -> None:
        self._record, self._belief_base, self._source, self._report, self._new = (
            record,
            belief_base,
            source,
            report,
            new,
        )
        self._has_desires = "definition" in record.header
        said = belief_base.live_from(source.key) if report.snapshot and source.loads and self._has_desires else ()
        self._old = Outlines(s for b in said for s in b.statements if b.until.get(s, NEVER) > record.now)
        self._keys = list(self._declared_keys())

    def labels(self, same: bool | None) -> dict[Term, Term]:
        """Return the label that each new node is to have, where that is not the one that was computed for it."""
        old, new, kept = self._old, self._new, self._kept()
        keys = {node: self._keys_of(new, node) for node in new.nodes}
        old_keys = {node: self._keys_of(old, node) for node in sorted(kept)}
        by_key = {key: node for node in old_keys for key in old_keys[node].values()}
        pairs = {node: by_key[key] for node in keys for key in keys[node].values() if key in by_key}
        pairs = same_by_content(old, new, pairs) if kept else {}
        entries = {node: _entries(new, node, keys[node]) for node in new.nodes}
        pairs |= self._remembered(entries, pairs, keys) if self._has_desires else {}
        if ended := [node for node in kept - set(pairs.values()) if self._was_acted_on(node)]:
            begun = sorted(new.nodes - pairs.keys())
            alike = look_alikes(old, new, ended, begun, lambda a, b: not keys[a].keys().isdisjoint(old_keys[b]))
            unsure = {this: that for this, that in alike.items() if not self._shows_the_effects(this, that)}
            if unsure and same is None:
                raise InputError(self._question(unsure))
            pairs |= {this: that for this, that in alike.items() if same or this not in unsure}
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
            self._remember(_entries(old, node, old_keys[node]), node)
        for node, label in labels.items():
            self._remember(entries[node], label)
        return {node: label for node, label in labels.items() if node != label}

    def _kept(self) -> set[Term]:
        """Return the old nodes that a desire or an effect is about, and those below, which an intention may hold."""
        found = [node for node in self._old.nodes if self._is_taken_up(node)]
        kept = set(found)
        for node in found:
            found += (below := {child for _, child in self._old.children.get(node, ())} - kept)
            kept |= below
        return kept

    def _remember(self, entries: list[Term], label: Term) -> None:
        # Only digests are stored, and the label is in an IRI, so erasing a source does not make the agent act again.
        for entry in entries:
            self._record.index.replace(entry, ENG.standsFor, f"{_STEM}{label[2:]}>")

    def _remembered(
        self, entries: dict[Term, list[Term]], pairs: dict[Term, Term], keys: dict[Term, dict[Term, str]]
    ) -> dict[Term, Term]:
        """Return the labels that unpaired nodes had before an absence, in an earlier addition or in another source."""
        found: dict[Term, Term] = {}
        used, counts = set(pairs.values()), Counter(entry for own in entries.values() for entry in own)
        for node in sorted(entries.keys() - pairs.keys()):
            stored = (self._record.index.value(entry, ENG.standsFor) for entry in entries[node] if counts[entry] == 1)
            label = next((f"_:{each[len(_STEM) : -1]}" for each in stored if each), None)
            if label is None or label in used:
                continue
            if label != node and node not in self._old.nodes and self._is_taken_up(node):
                continue  # it has a history of its own, as one of twins
            # Equal numbers alone are no reason to make one node of two that the agent has no concern with.
            if (
                keys[node]
                or self._new.codes(node)
                or not self._belief_base.live_about(label)
                or self._is_taken_up(label)
            ):
                used.add(found.setdefault(node, label))
        return found

    def _is_taken_up(self, node: Term) -> bool:
        return any(self._record.graph.subjects(ENG.isFor, node)) or self._has_effects(node)

    def _was_acted_on(self, node: Term) -> bool:
        graph = self._record.graph
        intended = (any(graph.subjects(BDI.fulfills, desire)) for desire in graph.subjects(ENG.isFor, node))
        return any(intended) or self._has_effects(node)

    def _has_effects(self, node: Term) -> bool:
        beliefs = map(self._belief_base.belief, self._belief_base.live_about(node))
        return any(
            belief.state.origin == "effect" or any(s[0] == node for s in belief.overridden) for belief in beliefs
        )

    def _shows_the_effects(self, this: Term, that: Term) -> bool:
        """Whether a new node is an old one as the agent's own work has left it."""
        now, before = self._new.fields(this), self._old.fields(that)
        changed = {name for name, _ in now.items() ^ before.items()}
        world = Outlines(self._record.world.match(that, None, None)).fields(that)
        is_in_place = self._new.owners(this) == self._old.owners(that)
        return bool(changed) and is_in_place and all(now.get(name) == world.get(name) for name in changed)

    def _declared_keys(self) -> Iterator[tuple[Term, list[Term]]]:
        """Yield each owl:hasKey of the world and of the report, as a class and its properties."""
        own = [statement for statement in self._report.statements if statement[1] == OWL.hasKey]
        for kind, _, cell in dict.fromkeys([*self._record.world.match(None, OWL.hasKey, None), *own]):
            items: dict[Term, Term] = {}
            while cell not in items and (first := self._objects(cell, RDF.first)):
                items[cell], cell = first[0], next(iter(self._objects(cell, RDF.rest)), RDF.nil)
            if items:
                yield kind, sorted(items.values())

    def _objects(self, subject: Term, predicate: Term) -> list[Term]:
        return [*self._record.world.objects(subject, predicate), *self._report.values.get((subject, predicate), ())]

    def _keys_of(self, outlines: Outlines, node: Term) -> dict[Term, str]:
        """Return a node's value of each key that it has in full."""
        fields = outlines.fields(node) if self._keys else {}
        if not (keys := [(kind, names) for kind, names in self._keys if all(name in fields for name in names)]):
            return {}
        kinds = [*fields.get(RDF.type, ()), *(kind for name in fields for kind in self._objects(name, RDFS.domain))]
        kinds += (kind for link, _ in outlines.parents.get(node, ()) for kind in self._objects(link, RDFS.range))
        for kind in kinds:
            kinds += (above for above in self._objects(kind, RDFS.subClassOf) if above not in kinds)
        return {
            " ".join([kind, *names]): repr([kind, *((name, sorted(fields[name])) for name in names)])
            for kind, names in keys
            if kind in kinds
        }

    def _question(self, unsure: dict[Term, Term]) -> str:
        rows = (f"\n  was {self._show(self._old, b)}\n  now {self._show(self._new, a)}" for a, b in unsure.items())
        more = f"\n  and {len(unsure) - _MOST_SHOWN:,} more" if len(unsure) > _MOST_SHOWN else ""
        return (
            f"{printable(self._source.name)} no longer has a blank node that the agent has acted on, and has a new "
            f"one that looks like it:{''.join(islice(rows, _MOST_SHOWN))}{more}\n"
            "Load it with --same if that is the same thing, or with --another if the agent is to act on it too "
            "(same=true or same=false in Python and over HTTP). To never be asked, give such things IRIs, "
            "or give their class a key: ex:Invoice owl:hasKey ( ex:number ) ."
        )

    def _show(self, outlines: Outlines, node: Term) -> str:
        prefixes, parts = self._record.prefixes(), defaultdict(list)
        for name, value in sorted(outlines.values.get(node, ())):
            parts[name].append(shorten(value, prefixes))
        for name, child in sorted(outlines.children.get(node, ())):
            inner = (f"{local_name(p)} {shorten(v, prefixes)}" for p, v in sorted(outlines.values.get(child, ())))
            parts[name].append(f"[ {' ; '.join(inner)} ]")
        said = " ; ".join(f"{local_name(name)} {', '.join(values)}" for name, values in parts.items())
        owners = ", ".join(shorten(owner, prefixes) for owner in outlines.owners(node))
        return printable(f"[ {said} ]{f' of {owners}' if owners else ''}")


def _entries(outlines: Outlines, node: Term, keys: dict[Term, str]) -> list[Term]:
    """Return the index entries that a node is known by: its keys, or else its content if that tells it from others."""
    content = [f"{outlines.content[node]}{outlines.owners(node)}"] if not keys and outlines.is_distinctive(node) else []
    return [ENG[f"blank/{hash_of([each])}"] for each in (*keys.values(), *content)]
