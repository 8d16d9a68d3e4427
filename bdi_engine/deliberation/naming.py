"""Looks up what a workspace needs to be put in words: labels, the senders of messages, and the time zone."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from bdi_engine.attention.wording import PromptWording
from bdi_engine.attention.workspace import Workspace
from bdi_engine.rdf.phrasing import LABELS, best_label
from bdi_engine.rdf.terms import Term

if TYPE_CHECKING:
    from bdi_engine.beliefs.beliefs import Beliefs

_LONGEST_LABEL = 80  # a longer one is a text, and would be repeated at every mention


def with_names(beliefs: Beliefs, workspace: Workspace) -> Workspace:
    """Return the workspace with all that its wording takes from the store, so that the record alone can repeat it."""
    record, journal, labels = beliefs.record, beliefs.record.journal, dict[Term, Term]()

    @cache
    def label_of(term: Term) -> Term | None:
        said = (graph.objects(term, p) for graph in (record.world, record.definition) for p in LABELS)
        found = map(best_label, filter(None, said))
        if (label := next(filter(None, found), None)) and len(label) <= _LONGEST_LABEL:
            labels[term] = label
        return labels.get(term)

    states = {belief: journal.processes[journal.beliefs[belief].process].trigger for belief in workspace.beliefs}
    senders = ((b, row.sender) for b, state in states.items() for row in journal.received.where(state=state))
    zone = getattr(beliefs.zone, "key", None) or f"{record.now.astimezone(beliefs.zone):%z}"
    workspace = replace(workspace, senders=tuple(senders), zone=zone)
    workspace.worded(PromptWording(record.prefixes(), beliefs.zone, label_of))  # asks for just the labels in it
    return replace(workspace, labels=tuple(labels.items()))
