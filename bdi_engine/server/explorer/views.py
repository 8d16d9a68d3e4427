"""The agent's answers as elements for the page. Each function runs in a worker."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from bdi_engine.attention.group_summary import GroupSummary
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.looking import Look, find
from bdi_engine.desires.options import find_options
from bdi_engine.explain.attention import finding_step, workspace_steps
from bdi_engine.explain.calls import seconds_in_words
from bdi_engine.explain.counts import STATUSES
from bdi_engine.explain.english import capitalised
from bdi_engine.explain.picture.flow import Flow, is_story
from bdi_engine.explain.picture.markup import Content, Element, element
from bdi_engine.explain.picture.sentences import Sentences, badge, css_name, typeset
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.trace import Step
from bdi_engine.explain.trend import Unit
from bdi_engine.live.prompts import prompts
from bdi_engine.rdf.terms import RDF, Term, text_of
from bdi_engine.reader import Reader
from bdi_engine.server.explorer import lists
from bdi_engine.server.explorer.finding import described
from bdi_engine.server.explorer.times import meant
from bdi_engine.server.live_wording import for_live_agent

_BUTTONS = {
    "decide": "Choose this plan",
    "approve": "Approve",
    "reject": "Reject",
    "retry": "Try again",
    "retry --again": "Act a second time",
    "resolve --done": "It happened",
    "resolve --not-done": "It did not happen",
}
_SOURCE_PROBLEMS = ("not-loaded", "failed-loads", "quiet-sources")
_NEED_A_PERSON = ("held", "in-doubt", "unapproved", "undecided", "failed", "conflicts", "bad-values")
_HINDRANCES = ("obstacle", "unsure", "failure", "held-plan", "hold", "delay")
_BELIEVED = ("belief", "statement", "command")  # they hold users' text unquoted
_ATTEMPT = ("intention", "action")
_NOT_ALL_CHOICES = "The trace leaves some desires or attempts out, and their choices are not shown here either."
_LINKS = {
    "explain": ("trace", "Show it"),
    "why-not": ("why-not", "Why not"),
    "history": ("timeline", "Its beliefs over time"),
}
_SEE = re.compile(r"(?::|\. See) bdi explain (\S+?)(\)?)$")
_LATEST = 8
_MOST_FOUND = 20  # members of a group
_MOST_LINKED = 30  # statements of one sentence


class _ExplorerSentences(Sentences):
    """Draws sentences for the explorer: terms become links, and answering commands become buttons."""

    def link(self, term: Term) -> str:
        return "?" + urlencode({"thing": text_of(term)})

    def line(self, step: Step, *, titled: bool = False, also: Content = None) -> Element:
        if step.kind == "cut" and (see := _SEE.search(step.text)):
            link = element("a", "Show it", href="?" + urlencode({"thing": see[1]}))
            return element("p.line", typeset(step.text[: see.start()] + see[2], titled=False), " ", link)
        if step.kind != "age":
            return super().line(step, titled=titled, also=also)
        before, age, after = step.text.partition(seconds_in_words(seconds := step.facts["seconds"]))
        return element(
            "p.line", before, element("span.age", age, data_seconds=str(seconds)), after
        )  # the page counts on

    def command(self, step: Step) -> Element:
        if button := step.facts.get("button"):
            data = {f"data_{name}": value for name, value in button.items()}
            text = _BUTTONS[button["verb"]]
            return element(
                "button.word", text.replace("It", "They") if "batch" in button else text, type="button", **data
            )
        _, verb, *arguments = shlex.split(step.text)
        if verb in _LINKS:
            view, text = _LINKS[verb]
            return element("a", text, href="?" + urlencode({"thing": arguments[0], "view": view}))
        return element("p.line", "Whoever runs the agent can give ", super().command(step))


def waiting(reader: Reader, limit: int, unit: Unit | None = None) -> dict[str, Any]:
    """Return the start page: the counts and the chart, the sections of the status, and the latest intentions."""
    overview, sentences = reader.status(limit=limit), _ExplorerSentences(reader.prefixes)
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        make_buttons(provenance, overview.steps)
        _name_things(provenance, overview.steps)
        latest = list(_latest(provenance, sentences))
        earlier = provenance.record.header["counts"].get("intention", 0) > _LATEST
    sections = [section for section in overview.steps if section.kind != "note"]
    sources = [section for section in sections if section.kind in _SOURCE_PROBLEMS]
    urgent = [section for section in sections if section.kind in _NEED_A_PERSON]
    return {
        "totals": overview.totals,
        "needing": sum(section.facts.get("total", len(section.steps)) for section in urgent),
        "overview": lists.overview(reader, unit),
        "sources": [_section(sentences, section, unfolded=True) for section in sources],
        "urgent": [_section(sentences, section, unfolded=True) for section in urgent],
        "others": [
            _section(sentences, section, unfolded=section.kind == "under-way")
            for section in sections
            if section not in urgent and section not in sources
        ],
        "cut": any(step.kind == "cut" for section in sections for step in section.steps),
        "latest": latest,
        "earlier": earlier,
    }


def thing(reader: Reader, name: str) -> dict[str, Any]:
    with reader._mind.reading():
        return described(Provenance(reader._mind.desires), find_thing(reader._mind.record, name))


def trace(reader: Reader, name: str) -> Element:
    return _picture(reader, name, reader.explain(name, across=False).steps)


def why_not(reader: Reader, name: str, at: str | None) -> Element:
    return _picture(reader, name, reader.why_not(name, at=meant(reader.clock, at)).steps)


def workspaces(reader: Reader, name: str, group: int = 0, text: str = "") -> dict[str, Any]:
    """For each of a thing's desires: what whoever decides would be shown now, and what each choice was made on.

    `groups` has the titles of those in the former. Given the number of one, it also looks closer at that, for `text`.
    """
    sentences, parts, groups = _ExplorerSentences(reader.prefixes), [], list[GroupSummary]()
    steps = list(reader.explain(name, across=False).walk())
    for desire in filter(is_story, steps):
        rounds = list(_choices(desire))
        if desire.node and any(step.kind == "guidance" for step in desire.steps):
            rounds.insert(
                0, Step("choice", "It waits for a decision.", [_present_workspace(reader, desire.node, groups)])
            )
        head = element("div.head", element("p", typeset(desire.facts["aim"], titled=True)))
        for choice in rounds:
            if seen := [sentences.step(step) for step in choice.steps if step.kind == "workspace"]:
                parts.append(element("section.part", head, sentences.line(choice), seen))
    # A cut with a node names a desire that is not told. One in a story stands for attempts or subgoals.
    if any(
        cut.kind == "cut" and (cut.node or is_story(step) or step.kind in _ATTEMPT)
        for step in steps
        for cut in step.steps
    ):
        parts.append(element("p.notes", _NOT_ALL_CHOICES))
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        looks = [Look(one, None, text) for number, one in enumerate(groups, 1) if number == group]
        found = [finding_step(provenance, find(reader._mind.beliefs, look, _MOST_FOUND)) for look in looks]
        _name_things(provenance, found, find_thing(provenance.record, name))
        return {
            "parts": parts,
            "groups": [one.title(provenance.wording) for one in groups],
            "found": [element("section.part", sentences.step(step)) for step in found],
        }


def _choices(story: Step) -> Iterator[Step]:
    """Yield the choices of a story's plans and their steps, but not of its subgoals."""
    for step in story.steps:
        if step.kind == "choice":
            yield step
        elif not is_story(step):
            yield from _choices(step)


def _present_workspace(reader: Reader, iri: Term, groups: list[GroupSummary]) -> Step:
    """Tell what a desire's workspace holds now, and add its groups to the list."""
    with reader._mind.reading():
        desires, conditions = reader._mind.desires, reader._mind.triggers.conditions
        desire = desires.get(iri)
        question = Chooser(desires, conditions, None).question(desire, find_options(desires, conditions, desire))[0]
        groups += question.workspace.groups
        return Step(
            "workspace", "What is known:", workspace_steps(Provenance(desires), question.workspace, scores=True)
        )


def _picture(reader: Reader, name: str, steps: list[Step]) -> Element:
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        make_buttons(provenance, steps)
        _name_things(provenance, steps, find_thing(provenance.record, name))
    return Flow(_ExplorerSentences(reader.prefixes)).picture(steps)


def make_buttons(provenance: Provenance, steps: list[Step]) -> None:
    """Turn each command that approves, rejects or otherwise answers into a button for its desire."""
    for step in (inner for outer in steps for inner in outer.walk() if inner.kind not in _BELIEVED):
        step.text = for_live_agent(step.text)
    for command, verb, arguments, desire, parent in prompts(provenance.record, steps):
        button = command.facts["button"] = {
            "verb": " ".join([verb, *(word for word in arguments if f"{verb} {word}" in _BUTTONS)]),
            "desire": text_of(desire),
            "fingerprint": command.facts.get("fingerprint") or "",
            "results": " ".join(word.removesuffix("=VALUE") for word in arguments if word.endswith("=VALUE")),
        }
        if "batch" in command.facts:
            button["batch"] = command.facts["batch"]
        if verb == "decide":
            label = provenance.wording.name(parent.node) if parent.node and parent.node != desire else arguments[0]
            button |= {"plan": arguments[0], "label": label}
        if parent.kind == "option":
            parent.text = parent.text.removesuffix(":")


def _name_things(provenance: Provenance, steps: Iterable[Step], shown: Term | None = None) -> None:
    """Note the things that each sentence should link to: those with beliefs of their own, except `shown`."""
    for step in (inner for outer in steps for inner in outer.walk()):
        statements = step.facts.get("statements", ())[:_MOST_LINKED]
        things = {term for s, p, o in statements for term in ((s,) if p == RDF.type else (s, o)) if term[0] == "<"}
        believed = [thing for thing in sorted(things - {shown}) if any(provenance.journal.beliefs.where(about=thing))]
        names = {provenance.wording.name(thing): thing for thing in believed}
        step.facts["named"] = {
            form: thing for name, thing in names.items() if name for form in (name, capitalised(name))
        }


def _section(sentences: Sentences, section: Step, *, unfolded: bool) -> Element:
    entries = (_entry(sentences, step, unfolded=unfolded) for step in section.steps)
    is_cut = section.kind in STATUSES and any(step.kind == "cut" for step in section.steps)
    whole = element("a", "List all", href=f"?view=list&status={section.kind}&sort=deadline") if is_cut else None
    heading = element("h2", section.text.removesuffix(":"), whole)
    return element(f"section.queue.is-{css_name(section.kind)}", heading, entries)


def _entry(sentences: Sentences, step: Step, *, unfolded: bool) -> Element:
    if not step.steps and step.kind != "desire":
        return element("div.remark", sentences.line(replace(step, facts={})))
    things = [thing for thing in step.facts.get("things", ()) if thing[0] == "<"]
    about = things[0] if len(things) == 1 else step.node
    link = element("a.open", "Trace", href=sentences.link(about)) if about else None
    known = [element("div.known", sentences.step(inner)) for inner in step.steps if inner.kind == "workspace"]
    asked = element("div", sentences.steps([inner for inner in step.steps if inner.kind != "workspace"]))
    gist = [element("span.gist", inner.text) for inner in step.steps if inner.kind in _HINDRANCES][:1]
    summary = element("summary", typeset(step.text, titled=True), gist)
    return element("div.entry", element("details", summary, element("div.body", asked, known), open=unfolded), link)


def _latest(provenance: Provenance, sentences: Sentences) -> Iterator[Element]:
    record = provenance.record
    count = record.header["counts"].get("intention", 0)
    for number in range(count, max(count - _LATEST, 0), -1):
        if row := record.journal.intentions.get(record.node(f"intention-{number}")):
            text = typeset(capitalised(provenance.intention_name(row.iri).removeprefix("the plan ")), titled=True)
            time = element("span.time", provenance.wording.time(row.start))
            given_up = row.outcome not in (None, "finished")
            status = badge("given-up" if given_up else record.journal.desires[row.desire].status)
            yield element("li", element("a", element("span", text), time, status, href=sentences.link(row.desire)))
