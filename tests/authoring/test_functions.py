from pathlib import Path

import pytest

from bdi_engine import Agent, DefinitionError

RISK = "@function\ndef risk(code: str) -> int:\n    return int(code[2:])"
NOW = "2026-05-15T09:00:00Z"


def goal(context="?x :code ?code FILTER(:risk(?code) < 5)"):
    return f""":Pay a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :code ?any" .
        :Do a bdi:Plan ; bdi:addresses :Pay ; eng:context '''{context}''' ;
            eng:tasks ( [ eng:assert "?x :paid true" ] ) ."""


def paid(agent):
    return sorted(row.x[-1] for row in agent.query("SELECT ?x { ?x :paid true }"))


def test_commands_without_the_python_use_what_it_returned_and_say_what_it_has_yet_to(write, tell):
    with Agent(write(goal(), RISK), store="store", now=NOW) as agent:
        tell(agent, ':a :code "DE1" . :b :code "DE7" .')
        agent.run()
    with Agent(store="store", now=NOW) as agent:
        assert "1 (risk(code)) is less than 5." in str(agent.explain(":a"))
        assert "7 (risk(code)) is at least 5." in str(agent.why_not(":b"))
        tell(agent, ':a :code "DE1" . :b :code "DE2" .')
        status = str(agent.status())
        assert "risk has not been called with these values yet" in status
        assert "mended" not in status
    with Agent("agent.ttl", store="store", now=NOW) as agent:
        agent.run()
        assert paid(agent) == ["a", "b"]


def test_an_edit_wakes_what_waits_and_old_traces_keep_the_old_result(write, tell):
    with Agent(write(goal(), RISK), store="store", now=NOW) as agent:
        tell(agent, ':a :code "DE1" . :b :code "DE7" .')
        agent.run()
    with Agent(write(goal(), RISK + " - 4"), store="store", now="2026-05-16T09:00:00Z") as agent:
        agent.run()
        assert "1 (risk(code)) is less than 5." in str(agent.explain(":a"))
        assert "3 (risk(code)) is less than 5." in str(agent.explain(":b"))


@pytest.mark.parametrize("test", ["!(:risk(?code) < 5)", "COALESCE(:risk(?code), 0) < 5"])
@pytest.mark.parametrize(
    ("python", "fault"),
    [
        (RISK, "raised ValueError: invalid literal"),
        ("@function\ndef risk(code: int): return 1", "could not be called"),
        ("@function\ndef risk(code): return float('nan')", "returned nan"),
        ("@function\ndef risk(code): return [1]", "returned [1]"),
        ("@function\ndef risk(code): pass", "returned None"),
    ],
)
def test_a_failure_is_unknown_and_not_false(write, tell, test, python, fault):
    with Agent(write(goal(f"?x :code ?code FILTER({test})"), python), store="store") as agent:
        tell(agent, ':a :code "DEx" .')
        assert f'The function risk("DEx") {fault}' in str(agent.run())
    with Agent(store="store") as agent:
        assert fault in str(agent.status())
        assert paid(agent) == []


def test_none_is_no_value_if_the_annotation_allows_it(write, tell):
    python = "@function\ndef risk(code) -> int | None: return None"
    with Agent(write(goal("?x :code ?code FILTER(COALESCE(:risk(?code), 0) < 5)"), python)) as agent:
        tell(agent, ':a :code "DEx" .')
        agent.run()
        assert paid(agent) == ["a"]


def test_a_rule_concludes_in_the_next_run_what_a_load_without_the_python_could_not(write, tell):
    rule = '[] a eng:Rule ; eng:when "?x :code ?code FILTER(:risk(?code) > 5)" ; eng:then "?x a :Risky" .'
    with Agent(write(rule + goal("FILTER NOT EXISTS { ?x a :Risky }"), RISK), store="store", now=NOW) as agent:
        agent.run()
    with Agent(store="store", now=NOW) as agent:
        tell(agent, ':a :code "DE1" . :b :code "DE7" .')
        assert "applies" not in str(agent.why_not(":b"))
    with Agent("agent.ttl", store="store", now=NOW) as agent:
        agent.run()
        assert paid(agent) == ["a"]
    with Agent(store="store", now=NOW) as agent:
        assert agent.query("ASK { :b a :Risky }", at=NOW)


def test_a_backup_keeps_the_results_and_an_erasure_leaves_none(write, tell):
    python = "@function\ndef risk(code: str) -> str:\n    return code.upper() if code.isalpha() else int(code)"
    with Agent(write(goal("?x :code ?code FILTER(:risk(?code) = 'NO')"), python), store="store", now=NOW) as agent:
        tell(agent, ':a :code "secretword" . :b :code "secret-word" .')
        agent.run()
        agent.export("backup.nq", what="all")
        agent.forget("world", erase=True)
    assert not [file for file in Path("store").rglob("*") if file.is_file() and b"secret" in file.read_bytes().lower()]
    with Agent(store="copy", now=NOW) as agent:
        agent.restore("backup.nq")
        assert '"SECRETWORD" (risk(code)) is not "NO"' in str(agent.why_not(":a"))


@pytest.mark.parametrize(
    ("test", "python", "fault"),
    [
        (":risc(?x)", RISK, "calls risc, which is no @function (did you mean risk?)"),
        (":risk(?x, 1)", RISK, "calls risk, which takes 1 argument (code), not 2"),
        (":risk(?x)", RISK.removeprefix("@function"), "put @function above it"),
        (":risk(NOW())", RISK, "risk is given NOW()"),
        (":risk(?x)", "@function\nasync def risk(code): pass", "without async"),
        (":risk(?x)", "@function\ndef risk(codes: list[str]): pass", "which no RDF value can fill"),
    ],
)
def test_a_mistaken_call_is_a_fault(write, test, python, fault):
    with pytest.raises(DefinitionError) as raised:
        Agent(write(goal(f"FILTER({test})"), python))
    assert fault in str(raised.value)
