import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, timedelta
from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from bdi_engine.rdf.oxigraph import graph_in
from bdi_engine.rdf.terms import RDF
from bdi_engine.record import conformance, graph
from bdi_engine.record.questions import questions
from bdi_engine.record.validation import validate_triples
from bdi_engine.record.views import shown_record
from bdi_engine.record.vocabulary import BDI, RECORD
from tests.record.stores import NOW, ask, triples_of
from tests.stories import tell


@pytest.fixture(params=["pyshacl", "compiled"])
def either_checker(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(conformance, "PYSHACL_UP_TO", 0)


@pytest.fixture(params=[7, 5000])
def any_batch(request, monkeypatch):
    monkeypatch.setattr(graph, "_BATCH", request.param)


def damage(store, sql):
    with closing(sqlite3.connect(store / "journal.sqlite", isolation_level=None)) as journal:
        journal.execute(sql)


def test_a_real_record_is_valid_as_a_file(payables, either_checker):
    assert validate_triples(shown_record(payables), NOW, UTC).findings == []


def test_a_real_record_is_valid_in_its_store_with_the_answers_of_the_whole(payables, payables_folder, any_batch):
    with Agent(store=payables_folder, now=(now := NOW + timedelta(hours=1)), read_only=True) as agent:
        in_store = agent.validate()
    assert in_store.findings == []
    assert in_store.answers == {
        name: len(ask(payables, question.text, scope="record", now=now)) for name, question in questions().items()
    }
    assert in_store.answers == validate_triples(shown_record(payables), now, UTC).answers
    assert {name for name, count in in_store.answers.items() if not count} <= {"parts-of-entity"}
    assert in_store.nodes_checked == len(set(graph_in(payables, RECORD).match(None, RDF.type, None))) > 50
    assert str(in_store).startswith(f"Checked {in_store.nodes_checked} nodes")


def test_a_broken_record_fails_its_shapes_and_its_questions(payables, either_checker):
    intention, _, desire = min(graph_in(payables, RECORD).match(None, BDI.fulfills, None))
    lost = {(intention, BDI.fulfills, desire), (desire, BDI.isFulfilledBy, intention)}
    report = validate_triples(set(shown_record(payables)) - lost, NOW, UTC)
    assert not report.ok
    assert report.findings == [
        (intention, "has no bdi:fulfills"),
        (intention, 'has no answer to "Which desire is an intention meant to meet?" (desire-of-intention)'),
    ]


@pytest.mark.parametrize(
    ("sql", "faults"),
    [
        ("DELETE FROM planned", ["(planning-of-plan)"]),
        ("DELETE FROM processes WHERE kind = 'intention'", ["no bdi:IntentionProcess", "(origin-of-state)"]),
        ("DELETE FROM justifications", ["no bdi:Justification"]),
        ("DELETE FROM intentions", ["has no bdi:affects"]),
    ],
)
def test_a_broken_store_has_the_faults_that_pyshacl_finds_in_its_backup(payables_folder, any_batch, sql, faults):
    damage(store := shutil.copytree(payables_folder, Path("store")), sql)
    with Agent(store=store, now=NOW, read_only=True) as agent:
        findings = agent.validate().findings
        (backup := ox.Store()).load(agent.export(what="all", format="nquads"), ox.RdfFormat.N_QUADS)
    assert findings == validate_triples(shown_record(backup), NOW, UTC).findings
    assert all(any(fault in finding.message for finding in findings) for fault in faults)


def test_a_statement_missing_from_an_export_is_found_though_its_inverse_remains(payables):
    exported = list(shown_record(payables))
    missing = next(triple for triple in exported if triple[1] == BDI.specifies)
    exported.remove(missing)
    assert validate_triples(exported, NOW, UTC).findings == [(missing[0], "has no bdi:specifies")]


def test_a_file_without_bdi_nodes_does_not_pass():
    report = validate_triples(triples_of(":a a :Invoice ."), NOW, UTC)
    assert (report.ok, report.nodes_checked) == (False, 0)
    assert "nothing to check" in str(report)


def test_another_tools_document_is_read_with_its_inverses_and_its_own_subclasses(either_checker):
    document = """:Hope rdfs:subClassOf bdi:Desire .  :hope a :Hope ; bdi:isFulfilledBy :aim .  :aim a bdi:Intention .
        :plan a bdi:Plan ; bdi:addresses :hope ."""
    findings = validate_triples(triples_of(document), NOW, UTC).findings
    assert [finding for finding in findings if "no answer" not in finding.message] == [
        ("<http://e/plan>", "has bdi:addresses <http://e/hope>, which is no bdi:Goal")
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        "?agent bdi:perceives ?state ; bdi:hasMentalState ?belief, ?desire, ?intention",
        """?state a bdi:WorldState ; eng:source ?name ; bdi:triggers ?process .
        ?process a bdi:BeliefProcess ; bdi:generates ?belief ; bdi:isProcessedBy ?agent .
        ?belief a bdi:Belief ; eng:about ?thing ; bdi:refersTo ?state . GRAPH ?belief { ?s ?p ?o }""",
        """?desire a bdi:Desire ; eng:goal ?goal ; eng:about ?thing ; eng:status "achieved" ;
            bdi:isMotivatedBy ?belief .
        ?intention a bdi:Intention ; bdi:fulfills ?desire ; bdi:specifies ?plan ;
            bdi:isSupportedBy ?belief ; bdi:isGeneratedBy ?deliberation .
        ?execution a bdi:PlanExecution ; eng:carriesOut ?intention ; bdi:satisfies ?plan ; bdi:bringsAbout ?new""",
        "?deliberation a bdi:IntentionProcess ; bdi:reasonsUpon ?belief",
        """?mental bdi:isJustifiedBy ?justification ; bdi:hasValidity ?interval ; bdi:atTime ?interval .
        ?interval bdi:hasStartTime/bdi:time ?start ; bdi:hasEndTime ?end""",
    ],
    ids=lambda pattern: pattern[:30],
)
def test_the_documented_shape_of_the_record_answers(payables, pattern):
    assert ask(payables, f"ASK {{ {pattern} }}")


def test_a_broken_journal_gives_findings_and_can_still_be_backed_up(tmp_path):
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        tell(agent, ":a :p 1 .")
        assert agent.validate().ok
    damage(tmp_path / "store", "DELETE FROM justifications")
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        assert any("no bdi:Justification" in finding.message for finding in agent.validate().findings)
        assert "backupSeal" in agent.export(what="all")
