import io
import os
import sys
from pathlib import Path

import pytest
import rdflib

from bdi_engine.errors import InputError
from bdi_engine.rdf.blank_nodes import by_subject
from bdi_engine.rdf.files import read_bytes, read_file
from bdi_engine.rdf.formats import FORMATS, format_named, format_of
from bdi_engine.rdf.terms import RDF, XSD, literal
from bdi_engine.rdf.writing import replace_file, write_rdf
from tests.needs import ROOT

PREFIXES = {"ex": "urn:ex:", "unused": "urn:unused:", "not a prefix": "urn:", "xml": "urn:e", "rdf": "urn:ex"}
A, P = "<urn:ex:a>", "<urn:ex:p>"
AWKWARD = [
    *(literal(text) for text in ("", " ", " a\r\n\tb ", "\"'\\<&]]>", "\u2028😀")),
    *(literal(text, XSD.decimal) for text in ("1", "1.", "+01.50", "x")),
    *(literal("1", datatype) for datatype in (XSD.boolean, XSD.double)),
    literal("<b>x", RDF.XMLLiteral),
    literal('{"b": 1,  "a": 2}', RDF.JSON),
    *(f"<urn:ex:{name}>" for name in ("", "a.", "-a", "a/b?c=%20&d", "é")),
    "_:1a",
    "_:n1a",
]


def written(quads, name):
    target = io.BytesIO()
    write_rdf(iter(quads), name, PREFIXES, target)
    return target.getvalue()


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_written_reads_back_the_same(name):
    triples = read_file(ROOT / "tests/inputs/literals.ttl").document().triples + [(A, P, value) for value in AWKWARD]
    triples += [(f"<urn:ex:s{n}>", RDF.type, kind) for n, kind in enumerate(("<urn:ex:1>", RDF.Description, RDF.li))]
    data = written([(*triple, None) for triple in triples], name)
    back = read_bytes(data, "out", name).document().triples
    assert {s: set(said) for s, said in by_subject(back).items()} == {
        s: set(said) for s, said in by_subject(triples).items()
    }
    assert b"unused" not in data
    assert read_bytes(written([], name), "out", name).document().triples == []


def test_turtle_uses_prefixes_and_another_parser_reads_it():
    data = written([(A, P, value, None) for value in AWKWARD[:5]], "turtle")
    assert b"ex:a ex:p" in data
    assert len(rdflib.Graph().parse(data=data, format="turtle")) == 5


@pytest.mark.parametrize("name", FORMATS)
def test_named_graphs_are_kept_or_refused(name):
    quads, target = [(A, P, A, None), (A, P, P, "<urn:ex:g>")], io.BytesIO()
    if FORMATS[name].has_graphs:
        assert read_bytes(written(quads, name), "out", name).document().graphs == {(A, P, P): ["<urn:ex:g>"]}
    else:
        with pytest.raises(InputError, match=r"cannot hold named graphs.*trig"):
            write_rdf(quads, name, {}, target)
        assert target.getvalue() == b""


@pytest.mark.parametrize("quad", [(A, "<urn:ex:1>", A, None), (A, RDF.li, A, None), (A, P, literal("\x1b"), None)])
def test_what_xml_cannot_hold_is_refused(quad):
    with pytest.raises(InputError, match="RDF/XML cannot hold"):
        written([quad], "rdfxml")


def test_format_names():
    assert [format_named(name) for name in ("TTL", "N-Triples", "RDF/XML", "json-ld")] == [
        "turtle",
        "ntriples",
        "rdfxml",
        "jsonld",
    ]
    assert [format_of(Path(name)) for name in ("a.b.TriG.gz", "a.gz", "ttl")] == ["trig", None, None]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.ttl").write_bytes(b"old")

    def interrupted():
        with replace_file(path) as target:
            target.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
    for place, words in ((tmp_path, "is a folder"), (tmp_path / "no" / "out.ttl", "folder does not exist")):
        with pytest.raises(InputError, match=words), replace_file(place):
            pass


def test_a_name_ending_in_gz_is_gzipped(tmp_path):
    with replace_file(path := tmp_path / "out.ttl.gz") as target:
        write_rdf([(A, P, A, None)], "turtle", {}, target)
    assert path.read_bytes()[:2] == b"\x1f\x8b"
    assert read_file(path).document().triples == [(A, P, A)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and pipes")
def test_links_modes_and_pipes_are_kept(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(mode=0o600)
    link.symlink_to(real)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for path in (link, pipe):
            with replace_file(path) as target:
                target.write(b"new")
        assert reader.read() == real.read_bytes() == b"new"
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
