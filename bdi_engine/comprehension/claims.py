"""Turns a model's answer into statements. Each must use the vocabulary that was shown, and quote the text."""

import re
from itertools import islice

from pydantic import BaseModel, ConfigDict

from bdi_engine.attention.workspace import quote
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.comprehension.mentions import Mentions, name_stems, stems
from bdi_engine.comprehension.prompt import IS_A, LONGEST_PASSAGE, MOST_STATEMENTS
from bdi_engine.comprehension.reading import Claim
from bdi_engine.comprehension.texts import Text
from bdi_engine.comprehension.values import literal_for
from bdi_engine.comprehension.vocabulary import THING, Vocabulary, is_vocabulary, wider_classes
from bdi_engine.deliberation.model import FaultyAnswerError, excerpt
from bdi_engine.deliberation.replies import parsed
from bdi_engine.rdf.terms import RDF, Term, iri, is_iri, local_name, text_of

_LONGEST_NAME = 100
_NUMBERING = ("no", "nr", "number")


class _Statement(BaseModel):
    """One statement, in the model's words."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    passage: str
    subject: str
    property: str
    value: str | bool


class _Answer(BaseModel):
    """The JSON of a reading, as the model gave it."""

    statements: list[_Statement]


def claims_in(answer: str, text: Text, vocabulary: Vocabulary, beliefs: Beliefs) -> tuple[list[Claim], list[str]]:
    """Return the sound claims in an answer, and the faults of the others."""
    statements = parsed(answer, _Answer).statements
    if len(statements) > MOST_STATEMENTS:
        return [], [f"There are more than {MOST_STATEMENTS} statements."]
    resolver = _ClaimResolver(text, vocabulary, beliefs, statements)
    claims, faults = dict[tuple[Term, ...], Claim](), []
    for number, statement in enumerate(statements, 1):
        try:
            claim = resolver.claim(statement)
            claims.setdefault(claim.statement, claim)
        except FaultyAnswerError as fault:
            faults.append(f"Statement {number}: {fault}.")
    return list(claims.values()), faults


class _ClaimResolver:
    """Resolves the words of one answer's statements to terms."""

    def __init__(self, text: Text, vocabulary: Vocabulary, beliefs: Beliefs, statements: list[_Statement]) -> None:
        self._text, self._vocabulary, self._beliefs, self._world = text, vocabulary, beliefs, beliefs.world
        self._mentions = Mentions(beliefs.record)
        self._classes: dict[str, list[Term]] = {}  # that the answer gives, by the subject's name
        for statement in statements:
            if statement.property == IS_A and (kind := self._among(str(statement.value), vocabulary.classes)):
                self._classes.setdefault(self._bare(statement.subject).casefold(), []).append(kind)

    def claim(self, statement: _Statement) -> Claim:
        if not (passage := self._text.passage(statement.passage)):
            raise FaultyAnswerError(f"the passage {excerpt(statement.passage)} is not in the text")
        if len(passage) > LONGEST_PASSAGE:
            raise FaultyAnswerError(f"the passage is longer than {LONGEST_PASSAGE} characters")
        words = " ".join(str(statement.value).split())
        if not words:
            raise FaultyAnswerError("it has no value")
        if statement.property == IS_A:
            if not (kind := self._among(words, self._vocabulary.classes)):
                raise FaultyAnswerError(f"{excerpt(words)} is not one of the classes")
            return Claim(self._thing(statement.subject, ()), RDF.type, kind, passage)
        if not (name := self._among(statement.property, tuple(self._vocabulary.properties))):
            raise FaultyAnswerError(f"{excerpt(statement.property)} is not one of the properties")
        known = self._vocabulary.properties[name]
        value = self._among(words, known.choices)
        if not value and (known.datatype == THING or (not known.datatype and self._is_thing(words))):
            value = self._thing(words, known.ranges)
        value = value or literal_for(words, known.datatype, passage)
        return Claim(self._thing(statement.subject, known.domains), name, value, passage)

    def _among(self, words: str, terms: tuple[Term, ...]) -> Term | None:
        """Find the term that some words mean: as the prompt wrote it or, if only one fits, by its local name."""
        if exact := [term for term in terms if words in (self._short(term), text_of(term))]:
            return exact[0]
        close = [term for term in terms if local_name(term).casefold() == self._bare(words).casefold()]
        return close[0] if len(close) == 1 else None

    def _is_thing(self, words: str) -> bool:
        return self._bare(words).casefold() in self._classes or words in map(self._short, self._vocabulary.things)

    def _thing(self, words: str, expected: tuple[Term, ...]) -> Term:
        given = self._classes.get(self._bare(words).casefold(), [])
        thing = self._among(words, tuple(self._vocabulary.things)) or self._named(
            self._bare(words), given or [*expected]
        )
        if is_vocabulary(self._beliefs, thing) or thing in (*self._vocabulary.classes, *self._vocabulary.properties):
            raise FaultyAnswerError(f"{excerpt(words)} is part of the vocabulary or of the agent, and is no thing")
        kinds = wider_classes(self._world, [*self._world.objects(thing, RDF.type), *given])
        if kinds and (missing := [kind for kind in expected if kind not in kinds]):
            raise FaultyAnswerError(f"the property needs a {self._short(missing[0])}, and {excerpt(words)} is not one")
        return thing

    def _named(self, name: str, kinds: list[Term]) -> Term:
        """Return the known thing with this name, or an IRI for a new one.

        A new IRI follows from the name, so that the next text to use the name means the same thing.
        """
        name = " ".join(name.split())
        passage = self._text.passage(name) if len(name) <= _LONGEST_NAME else None
        if not passage or not re.search(rf"(?<![A-Za-z\d]){re.escape(name)}(?![A-Za-z\d]|-\d)", passage, re.IGNORECASE):
            raise FaultyAnswerError(f"{excerpt(name)} is neither a known thing nor a name in the text")
        local = self._local_name(name, kinds)
        for spelling in (local, name):
            found = [thing for thing in self._mentions.called(spelling) if self._may_be(thing, kinds)]
            if len(found) > 1:
                raise FaultyAnswerError(f"{excerpt(name)} could be {' or '.join(map(self._short, found))}")
            if found:
                return found[0]
        if not kinds:
            raise FaultyAnswerError(f"{excerpt(name)} is not a known thing, and no statement gives its class")
        if not local:
            raise FaultyAnswerError(f"{excerpt(name)} only says what kind of thing it is. Give its name or number")
        members = sorted(filter(is_iri, islice(self._world.subjects(RDF.type, min(kinds)), 8)))
        model = text_of(next((member for member in members if not member.startswith("<urn:uuid:")), min(kinds)))
        return iri(model[: max(map(model.rfind, "#/:")) + 1] + local)

    def _local_name(self, name: str, kinds: list[Term]) -> str:
        """Return the local name of a new thing: INV-50 for "invoice no. INV-50", and Invoice-50 for "50"."""
        own = {stem for kind in kinds for stem in name_stems(self._world, kind)}
        words: list[str] = re.findall(r"[^\W_]+(?:[-._][^\W_]+)*", name.replace("/", "-"))
        words = [word for word in words if word.casefold() not in (*_NUMBERING, "the", "our", "your", "this")]
        rest = [word for word in words if not (word.isalpha() and stems(word) and stems(word) <= own)]
        codes = [word for word in rest if re.search(r"\d", word)]
        if len(codes) == 1 and re.search(r"[^\W\d_]", codes[0]):
            return codes[0]
        if kinds and len(codes) == len(rest) == 1:
            return f"{local_name(min(kinds))}-{codes[0]}"
        return "-".join(words) if rest else ""

    def _may_be(self, thing: Term, kinds: list[Term]) -> bool:
        """Return whether a thing could be of these classes. A payment whose reference is "INV-50" is no invoice."""
        known = self._world.objects(thing, RDF.type)
        return not (known and kinds) or not wider_classes(self._world, known).isdisjoint(
            wider_classes(self._world, kinds)
        )

    def _bare(self, words: str) -> str:
        prefix, colon, rest = words.strip('"').partition(":")
        return rest if colon and prefix in self._vocabulary.prefixes else words.strip('"')

    def _short(self, term: Term) -> str:
        return quote(term, self._vocabulary.prefixes)
