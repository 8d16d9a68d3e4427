"""Labels for blank nodes that depend only on what a file says, so that reloading it changes nothing.

A label is a hash of three things: the node's *place* (its owner, and the properties and plain values on the way down
to it), its *content* (everything below it), and its number among the look-alikes that share both.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from hashlib import blake2b
from itertools import groupby

from bdi_engine.rdf.blank_graphs import Links, canonical_order, strongly_connected_components
from bdi_engine.rdf.terms import Term, Triple, canonical


def by_subject(triples: Collection[Triple]) -> dict[Term, list[Triple]]:
    """Each subject's statements with those of the blank nodes that it owns, relabelled, in the order given.

    A blank node with several owners goes with the first by name. One with none is a subject itself.
    """
    groups: defaultdict[Term, list[Triple]] = defaultdict(list)
    nodes = _BlankNodes(triples)
    if not nodes.labels:
        for triple in triples:
            groups[triple[0]].append(triple)
        return dict(groups)
    label, owner = nodes.labels.get, nodes.owners().get
    for subject, predicate, value in triples:
        groups[owner(subject, subject)].append((label(subject, subject), predicate, label(value, value)))
    return dict(groups)


def relabel(triples: Iterable[Triple]) -> dict[Term, Term]:
    """The label that `by_subject` gives each blank node."""
    return _BlankNodes(triples).labels


class _BlankNodes:
    """Works out the label and the owner of each blank node in some statements."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._values: defaultdict[Term, list[tuple[Term, Term]]] = defaultdict(list)  # those that are not blank
        self._named_parents: defaultdict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        self._children: Links = defaultdict(list)
        self._parents: Links = defaultdict(list)
        nodes: dict[Term, None] = {}
        for subject, predicate, value in dict.fromkeys([t for t in triples if t[0][0] == "_" or t[2][0] == "_"]):
            if subject[0] != "_":
                nodes[value] = None
                self._named_parents[value].append((predicate, subject))
            elif value[0] != "_":
                nodes[subject] = None
                self._values[subject].append((predicate, value))
            else:
                nodes[subject] = nodes[value] = None
                self._children[subject].append((predicate, value))
                self._parents[value].append((predicate, subject))
        self._upwards = strongly_connected_components(nodes, self._children)
        self.labels = self._label(nodes)

    def owners(self) -> dict[Term, Term]:
        owners: dict[Term, Term] = {}
        for cycle in reversed(self._upwards):
            above = [parent for node in cycle for _, parent in self._named_parents.get(node, ())]
            above += [owners[parent] for node in cycle for _, parent in self._parents.get(node, ()) if parent in owners]
            owners.update(dict.fromkeys(cycle, min(above or [self.labels[node] for node in cycle])))
        return owners

    def _label(self, nodes: Collection[Term]) -> dict[Term, Term]:
        own = {node: hash_of({p + canonical(value) for p, value in self._values.get(node, ())}) for node in nodes}
        content = reachable_hashes(own, self._children, self._upwards)
        anchored = {node: own[node] + hash_of(map("".join, self._named_parents.get(node, ()))) for node in nodes}
        place = reachable_hashes(anchored, self._parents, reversed(self._upwards))
        keys = {node: f"{place[node]}/{content[node]}" for node in nodes}
        counts = Counter(keys.values())
        labels = {node: _label(key, 0) for node, key in keys.items() if counts[key] == 1}
        if len(labels) < len(keys):
            self._number_look_alikes(keys, labels)
        return labels

    def _number_look_alikes(self, keys: Mapping[Term, str], labels: dict[Term, Term]) -> None:
        """Label the nodes that share their place and content, by numbering them.

        Parents come first, so that a look-alike's children follow it. Only symmetric nodes are ordered by chance.
        """
        as_given = {node: hash_of(map("".join, self._values.get(node, ()))) for node in keys}
        spelling = reachable_hashes(as_given, self._children, self._upwards)
        depth: dict[Term, int] = {}
        shared = []
        for cycle in reversed(self._upwards):
            above = [depth.get(parent, -1) for node in cycle for _, parent in self._parents.get(node, ())]
            depth.update(dict.fromkeys(cycle, max(above, default=-1) + 1))
            if len(above) > 1:
                shared.append(cycle[0])
        ranks = self._ranks(shared, {node: key + spelling[node] for node, key in keys.items()}, labels)

        number_of: dict[Term, int] = {}

        def order(node: Term) -> tuple[object, ...]:
            # The first copy's children come first, so another source that has only one copy labels it alike.
            above = [(p, parent) for p, parent in self._parents.get(node, ()) if parent in labels]
            parents = sorted((number_of.get(parent, 0), p + labels[parent]) for p, parent in above)
            return parents, spelling[node], ranks.get(node, ())

        waiting = sorted((depth[node], key, node) for node, key in keys.items() if node not in labels)
        numbers: Counter[str] = Counter()
        for (_, key), alike in groupby(waiting, lambda entry: entry[:2]):
            for node in sorted((entry[2] for entry in alike), key=order):
                labels[node], number_of[node] = _label(key, numbers[key]), numbers[key]
                numbers[key] += 1

    def _ranks(
        self, starts: Iterable[Term], colours: Mapping[Term, str], labels: Mapping[Term, Term]
    ) -> dict[Term, tuple[str, int, int]]:
        """An order for the look-alikes that hang together with a shared node or a cycle."""
        ranks: dict[Term, tuple[str, int, int]] = {}
        seen: set[Term] = set()
        for serial, start in enumerate(starts):
            if start in seen:
                continue
            seen.add(start)
            component = [start]
            for node in component:
                for _, other in (*self._children.get(node, ()), *self._parents.get(node, ())):
                    if other not in seen:
                        seen.add(other)
                        component.append(other)
            if all(node in labels for node in component):
                continue
            at = canonical_order({node: colours[node] for node in component}, self._children, self._parents)
            links = [f"{at[node]}{p}{at[child]}" for node in component for p, child in self._children.get(node, ())]
            form = hash_of([*links, *(f"{at[node]} {colours[node]}" for node in component)])
            ranks.update({node: (form, serial, at[node]) for node in component})
        return ranks


def reachable_hashes(own: Mapping[Term, str], links: Links, cycles: Iterable[list[Term]]) -> dict[Term, str]:
    """For each node, a hash of all that its links lead to. `cycles` must list what is led to first."""
    found: dict[Term, str] = {}
    for cycle in cycles:
        if len(cycle) == 1 and cycle[0] not in links:
            found[cycle[0]] = own[cycle[0]]
            continue
        near = {
            node: hash_of([own[node], *[p + (found.get(other) or f"~{own[other]}") for p, other in links[node]]])
            for node in cycle
        }
        if len(cycle) > 1:
            whole = hash_of(near.values())
            near = {node: hash_of([f"{part} in {whole}"]) for node, part in near.items()}
        found.update(near)
    return found


def hash_of(parts: Iterable[str]) -> str:
    """Return a hash of the parts that does not depend on their order."""
    return blake2b("\n".join(sorted(parts)).encode(), digest_size=12).hexdigest()


def _label(key: str, number: int) -> Term:
    return "_:b" + hash_of([f"{key}#{number}"])
