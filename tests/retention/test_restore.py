import gzip
from pathlib import Path

import pytest
import rdflib

from bdi_engine import Agent, InputError
from tests.stories import NOW, make_agent, statuses, tell, values, write_agent


def payments():
    return Path("payments.csv").read_text().splitlines()


@pytest.mark.parametrize("name", ["all.trig", "all.nq", "all.trig.gz"])
def test_the_restored_agent_is_the_same_and_repeats_nothing(clerk, name):
    tell(clerk, ':x :n "007"^^xsd:int, 1.50, 1E3, "a\\r\\n\\"é\\u0001"@en-GB ; :has [ :of [ :n 2 ] ], [], [] .')
    clerk.export(name, what="all")
    with Agent("agent.ttl", store="copy", now=NOW) as copy:
        assert "Open desires: 3" in str(copy.restore(name))
    with Agent("agent.ttl", store="copy", now=NOW) as copy:
        for what in ("world", "effects", "record"):
            assert copy.export(what=what) == clerk.export(what=what)
        assert '"007"^^xsd:int' in copy.export()
        assert str(copy.load("world.ttl")[0]) == "world.ttl: no news"
        copy.run()
        assert len(payments()) == 1
        assert copy.validate().ok


def test_paused_and_doubtful_intentions_go_on(tmp_path):
    turtle = """
        :Ship a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Order" .
        :Plan a bdi:Plan ; bdi:addresses :Ship ;
            eng:tasks ( [ eng:call "send" ] [ eng:waitFor "?x :signed true" ; eng:assert "?x a :Shipped" ] ) ."""
    actions = f"""
@action
def send(x: str):
    with open({str(tmp_path / "sent")!r}, "a") as log:
        log.write(x[-1])
    if x.endswith("b"):
        raise OSError("no reply")
"""
    with make_agent(tmp_path, turtle, actions) as agent:
        tell(agent, ":a a :Order . :b a :Order .")
        agent.run()
        agent.export(tmp_path / "all.trig", what="all")
    with make_agent(tmp_path, turtle, actions) as copy:
        copy.restore(tmp_path / "all.trig")
        copy.run()
        assert (statuses(copy, ":a"), statuses(copy, ":b")) == (["active"], ["in-doubt"])
        copy.resolve(":b", done=True)
        tell(copy, ":a :signed true . :b :signed true .", source="courier")
        copy.run()
        assert values(copy, "?x a :Shipped") == ["a", "b"]
    assert (tmp_path / "sent").read_text() == "ab"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's, about its own parser
def test_another_tool_finds_the_whole_record_in_a_backup(clerk):
    dataset = rdflib.Dataset(default_union=True).parse(data=clerk.export(what="all"), format="trig")
    question = """PREFIX bdi: <https://w3id.org/fossr/ontology/bdi/> PREFIX ex: <https://example.org/payables#>
        SELECT DISTINCT ?belief { ex:Clerk bdi:hasMentalState ?belief . ?belief bdi:motivates ?d ; bdi:refersTo ?s }"""
    assert (
        {str(row.belief) for row in dataset.query(question)} == {row.belief for row in clerk.query(question)} != set()
    )
    assert '#amount> "250.00"' in clerk.export(what="all", format="nquads")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: b"".join(data.splitlines(keepends=True)[:-1]), "cut short"),
        (lambda data: gzip.compress(data)[:-30], "cut short"),
        (lambda data: data.replace(b"Acme Paper", b"Acme Pepper"), "changed"),
        (lambda data: data.replace(b'backupFormat> "4"', b'backupFormat> "5"'), "format 5.*Upgrade"),
        (lambda data: data.replace(b'backupFormat> "4"', b'backupFormat> "1"'), "changed"),
        (lambda data: Path("world.ttl").read_bytes(), "not a backup"),
        (lambda data: b"", "not a backup"),
    ],
)
def test_a_bad_backup_leaves_no_store(clerk, spoil, message):
    Path("bad.nq").write_bytes(spoil(clerk.export(what="all", format="nquads").encode()))
    with Agent(store="copy") as copy, pytest.raises(InputError, match=message):
        copy.restore("bad.nq")
    assert not Path("copy").exists()


def test_a_store_in_use_or_of_another_agent_is_not_restored_into(clerk, tmp_path):
    clerk.export("all.trig", what="all")
    before = clerk.export(what="all")
    with pytest.raises(InputError, match="not empty"):
        clerk.restore("all.trig")
    assert clerk.export(what="all") == before
    with Agent(write_agent(tmp_path / "other", ""), store="copy") as other, pytest.raises(InputError, match="belongs"):
        other.restore("all.trig")
    assert not Path("copy").exists()


def test_a_restore_that_fails_at_its_end_leaves_the_store_as_it_was(clerk, tmp_path):
    clerk.export("all.trig", what="all")
    with Agent(write_agent(tmp_path / "other", ""), store="copy", now=NOW) as other:
        other.run()
        before = other.export(what="all")
        with pytest.raises(InputError, match="belongs"):
            other.restore("all.trig")
        assert other.export(what="all") == before
