"""What an agent's channels let in and out."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.topics.messaging import SENDER, Channel, outer_atoms
from bdi_engine.messages.message import MESSAGES, MOST_STATEMENTS
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.values import same_values
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, Term, Triple, canonical, is_iri, is_literal
from bdi_engine.record.vocabulary import BDI, ENG

MOST_QUESTION_PARTS = 50
_MOST_LOOKS = 10 * MOST_STATEMENTS  # at statements, for one question
_DEFINING = tuple(f"<{namespace.base_iri}" for namespace in (ENG, BDI, OWL, RDFS, SH))
_HARMLESS = {RDFS.label, RDFS.comment, RDFS.seeAlso}
_REIFYING = {RDF.subject, RDF.predicate, RDF.object}


class TooWideError(Exception):
    """A question would take too long to answer, or its answer would not fit in a message."""


class Listening:
    """Applies an agent's channels to one sender: what it may tell, request and ask."""

    def __init__(self, beliefs: Beliefs, channels: list[Channel], sender: Term) -> None:
        self._beliefs, self._record, self._channels = beliefs, beliefs.record, channels
        self._evaluation = EvaluationContext(
            self._record.world, self._record.now, beliefs.zone, beliefs.inference.unknown, beliefs.functions.call
        )
        self.has_met_a_rival = False  # something would have replaced another sender's value
        self._given = {SENDER: sender}
        self._may_tell: dict[Triple, bool] = {}
        self._looks = 0

    def heard(self, told: Collection[Triple], *, is_promise: bool = False) -> list[Triple]:
        """Return the told statements that a channel's pattern matches, where the agent's beliefs meet its condition."""
        data = {statement: _in_store_form(statement) for statement in told if self._is_data(statement)}
        said = self._evaluation.over(Overlay(_Nothing(), data.values()))
        passed = {
            statement
            for channel in self._channels
            for pattern in channel.hears
            for statement in self._passing(channel, pattern, said, {}, is_news=not is_promise)
        }
        return [statement for statement, stored in data.items() if stored in passed]

    def takes_request(self, wanted: Triple) -> bool:
        said = self._evaluation.over(Overlay(_Nothing(), [_in_store_form(wanted)]))
        patterns = ((channel, pattern) for channel in self._channels for pattern in channel.takes_requests)
        return self._is_data(wanted) and any(any(self._passing(*each, said, {})) for each in patterns)

    def takes_question(self, question: list[Triple]) -> bool:
        """Whether each part is of a kind that may be answered. This says nothing of the world."""
        atoms = [atom for channel in self._channels for pattern in channel.answers for atom in _atoms(pattern)]
        return len(question) <= MOST_QUESTION_PARTS and all(
            any(_may_meet(atom, _in_store_form(part)) for atom in atoms) for part in question
        )

    def answer(self, question: list[Triple]) -> list[Triple]:
        """Return the statements of a question's solutions. Those that may not be told are hidden, even from joins."""
        found: set[Triple] = set()
        for statements in self._solutions([_in_store_form(part) for part in question], {}):
            found.update(statements)
            if len(found) > MOST_STATEMENTS:
                raise TooWideError
        return sorted(found)

    def _solutions(self, parts: list[Triple], values: Bindings) -> Iterator[tuple[Triple, ...]]:
        if not parts:
            yield ()
            return

        def known(part: Triple) -> list[Term | None]:
            return [values.get(slot) if slot[0] == "?" else slot for slot in part]

        first = min(parts, key=lambda part: (known(part)[0] is None, known(part).count(None)))
        rest, (s, p, o) = [part for part in parts if part != first], known(first)
        for statement in list(islice(self._evaluation.world.match(s, p, o), _MOST_LOOKS + 1)):
            self._looks += 1
            if self._looks > _MOST_LOOKS:
                raise TooWideError
            if (more := _fit(first, statement)) is not None and self._is_open(statement):
                yield from ((statement, *others) for others in self._solutions(rest, values | more))

    def _is_open(self, statement: Triple) -> bool:
        """Return whether a channel lets this statement be told to the sender."""
        if statement not in self._may_tell:
            self._may_tell[statement] = self._is_data(statement) and any(
                statement in self._passing(channel, pattern, self._evaluation, seed)
                for channel in self._channels
                for pattern in channel.answers
                for atom in _atoms(pattern)
                if (seed := _fit(atom, statement)) is not None
            )
        return self._may_tell[statement]

    def _passing(
        self,
        channel: Channel,
        pattern: Pattern,
        evaluation: EvaluationContext,
        seed: Bindings,
        *,
        is_news: bool = False,
    ) -> Iterator[Triple]:
        seed = {name: term for name, term in seed.items() if name != SENDER}
        for solution in pattern.solve(evaluation, self._given, seed).solutions:
            if not channel.provided or channel.provided.solve(self._evaluation, solution.named | self._given).solutions:
                values = solution.bindings | self._given
                named = {tuple(values.get(slot, slot) for slot in atom) for atom in _atoms(pattern)}
                statements = [statement for statement in solution.statements if statement in named]
                if is_news and not channel.provided and any(self._overrides_a_rival(channel, s) for s in statements):
                    self.has_met_a_rival = True
                else:
                    yield from statements

    def _overrides_a_rival(self, channel: Channel, statement: Triple) -> bool:
        """Whether it would replace a value that another sender of the channel gave, or one about another of them."""
        (subject, predicate, value), beliefs = statement, self._beliefs
        if predicate not in beliefs.current.functional:
            return False
        for old in beliefs.world.objects(subject, predicate):
            states = (belief.state.iri for belief in beliefs.belief_base.supports((subject, predicate, old)))
            senders = {row.sender for state in states for row in self._record.journal.received.where(state=state)}
            rivals = {subject} & channel.senders | (
                senders if ENG.Anyone in channel.senders else senders & channel.senders
            )
            if self._given[SENDER] not in (subject, *senders) and rivals and not same_values([old], [value]):
                return True
        return False

    def _is_data(self, statement: Triple) -> bool:
        """Return whether a statement is plain data.

        No channel lets in axioms, or statements about the engine or its record.
        """
        subject, predicate, value = statement
        if is_literal(subject) or not is_iri(predicate) or any(map(self._record.owns, statement)):
            return False
        if subject.startswith(_DEFINING) or (predicate.startswith(_DEFINING) and predicate not in _HARMLESS):
            return False
        if subject in MESSAGES and predicate in _REIFYING:
            return False
        return not (predicate == RDF.type and value.startswith(_DEFINING))


class _Nothing:
    """An empty world."""

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        return ()

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        return iter(())


def _in_store_form(statement: Triple) -> Triple:
    return statement[0], statement[1], canonical(statement[2])


@lru_cache(maxsize=256)
def _atoms(pattern: Pattern) -> list[Triple]:
    return [_in_store_form((atom.subject, str(atom.predicate), atom.value)) for atom in outer_atoms(pattern.tree)]


def _may_meet(atom: Triple, part: Triple) -> bool:
    return all(is_variable(own) or asked[0] == "?" or own == asked for own, asked in zip(atom, part, strict=True))


def _fit(atom: Triple, statement: Triple) -> Bindings | None:
    """Return the bindings that make a triple pattern match a statement, or None."""
    values: Bindings = {}
    for slot, term in zip(atom, statement, strict=True):
        if (values.setdefault(slot, term) if is_variable(slot) else slot) != term:
            return None
    return values
