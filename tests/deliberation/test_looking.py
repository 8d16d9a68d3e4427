"""A model may look closer at a group or a thing, and an embedding model may give a text a slot."""

import os
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.deliberation.embedding import LocalEmbedder
from bdi_engine.explain.picture.markup import html_of
from bdi_engine.server.explorer import views
from bdi_engine.testing import ScriptedModel
from tests.deliberation.service import Response, Service, chooses, fails
from tests.deliberation.test_needles import prose
from tests.needs import extra, missing
from tests.stories import make_agent, statuses, tell, write_agent

AGENT = """:Order a bdi:Goal ; eng:forEach "?job" ; eng:when "?job :status :New" ;
    eng:guidance "Do not order from a firm that may go bankrupt." .
:Go a bdi:Plan ; bdi:addresses :Order ; eng:tasks ( [ eng:assert "?job :done true" ] ) .
"""
HIDDEN = "They cannot pay their creditors and face insolvency"
WORLD = ":job :status :New ; :from :firm . :n30 :by :Eve . :Eve :grade :Senior . :other :secret 4711 ." + "".join(
    f":n{n} a :Note ; :about :firm ; :pages {n % 50} ; :text {f'{HIDDEN!r}' if n == 20 else prose(n)} ."
    for n in range(100)
)


def decided(*answers, more="", **options):
    agent = make_agent(Path(), AGENT + more, model=(model := ScriptedModel(*answers)), **options)
    tell(agent, WORLD)
    agent.run()
    return agent, [prompt.text for prompt in model.prompts]


def look(at, text=""):
    return {"choice": "wait", "look_at": at, "look_for": text}


def cite_the_hidden(prompt):
    (line,) = (line for line in prompt.text.splitlines() if HIDDEN in line)
    return {"choice": "Go", "cites": [line[1:].partition("]")[0]]}


def test_what_a_search_finds_can_be_cited_and_is_recorded():
    agent, (first, _) = decided(look("Group 1", "creditors"), cite_the_hidden, store=".bdi")
    assert HIDDEN not in first
    assert statuses(agent, ":job") == ["achieved"]
    agent.close()
    with Agent(store=".bdi") as agent:
        trace = str(agent.explain("job"))
        assert 'Looked for "creditors" among the 100 things' in trace
        assert "[cited]" in next(line for line in trace.splitlines() if HIDDEN in line)
        assert agent.validate().ok
        agent.forget("world", erase=True)
    assert not any(b"creditors" in file.read_bytes() for file in Path(".bdi").rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("text", "found"),
    [("pages > 47", "4"), ("pages = 20", "2"), ("by = Eve", "1"), ("by = none", "99"), ('"zebra" NEAR(*', "none")],
)
def test_a_group_is_filtered_by_a_value(text, found):
    _, (_, second) = decided(look("1", text), "Go")
    assert f"about firm: found {found}" in second


def test_only_a_thing_that_was_shown_can_be_looked_at():
    _, (_, second, third) = decided(look("other"), look("Eve"), "Go")
    assert "which is not here" in second
    assert "4711" not in third
    assert "at Eve" in third


def test_the_looks_are_bounded():
    agent, prompts = decided(lambda prompt: look("1", "anything"), more=":Agent eng:mostLooks 3 .")
    assert ["look_at" in prompt for prompt in prompts] == [True, True, True, False]
    assert statuses(agent, ":job") == ["undecided"]


def test_show_only_closes_the_workspace():
    _, (prompt,) = decided("Go", more=':Order eng:show "?job :from ?firm" ; eng:showOnly true .')
    assert prompt.partition("Facts:\n")[2].partition("\n\n")[0].splitlines() == ["[1] job is from firm."]
    assert "look_at" not in prompt


def test_a_person_looks_closer_in_the_explorer():
    tell(agent := make_agent(Path(), AGENT), WORLD)
    agent.run()
    page = views.workspaces(agent, "job", 1, "creditors")
    assert page["groups"][0].startswith("100 things")
    assert HIDDEN in html_of(page["found"][0])
    assert views.workspaces(agent, "job", 2, "creditors")["found"] == []


def test_a_local_embedding_model_finds_a_text_by_its_meaning():
    extra("embed", "onnxruntime")
    folder = os.environ.get("BDI_TEST_EMBEDDER") or missing("needs BDI_TEST_EMBEDDER, a folder with all-MiniLM-L6-v2")
    agent, _ = decided(cite_the_hidden, embedder=LocalEmbedder(folder))
    assert statuses(agent, ":job") == ["achieved"]
    with pytest.raises(InputError, match="is no embedding model"):
        LocalEmbedder(".")


class Endpoint(Service):
    """Also gives embeddings, in which only money troubles are like the guidance."""

    embeddings = True

    def respond(self, request):
        if "input" not in request:
            return chooses("Go")
        vectors = [[1, 0] if "bankrupt" in text or HIDDEN in text else [0, 1] for text in request["input"]]
        return Response({"data": [{"embedding": one} for one in vectors]}) if self.embeddings else fails(404, "No.")


@pytest.mark.parametrize(("name", "works"), [("", True), ("small", True), ("small", False)])
def test_texts_go_to_an_embedding_model_only_if_it_is_named(monkeypatch, name, works):
    (service := Endpoint()).embeddings = works
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("BDI_EMBEDDING_MODEL", name)
    with Agent(write_agent(Path(), AGENT), model="chat") as agent:
        tell(agent, WORLD)
        report = agent.run()
    service.close()
    assert any("input" in request for request in service.requests) == bool(name)
    assert [HIDDEN in prompt for prompt in service.prompts] == [bool(name)] * works
    assert ("The embedding model small" in str(report)) == (not works)
