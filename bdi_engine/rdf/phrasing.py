"""Values, times and properties in English. Explanations and prompts make their sentences of these phrases."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from bdi_engine.rdf.english import (
    is_complement,
    is_surely_verb,
    is_verb,
    listed,
    quoted,
    span_of,
    with_article,
    words_of,
)
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.values import Duration, value_of
from bdi_engine.rdf.terms import FALSE, RDF, RDFS, TRUE, XSD, Term, canonical, datatype_of, local_name, text_of

LABELS = (
    RDFS.label,
    "<http://www.w3.org/2004/02/skos/core#prefLabel>",
    "<https://schema.org/name>",
    "<http://schema.org/name>",
    "<http://xmlns.com/foaf/0.1/name>",
)
_VERBS = {
    RDF.type: "is of",
    RDFS.subClassOf: "is a kind of",
    RDFS.subPropertyOf: "is a special case of",
    RDFS.comment: "has the note",
    RDFS.label: "is called",
    RDFS.domain: "is a property of",
    RDFS.range: "leads to",
}


def best_label(values: Iterable[Term]) -> Term | None:
    """Return the label to go by: one without a language, or else an English one."""
    labels = (label for label in values if label[0] == '"' and text_of(label))
    return min(labels, key=lambda label: (label[-1] != '"', '"@en' not in label, label), default=None)


def time_in_words(moment: datetime, zone: tzinfo) -> str:
    try:
        local = moment.astimezone(zone)
    except OverflowError:
        local = moment
    return f"{local.day} {local:%B} {local.year} {local:%H:%M{':%S' if local.second else ''}} {local.tzname()}"


class Phrasing(ABC):
    """Words what is said of a thing. A subclass says what things are called, and how text is quoted."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone

    @abstractmethod
    def name(self, term: Term) -> str:
        """Name a thing, or word a value."""

    @abstractmethod
    def label(self, term: Term) -> str | None:
        """Return a term's label, if it has one."""

    @abstractmethod
    def quoted(self, text: str) -> str:
        """Put text from the data in quotation marks."""

    def time(self, moment: datetime) -> str:
        return time_in_words(moment, self.zone)

    def value(self, term: Term) -> str:
        """Word a literal. One that is no valid number, time or truth value is quoted."""
        text, value = text_of(term), value_of(term, self.zone)
        match value:
            case datetime() if datatype_of(term) == XSD.date:
                return f"{value.day} {value:%B} {value.year}"
            case datetime():
                return self.time(value)
            case Duration(months, delta):
                return span_of(months, delta)
            case float():
                return repr(value).removesuffix(".0")
            case str() | None:
                return self.quoted(text)
        return printable(text)

    def noun(self, term: Term) -> str:
        """Name a class or a property. A label that is a phrase stays as its author wrote it."""
        if term[0] != "<":
            return self.name(term)
        label = self.label(term)
        if label and " " in label and not label.istitle():
            return label
        return printable(words_of(label or local_name(term)))

    def verb(self, predicate: Term, value: Term) -> str:
        if predicate in _VERBS:
            return _VERBS[predicate]
        words = self.noun(predicate)
        if words.startswith(("has ", "is ")) or (is_surely_verb if value[0] == '"' else is_verb)(words):
            return words
        return f"is {words}" if is_complement(words) else f"has {words}"

    def phrase(self, predicate: Term, values: Sequence[Term], more: int = 0) -> str:
        """Word a property with its values, of which `more` are left out: `has amount 250`, `is an invoice`."""
        others = [f"{more:,} more"] * bool(more)
        if predicate == RDF.type:
            return f"is {listed([*(with_article(self.noun(value)) for value in values), *others])}"
        if len(values) == 1 and predicate[0] == "<" and (truth := canonical(values[0])) in (TRUE, FALSE):
            words = self.noun(predicate).removeprefix("is ")
            if is_verb(words):
                return words if truth == TRUE else f"has {quoted(words)} set to false"
            return f"is {words}" if truth == TRUE else f"is not {words}"
        return f"{self.verb(predicate, values[0])} {listed([*map(self.name, values), *others])}"
