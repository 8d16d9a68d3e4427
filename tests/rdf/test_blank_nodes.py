import random
import re

import pyoxigraph as ox
import pytest

from bdi_engine.rdf.blank_nodes import by_subject, relabel
from bdi_engine.rdf.files import read_file, read_text
from bdi_engine.rdf.oxigraph import graph_in, parsed
from bdi_engine.rdf.terms import RDF, XSD, integer, is_blank, literal, to_oxigraph
from tests.needs import ROOT


def triples_of(turtle):
    return read_text(f"@prefix : <urn:> . {turtle}", "test").document().triples


def grouped(triples):
    return {subject: sorted(said) for subject, said in by_subject(triples).items()}


def canonical_form(triples):
    dataset = ox.Dataset(ox.Quad(*map(to_oxigraph, triple)) for triple in triples)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.RDFC_1_0)
    return set(dataset)


def disguised(triples, chance):
    nodes = sorted({term for triple in triples for term in triple if is_blank(term)})
    names = dict(zip(nodes, chance.sample([f"_:x{n}" for n in range(len(nodes))], len(nodes)), strict=True))
    return chance.sample([tuple(names.get(term, term) for term in triple) for triple in triples], len(triples))


def test_look_alikes_stay_distinct_and_a_reload_is_the_same():
    first, second = (read_file(ROOT / "tests/inputs/blank-nodes.ttl").document().triples for _ in range(2))
    [(subject, said)] = grouped(first).items()
    assert (subject, len(set(said))) == ("<https://example.org/order>", 11)
    assert grouped(first) == grouped(second)


def test_a_change_spares_siblings_and_their_descendants():
    text = """:a :has _:top, _:uncle . _:top :has _:changed, _:sibling . _:changed :n {} ; :has _:child .
              _:sibling :n 2 ; :has _:nephew . _:child :n 0 . _:nephew :n 0 . _:uncle :n 3 ."""
    before, after = (relabel(triples_of(text.format(n))) for n in (1, 9))
    assert {node for node in before if before[node] != after[node]} == {"_:top", "_:changed", "_:child"}


def test_labels_depend_on_the_owner_but_not_on_how_a_number_is_spelt():
    def label(text):
        return relabel(triples_of(text))["_:x"]

    assert label(":a :p _:x . _:x :n 1.50 .") == label(":a :p _:x . _:x :n 1.5 .") != label(":b :p _:x . _:x :n 1.5 .")
    assert literal("1.50", XSD.decimal) in [t[2] for t in by_subject(triples_of(":a :p [ :n 1.50 ] ."))["<urn:a>"]]


def test_shared_and_ownerless_nodes_belong_to_one_subject_each():
    triples = triples_of(":b :p _:s . :a :p _:s . _:s :n 1 . _:free :p [ :n 2 ] . _:x :p _:y . _:y :q _:x .")
    labels = relabel(triples)
    sizes = {subject: len(said) for subject, said in by_subject(triples).items()}
    assert sizes == {"<urn:a>": 2, "<urn:b>": 1, labels["_:free"]: 2, min(labels["_:x"], labels["_:y"]): 2}


def test_labels_survive_the_store():
    triples = [triple for said in by_subject(triples_of(":a :p ( 1 2 [] ) .")).values() for triple in said]
    assert all(re.fullmatch("_:b[0-9a-f]+", term) for triple in triples for term in triple if is_blank(term))
    (store := ox.Store()).extend(parsed((*triple, None) for triple in triples))
    assert sorted(graph_in(store, None).match(None, None, None)) == sorted(triples)


@pytest.mark.parametrize("seed", range(10))
def test_order_and_given_labels_make_no_difference(seed):
    chance = random.Random(seed)
    for _ in range(60):
        nodes = [f"_:n{n}" for n in range(chance.randint(1, 5))]
        values = [*nodes, *nodes, "<urn:a>", literal("1.5", XSD.decimal), literal("1.50", XSD.decimal)]
        part = {
            (chance.choice([*nodes, *nodes, "<urn:a>", "<urn:b>"]), chance.choice(["<urn:p>", "<urn:q>"]), value)
            for value in chance.choices(values, k=chance.randint(1, 8))
        }
        shared = chance.sample(nodes, chance.randint(0, 1))  # copies make look-alikes; sharing tangles them
        copies = {
            tuple(f"{term}c{copy}" if is_blank(term) and term not in shared else term for term in triple)
            for copy in range(chance.randint(1, 3))
            for triple in part
        }
        triples = sorted(copies)
        groups = grouped(triples)
        assert grouped(disguised(triples, chance)) == groups, triples
        output = [triple for said in groups.values() for triple in said]
        assert len(output) == len(triples)
        assert canonical_form(output) == canonical_form(triples)


def test_long_lists_rings_and_crowds():
    cells = [f"_:c{n}" for n in range(100_000)]
    items = [("<urn:a>", "<urn:p>", cells[0]), *((cell, RDF.first, integer(0)) for cell in cells)]
    items += [(cell, RDF.rest, rest) for cell, rest in zip(cells, [*cells[1:], RDF.nil], strict=True)]
    assert len(set(relabel(items).values())) == len(cells)
    ring = [(cells[n], "<urn:p>", cells[(n + 1) % 5000]) for n in range(5000)]
    crowd = [(cell, "<urn:p>", "_:hub") for cell in cells[:5000]]
    for triples in (ring, crowd):
        assert grouped(triples) == grouped(disguised(triples, random.Random(1)))


@pytest.mark.parametrize("item", [":p", ":r", "1", "2", "3"])
def test_a_source_with_one_copy_labels_it_as_one_of_another_sources_two(item):
    one = f":q :list ( {item} [ :of :q ] {item} ) ."
    assert set(by_subject(triples_of(one))["<urn:q>"]) < set(by_subject(triples_of(one + one))["<urn:q>"])
