"""Graph algorithms for blank nodes that are shared or form cycles. None of them recurses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from bdi_engine.rdf.terms import Term

Links: TypeAlias = dict[Term, list[tuple[Term, Term]]]  # for each node: predicates, with the node at their other end


def strongly_connected_components(nodes: Iterable[Term], links: Links) -> list[list[Term]]:
    """Tarjan's strongly connected components, each after all that it leads to. Most are single nodes."""
    cycles: list[list[Term]] = []
    done: set[Term] = set()
    lowest: dict[Term, int] = {}  # the earliest place in `open_nodes` that a node is known to reach
    open_nodes: list[Term] = []
    for start in nodes:
        if start in done:
            continue
        lowest[start] = 0
        open_nodes.append(start)
        trail = [(start, 0, iter(links.get(start, ())))]
        while trail:
            node, position, remaining = trail[-1]
            for _, other in remaining:
                if other not in lowest:
                    lowest[other] = len(open_nodes)
                    trail.append((other, len(open_nodes), iter(links.get(other, ()))))
                    open_nodes.append(other)
                    break
                if other not in done:
                    lowest[node] = min(lowest[node], lowest[other])
            else:
                trail.pop()
                if lowest[node] == position:
                    cycles.append(open_nodes[position:])
                    done.update(cycles[-1])
                    del open_nodes[position:]
                else:
                    lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[node])
    return cycles


def canonical_order(colours: Mapping[Term, str], children: Links, parents: Links) -> dict[Term, int]:
    """Numbers for the nodes that follow from their colours and links, not from their names.

    Colour refinement, singling out one node whenever it stalls. It never backtracks, so it takes n log n time, and
    nodes that refinement cannot tell apart are taken to be symmetric. That fails only for rare regular graphs.
    """
    by_colour: defaultdict[str, set[Term]] = defaultdict(set)
    for node, colour in colours.items():
        by_colour[colour].add(node)
    cells: list[set[Term]] = []
    cell_of: dict[Term, int] = {}
    splitters: list[int] = []

    def open_cell(members: set[Term]) -> None:
        cell_of.update(dict.fromkeys(members, len(cells)))
        splitters.append(len(cells))
        cells.append(members)

    def split_by(splitter: set[Term]) -> None:
        ties: defaultdict[Term, list[str]] = defaultdict(list)
        for node in splitter:
            for direction, links in (("", children), ("^", parents)):
                for predicate, other in links.get(node, ()):
                    ties[other].append(direction + predicate)
        touched: defaultdict[int, dict[str, set[Term]]] = defaultdict(dict)
        for node, predicates in ties.items():
            touched[cell_of[node]].setdefault("".join(sorted(predicates)), set()).add(node)
        for number, groups in sorted(touched.items()):
            for group in groups.values():
                for node in group:
                    cells[number].remove(node)
            # The largest part keeps the cell and is not looked at again, which is what keeps this from being quadratic.
            parts = [cells[number], *(groups[key] for key in sorted(groups))]
            cells[number], *smaller = sorted(parts, key=len, reverse=True)
            for part in filter(None, smaller):
                open_cell(part)

    for colour in sorted(by_colour):
        open_cell(by_colour[colour])
    number = 0
    while number < len(cells):
        if splitters:
            split_by(cells[splitters.pop()])
        elif len(cells[number]) > 1:
            open_cell({cells[number].pop()})
        else:
            number += 1
    return cell_of
