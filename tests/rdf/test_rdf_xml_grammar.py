"""RDF/XML from which a name or a statement would be lost is refused, and the rest of the grammar is read."""

import pytest
import rdflib
from rdflib.compare import isomorphic

from bdi_engine import Agent
from bdi_engine.errors import InputError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"


def document(nodes, root=""):
    return f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:e="urn:e:" {root}>\n{nodes}\n</rdf:RDF>'


def said(properties):
    return document(f'<e:T rdf:about="urn:s">{properties}</e:T>')


def loaded(tmp_path, text):
    (tmp_path / "crew.rdf").write_text(text)
    with Agent() as agent:
        agent.load(tmp_path / "crew.rdf")
        return rdflib.Graph().parse(data=agent.export(format="ntriples"), format="nt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (document('<e:T rdf:resource="urn:a"/>'), "rdf:resource would be lost"),
        (document(f'<e:T xmlns:r="{RDF}" r:resource="urn:a"/>'), "r:resource would be lost"),
        (document('<e:T rdf:about="urn:a" rdf:parseType="Resource"/>'), "rdf:parseType would be lost"),
        (document('<e:T rdf:About="urn:a"/>'), "did you mean rdf:about"),
        (document('<e:T rdf:bagID="a"/>'), "rdf:bagID is not an attribute"),
        (document(f'<e:T xmlns:r="{RDF.replace("http", "https")}" r:about="urn:a"/>'), "not in RDF's namespace"),
        (document("", '\nrdf:about="urn:a"').replace("<rdf:RDF", "\n<rdf:RDF"), "rdf:about would be lost"),
        (said('<e:p rdf:parseType="Collection"><e:T rdf:resource="urn:a"/></e:p>'), "rdf:resource would be lost"),
        (said('<e:p rdf:parseType="Resource"><e:q rdf:about="urn:a"/></e:p>'), "named by rdf:resource"),
        (said('<e:p rdf:parseType="Resource" rdf:resource="urn:a"/>'), "rdf:resource would be lost"),
        (said('<e:p rdf:parseType="Resource" e:q="1"/>'), "e:q would be lost"),
        (said('<e:p rdf:parseType="collection"><e:T rdf:about="urn:a"/></e:p>'), "did you mean Collection"),
        (said('<e:p rdf:resouce="urn:a"/>'), "did you mean rdf:resource"),
        (said(f'<e:p xmlns:s="{rdflib.RDFS}" s:resource="urn:a"/>'), "not in RDF's namespace"),
        (said('<e:p rdf:datatype="urn:d" rdf:resource="urn:a"/>'), "rdf:resource would be lost"),
        (said('<e:p rdf:datatype="urn:d"><e:T/></e:p>'), "only text"),
        (said('<e:p rdf:resource="urn:a"><e:T/></e:p>'), "already give its value"),
        (said("<e:p><e:T/><e:T/></e:p>"), "second node"),
        (said('<e:p rdf:resource="urn:a">text</e:p>'), "text"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_it_is_refused_with_file_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"crew\.rdf, line 2, column \d+: .*{cause}"):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    "properties",
    [
        '<e:p rdf:parseType="Collection"><e:T rdf:about="urn:a"/><e:T rdf:nodeID="b" e:q="1"/></e:p>',
        '<e:p rdf:parseType="Resource"><e:q xml:lang="en">x</e:q></e:p><e:p rdf:parseType="Collection"/>',
        '<e:p rdf:type="urn:U"/><e:p rdf:type="urn:V" e:q="1"/><e:p rdf:type="urn:W" rdf:resource="urn:a"/>',
        '<e:p rdf:ID="i" xml:base="http://example.org/" rdf:datatype="urn:d">x</e:p><e:p/>',
        '<e:p><rdf:Seq rdf:_3="c" e:about="x"><rdf:li>a</rdf:li></rdf:Seq></e:p><e:p> <e:T/> </e:p>',
    ],
)
def test_valid_forms_give_what_rdflib_gives(tmp_path, properties):
    assert isomorphic(loaded(tmp_path, said(properties)), rdflib.Graph().parse(data=said(properties), format="xml"))


def test_anything_goes_in_an_xml_literal(tmp_path):
    text = said('<e:p rdf:parseType="Literal"><e:T rdf:resource="urn:a"><e:T/><e:T/></e:T></e:p>')
    assert len(loaded(tmp_path, text)) == 2
