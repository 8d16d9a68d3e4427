"""Nothing that the engine writes takes the place of a file that the agent is made of or has loaded."""

import shutil
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.comprehension.reading import Reading
from tests.cli.calling import bdi, refused
from tests.stories import PREFIXES, write_agent

AGENT = """:Agent owl:imports <parts/first.ttl> ; eng:shapes <shapes.ttl> .
:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :amount ?a" ; eng:achieved "?i :paid true" .
:How a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?i :paid true" ] ) ."""
FILES = {
    "parts/first.ttl": ":First owl:imports <second.ttl> .",
    "parts/second.ttl": ":Bill rdfs:subClassOf :Paper .",
    "shapes.ttl": ":Shape a sh:NodeShape ; sh:targetClass :Bill ; sh:nodeKind sh:IRI .",
    "world.ttl": ":A :amount 1 .",
    "one.ttl": ":B :amount 2 .",
    "two.ttl": ":C :amount 3 .",
}
OWN = ["agent.ttl", "actions.py", *FILES]


def contents():
    return {name: Path(name).read_bytes() for name in OWN}


@pytest.fixture(autouse=True)
def project():
    write_agent(Path(), AGENT, "# none")
    Path("parts").mkdir()
    for name, turtle in FILES.items():
        Path(name).write_text(PREFIXES + turtle)
    bdi("run", "agent.ttl", "world.ttl")
    bdi("load", "one.ttl", "two.ttl", "--source", "erp")


def test_an_export_refuses_each_of_them_by_any_link_and_from_any_folder(monkeypatch):
    before, home = contents(), Path.cwd()
    monkeypatch.chdir("parts")
    for number, name in enumerate([*OWN, ".bdi/format"]):
        Path(f"soft{number}.ttl").symlink_to(home / name)
        Path(f"hard{number}.ttl").hardlink_to(home / name)
        for path in (f"../{name}", f"soft{number}.ttl", *[f"hard{number}.ttl"] * (name in OWN)):
            assert "destroy" in refused("export", "-o", path, "--format", "turtle")
    monkeypatch.chdir(home)
    assert contents() == before


def test_an_agent_in_memory_knows_its_files_too():
    with Agent("agent.ttl") as agent:
        agent.load("world.ttl")
        for name in ("agent.ttl", "shapes.ttl", "world.ttl"):
            with pytest.raises(InputError, match="would destroy it"):
                agent.export(name)


def test_an_agent_file_is_known_when_renamed_half_edited_or_never_run():
    shutil.copy("agent.ttl", "draft.ttl")
    assert "is an agent file" in refused("export", "-o", "draft.ttl")
    Path("agent.ttl").rename("clerk.ttl")
    bdi("run", "clerk.ttl")
    assert "a part of the agent's definition" in refused("export", "-o", "shapes.ttl")
    Path("clerk.ttl").write_text("not yet Turtle")
    assert "is the agent file" in refused("export", "-o", "clerk.ttl")


@pytest.mark.parametrize(
    ("what", "name"), [("world", "out.ttl"), ("record", "out.ttl"), ("record", "out.nq"), ("all", "backup.trig.gz")]
)
def test_an_earlier_export_is_replaced(what, name):
    bdi("export", "--what", what, "-o", name)
    before = Path(name).read_bytes()
    bdi("forget", "erp")
    bdi("export", "--what", what, "-o", name)
    assert Path(name).read_bytes() != before


def test_translations_and_readings_replace_only_their_own_kind():
    before = contents()
    for _ in range(2):
        bdi("to-semas", "agent.ttl", "-o", "rules.semas")
        bdi("from-semas", "rules.semas", "-o", "back.ttl")
    for name in (*OWN, ".bdi/format", ".bdi/new"):
        refused("to-semas", "agent.ttl", "-o", name)
        refused("from-semas", "rules.semas", "-o", name)
        with pytest.raises(InputError, match="destroy"):
            Reading("note", "digest", "model", "text").save(name)
    assert contents() == before
