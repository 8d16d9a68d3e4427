"""Uncommitted changes, commits and restarts of a graph, against a plain set of statements."""

import itertools
import random

import pytest

from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.rdf import graph as graph_module

SUBJECTS = ["<urn:a>", "<urn:b>", "_:b0"]
PREDICATES = ["<urn:p>", "<urn:q>"]
VALUES = [*SUBJECTS, *(f'"{number}"' for number in range(9))]


@pytest.mark.parametrize("seed", range(8))
def test_a_graph_reads_as_a_set_would(tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(graph_module, "_MOST_READ_WHOLE", 3)
    draw, journal = random.Random(seed), Journal(open_database(tmp_path / "journal", create=True))
    expected, committed = set(), set()
    for _ in range(400):
        graph, event = journal.graphs["world"], draw.random()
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
            journal.commit()
            committed = set(expected)
        else:
            journal.database.close()
            journal, expected = Journal(open_database(tmp_path / "journal")), set(committed)
        for pattern in draw.sample(list(itertools.product((s, None), (p, None), (o, None))), 3):
            fitting = [t for t in expected if all(term in (None, own) for term, own in zip(pattern, t, strict=True))]
            assert sorted(journal.graphs["world"].match(*pattern)) == sorted(fitting)
