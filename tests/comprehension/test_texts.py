"""Texts as people save them, and the commands."""

import json
import os
import re
import sys
from email.message import EmailMessage
from pathlib import Path
from unittest.mock import patch

import pytest

from bdi_engine import InputError
from bdi_engine.cli import main
from tests.cli.calling import AT_NOW, Stream, bdi, refused, rows, stored
from tests.comprehension.mailroom import AGENT, GOOD, MAIL, SUPPLIERS, everything, mailroom, says
from tests.deliberation import service as fake
from tests.needs import missing
from tests.stories import NOW

INVOICES = "SELECT ?i { ?i a ex:Invoice }"


@pytest.fixture
def service(monkeypatch):
    service = fake.Service()
    service.responses = [fake.says(json.dumps(GOOD))]
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    bdi("run", AGENT, SUPPLIERS, *AT_NOW)
    yield service
    service.close()


def test_an_encoded_html_mail_is_read_as_its_reader_sees_it():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Boréalis Énergie <a@borealis.example>", "Numéro"
    html = "<style>p {color: red}</style><p>Notre\nnuméro&nbsp;: <b>555</b>-0177</p><p>Merci</p>"
    mail.set_content(html, subtype="html", charset="iso-8859-1", cte="base64")
    mail.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="facture.pdf")
    Path("mail.EML").write_bytes(mail.as_bytes())
    agent, model = mailroom(says(("ex:Borealis", "ex:phone", "555-0177", "notre numéro : 555-0177")))
    reading = agent.read("mail.EML")
    assert [claim.passage for claim in reading.claims] == ["Notre numéro : 555-0177"]
    assert "Attachments were not read: facture.pdf." in str(reading)
    assert "color" not in model.prompts[0].text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_reads_the_same_however_it_was_saved(encoding):
    agent, model = mailroom(says(), says())
    Path("note.txt").write_bytes("Bore\u0301alis  called. \r\nBye".encode(encoding))
    assert agent.read("note.txt").digest == agent.read(text="Boréalis called.\nBye\n", source="note").digest
    assert model.prompts[0] == model.prompts[1]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("long.txt", b"word " * 4001, "the limit is 20,000"),
        ("blank.txt", b" \r\n", "has no text"),
        ("latin.txt", b"Bor\xe9alis", "not UTF-8"),
        ("scan.pdf", b"%PDF-1.7", "not plain text"),
        ("world.ttl", b"<a> <b> <c> .", "bdi load"),
        ("note.eml", b"Just a note.", "is no e-mail"),
        ("odd.eml", b"Subject: x\nContent-Type: text/plain; charset=klingon\n\nx", "klingon"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_any_call(name, data, cause):
    agent, model = mailroom()
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        agent.read(name)
    assert model.prompts == []


def test_a_script_saves_a_reading_and_accepts_it_without_a_second_call(service):
    before = stored()
    assert "Nothing is believed" in bdi("read", MAIL, "--model", "m", *AT_NOW, stdin=b"y\n").err
    shown = bdi("read", MAIL, "--model", "m", "--save", "reading.json", *AT_NOW)
    assert "+ ex:INV-50 a ex:Invoice" in shown.out
    assert stored() == before
    assert "5 new statements" in bdi("accept", "reading.json", "--by", "night shift", *AT_NOW).out
    assert "no news" in bdi("accept", "reading.json", *AT_NOW).out
    assert (rows(INVOICES), len(service.requests)) == ([("INV-50",)], 2)
    assert "accepted by night shift" in bdi("explain", "INV-50").out
    assert "is not a reading" in refused("accept", MAIL)
    assert "--model" in refused("read", MAIL)


@pytest.mark.parametrize(("typed", "believed"), [(b"y\n", [("INV-50",)]), (b"\n", []), (b"", [])])
def test_a_terminal_asks(service, typed, believed):
    streams = {name: Stream(typed * (name == "stdin"), terminal=True) for name in ("stdin", "stdout", "stderr")}
    with patch.multiple(sys, **streams):
        assert main(["read", str(MAIL), "--model", "m", *AT_NOW]) == 0
    assert "Believe this? [y/N]" in streams["stderr"].text()
    assert rows(INVOICES) == believed


def test_a_failed_reading_exits_with_1_and_replaces_the_saved_one(service):
    bdi("read", MAIL, "--model", "m", "--save", "reading.json", *AT_NOW)
    service.responses = [fake.says("No.")]
    failed = bdi("read", "-", "--source", "s", "--model", "m", "--save", "reading.json", *AT_NOW, stdin=b"Hi", expect=1)
    assert "nothing changed" in failed.out
    assert "did not pass" in refused("accept", "reading.json", *AT_NOW)


def test_a_model_that_loops_may_spend_only_what_the_text_can_need_and_one_that_thinks_all(service):
    def limits(*responses):
        service.responses, service.requests = list(responses), []
        bdi("read", "-", "--source", "s", "--model", "m", *AT_NOW, stdin=b"Acme Paper: 555-0199", expect=1)
        return [request["max_tokens"] for request in service.requests]

    assert limits(fake.says('{"statements": [{"passage": "Acme Acme Acme', "length")) == [360] * 3
    assert limits(fake.says("", "length")) == [360, 16_384, 16_384]
    assert limits(fake.fails(400, "Unsupported: temperature"), fake.says("No.")) == [360, *[16_384] * 3]
    limits(fake.fails(400, "maxItems is not supported"), fake.says("No."))
    assert ["maxItems" in json.dumps(request) for request in service.requests[:2]] == [True, False]


def test_a_list_that_the_schema_ended_is_pointed_out_unless_it_only_repeats():
    rows = [("ex:Acme", "rdfs:comment", word, word) for word in ("Acme", "is", "a", "b", "c")]
    agent, model = mailroom(says(*rows), says(*rows[:1] * 5))
    full, looping = (str(agent.read(text="Acme is a b c", source="note")) for _ in range(2))
    assert model.prompts[0].schema["properties"]["statements"]["maxItems"] == 5
    assert ["some may be missing" in full, "some may be missing" in looping] == [True, False]


def test_a_real_model_brings_its_answer_to_an_end_within_the_schema():
    from bdi_engine import Agent
    from bdi_engine.deliberation.chat import ChatModel
    from bdi_engine.deliberation.limits import Allowance

    url = os.environ.get("BDI_TEST_MODEL_URL") or missing("needs a Chat Completions server at BDI_TEST_MODEL_URL")
    model = Allowance(calls=1, tokens=10_000).limit(ChatModel("test-model", url, timeout=600, retries=0))
    with Agent(AGENT, now=NOW, model=model) as agent:
        agent.load(SUPPLIERS)
        before = everything(agent)
        reading = agent.read(text="Acme: 555-0199", source="note")
        assert 0 < reading.cost.completion_tokens < 300
        assert reading.ok or not re.search("JSON|cut off|one of the", reading.faults[0])
        assert everything(agent) == before
