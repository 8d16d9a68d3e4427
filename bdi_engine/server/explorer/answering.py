"""What a person sees before answering: how one desire stands, and the table of all that they can approve."""

import re
from typing import Any

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.ranks import count_ranked
from bdi_engine.errors import InputError
from bdi_engine.explain.decisions import Decisions
from bdi_engine.explain.english import capitalised, quoted, words_of
from bdi_engine.explain.picture.markup import element
from bdi_engine.explain.picture.sentences import Sentences
from bdi_engine.explain.proposals import proposal_steps, quorum_steps
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.trace import Step
from bdi_engine.explain.waiting import Waiting
from bdi_engine.explain.wording import Wording
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.approval_lists import MOST_APPROVALS, Approval, waiting_approvals
from bdi_engine.intentions.proposed_values import proposed_values
from bdi_engine.intentions.quorums import UnverifiedName, approvers_so_far, name_key, shortfalls
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.reader import Reader
from bdi_engine.record.vocabulary import Status
from bdi_engine.server.explorer.views import make_buttons

_SHORTENED = re.compile(r"\(cut\)|\d more")
_MOST_ANSWERS = 10
_IN_COLUMNS = ("call", "values", "evidence")


def standing(reader: Reader, name: str, by: str | None = None) -> dict[str, Any]:
    """Return what a desire asks of a person now, the `buttons` that answer, and the latest `answers`.

    `barred` says, for each verb that the person `by` may not use, why not.
    """

    def bare(step: Step) -> Step:
        """Leave out the commands, and the notes that lead up to them."""
        kept = [bare(inner) for inner in step.steps if inner.kind != "command"]
        return Step(step.kind, step.text, [one for one in kept if one.kind != "note" or not one.text.endswith(":")])

    with reader._mind.reading():
        record, provenance = reader._mind.record, Provenance(reader._mind.desires)
        if (iri := find_thing(record, name)) not in record.journal.desires:
            raise InputError("Only a desire can wait for a person.")
        desire, headline = provenance.desires.get(iri), Decisions(view := WorldView(provenance)).headline(iri)
        if desire.status is Status.FAILED and provenance.desires.latest_iri(desire.goal, desire.key) == iri:
            headline.steps += (step for step in Waiting(view).of(desire)[1] if step.kind == "command")
        make_buttons(provenance, [headline])
        told, proposal = bare(headline), desire.proposal
        if proposal and any(_SHORTENED.search(step.text) for step in told.walk()):
            statements = [row[:3] for row in proposal.get("statements", ())]
            facts = {"calls": proposal["calls"], "values": proposal["values"], "statements": statements}
            told.steps.append(Step("values", "All that the approval covers, in full:", facts=facts))
        words = sorted((row.iri for row in record.journal.answers.where(desire=iri)), key=number_of)
        answers = [provenance.person_answer(word) for word in words[-_MOST_ANSWERS:]]
        buttons = [step.facts["button"] for step in headline.walk() if "button" in step.facts]
        return {
            "picture": element("div.bdi-picture", element("div", Sentences(record.prefixes()).step(told))),
            "buttons": [button for button in buttons if button["desire"] == text_of(iri)],
            "answers": [{"iri": one.node, "text": one.text, **one.facts} for one in answers],
            "ended": "ended" in headline.facts,
            "barred": _barred(provenance, desire, by),
        }


def _barred(provenance: Provenance, desire: Desire, by: str | None) -> dict[str, str]:
    proposal = desire.proposal
    if by is None or not proposal or "quorums" not in proposal:
        return {}
    if isinstance(by, UnverifiedName):
        return dict.fromkeys(("approve", "reject"), "It matters who answers this, so it takes your personal token.")
    if not any(one.admits(by) for one in shortfalls(provenance.desires, proposal)):
        return dict.fromkeys(("approve", "reject"), f"{by} is not among those who may answer this.")
    has_approved = name_key(by) in map(name_key, approvers_so_far(provenance.desires, proposal))
    return {"approve": "You have approved this. It waits for somebody else."} if has_approved else {}


def approvals(reader: Reader, by: str | None) -> dict[str, Any]:
    """Return what the person `by` can approve, as a table for each plan with a column for each of its values."""
    mind = reader._mind
    with mind.reading():
        provenance = Provenance(mind.desires, whole=True)
        found = waiting_approvals(mind.desires, mind.triggers.conditions, by, None, MOST_APPROVALS)
        tables = dict[tuple[str, ...], dict[str, Any]]()
        for approval in found:
            title, cells, row = _row(provenance, approval)
            table = tables.setdefault((title, *cells), {"title": title, "columns": list(cells), "rows": []})
            table["rows"].append(row | {"cells": list(cells.values())})
        others = count_ranked(mind.record.journal, Status.UNAPPROVED) - len(found)
    return {"tables": list(tables.values()), "others": others, "has_more": found.has_more}


def _row(provenance: Provenance, approval: Approval) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Return an approval's heading, its cells by column, and the rest of its row."""
    desires, wording = provenance.desires, provenance.wording
    desire = desires.get(f"<{approval.desire}>")
    proposal = desire.proposal or {}
    values: dict[str, Term | None] = {}
    for call in proposal["calls"]:
        for name, term in call["arguments"].items():
            while values.setdefault(name, term) != term:  # an earlier call takes another value by this name
                name += f" ({call['name']})"
    for variable, term in proposed_values(desires, proposal)[0].items():
        values.setdefault(variable[1:] if values.get(variable[1:], term) == term else f"{variable[1:]} (plan)", term)
    own = {name[1:] for name, term in desire.bindings.items() if values.get(name[1:]) == term}
    cells = {capitalised(words_of(name)): _cell(wording, term) for name, term in values.items() if name not in own}
    calls = ", then ".join(quoted(call["name"]) for call in proposal["calls"])
    title = f"{wording.title(desire.goal)}: the plan {quoted(wording.name(proposal['plan']))}"
    steps = [*proposal_steps(desires, proposal | {"statements": ()}), *quorum_steps(provenance, proposal)]
    row = {
        "desire": approval.desire,
        "fingerprint": approval.fingerprint,
        "name": wording.things(desire.goal, desire.key) or wording.title(desire.goal),
        "notes": [step.text for step in steps if step.kind not in _IN_COLUMNS],
        "totals": [{**vars(total), "name": words_of(total.name), "sum": f"{total.sum:f}"} for total in approval.totals],
    }
    return f"{title}{f' would call {calls}' * bool(calls)}", cells, row


def _cell(wording: Wording, term: Term | None) -> dict[str, Any]:
    if term is None:
        return {"text": "(not known yet)"}
    is_plain_text = term[0] == term[-1] == '"'
    return {
        "text": printable(text_of(term)) if is_plain_text else wording.name(term),
        "is_number": amount(term) is not None,
    }
