"""Whether an answer still answers the question, now that the world has had time to move."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bdi_engine.attention.workspace import Excerpt
from bdi_engine.deliberation.question import Question
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.terms import Term, Triple

Place = tuple[Term, Term]  # a subject and a property

_ROUNDS_OF_MOVING = 2


def last_change(desires: Desires) -> int:
    return int(desires.record.header["counts"].get("change", 0))


@dataclass(frozen=True)
class Asked:
    """A question as it stood when it went to the model."""

    question: Question
    held: dict[Term, tuple[Triple, ...]]  # what each belief that may be cited said
    change: int  # the number of the world's last change
    moved: tuple[frozenset[Place], ...] = ()  # what outdated each of the answers just before, latest last

    def outdated(
        self, desires: Desires, desire: Desire, now: Question, cites: Iterable[Term], *, own_work: bool
    ) -> Asked | None:
        """None if the answer stands. `own_work`: only the agent's effects have changed the world meanwhile."""
        then, beliefs = self.question, desires.beliefs
        changed = _statements(then.workspace.matched) ^ _statements(now.workspace.matched)
        around = _statements(then.workspace.slots) ^ _statements(now.workspace.slots)
        # Settling one dispute must not outdate the answers on all the supplier's others.
        changed |= {one for one in around if not (own_work and _is_sibling(desires, desire, one[0]))}
        places = frozenset(statement[:2] for statement in changed)
        # Nor may a reading that moves faster than the model answers put off the decision for ever.
        restless = frozenset.intersection(*self.moved) if len(self.moved) == _ROUNDS_OF_MOVING else frozenset()
        erased = not own_work and any(s.was_erased and s.forgotten_at > self.change for s in beliefs.sources.all())
        if (
            places <= restless
            and not erased
            and _terms(then) == _terms(now)
            and all(set(self.held[belief]) <= set(beliefs.held(belief).statements) for belief in cites)
        ):
            return None
        return replace(self, moved=(*self.moved, places)[-_ROUNDS_OF_MOVING:])


def _terms(question: Question) -> object:
    return question.guidance, question.options, question.commitments


def _statements(excerpts: tuple[Excerpt, ...]) -> set[Triple]:
    return {statement for excerpt in excerpts for statement in excerpt.statements}


def _is_sibling(desires: Desires, desire: Desire, subject: Term) -> bool:
    """Whether it is what another desire of the same goal is for, and this one is not."""
    keys = ((*desire.key[:place], subject, *desire.key[place + 1 :]) for place in range(len(desire.key)))
    return subject not in desire.key and any(desires.latest_iri(desire.goal, key) for key in keys)
