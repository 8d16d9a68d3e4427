"""Uncommitted changes, commits and restarts, against a plain set of statements."""

import itertools
import random
from contextlib import nullcontext

import pytest

from bdi_engine.rdf import graph as graph_module
from bdi_engine.rdf import store as store_module
from bdi_engine.rdf.store import Store

SUBJECTS = ["<urn:a>", "<urn:b>", "_:b0"]
PREDICATES = ["<urn:p>", "<urn:q>"]
VALUES = [*SUBJECTS, *(f'"{number}"' for number in range(9))]


@pytest.mark.parametrize("seed", range(8))
def test_a_graph_reads_as_a_set_would(tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(graph_module, "_MOST_READ_WHOLE", 3)
        monkeypatch.setattr(store_module, "_BULK", 2)
    draw, store = random.Random(seed), Store(tmp_path)
    expected, committed = set(), set()
    for _ in range(400):
        graph, event = store.graph(None), draw.random()
        s, p, o = triple = draw.choice(SUBJECTS), draw.choice(PREDICATES), draw.choice(VALUES)
        if event < 0.5:
            assert graph.add(triple) == (triple not in expected)
            expected.add(triple)
        elif event < 0.7:
            assert graph.remove(triple) == (triple in expected)
            expected.discard(triple)
        elif event < 0.76:
            graph.replace(s, p, o)
            expected = {other for other in expected if other[:2] != (s, p)} | {triple}
        elif event < 0.84:
            for old in list(graph.match(s, None, None)):
                graph.remove(old)
            graph.create(s, {p: (o,)})
            expected = {other for other in expected if other[0] != s} | {triple}
        elif event < 0.95:
            store.commit()
            committed = set(expected)
        else:
            store.rollback() if event < 0.98 else (store.close(), store := Store(tmp_path))
            expected = set(committed)
        for pattern in draw.sample(list(itertools.product((s, None), (p, None), (o, None))), 3):
            fitting = [t for t in expected if all(term in (None, own) for term, own in zip(pattern, t, strict=True))]
            assert sorted(store.graph(None).match(*pattern)) == sorted(fitting)


def test_a_commit_cut_off_between_its_additions_and_its_removals_is_finished_on_opening(tmp_path, monkeypatch):
    store = Store(tmp_path)
    store.graph(None).add(("_:b0", "<urn:p>", '"old"'))
    store.commit()
    store.graph(None).replace("_:b0", "<urn:p>", '"new"')
    with monkeypatch.context() as crash:
        crash.setattr(Store, "_finish", lambda *arguments: None)
        store.commit()
    store.close()
    assert [quad.object.value for quad in Store(tmp_path).oxigraph] == ["new"]


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_large_commit_in_memory_is_whole_and_keeps_its_blank_nodes(monkeypatch, interrupted):
    monkeypatch.setattr(store_module, "_BULK", 2)
    store, parse, interruptions = Store(), store_module.parse_nquads, [KeyboardInterrupt] * interrupted
    store.graph(None).add(("_:b0", "<urn:p>", '"old"'))
    store.commit()
    expected = {(f"<urn:thing_{number}>", "<urn:p>", '"plain"') for number in range(250)} | {
        ("_:b0", "<urn:q>", "_:b1")
    }
    for triple in expected:
        store.graph(None).add(triple)
    store.graph(None).remove(("_:b0", "<urn:p>", '"old"'))

    def parse_or_stop(*arguments):
        if interruptions:
            raise interruptions.pop()
        return parse(*arguments)

    monkeypatch.setattr(store_module, "parse_nquads", parse_or_stop)
    with pytest.raises(KeyboardInterrupt) if interrupted else nullcontext():
        store.commit()
    store.rollback()
    assert {tuple(map(str, quad.triple)) for quad in store.oxigraph} == expected
