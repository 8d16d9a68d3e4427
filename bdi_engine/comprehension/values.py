"""Turns a model's words for a value into a literal, and checks that the quoted passage holds that value."""

import re
from contextlib import suppress
from datetime import UTC
from decimal import Decimal, InvalidOperation

from bdi_engine.comprehension.prompt import form_of
from bdi_engine.deliberation.model import FaultyAnswerError, excerpt
from bdi_engine.rdf.patterns.values import value_of
from bdi_engine.rdf.terms import XSD, Term, literal

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMERAL = re.compile(r"\d+(?:[.,'\u2019]\d+)*")
_SPACED_NUMERAL = re.compile(r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_IDENTIFIER = re.compile(r"\b[^\W\d_]+[-/#]\d[\w/-]*|\d{4}-\d\d-\d\d")
_NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
_GUESSES = (XSD.integer, XSD.decimal, XSD.boolean, XSD.date, XSD.dateTime)
_UNREAD = (XSD.anyURI, XSD.token, XSD.normalizedString)  # of which any text is a value


def literal_for(words: str, datatype: Term | None, passage: str) -> Term:
    """Return the literal for some words. Raises FaultyAnswerError if they fit neither the datatype nor the passage.

    With no datatype, the first that fits is taken. A date may be given in many ways, so it is not held to its passage.
    """
    if datatype is None:
        is_reference = re.fullmatch(r"0\d+", words)
        fitting = (kind for kind in _GUESSES if value_of(literal(words, kind), UTC) is not None and not is_reference)
        datatype = next(fitting, XSD.string)
    if datatype in (XSD.dateTime, XSD.dateTimeStamp) and _DATE.fullmatch(words):
        words += "T00:00:00"
    term = literal(words.lower() if datatype == XSD.boolean else words, datatype)
    value = value_of(term, UTC)
    if value is None and datatype in XSD and datatype not in _UNREAD and not re.search(r"#g[A-Z]", datatype):
        raise FaultyAnswerError(f"the value {excerpt(words)} is not {form_of(datatype)}")
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        if Decimal(words).copy_abs() not in _numbers_in(passage):
            raise FaultyAnswerError(f"the number {excerpt(words)} is not in its passage")
    elif (value is None or isinstance(value, str)) and words.casefold() not in passage.casefold():
        raise FaultyAnswerError(f"the value {excerpt(words)} is not in its passage")
    return term


def _numbers_in(passage: str) -> set[Decimal]:
    """Return every number that a passage could mean. A code such as INV-42 is none.

    1.250 may be either of two numbers, and the person who accepts sees which was taken.
    """
    found = {
        Decimal(_NUMBER_WORDS.index(word)) for word in re.findall(r"\w+", passage.lower()) if word in _NUMBER_WORDS
    }
    passage = _IDENTIFIER.sub("", passage)
    for numeral in (*_NUMERAL.findall(passage), *_SPACED_NUMERAL.findall(passage)):
        for point, grouping in (".,", ",."):
            whole, _, fraction = numeral.partition(point)
            if whole.isdigit() or re.fullmatch(
                rf"\d{{1,3}}(?:[{grouping} '\u2019]\d{{2,3}})*[{grouping} '\u2019]\d{{3}}", whole
            ):
                with suppress(InvalidOperation):
                    found.add(Decimal(re.sub(r"\D", "", whole) + f".{fraction}"))
    return found
