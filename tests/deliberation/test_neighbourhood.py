import random

from pyoxigraph import RdfFormat

from bdi_engine.beliefs.neighbourhood import MOST_THINGS, Kind, neighbourhood
from bdi_engine.rdf.store import Store
from bdi_engine.rdf.terms import RDF, Namespace

EX = Namespace("https://example.org/")


class World:
    """Counts the statements that are read."""

    def __init__(self, triples):
        store = Store()
        store.oxigraph.load("".join(f"{s} {p} {o} .\n" for s, p, o in triples), format=RdfFormat.N_TRIPLES)
        self.graph = store.graph(None)
        self.predicates = {predicate for _, predicate, _ in triples}
        self.read = 0

    def match(self, *pattern):
        for triple in self.graph.match(*pattern):
            self.read += 1
            yield triple

    def around(self, thing):
        return neighbourhood(self, [thing], self.predicates)


def invoices(count):
    facts = ((RDF.type, EX.Invoice), (EX.supplier, EX.acme), (EX.currency, EX.euro))
    return [(EX[f"invoice-{n}"], *fact) for n in range(count) for fact in facts]


def test_it_reaches_two_links_in_either_direction_and_not_through_literals():
    chain = [(EX.a, EX.p, EX.b), (EX.c, EX.p, EX.b), (EX.c, EX.p, EX.far), (EX.d, EX.p, EX.a), (EX.d, EX.q, EX.e)]
    found = World([*chain, (EX.a, EX.size, '"5"'), (EX.twin, EX.size, '"5"')]).around(EX.a)
    assert {near.thing for near in found.neighbours} == {EX.a, EX.b, EX.c, EX.d, EX.e}
    assert (found.cut, found.crowded) == (False, ())


def test_one_memo_is_found_among_any_number_of_invoices_at_the_same_cost():
    reads = []
    for count in (1000, 20_000):
        triples = invoices(count)
        triples.insert(len(triples) // 2, (EX.memo, EX.concerns, EX.acme))
        world = World(triples)
        found = world.around(EX["invoice-7"])
        assert [near.thing for near in found.neighbours[:2]] == [EX["invoice-7"], EX.memo]
        assert Kind(EX.acme, EX.supplier, incoming=True) in found.crowded
        reads.append(world.read)
    assert reads[0] == reads[1] < 2500


def test_the_order_of_the_statements_does_not_matter_even_where_it_cuts():
    rng = random.Random(1)
    links = [
        (EX[f"n{rng.randrange(400)}"], EX[f"p{rng.randrange(4)}"], EX[f"n{rng.randrange(9)}"]) for _ in range(1500)
    ]
    triples = [*links, *invoices(300), (EX.n0, EX.supplier, EX.acme)]
    first, second = (World(rng.sample(triples, len(triples))).around(EX.n0) for _ in range(2))
    assert first == second
    assert (first.cut, len(first.neighbours)) == (True, MOST_THINGS)
    assert all(0 < near.relevance <= 1 for near in first.neighbours)
