import pytest

from bdi_engine.attention.bounds import BELIEF, clip, fit
from bdi_engine.attention.gate import adapt, ignite, score
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION
from bdi_engine.rdf.terms import Namespace, integer, literal

EX = Namespace("https://example.org/")


def test_candidates_at_or_above_the_threshold_ignite_highest_first():
    parts = {"novel": (0, 0, 1), "relevant": (0, 1, 0), "just": (0.75, 0, 0), "urgent": (1, 0, 0)}
    scores = {name: score(DEFAULT_ATTENTION, *three) for name, three in parts.items()}
    assert [one.activation for one in scores.values()] == [0.25, 0.35, 0.3, 0.4]
    assert ignite(scores, 0.3) == (["urgent", "relevant", "just"], ["novel"])


@pytest.mark.parametrize(
    ("before", "candidates", "ignited", "after"),
    [
        (0.3, 9, 8, 0.35),
        (0.3, 9, 7, 0.3),
        (0.3, 9, 3, 0.3),
        (0.3, 9, 2, 0.27),
        (0.3, 0, 0, 0.3),
        (0.58, 9, 9, 0.6),
        (0.16, 9, 0, 0.15),
    ],
)
def test_the_threshold_follows_how_many_ignited(before, candidates, ignited, after):
    assert adapt(DEFAULT_ATTENTION, before, candidates, ignited) == after


def test_a_property_with_many_values_hides_neither_the_others_nor_the_link():
    readings = [(EX.sensor, EX.reading, integer(n)) for n in range(1000)]
    warning = (EX.sensor, EX.warning, literal("broken"))
    kept = fit([*readings, warning], BELIEF, first=readings[-1:])
    assert len(kept) == BELIEF.statements
    assert {warning, readings[-1]} <= set(kept)


def test_long_texts_are_cut_and_say_so():
    essays = [(EX.memo, EX[f"part{n}"], literal("x" * 5000)) for n in range(10)]
    kept = [clip(statement, BELIEF)[2] for statement in fit(essays, BELIEF)]
    assert kept == [literal("x" * 1000 + " [cut: 4000 more characters]")] * 2
