"""Tells apart things that have the same number: one supplier's INV-50 is not another's.

They are told apart by their *ties*. A tie is a property with one value that says whose the thing is, such as an
invoice's supplier.
"""

import re
from collections.abc import Iterator
from itertools import islice

from bdi_engine.comprehension.axioms import key_properties, value_forms
from bdi_engine.comprehension.reading import Claim
from bdi_engine.comprehension.vocabulary import Vocabulary
from bdi_engine.deliberation.model import FaultyAnswerError
from bdi_engine.errors import InputError
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import OWL, RDF, Term, canonical, iri, is_iri, is_literal, local_name, text_of

_SAMPLE = 24
_MOST_NAMED = 3


def disambiguate(
    claims: list[Claim], vocabulary: Vocabulary, world: Statements, same: bool | None, asked: set[Term]
) -> list[Claim]:
    """Return the claims with each numbered name resolved to the thing meant. Raises if the text leaves that open.

    `same` is a person's answer to whether a thing with a new tie is the known one. `asked` gathers, from one answer to
    the next, the things of which the model was asked whose they are.
    """
    meant: dict[Term, Term] = {}
    distinctions = []
    for thing in dict.fromkeys(term for claim in claims for term in (claim.subject, claim.value)):
        if is_iri(thing) and _digits(local_name(thing)):
            name = _Name(thing, claims, vocabulary, world)
            meant[thing], tie = name.bearer(same)
            if tie:
                # A model that took it for the known thing gave it no class.
                has_class = any(claim.statement[:2] == (thing, RDF.type) for claim in claims)
                kinds = () if has_class else vocabulary.kinds.get(thing, ())[:1]
                distinctions += [Claim(meant[thing], RDF.type, kind, tie.passage) for kind in kinds]
                distinctions.append(Claim(meant[thing], OWL.differentFrom, thing, tie.passage))
            elif not same:
                name.confirm(meant[thing], asked, is_another=same is False)
    renamed = [Claim(meant.get(s, s), p, meant.get(o, o), passage) for s, p, o, passage in claims]
    return [*renamed, *distinctions]


class _Name:
    """A numbered name that several things may have.

    `first` is the thing that got the name to itself. Each later one is `owl:differentFrom` it.
    """

    def __init__(self, first: Term, claims: list[Claim], vocabulary: Vocabulary, world: Statements) -> None:
        self._first, self._vocabulary, self._world = first, vocabulary, world
        self._said = [claim for claim in claims if claim.subject == first]
        self._described = {claim.subject for claim in claims}
        self._key = {name for names in key_properties(world, first) for name in names}

    def bearer(self, same: bool | None) -> tuple[Term, Claim | None]:
        """Return the thing that is meant and, if it is new, the tie that sets it apart."""
        stem = f"{text_of(self._first)}-"
        others = self._world.match(None, OWL.differentFrom, self._first)
        later = [thing for thing, _, _ in others if text_of(thing).startswith(stem)]
        bearers = [self._first, *sorted(later)]
        fitting = [thing for thing in bearers if not self._ties(thing, agreeing=False)]
        if not fitting and not (self._has_changed() if same is None else same):
            ties = {tie.predicate: tie for thing in bearers for tie in self._ties(thing, agreeing=False)}
            values = (tie.value for _, tie in sorted(ties.items()))
            words = " ".join(local_name(value) if is_iri(value) else text_of(value) for value in values)
            return iri(stem + "-".join(re.findall(r"\w+", words))), ties[min(ties)]
        meant, *equals = self._most_in_the_text(fitting or bearers)
        if equals:
            names = " or ".join(map(self._short, [meant, *equals][:_MOST_NAMED]))
            raise FaultyAnswerError(f"{local_name(self._first)} could be {names}. State whose it is.")
        return meant, None

    def confirm(self, known: Term, asked: set[Term], is_another: bool) -> None:
        """Raises if the answer gives a known thing other values, and leaves out the tie that could set it apart."""
        changes = [claim for claim in self._said if self._differs(claim, known)]
        ties, stated = self._ties_of(known), {claim.predicate for claim in self._said}
        left_out = {name: end for name, end in ties.items() if name not in stated}
        rivalled = [name for name, end in left_out.items() if self._has_rival(name, end)]
        is_shown = left_out != ties or any(end in self._vocabulary.things for end in ties.values())
        if not (changes and left_out) or (is_shown and not rivalled):
            return
        tie = min(rivalled or left_out)
        thing, link, changed = map(self._short, (known, tie, changes[0].predicate))
        cause = (
            f"The answer gives {thing} another {changed}, and leaves out its {link}. So the text may mean another "
            f"{local_name(self._first)} than that of {self._short(ties[tie])}."
        )
        if is_another or known not in asked:
            asked.add(known)
            raise FaultyAnswerError(f"{cause} State its {link}, if the text gives it.")
        if rivalled or len(changes) > 1 or RDF.type in stated:  # else it is a note on one change
            raise InputError(
                f"{cause} Read it again with --same if it means the known one, or else with --another "
                "(same=True or False in Python)."
            )

    def _differs(self, claim: Claim, known: Term) -> bool:
        held = self._only_value(known, claim.predicate)
        return claim.predicate != RDF.type and held is not None and not _is_same(claim.value, held)

    def _ties_of(self, known: Term) -> dict[Term, Term]:
        """Return a known thing's ties. A literal that is a key by itself is none: it says which thing, not whose."""
        held = {name: end for name in self._vocabulary.properties if (end := self._only_value(known, name))}
        return {
            name: end
            for name, end in held.items()
            if self._is_tie(Claim(known, name, end, ""), end) and (is_iri(end) or len(self._key) > 1)
        }

    def _has_rival(self, name: Term, end: Term) -> bool:
        """Whether the text mentions something else that could stand at the end of this tie."""
        kinds = set(self._world.objects(end, RDF.type)) if is_iri(end) else set()
        return any(
            kinds.intersection(self._vocabulary.kinds[thing]) or any(self._world.match(None, name, thing))
            for thing in self._vocabulary.things.keys() - {end, self._first}
        )

    def _only_value(self, thing: Term, name: Term) -> Term | None:
        held = list(islice(self._world.match(thing, name, None), 2))
        return held[0][2] if len(held) == 1 else None

    def _has_changed(self) -> bool:
        """Whether the new tie is of the known thing. Where that is open, only the person who reads can say."""
        agreeing, other = self._ties(self._first, agreeing=True), self._ties(self._first, agreeing=False)[0]
        if self._key or (not agreeing and any(claim.predicate == RDF.type for claim in self._said)):
            return False
        if len(self._said) == 1:
            return True
        raise InputError(
            f"The text gives {self._short(self._first)} the {self._short(other.predicate)} {self._short(other.value)}, "
            "and another is believed. Read it again with --same if that has changed, or with --another if the text "
            "means another thing of that name (same=True or False in Python)."
        )

    def _short(self, term: Term) -> str:
        return shorten(term, self._vocabulary.prefixes)

    def _ties(self, thing: Term, agreeing: bool) -> list[Claim]:
        found = []
        for claim in self._said:
            held = self._only_value(thing, claim.predicate)
            if held and self._is_tie(claim, held) and _is_same(claim.value, held) == agreeing:
                found.append(claim)
        return found

    def _is_tie(self, claim: Claim, held: Term) -> bool:
        known = self._vocabulary.properties.get(claim.predicate)
        if not known or (is_literal(held) and _digits(text_of(held)) == _digits(local_name(self._first))):
            return False  # the number itself, which each text spells in its own way
        if self._key:
            return claim.predicate in self._key
        if is_literal(held) or is_literal(claim.value) or {held, claim.value} <= {*known.choices}:
            return False
        if not all(end in self._described or any(self._world.match(end, None, None)) for end in (held, claim.value)):
            return False  # a state, such as ex:Open
        sample = (thing for thing, _, _ in islice(self._world.match(None, claim.predicate, None), _SAMPLE))
        return known.is_functional or all(len(self._world.objects(thing, claim.predicate)) == 1 for thing in sample)

    def _most_in_the_text(self, things: list[Term]) -> list[Term]:
        """Return those of the things that are linked to the most of what the text mentions."""
        counts = {thing: sum(end in self._vocabulary.things for end in self._ends(thing)) for thing in things}
        return [thing for thing in things if counts[thing] == max(counts.values())]

    def _ends(self, thing: Term) -> Iterator[Term]:
        shared = (name for name in self._vocabulary.properties if self._world.objects(self._first, name))
        return (end for name in shared for end in self._world.objects(thing, name))


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _is_same(value: Term, held: Term) -> bool:
    return held in map(canonical, value_forms(value))
