"""Decides whether a model's answer is out of date, since the world may have changed while it was asked.

The *grounds* of an answer are the options' values, what the goal's patterns matched, what is said of the desire's own
things, and what the answer cites. Any change in those could matter, but for the drift of a cited reading. In the rest
of the workspace, a change could matter unless it is about another case of the goal, or is slight.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from bdi_engine.attention.workspace import Excerpt
from bdi_engine.beliefs.belief import Held
from bdi_engine.deliberation.differences import Kind, differences, thresholds_in
from bdi_engine.deliberation.question import Answer, Question
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal

MOST_OVERTAKEN = 8  # answers in a row, after which a person decides
_ROUNDS_OF_MOVING = 2
_LEAP = 2  # a number that moves by more than this times its last moves is news
_FRESH = timedelta(minutes=1)  # a change in an older value is no drift
_MOST_READ = 32  # statements of one thing


def last_change(desires: Desires) -> int:
    """Return the number of the world's latest change."""
    return int(desires.record.header["counts"].get("change", 0))


class Lapse(NamedTuple):
    """An answer that was out of date: the plan that it chose, and the size of each kind of change that outdated it."""

    plan: Term | None
    sizes: dict[Kind, float]


@dataclass(frozen=True)
class SentQuestion:
    """A question as it stood when it went to the model."""

    question: Question
    held: dict[Term, Held]  # the beliefs that may be cited
    change: int  # the number of the world's last change
    lapses: tuple[Lapse, ...] = ()  # of the answers just before

    def outdated(
        self, desires: Desires, desire: Desire, now: Question, answer: Answer | None, *, own_work: bool
    ) -> SentQuestion | None:
        """Return None if the answer still stands, else this question with its lapse noted.

        `own_work` says that only the agent's effects have changed the world meanwhile.
        """
        cited = {statement for belief in (answer.cites if answer else ()) for statement in self.held[belief].statements}
        plan = answer.choice.plan if answer and answer.choice else None
        sources = () if own_work else desires.beliefs.sources.all()
        is_erased = any(source.was_erased and source.forgotten_at > self.change for source in sources)
        is_void = is_erased or _terms(self.question) != _terms(now)
        lapse = Lapse(plan, {None: 0} if is_void else self._changes(desires, desire, now, cited))
        return None if self._is_as_before(lapse) else replace(self, lapses=(*self.lapses, lapse))

    def _is_as_before(self, lapse: Lapse) -> bool:
        """Whether the model has kept this choice through changes like each of these, so that they do not sway it."""
        latest = [one.sizes for one in self.lapses[-_ROUNDS_OF_MOVING:] if one.plan == lapse.plan]
        return all(
            kind is not None
            and sum(kind in sizes for sizes in latest) == _ROUNDS_OF_MOVING
            and size <= _LEAP * max(sizes[kind] for sizes in latest)
            for kind, size in lapse.sizes.items()
        )

    def _changes(self, desires: Desires, desire: Desire, now: Question, cited: set[Triple]) -> dict[Kind, float]:
        """Return the greatest size of each kind of change that could matter."""
        then, world = self.question, desires.beliefs.world
        is_same = then.workspace.fingerprint == now.workspace.fingerprint  # even if it is cut to another budget
        if is_same and _values(then) == _values(now) and all(statement in world for statement in cited):
            return {}
        before, after = _shown(then) | cited, _shown(now)
        # What has only lost or won a slot has not changed.
        gone = {statement for statement in before - after - _values(then) if statement not in world}
        after.update(one for s, p, _ in gone for one in islice(world.match(s, p, None), _MOST_READ))
        came = {statement for statement in after - before if self._is_new(desires, statement)}
        grounds = (_given(then) ^ _given(now)) | (gone & cited)
        changed = grounds | {one for one in gone | came if not self._is_of_other_case(desires, desire, one)}

        own = {statement for statement in before if statement[0] in desire.things}
        texts = (then.goal_label, then.guidance, *(f"{one.label} {one.comment or ''}" for one in then.options))
        thresholds = thresholds_in(texts, (_given(then) | own | cited) - changed)
        readings, cited_forms = self._fresh - _given(then), set(map(_form, cited))
        sizes: dict[Kind, float] = {}
        for one in differences(changed, before, after, thresholds):
            if one.is_of_same_thing:
                is_ground = one.statement[0] in desire.things or one.statement in grounds - readings
            else:
                is_ground = one.statement in grounds or _form(one.statement) in cited_forms
            if is_ground or not one.is_slight:
                sizes[one.kind] = max(sizes.get(one.kind, 0), one.size)
        return sizes

    def _is_of_other_case(self, desires: Desires, desire: Desire, statement: Triple) -> bool:
        """Whether a change is the arrival or the progress of another case, which has a question of its own.

        A report on a case that was known is neither. A new thing that points only at other cases belongs to those.
        """
        said = list(islice(desires.beliefs.world.match(statement[0], None, None), _MOST_READ))
        was_known = not all(self._is_new(desires, one) for one in said)
        if _is_sibling(desires, desire, statement[0]):
            belief = desires.beliefs.support(statement)
            return not (was_known and belief and belief.state.origin == "load")
        links = [value for _, predicate, value in said if predicate != RDF.type and not is_literal(value)]
        return bool(links) and not was_known and all(_is_sibling(desires, desire, thing) for thing in links)

    def _is_new(self, desires: Desires, statement: Triple) -> bool:
        belief = desires.beliefs.support(statement)
        return belief is None or belief.state.sequence > self.change or belief.start > self._asked_at

    @property
    def _fresh(self) -> set[Triple]:
        fresh = (belief for belief in self.held.values() if self._asked_at - belief.start < _FRESH)
        return {statement for belief in fresh for statement in belief.statements}

    @property
    def _asked_at(self) -> datetime:
        return datetime.fromisoformat(self.question.workspace.at)


def _terms(question: Question) -> object:
    """Return the parts of a question in which any change outdates the answer."""
    options = [replace(option, values=dict.fromkeys(option.values, "")) for option in question.options]
    return question.guidance, options, question.commitments


def _values(question: Question) -> set[Triple]:
    """Return the options' values, as if they were statements about the plans."""
    return {(option.plan, name, value) for option in question.options for name, value in option.values.items()}


def _given(question: Question) -> set[Triple]:
    return _values(question) | _statements(question.workspace.matched)


def _shown(question: Question) -> set[Triple]:
    """Return all statements in a question, with those that a model would read to summarise them."""
    workspace = question.workspace
    overflow = workspace.overflow.excerpts if workspace.overflow else ()
    return _given(question) | _statements((*workspace.slots, *workspace.links, *overflow))


def _statements(excerpts: Iterable[Excerpt]) -> set[Triple]:
    return {statement for excerpt in excerpts for statement in excerpt.statements}


def _form(statement: Triple) -> tuple[Term, Term]:
    return statement[1], "" if is_literal(statement[2]) else statement[2]


def _is_sibling(desires: Desires, desire: Desire, subject: Term) -> bool:
    """Whether another desire of the goal has it in the place of one of this one's things, and nothing links the two."""
    key, world = desire.key, desires.beliefs.world
    return subject not in key and any(
        desires.latest_iri(desire.goal, (*key[:place], subject, *key[place + 1 :]))
        and not any(world.match(subject, None, thing))
        and (is_literal(thing) or not any(world.match(thing, None, subject)))
        for place, thing in enumerate(key)
    )
