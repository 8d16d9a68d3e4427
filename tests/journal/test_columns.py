"""Whatever is numbered, interned or abbreviated in a column comes back as it was, and leaves with its row."""

import random
from datetime import UTC, datetime

import pytest

from bdi_engine.journal.columns import Json, document_codec, node_codec
from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.journal.schema import BeliefRow, DesireThingRow

pytestmark = pytest.mark.usefixtures("unchecked_commits")

OWN = "urn:bdi:0123456789abcdef:"
XSD, RDF = "http://www.w3.org/2001/XMLSchema#", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"


def test_no_two_nodes_are_kept_alike():
    counts = [
        "0",
        "7",
        "07",
        "7.0",
        "7.1",
        "7.01",
        "7.9",
        "7.10",
        "7.",
        "-7",
        "7-1",
        "1_0",
        "\u0667",
        "9" * 17,
        "9" * 20,
    ]
    terms = [f"<{OWN}{kind}-{count}>" for kind in ("belief", "habit", "desire", "Belief", "") for count in counts]
    terms += ["<urn:other:belief-7>", '"224"', "_:belief-7", f'"<{OWN}belief-7>"', f"<{OWN}>"]
    encode, decode = node_codec(OWN)
    database = open_database(None)
    assert [decode(database.run("SELECT ?", (encode(term),))[0][0]) for term in terms] == terms


def test_no_text_is_mistaken_for_an_abbreviation():
    pieces = [
        '"<',
        f'"<{OWN}',
        f'\\"^^<{XSD}',
        f'"<{XSD}',
        f'"<{RDF}',
        '"<https://example.org/é#',
        "https://a.example/",
    ]
    pieces += [*'ÿþýü\0\x01\\"<>#/', "word", "😀"]
    draw, (encode, decode) = random.Random(0), document_codec(OWN)
    for _ in range(3000):
        text = "".join(draw.choices(pieces, k=draw.randrange(12)))
        assert decode(encode(Json(text))) == text


def test_a_document_is_shorter_and_its_words_stay_plain():
    """The tests of erasing search the files for such words."""
    statement = ["<https://example.org/Quince#Zelda>", f"<{RDF}value>", f'"Quux"^^<{XSD}token>', f"<{OWN}belief-1>"]
    document = Json.of([statement] * 5)
    kept = document_codec(OWN).encode(document)
    assert len(kept) < len(document) / 2
    assert all(word in kept for word in (b"Quince", b"Zelda", b"Quux"))


def test_compaction_keeps_an_interned_term_only_while_a_row_has_it(tmp_path):
    journal = Journal(open_database(tmp_path / "journal", create=True))
    for thing in ("<urn:Kept>", "<urn:Quince>"):
        journal.desire_things.put(DesireThingRow("<urn:desire>", thing))
    journal.commit()
    journal.desire_things.delete(("<urn:desire>", "<urn:Quince>"))
    assert journal.compact()
    assert [row.thing for row in journal.committed().desire_things] == ["<urn:Kept>"]
    assert not any(journal.committed().desire_things.where(thing="<urn:Quince>"))
    journal.database.close()
    assert b"Quince" not in (tmp_path / "journal").read_bytes()


def test_the_latest_beliefs_come_in_the_order_of_their_numbers_and_without_parts():
    journal, start = Journal(open_database(None)), datetime(2026, 1, 1, tzinfo=UTC)
    names = [f"<{journal.namespace}belief-{count}>" for count in ("100", "10", "9", "10.1", "10.12")]
    for name in names:
        journal.beliefs.put(BeliefRow(name, "<urn:thing>", "<urn:process>", start))
    journal.commit()
    assert journal.said.latest_about("<urn:thing>", 9) == (names[:3], 3)
