"""A store of format 1, opened or restored from its backup, answers as the version that made it did."""

import json
import shutil

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from tests.upgrade.make_stores import END, STORES, answers

BDI = "https://w3id.org/fossr/ontology/bdi/"
TYPE, STATE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "<urn:bdi-engine:state>"
SHARED = {f"<{BDI}{name}>" for name in ("TimeInterval", "TimeInstant", "Justification")}
SHARED.add("<urn:bdi-engine:StatusReason>")
ADDED = ("<urn:bdi-engine:statusReason>", "<urn:bdi-engine:heldUpBy>")


def quads(text):
    return {tuple(map(str, quad)) for quad in ox.parse(text, ox.RdfFormat.N_QUADS)}


def record(text):
    """The quads of a record, without working state, reasons, and the shared nodes that nothing else refers to."""
    found = {quad for quad in quads(text) if quad[1] not in (STATE, *ADDED)}
    shared = {subject for subject, predicate, value, _ in found if predicate == TYPE and value in SHARED}
    while unused := shared - {value for _, _, value, _ in found}:
        shared -= unused
        found = {quad for quad in found if quad[0] not in unused}
    return found


def listed(text, but=None):
    """What a status lists, without the wording."""
    status = json.loads(text)
    fields = ("kind", "node", "goal", "things", "status", "since")
    return status["totals"], {
        section["kind"]: sorted(
            json.dumps([one.get(name) for name in fields]) for one in section["steps"] if "node" in one
        )
        for section in status["steps"]
        if section["kind"] != but
    }


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("way", ["opened", "restored"])
def test_it_answers_the_same(old, store, way, tmp_path):
    if way == "opened":
        site = store.partition("/")[0]
        shutil.copytree(old.folder / site, tmp_path / site)
    with Agent(store=tmp_path / store, now=END) as agent:
        if way == "restored":
            agent.restore(old.folder / "answers" / store / "backup.trig")
        today = answers(agent)
        validation = agent.validate() if way == "opened" else None

    then = {file: old.answer(store, file) for file in today}
    assert len(expected := record(then["record.nq"])) > 100
    assert record(today["record.nq"]) == expected
    for file in ("world.nq", "inferred.nq", "effects.nq", "past.nq", "known.nq"):
        assert quads(today[file]) == quads(then[file]), file
    assert json.loads(today["lists.json"]) == json.loads(then["lists.json"])
    held = "held" if way == "restored" else None  # a restored store also says that it makes no calls yet
    assert listed(today["status.json"], but=held) == listed(then["status.json"], but=held)
    assert validation is None or validation.record_ok, validation
