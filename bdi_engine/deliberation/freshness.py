"""Decides whether a model's answer is out of date, since the world may have changed while it was asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC

from bdi_engine.attention.workspace import Excerpt, Workspace
from bdi_engine.deliberation.question import Question
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.values import kind_of, value_of
from bdi_engine.rdf.terms import Term, Triple, is_literal, text_of

# What the next change of the same kind would have in common with this one. None: each such change is news.
Kind = tuple[Term, ...] | None

MOST_OVERTAKEN = 8  # answers in a row, after which a person decides
_ROUNDS_OF_MOVING = 2
_LEAP = 2  # a number that moves by more than this times its last moves is news


def last_change(desires: Desires) -> int:
    """Return the number of the world's latest change."""
    return int(desires.record.header["counts"].get("change", 0))


@dataclass(frozen=True)
class SentQuestion:
    """A question as it stood when it went to the model."""

    question: Question
    held: dict[Term, tuple[Triple, ...]]  # what each belief that may be cited said
    change: int  # the number of the world's last change
    moved: tuple[dict[Kind, float], ...] = ()  # what outdated each of the answers just before, and by how much

    def outdated(
        self, desires: Desires, desire: Desire, now: Question, cites: Iterable[Term], *, own_work: bool
    ) -> SentQuestion | None:
        """Return None if the answer still stands, else this question with the changes that outdated it noted.

        `own_work` says that only the agent's effects have changed the world meanwhile.
        """
        then, beliefs = self.question, desires.beliefs
        changes = _sizes([*_in_options(then, now), *_in_workspace(desires, desire, then, now, own_work=own_work)])
        # What moves faster than the model answers must not put off the decision for ever.
        latest = self.moved[-_ROUNDS_OF_MOVING:]
        is_as_before = all(
            kind is not None
            and sum(kind in earlier for earlier in latest) == _ROUNDS_OF_MOVING
            and size <= _LEAP * max(earlier[kind] for earlier in latest)
            for kind, size in changes.items()
        )
        erased = not own_work and any(s.was_erased and s.forgotten_at > self.change for s in beliefs.sources.all())
        if (
            is_as_before
            and not erased
            and _terms(then) == _terms(now)
            and all(set(self.held[belief]) <= set(beliefs.held(belief).statements) for belief in cites)
        ):
            return None
        return replace(self, moved=(*self.moved, changes))


def _sizes(changes: Iterable[tuple[Kind, Term]]) -> dict[Kind, float]:
    """For each kind of change, how far apart the numbers are that came and went."""
    numbers: dict[Kind, list[float]] = {}
    for kind, term in changes:
        numbers.setdefault(kind, []).extend([float(text_of(term))] if kind_of(value_of(term, UTC)) == "number" else [])
    return {kind: max(found, default=0) - min(found, default=0) for kind, found in numbers.items()}


def _terms(question: Question) -> object:
    """Return the parts of a question in which any change outdates the answer."""
    options = [replace(option, values=dict.fromkeys(option.values, "")) for option in question.options]
    return question.guidance, options, question.commitments


def _in_options(then: Question, now: Question) -> Iterator[tuple[Kind, Term]]:
    for before, after in zip(then.options, now.options, strict=False):
        for name, value in before.values.items() ^ after.values.items():
            yield (after.plan, name) if is_literal(value) and not is_prose(value) else None, value


def _in_workspace(
    desires: Desires, desire: Desire, then: Question, now: Question, *, own_work: bool
) -> Iterator[tuple[Kind, Term]]:
    before, after = then.workspace, now.workspace
    if before.fingerprint == after.fingerprint:  # the same candidates, even if cut to another budget
        return
    seen, shown = _around(before), _around(after)
    # What has only lost its slot is still true.
    gone = (seen | _statements(before.links)) - shown - _statements(after.links)
    around = (shown - seen) | {statement for statement in gone if statement not in desires.beliefs.world}
    matched, matching = _statements(before.matched), _statements(after.matched)
    # Settling one dispute must not outdate the answers on all the supplier's others.
    changed = (matched ^ matching) | {one for one in around if not (own_work and _is_sibling(desires, desire, one[0]))}
    staying = {one[0] for one in seen | matched} & {one[0] for one in shown | matching}
    for subject, predicate, value in changed:
        if is_prose(value):
            yield None, value
        elif subject in staying:
            yield (subject, predicate), value
        else:  # in a stream, each reading is a new thing
            yield ("", predicate, "" if is_literal(value) else value), value


def is_prose(value: Term) -> bool:
    """Return whether a value is free text, any change of which outdates an answer.

    Text that is not ASCII counts too, since some scripts put no space between words.
    """
    return is_literal(value) and (" " in (text := text_of(value).strip()) or not text.isascii())


def _around(workspace: Workspace) -> set[Triple]:
    """Return the statements in a workspace's slots, with those that a model would read to summarise them."""
    return _statements((*workspace.slots, *(workspace.overflow.excerpts if workspace.overflow else ())))


def _statements(excerpts: Iterable[Excerpt]) -> set[Triple]:
    return {statement for excerpt in excerpts for statement in excerpt.statements}


def _is_sibling(desires: Desires, desire: Desire, subject: Term) -> bool:
    """Whether another desire of the goal has it in the place of one of this one's things, and nothing links the two."""
    key, world = desire.key, desires.beliefs.world
    return subject not in key and any(
        desires.latest_iri(desire.goal, (*key[:place], subject, *key[place + 1 :]))
        and not any(world.match(subject, None, thing))
        and (is_literal(thing) or not any(world.match(thing, None, subject)))
        for place, thing in enumerate(key)
    )
