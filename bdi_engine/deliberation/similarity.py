"""Gives the weakest slots to the beliefs whose meaning is nearest to the question's, by an embedding model.

It reads no store, so that it can run beside the agent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import hypot

from bdi_engine.attention import bounds
from bdi_engine.attention.compression import without_the_weakest
from bdi_engine.attention.wording import PromptWording
from bdi_engine.attention.workspace import Excerpt, Workspace
from bdi_engine.deliberation.embedding import Embedder
from bdi_engine.deliberation.model import ModelError
from bdi_engine.deliberation.question import Question
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.rdf.words import is_prose

_SHARE = 3  # one slot in so many can go by meaning
_BOUND = bounds.Bound(statements=12, one_value=400, all_values=800)


def most_similar(embedder: Embedder, question: Question) -> list[Term]:
    """Return the beliefs of the reserve whose prose is nearest to the guidance and the options. Raises ModelError."""
    reserve, workspace = question.workspace.reserve, question.workspace
    shown = set(map(_prose_of, workspace.excerpts))
    by_text = {text: one.belief for one in reversed(reserve.slots if reserve else ()) if (text := _prose_of(one))}
    if not (texts := sorted(by_text.keys() - shown)):
        return []
    asked = " ".join([question.guidance, *(option.label for option in question.options)])
    query, *vectors = embedder.embed([asked, *texts])
    if len(vectors) != len(texts) or any(len(vector) != len(query) for vector in vectors):
        raise ModelError("The embedding model did not give one vector of the same length for each text.")
    nearness = {text: _cosine(query, vector) for text, vector in zip(texts, vectors, strict=True)}
    nearest = sorted(texts, key=lambda text: -nearness[text])[: max(len(workspace.winners) // _SHARE, 1)]
    return [belief for text in nearest if (belief := by_text[text])]


def with_similar(
    workspace: Workspace, reserve: Workspace | None, beliefs: Sequence[Term], prefixes: Mapping[str, str]
) -> Workspace:
    """Return the workspace with these beliefs of the reserve in place of its weakest."""
    if not (reserve and beliefs):
        return workspace
    for _ in beliefs[: len(workspace.winners) - 1]:
        workspace = without_the_weakest(workspace)
    slots = tuple(_shortened(one) for one in reserve.slots if one.belief in beliefs)
    winners = tuple(replace(one, kind="similar") for one in reserve.winners if one.belief in beliefs)
    things = {term for one in slots for statement in one.statements for term in statement[::2]}
    links = tuple(one for one in reserve.links if things.intersection(one.statements[0][::2]) - _things(workspace))
    workspace = replace(
        workspace,
        slots=workspace.slots + slots,
        winners=workspace.winners + winners,
        runners_up=tuple(one for one in workspace.runners_up if one.belief not in beliefs),
        links=workspace.links + links,
        candidates=workspace.candidates + len(slots),
    )
    known, used = dict(reserve.labels + workspace.labels), dict[Term, Term]()

    def label_of(term: Term) -> Term | None:
        return used.setdefault(term, known[term]) if term in known else None

    workspace.worded(PromptWording(prefixes, workspace.wording(prefixes).zone, label_of))
    senders = workspace.senders + tuple(one for one in reserve.senders if one[0] in beliefs)
    return replace(workspace, labels=tuple({**dict(workspace.labels), **used}.items()), senders=senders)


def _things(workspace: Workspace) -> set[Term]:
    return {term for one in workspace.excerpts for statement in one.statements for term in statement[::2]}


def _prose_of(excerpt: Excerpt) -> str:
    return " ".join(text_of(value) for _, _, value in excerpt.statements if is_prose(value))[: bounds.BELIEF.all_values]


def _shortened(excerpt: Excerpt) -> Excerpt:
    kept = tuple(bounds.clip(statement, _BOUND) for statement in bounds.fit(excerpt.statements, _BOUND))
    return replace(excerpt, statements=kept, left_out=len(excerpt.statements) - len(kept))


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True)) / (hypot(*one) * hypot(*other) or 1)
