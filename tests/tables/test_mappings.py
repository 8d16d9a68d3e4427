"""What a mapping makes of cells, and the drafts of `bdi map`."""

import json
from pathlib import Path

import pytest

from tests.cli.calling import bdi, refused
from tests.tables.ledger import COLUMNS, CSV, EX, mapping, refusal, said, write

GERMAN = {"base": "decimal", "format": {"decimalChar": ",", "groupChar": "."}}
ID = {"name": "id", "suppressOutput": True}
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def written(base, form):
    return {"base": base, "format": form}


@pytest.mark.parametrize(
    ("datatype", "fitting", "unfit"),
    [
        (GERMAN, {"1.234,50": "1234.5", "-0,07": "-0.07", "2,5 %": "0.025"}, ["12.50", "0.123", "1,234.50", "1,"]),
        ("decimal", {"+.5": "0.5", "99999999999999999.99": "99999999999999999.99"}, ["1_0", "1,000", "1.2E+11", "NaN"]),
        (written("decimal", "$#,##0.00;($#,##0.00)"), {"($1,200.10)": "-1200.1", "-$3": "-3"}, ["€3", "3"]),
        (written("decimal", {"decimalChar": ",", "groupChar": " "}), {"1\u202f234,5": "1234.5"}, ["12 34"]),
        ({"base": "integer", "minimum": 1}, {"007": "7", "3.0": "3"}, ["1.5", "1.000", "0"]),
        ("double", {"1.5e3": "1500", "-INF": "-INF"}, ["e3"]),
        (written("date", "dd.MM.yyyy"), {"1.2.2026": "2026-02-01"}, ["01.02.20265", "30.02.2026", "1.2.26"]),
        (written("date", "d MMM yy"), {"3 Sept 26": "2026-09-03"}, ["3 Mai 26"]),
        (written("dateTime", "M/d/yyyy h:mm a"), {"5/6/2026 12:05 am": "2026-05-06T00:05:00"}, ["13/6/2026 1:00 PM"]),
        ("dateTime", {"2026-05-16 09:00+0200": "2026-05-16T09:00:00+02:00"}, ["2026-05-16", "2026-05-16T09:00+25"]),
        (written("boolean", "ja|nein"), {"Ja": "true", "nein": "false"}, ["true"]),
        (written("string", "DE[0-9]+"), {"DE12": "DE12"}, ["DE12x"]),
        ("duration", {"P30D": "P30D"}, ["P", "30 days"]),
    ],
)
def test_a_cell_fits_its_datatype_exactly_or_is_refused(datatype, fitting, unfit):
    how = mapping([ID, {"name": "v", "datatype": datatype}])
    assert said([{"id": value, "v": text} for text, value in fitting.items()], map=how) == {
        (value.replace(":", "%3A").replace("+", "%2B"), "v", value) for value in fitting.values()
    }
    for text in unfit:
        assert f'row 1, column "v": "{text}"' in refusal([{"id": "a", "v": text}], map=how)


def test_nulls_defaults_lists_links_and_virtual_columns():
    columns = [
        ID,
        {"name": "tags", "separator": "|", "valueUrl": "ex:tag/{tags}"},
        {"name": "state", "default": "open", "null": ["n/a"]},
        {"name": "by", "valueUrl": "ex:{by}"},
        {"name": "who", "aboutUrl": "ex:{by}", "propertyUrl": "ex:name", "lang": "de"},
        {"virtual": True, "propertyUrl": "rdf:type", "valueUrl": "ex:Bill"},
    ]
    how = mapping(columns) | {"@context": ["http://www.w3.org/ns/csvw", {"ex": EX}]}
    assert said(text="id,tags,state,by,who\na,x | y,,s,Sam\nb,,n/a,,\nc,,paid,s,", map=how) == {
        *(("a", "tags", f"tag/{tag}") for tag in "xy"),
        *((thing, RDF_TYPE, "Bill") for thing in "abc"),
        *((thing, "by", "s") for thing in "ac"),
        ("a", "state", "open"),
        ("c", "state", "paid"),
        ("s", "name", "Sam"),
    }
    assert '"Sue" disagrees with "Sam"' in refusal(text="id,tags,state,by,who\na,,,s,Sam\nb,,,s,Sue", map=how)


def test_text_stays_text():
    text = '../a> <b> "c" {id} #%41 ü\\'
    assert said([{"id": text, "v": text}], map=mapping([ID, {"name": "v"}])) == {
        ("..%2Fa%3E%20%3Cb%3E%20%22c%22%20%7Bid%7D%20%23%2541%20%C3%BC%5C", "v", text)
    }
    whole = mapping([ID, {"name": "v", "valueUrl": "{+v}"}])
    assert said([{"id": "a", "v": EX + "b"}], map=whole) == {("a", "v", "b")}
    assert "makes no IRI" in refusal([{"id": "a", "v": "%41> <b"}], map=whole)


def test_a_primary_key_lets_a_thing_have_several_rows():
    columns, text = [ID, {"name": "tag"}, {"name": "n", "datatype": "decimal"}], "id,tag,n\na,x,1.5\na,y,1.50\n"
    assert '"y" disagrees with "x"' in refusal(text=text, map=mapping(columns))
    keyed = mapping(columns, primaryKey=["id", "tag"])
    assert said(text=text, map=keyed) == {("a", "tag", "x"), ("a", "tag", "y"), ("a", "n", "1.5")}
    assert '"2" disagrees with "1.50"' in refusal(text=text + "a,y,2", map=keyed)
    assert '"2" disagrees with "1.5"' in refusal(text=text + "a,z,2", map=keyed)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (mapping() | {"tableSchema": "schema.json"}, "nothing is fetched"),
        (mapping() | {"@context": "context.json"}, "nothing is fetched"),
        (mapping(aboutURL="x"), "did you mean aboutUrl?"),
        (mapping(aboutUrl="ex:{id}"), "unknown prefix ex"),
        (mapping(aboutUrl=EX + "{idd}"), "uses idd, and no column has that name (did you mean id?)"),
        (mapping(aboutUrl=EX + "{id"), "is no template"),
        (mapping([ID, {"name": "due", "datatype": "dat"}]), "column due: there is no datatype dat (did you mean date"),
        (mapping([ID, {"name": "due", "datatype": written("date", "dd.mm.yyyy")}]), "is no format for a date"),
        (mapping([*COLUMNS, {"virtual": True}]), "needs a valueUrl"),
        (mapping(dialect={"encoding": "zip"}), "no encoding zip"),
        (mapping(dialect={"delimiter": '"'}), "delimiter"),
        ({"id": 1}, "this is no mapping"),
    ],
)
def test_a_fault_in_a_mapping_is_named(how, message):
    assert message in refusal(text=CSV, map=how)


def test_a_draft_loads_a_german_export_as_it_is():
    lines = [
        "Offene Posten;;;;",
        "Rechnungs-Nr.;Konto;Betrag;Fällig;Bezahlt",
        "RE 1/26;007;1.234,50 €;16.05.2026;nein",
        "RE 2/26;120;90,00 €;n/a;ja",
        "Summe;;1.324,50 €;;",
    ]
    draft = bdi("map", write("op.csv", "\r\n".join(lines).encode("cp1252")), "--namespace", EX)
    assert all(word in draft.err for word in ("windows-1252", "Rechnungs-Nr.", '"n/a"', "total"))
    found = said("op.csv", map=json.loads(draft.out))
    assert {subject for subject, _, _ in found} == {"RE%201%2F26", "RE%202%2F26"}
    assert {("konto", "007"), ("betrag", "1234.5"), ("fallig", "2026-05-16"), ("bezahlt", "false")} < {
        statement[1:] for statement in found
    }
    write("op.csv-metadata.json", draft.out)
    bdi("load", "op.csv")
    assert "(row 3)" in bdi("explain", "RE 1/26").out


@pytest.mark.parametrize(
    ("cells", "doubt", "telling", "value"),
    [
        ("01/02/2026", "may be 2026-02-01 or 2026-01-02", "02/13/2026", "2026-01-02"),
        ("01/02/2026", "may be 2026-02-01 or 2026-01-02", "13/02/2026", "2026-02-01"),
        ("1,234", "may be 1234 or 1.234", "2,5", "1.234"),
        ("1.234", "may be 1.234 or 1234", "(1.000.000)", "1234"),
    ],
)
def test_an_ambiguous_draft_is_refused_until_it_is_edited(cells, doubt, telling, value):
    draft = bdi("map", write("t.csv", f"id;v\na;{cells}\n"))
    assert doubt in draft.err
    assert "column v: choose its" in refused("load", "t.csv", "--map", write("m.json", draft.out))
    assert not Path(".bdi").exists()
    draft = bdi("map", write("t.csv", f"id;v\na;{cells}\nb;{telling}\n"), "--namespace", EX)
    assert ("a", "v", value) in said("t.csv", map=json.loads(draft.out))


def test_a_draft_finds_the_records_of_a_document():
    write("bank.json", {"page": 1, "data": {"items": [{"id": 7, "sum": {"value": 1.5}}, {"id": 8, "sum": None}]}})
    assert "bdi map" in refused("load", "bank.json")
    found = said("bank.json", map=json.loads(bdi("map", "bank.json", "--namespace", EX).out))
    assert {("bank-7", "sumValue", "1.5"), ("bank-8", "id", "8")} < found


def test_a_draft_leaves_out_another_list_and_says_where_it_takes_floats():
    write("bank.json", {"debits": [{"id": "a", "sum": 0.1}, {"id": "b"}], "credits": [{"id": "c"}]})
    assert "credits" not in bdi("map", "bank.json").out
    assert "binary floats" in bdi("map", write("t.csv", "id,sum\na,1.5E+03\n")).err


@pytest.mark.parametrize("name", ["bills-2026-05-04.csv", "bills_20260505_0800.csv", "06.05.2026 bills.csv"])
def test_drafts_from_different_days_name_the_same_things(name):
    draft = json.loads(bdi("map", write(name, "no,n\n007,1\n120,2"), "--namespace", EX).out)
    assert ("bills-007", "n", "1") in said(name, map=draft)


@pytest.mark.parametrize(("key", "resaved"), [("007", "7"), ("4500008", "4500008.0"), ("45000080000", "4.5E+10")])
def test_a_draft_refuses_a_key_that_a_spreadsheet_has_changed(key, resaved):
    draft = json.loads(bdi("map", write("t.csv", f"no,n\n{key},1")).out)
    assert said(write("t.csv", f"no,n\n{key}1,1"), map=draft)
    assert f'"{resaved}" is not of the form' in refusal(write("t.csv", f"no,n\n{resaved},1"), map=draft)


def test_an_accent_is_the_same_however_it_is_composed():
    composed, apart = (write(name, CSV.replace("A-1", key)) for name, key in (("a.csv", "\xe9"), ("b.csv", "e\u0301")))
    assert said(composed) == said(apart)
