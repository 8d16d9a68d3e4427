import gzip
import io
import json
import os
import subprocess
import sys

import pytest
import rdflib

from bdi_engine.errors import InputError
from bdi_engine.rdf.files import read_bytes, read_file, read_graph, read_stream, read_text
from bdi_engine.rdf.terms import XSD, literal, text_of
from tests.needs import ROOT

INPUTS = ROOT / "tests" / "inputs"
EX = "@prefix ex: <urn:ex:> .\n"
XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:ex="urn:ex:">\n{}\n</rdf:RDF>\n'
NOTE = '<rdf:Description rdf:about="urn:ex:a"><ex:note>{}</ex:note></rdf:Description>'
STATEMENT = ("<urn:ex:a>", "<urn:ex:note>", literal("Zoë\n<< & >>"))
SAMPLES = {
    "ttl": EX + '# a comment with << in it\nex:a ex:note """Zoë\n<< & >>""" .\n',
    "trig": EX + "ex:g {\n ex:a ex:note '''Zoë\n<< & >>''' }\n",
    "nt": " ".join(STATEMENT) + " .\n",
    "nq": " ".join(STATEMENT) + " <urn:ex:g> .\n",
    "rdf": XML.format(NOTE.format("Zoë\n<![CDATA[<< & >>]]>")),
    "jsonld": '{"@id": "urn:ex:a",\n "urn:ex:note": "Zoë\\n<< & >>"}\n',
}
SAVED = {
    "plain": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "classic-mac": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "gzipped": lambda text: gzip.compress(text.encode("utf-8-sig")),
}


def refusal(path, data=None, **options):
    if data is not None:
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(InputError) as caught:
        read_file(path, **options).document()
    assert path.name in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("extension", SAMPLES)
def test_how_a_file_was_saved_makes_no_difference(tmp_path, extension, saved):
    path = tmp_path / f"Café #1 (100%).{extension.upper()}{'.GZ' * (saved == 'gzipped')}"
    path.write_bytes(SAVED[saved](SAMPLES[extension]))
    assert read_file(path).document().triples == [STATEMENT]


@pytest.mark.parametrize(("name", "text"), [("notepad.ttl", "Café Zoë"), ("entities.rdf", "Café")])
def test_accents_survive(name, text):
    assert [text_of(value) for _, _, value in read_file(INPUTS / name).document().triples] == [text]


def test_literals_are_as_given():
    values = {value for _, _, value in read_file(INPUTS / "literals.ttl").document().triples}
    assert len(values) == 6
    assert {literal("007", XSD.int), literal("1.50", XSD.decimal), '"電力量計"@ja'} < values


def test_relative_iris_resolve_against_the_file(tmp_path):
    path = tmp_path / "étage 2.ttl"
    path.write_bytes((INPUTS / "relative.ttl").read_bytes())
    [(subject, _, value)] = read_file(path).document().triples
    assert (subject, value) == (f"<{path.as_uri()}#room>", f"<{tmp_path.as_uri()}/floors.ttl#second>")
    with pytest.raises(InputError, match=r"stdin, line \d.*no base"):
        read_bytes(path.read_bytes(), "stdin").document()


def test_named_graphs_are_merged_and_remembered():
    text = (
        EX + 'ex:a ex:p "x y" . ex:g { ex:a ex:p "x y", "<b> c"@en, "x y" } ex:h { ex:a ex:p "x y" } [] { ex:a ex:p 1 }'
    )
    document = read_text(text, "text", "TriG").document()
    first, second, _ = document.triples
    assert (first[2], second[2]) == ('"x y"', '"<b> c"@en')
    assert document.graphs == {first: ["<urn:ex:g>", "<urn:ex:h>"], second: ["<urn:ex:g>"]}
    assert document.prefixes == {"ex": "urn:ex:"}


def test_the_digest_follows_bytes_format_and_base_without_parsing(tmp_path):
    a, b = tmp_path / "a.ttl", tmp_path / "b.ttl"
    a.write_text("not RDF")
    b.write_text("not RDF")
    digests = [read_file(a).digest, read_file(b).digest, read_file(a, "trig").digest]
    assert read_file(a).digest == digests[0]
    a.write_text("still not RDF")
    assert len({*digests, read_file(a).digest}) == 4


def test_text_overrides_the_encoding_that_xml_declares():
    text = (INPUTS / "entities.rdf").read_text("latin-1")
    assert read_text(text, "text", "xml").document().triples[0][2] == '"Café"'


def test_standard_input_is_turtle():
    data = read_stream(io.BytesIO(gzip.compress(SAMPLES["ttl"].encode())), "stdin")
    assert read_bytes(data, "stdin").document().triples == [STATEMENT]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_rdflib_graphs_and_datasets():
    dataset = rdflib.Dataset()
    dataset.bind("ex", "urn:ex:")
    a, p, g = (rdflib.URIRef(f"urn:ex:{name}") for name in "apg")
    dataset.add((a, p, rdflib.Literal("007", datatype=rdflib.XSD.int, normalize=False)))
    dataset.graph(g).add((a, p, rdflib.BNode("not a label")))
    document = read_graph(dataset, "erp").document()
    assert sorted(value for _, _, value in document.triples) == [literal("007", XSD.int), "_:n0"]
    assert list(document.graphs.values()) == [["<urn:ex:g>"]]
    assert document.prefixes == {"ex": "urn:ex:", "xsd": XSD.base_iri}
    assert len(read_graph(dataset.graph(g), "erp").document().triples) == 1
    for bad in ((rdflib.Literal(1), p, a), (a, p, rdflib.URIRef("relative"))):
        with pytest.raises(InputError, match=r"erp: .* is not an RDF statement"):
            read_graph(rdflib.Graph().add(bad), "erp")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("broken.ttl", ["line 4, column 1"]),
        ("turtle-inside.owl", ["is not RDF/XML", "--input-format"]),
        ("remote-context.jsonld", ["http://127.0.0.1:9/context.jsonld", "--context URL=FILE"]),
        ("absent.ttl", ["does not exist"]),
        (".", ["is a folder"]),
    ],
)
def test_samples_that_are_refused(name, words):
    message = refusal(INPUTS / name)
    assert all(word in message for word in words), message


FAULTS = [
    ("latin.ttl", (EX + 'ex:a ex:p "Café" .').encode("latin-1"), "line 2, column 15: this is not UTF-8"),
    ("no-mark.ttl", EX.encode("utf-16-le"), "UTF-16"),
    ("cut.ttl.gz", gzip.compress(SAMPLES["ttl"].encode())[:-9], "cut short"),
    ("data.txt", EX, "--input-format"),
    ("xml.ttl", SAMPLES["rdf"], "is not Turtle"),
    ("turtle.nt", SAMPLES["ttl"], "is not N-Triples"),
    ("trig.ttl", SAMPLES["trig"], "--input-format"),
    ("turtle.json", EX, "is not JSON-LD"),
    ("term.ttl", EX + "ex:a ex:p <<( ex:a ex:p 1 )>> .", "line 2, column 11: RDF 1.2 triple terms"),
    ("annotation.trig", EX + 'ex:g { ex:a ex:p "x" {| ex:by ex:me |} }', "RDF 1.2 triple terms"),
    ("reifier.trig", EX + "ex:a ex:p ex:b ~ ex:r .", "RDF 1.2 triple terms"),
    ("direction.ttl", EX + 'ex:a ex:p "x"@ar--rtl .', "text directions"),
    ("direction.jsonld", '{"urn:p": {"@value": "x", "@language": "ar", "@direction": "rtl"}}', "text directions"),
    ("cut.rdf", SAMPLES["rdf"][:-11], "ends before"),
    ("iri.rdf", XML.format(NOTE.format(1) + '\n  <ex:T rdf:about="urn:a b"/>\n' + NOTE.format(2)), "line 3, column"),
    ("latin.rdf", SAMPLES["rdf"].encode("latin-1"), "line 2"),
    ("encoding.rdf", '<?xml version="1.0" encoding="klingon"?><a/>', "Save it as UTF-8"),
    ("entity.rdf", '<!DOCTYPE r [<!ENTITY x SYSTEM "local.txt">]>' + XML.format(NOTE.format("&x;")), "external"),
    ("dtd.rdf", '<!DOCTYPE r SYSTEM "local.dtd">' + XML.format(NOTE.format("&x;")), "external"),
    ("plain.json", '{"invoices": [{"amount": 5}]}', "is not mapped to an IRI"),
    ("nothing.json", "[]", "no RDF statements"),
    ("partly.jsonld", '{"@context": {"a": "urn:a"}, "a": 1, "amount": 2}', '"amount" is not mapped'),
    ("keyword.jsonld", '{"@Id": "urn:a", "urn:p": 1}', "did you mean @id"),
    ("space.jsonld", '{"@id": "urn:a b", "urn:p": 1}', "would be lost"),
    ("language.jsonld", '{"urn:p": [1, {"@value": "x", "@language": "en GB"}]}', "would be lost"),
    ("twice.jsonld", '{"urn:p": 1, "urn:p": 2}', "appears twice"),
    ("comma.jsonld", '{"urn:p": 1\n "urn:q": 2}', "line 2, column 2"),
    ("scoped.jsonld", '{"@context": {"a": {"@id": "urn:a", "@context": "urn:far"}}, "a": 1}', "context urn:far"),
    ("escape.jsonld", '{"\\u001b[2J": 1}', "\\x1b[2J"),
]


@pytest.mark.parametrize(("name", "data", "words"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_refusal_names_the_cause(tmp_path, name, data, words):
    assert words in refusal(tmp_path / name, data)


def test_the_format_can_be_named():
    assert len(read_file(INPUTS / "turtle-inside.owl", "turtle").document().triples) == 1
    with pytest.raises(InputError, match="did you mean turtle"):
        read_file(INPUTS / "turtle-inside.owl", "turtel")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_file_without_permission(tmp_path):
    (path := tmp_path / "secret.ttl").touch(mode=0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # permissions do not bind root
    try:
        message = refusal(path)
    finally:
        os.seteuid(user)
    assert "Permission denied" in message


def test_local_copies_stand_in_for_remote_contexts(tmp_path):
    url, outer, inner = "http://127.0.0.1:9/context.jsonld", tmp_path / "outer.json", tmp_path / "inner.json"
    outer.write_text(json.dumps({"@context": [{"@import": "urn:inner", "unused": None}]}))
    inner.write_text(json.dumps({"@context": {"name": "urn:ex:name"}}))
    path, contexts = INPUTS / "remote-context.jsonld", {url: outer, "urn:inner": inner}
    content = read_file(path, contexts=contexts)
    assert content.document().triples == [("<https://example.org/shop>", "<urn:ex:name>", '"Corner shop"')]
    assert "context urn:inner" in refusal(path, contexts={url: outer})
    inner.write_text("{}")
    assert read_file(path, contexts=contexts).digest != content.digest
    assert 'no "@context"' in refusal(path, contexts=contexts)
    outer.write_text(json.dumps({"@context": url}))
    assert "include each other" in refusal(path, contexts=contexts)


def test_json_ld_may_leave_things_out_on_purpose():
    context = {"skip": None, "raw": {"@id": "urn:raw", "@type": "@json"}}
    text = json.dumps({"@context": context, "skip": 1, "raw": {"@context": "urn:far", "@odd": 1}})
    assert [predicate for _, predicate, _ in read_text(text, "t", "jsonld").document().triples] == ["<urn:raw>"]
    assert read_text('{"@graph": []}', "t", "jsonld").document().triples == []


def entities(count, text):
    declared = "".join(f'<!ENTITY e{n + 1} "{text(n)}">' for n in range(count))
    return f'<!DOCTYPE r [<!ENTITY e0 "laugh">{declared}]>' + XML.format(NOTE.format(f"&e{count};"))


EXCESSES = {
    "bomb.ttl.gz": (lambda: gzip.compress(b" " * (1 << 20)) * 5000, "limit of 1 GiB"),
    "sparse.ttl": (lambda: 2 << 30, "limit of 1 GiB"),
    "laughs.rdf": (lambda: entities(12, lambda n: f"&e{n};" * 10), "entities expand"),
    "chain.rdf": (lambda: entities(100_000, lambda n: f"&e{n};"), "1,000 entities"),
    "deep.rdf": (lambda: XML.format("<ex:T><ex:p>" * 100_000), "200 deep"),
    "deep.jsonld": (lambda: '{"urn:p":' * 100_000, "200 deep"),
    "deeper.jsonld": (lambda: '{"urn:p":' * 300 + "1" + "}" * 300, "200 deep"),
    "terms.jsonld": (lambda: json.dumps({"@context": {f"t{n}": f"t{n + 1}:" for n in range(10_000)}}), "200 terms"),
    "terms.ttl": (lambda: EX + "ex:a ex:p " + "<<( ex:a ex:p " * 100_000 + "1" + " )>>" * 100_000, "triple terms"),
    "brackets.ttl": (lambda: EX + "ex:a ex:p " + "[ex:p " * 5_000_000, "nested"),
    "lists.ttl": (lambda: EX + "ex:a ex:p " + "(" * 30_000_000, "nested"),
    "prefix.ttl": (
        lambda: f"@prefix : <urn:{'x' * 100_000}> ." + "".join(f":{n} :p 1 ." for n in range(50_000)),
        "prefixes expand",
    ),
}
UNDER_A_CAP = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import read_file
try:
    print(len(read_file(pathlib.Path(sys.argv[1])).document().triples))
except InputError as error:
    print(error)
"""


def read_under_a_cap(path):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap on memory")
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, path], capture_output=True, text=True, cwd=ROOT)
    path.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("name", EXCESSES)
def test_excess_is_refused_within_a_cap_on_memory_and_time(tmp_path, name):
    make, words = EXCESSES[name]
    data = make()
    with (tmp_path / name).open("wb") as file:
        file.truncate(data) if isinstance(data, int) else file.write(data if isinstance(data, bytes) else data.encode())
    assert words in read_under_a_cap(tmp_path / name)


def test_a_million_statements_load_within_the_same_cap(tmp_path):
    path = tmp_path / "large.ttl"
    path.write_text(EX + "".join(f"ex:s{n} ex:p {n}, [ ex:q 'x' ], ex:o .\n" for n in range(250_000)))
    assert read_under_a_cap(path) == "1000000\n"
