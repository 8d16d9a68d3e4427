"""Reads a cell as a value of a CSVW datatype, with its format. What does not fit exactly raises ValueError.

The `csvw` package is too lenient for money: it reads 12.50 as 1250 where the point groups digits.
"""

import operator
import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from msgspec import Struct

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.terms import RDF, XSD, Term
from bdi_engine.tables.table import EXACT_DIGITS, Typed

Parse = Callable[[str | Typed], str]  # gives the value as XML Schema writes it

_ALIASES = {"number": "double", "datetime": "dateTime", "binary": "base64Binary", "any": "string"}
_INTEGERS: dict[str, tuple[int | None, int | None]] = {
    "integer": (None, None),
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    **{name: (-(2**bits), 2**bits - 1) for name, bits in (("long", 63), ("int", 31), ("short", 15), ("byte", 7))},
    **{f"unsigned{name}": (0, 2**bits - 1) for name, bits in (("Long", 64), ("Int", 32), ("Short", 16), ("Byte", 8))},
}
_NUMBERS = ("decimal", "double", "float", *_INTEGERS)
_DAYS, _MONTHS = r"(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?", r"(\d+Y)?(\d+M)?"
_TEXTS = {
    **dict.fromkeys(("string", "normalizedString", "token", "anyURI", "Name", "NMTOKEN", "json", "xml", "html"), ""),
    "language": r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*",
    "hexBinary": r"([0-9a-fA-F]{2})*",
    "base64Binary": r"[A-Za-z0-9+/\s]*=?=?",
    "duration": rf"-?P(?=.){_MONTHS}{_DAYS}",
    "dayTimeDuration": rf"-?P(?=.){_DAYS}",
    "yearMonthDuration": rf"-?P(?=.){_MONTHS}",
    "gYear": r"\d{4}",
    "gYearMonth": r"\d{4}-(0[1-9]|1[0-2])",
    "gMonth": r"--(0[1-9]|1[0-2])",
    "gMonthDay": r"--(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])",
    "gDay": r"---(0[1-9]|[12]\d|3[01])",
}
_IRIS = {"json": "<http://www.w3.org/ns/csvw#JSON>", "xml": RDF.XMLLiteral, "html": RDF.HTML}
_ZONE = r"(?P<X>Z|[+-]\d\d(?::?\d\d)?)"
_ISO_DATE = r"(?P<y>\d{4})-(?P<M>\d\d)-(?P<d>\d\d)"
_ISO_TIME = r"(?P<H>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:\.(?P<S>\d+))?)?"
_ISO = {
    "date": _ISO_DATE,
    "time": _ISO_TIME,
    **dict.fromkeys(("dateTime", "dateTimeStamp"), f"{_ISO_DATE}[T ]{_ISO_TIME}"),
}
_MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SPACES = "[ \u00a0\u202f]"
_MOST_DIGITS = 400  # a little more than any double has


class NumberFormat(Struct, rename="camel", forbid_unknown_fields=True):
    decimal_char: str = "."
    group_char: str | None = None
    pattern: str | None = None


class Datatype(Struct, rename="camel"):
    """A datatype as CSVW describes it."""

    base: str = "string"
    format: str | NumberFormat | None = None
    length: int | None = None
    min_length: int | None = None
    max_length: int | None = None
    minimum: str | None = None
    maximum: str | None = None
    min_inclusive: str | None = None
    max_inclusive: str | None = None
    min_exclusive: str | None = None
    max_exclusive: str | None = None

    def __post_init__(self) -> None:
        name = self.base.removeprefix("xsd:")
        self.base = _ALIASES.get(name, name)

    @property
    def iri(self) -> Term:
        return _IRIS.get(self.base) or XSD[self.base]

    def parser(self) -> Parse:
        """Raises ValueError if the description itself is wrong."""
        base, form = self.base, self.format
        if base in _NUMBERS:
            parse = _number_parser(base, form if isinstance(form, NumberFormat) else NumberFormat(pattern=form))
        elif isinstance(form, NumberFormat):
            raise ValueError(f"the format of {base} is a text, not an object")
        elif base in _ISO:
            parse = _time_parser(base, form)
        elif base == "boolean":
            parse = _boolean_parser(form)
        elif base in _TEXTS:
            parse = _text_parser(base, form)
        else:
            raise ValueError(f"there is no datatype {base}{did_you_mean(base, [*_NUMBERS, *_ISO, *_TEXTS, 'boolean'])}")
        return self._bounded(parse)

    def _bounded(self, parse: Parse) -> Parse:
        least, most = _INTEGERS.get(self.base, (None, None))
        moment = time.fromisoformat if self.base == "time" else datetime.fromisoformat
        value: Callable[[str], Any] = moment if self.base in _ISO else Decimal
        limits: list[tuple[Any, Callable[[str], Any], Callable[[Any, Any], bool], str]] = [
            *((limit, value, operator.ge, "at least") for limit in (least, self.minimum, self.min_inclusive)),
            *((limit, value, operator.le, "at most") for limit in (most, self.maximum, self.max_inclusive)),
            (self.min_exclusive, value, operator.gt, "more than"),
            (self.max_exclusive, value, operator.lt, "less than"),
            (self.length, len, operator.eq, "of the length"),
            (self.min_length, len, operator.ge, "of at least the length"),
            (self.max_length, len, operator.le, "of at most the length"),
        ]
        try:
            tests = [
                (n if of is len else of(str(n)), of, test, words) for n, of, test, words in limits if n is not None
            ]
        except ArithmeticError:
            raise ValueError(f"a minimum or maximum does not suit the datatype {self.base}") from None

        def bounded(cell: str | Typed) -> str:
            text = parse(cell)
            for limit, measure, holds, words in tests:
                try:
                    if holds(measure(text), limit):
                        continue
                except (TypeError, ArithmeticError):  # as between times with and without a zone
                    pass
                raise ValueError(f"is not {words} {limit}")
            return text

        return bounded if tests else parse


def _text_parser(base: str, form: str | None) -> Parse:
    try:
        tests = [(re.compile(p), name) for p, name in ((_TEXTS[base], f"a {base}"), (form, f"of the form {form}")) if p]
    except re.error as error:
        raise ValueError(f"the format of a {base} is a regular expression, and {form} is none ({error})") from None

    def parse(cell: str | Typed) -> str:
        if isinstance(cell, Typed):
            cell = _plain_number(cell) if cell.kind in ("number", "float") else cell.text
        for test, name in tests:
            if not test.fullmatch(cell):
                raise ValueError(f"is not {name}")
        return " ".join(cell.split()) if base == "token" else cell

    return parse


def _boolean_parser(form: str | None) -> Parse:
    if form is not None and (form.count("|") != 1 or len(set(form.casefold().split("|"))) != 2):
        raise ValueError('the format of a boolean is its two words, as in "yes|no"')
    plain = {"true": "true", "false": "false", "1": "true", "0": "false"}
    words = dict(zip(form.casefold().split("|"), ("true", "false"), strict=True)) if form else plain

    def parse(cell: str | Typed) -> str:
        if isinstance(cell, str):
            found = words.get(cell.casefold())
        else:
            found = cell.text if cell.kind == "boolean" else words.get(cell.text)
        if not found:
            raise ValueError(f"is neither {(form or 'true|false').replace('|', ' nor ')}")
        return found

    return parse


def _plain_number(cell: Typed) -> str:
    """Return the digits of a number, without an exponent."""
    if cell.kind == "float" and "inf" not in cell.text:
        raise ValueError(
            f"is a binary float of more than {EXACT_DIGITS} digits, which may not be what was meant. "
            "Round it, or store it as text"
        )
    try:
        number = Decimal(cell.text)
    except ArithmeticError:
        raise ValueError("is not a number") from None
    if cell.kind != "number" or not number.is_finite() or abs(number.adjusted()) > _MOST_DIGITS:
        raise ValueError(f"is not a number of up to {_MOST_DIGITS} digits")
    return f"{number:f}"


def _number_parser(base: str, form: NumberFormat) -> Parse:
    point, pattern = form.decimal_char, form.pattern or "0"
    if " or " in point:
        raise ValueError(f'choose its decimalChar, which the draft left open as "{point}", and its groupChar')
    group = form.group_char or ("," if "," in pattern and point != "," else "")
    if len(point) != 1 or len(group) > 1 or point == group:
        raise ValueError("decimalChar and groupChar must be two different characters")
    mark = _SPACES if group.isspace() else "['\u2019]" if group in ("'", "\u2019") else re.escape(group)
    # Groups are of three digits, or of two before the last, as in India.
    grouped = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:{mark}\d\d)+{mark}\d{{3}}|" if group else ""
    is_binary, whole_only = base in ("double", "float"), base in _INTEGERS
    exponent = r"(?P<exponent>[eE][+-]?\d+)?" if is_binary else "(?P<exponent>)"
    digits = rf"(?={re.escape(point)}?\d)(?P<whole>{grouped}\d*)(?:{re.escape(point)}(?P<part>\d+))?{exponent}"
    shapes = []
    for is_negative, half in enumerate(pattern.split(";", 1)):
        if not (found := re.fullmatch(r"([^#0]*)[#0](?:[#0,.' \u00a0E+]*[#0])?([^#0]*)", half)):
            raise ValueError(f'"{pattern}" is no number pattern, such as "#,##0.00"')
        before, after = (
            f"{_SPACES}?".join(["", *map(re.escape, "".join(affix.replace("'", "").split())), ""])
            for affix in (found[1] if is_negative else found[1].strip("+-"), found[2])
        )
        signed = f"{before}{digits}" if is_negative else f"(?P<sign>[+\u2212-])?{before}(?(sign)|(?P<inner>-)?){digits}"
        scale = "" if "%" in half or "‰" in half else f"(?:{_SPACES}?[%‰])?"
        shapes.append((re.compile(signed + after + scale, re.ASCII).fullmatch, is_negative))
    example = f"1{group}234" + f"{point}56" * (not whole_only)
    unfit = f"is not a {'whole ' * whole_only}number written like {form.pattern or example}"

    def read(text: str) -> str:
        for matches, is_negative in shapes:
            if found := matches(text):
                whole, part = found["whole"], found["part"]
                whole = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
                is_minus = is_negative or found["inner"] or found["sign"] not in (None, "+")
                number = f"{'-' if is_minus else ''}{whole.lstrip('0') or '0'}{'.' if part else ''}{part or ''}"
                if len(number) > _MOST_DIGITS or (whole_only and part == "000"):  # 1.000 may well be a thousand
                    break
                if "%" in text or "‰" in text:
                    number = f"{Decimal(number + ('e-2' if '%' in text else 'e-3')):f}"
                return number + (found["exponent"] or "")
        raise ValueError(unfit)

    def parse(cell: str | Typed) -> str:
        if is_binary and isinstance(cell, Typed) and cell.kind in ("number", "float"):
            return re.sub("(?i)inf(inity)?", "INF", cell.text)
        if is_binary and cell in ("NaN", "INF", "-INF"):
            return str(cell)
        number = read(cell) if isinstance(cell, str) else _plain_number(cell)
        if whole_only:
            number, _, part = number.partition(".")
            if part.strip("0"):
                raise ValueError(unfit)
        return number

    return parse


def _time_pattern(base: str, form: str) -> str:
    """Translate a date format of Unicode's (UTS 35) into a regular expression."""
    if " or " in form:
        raise ValueError(f'choose its format, which the draft left open as "{form}"')
    # A spreadsheet drops leading zeros, which does no harm where something parts the fields.
    two = r"\d\d" if re.search("yM|Md|dM|My|Hm", form) else r"\d\d?"
    fields = {
        **{letter * n: f"(?P<{letter}>{two})" for letter in "MdHh" for n in (1, 2)},
        **{letter * n: _ZONE for letter in "Xx" for n in (1, 2, 3)},
        **{"S" * n: rf"(?P<S>\d{{1,{n}}})" for n in range(1, 10)},
        **dict.fromkeys(("MMM", "MMMM"), "(?P<M>[A-Za-z]{3,9})"),
        "yyyy": r"(?P<y>\d{4})",
        "yy": r"(?P<y>\d\d)",
        "mm": r"(?P<m>\d\d)",
        "ss": r"(?P<s>\d\d)",
        "a": "(?P<a>[AaPp][Mm])",
        "T": "T",
        " ": f"{_SPACES}+",
    }
    parts = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", form)]
    letters = [part[0] for part in parts if part[0].isalpha() and part != "T"]
    needed = {"date": "yMd", "time": "Hm"}.get(base, "yMd")
    is_whole = set(needed) <= {letter.replace("h", "H") for letter in letters} and ("h" in letters) == ("a" in letters)
    if not is_whole or len(set(letters)) < len(letters) or any(p[0].isalpha() and p not in fields for p in parts):
        raise ValueError(f'"{form}" is no format for a {base}. Write it like dd.MM.yyyy, M/d/yyyy HH:mm:ss or HH:mm')
    return "".join(fields.get(part) or re.escape(part.strip("'")) for part in parts)


def _time_parser(base: str, form: str | None) -> Parse:
    iso = f"{_ISO[base]} ?{_ZONE}?"
    written = re.compile(_time_pattern(base, form) if form else iso, re.ASCII)
    held = re.compile(iso if base == "time" else f"{_ISO_DATE}(?:T{_ISO_TIME})?{_ZONE}?")
    example = {"date": "yyyy-MM-dd", "time": "HH:mm:ss"}.get(base, "yyyy-MM-ddTHH:mm:ss")

    def parse(cell: str | Typed) -> str:
        # A spreadsheet takes a date such as 20260515 for a number.
        is_held = isinstance(cell, Typed) and cell.kind != "number"
        if not (found := (held if is_held else written).fullmatch(cell if isinstance(cell, str) else cell.text)):
            raise ValueError(f"is not a {base} written like {form or example}")
        field = found.groupdict("").get
        hour, minute, second = int(field("H") or field("h") or 0), int(field("m") or 0), int(field("s") or 0)
        fraction, zone, year, month = (field(letter, "") for letter in "SXyM")
        if zone not in ("", "Z"):
            zone = f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
        try:
            if (half := field("a")) and hour <= 12:
                hour = hour % 12 + 12 * (half.lower() == "pm")
            if month.isalpha():
                month = str([name.startswith(month.lower()) for name in _MONTH_NAMES].index(True) + 1)
            clock = f"{time(hour, minute, second)}{'.' * bool(fraction)}{fraction}"
            day = date(int(year) + 2000 * (len(year) == 2), int(month), int(field("d", ""))) if year else None
            if zone[1:] > "14:00" or zone[4:] > "59":
                raise ValueError
        except ValueError:
            raise ValueError(f"is no {base} that exists, read as {form or example}") from None
        if base == "date" and (hour or minute or second or fraction.strip("0")):
            raise ValueError("has a time of day, which a date would lose. Use the datatype dateTime")
        if base == "dateTimeStamp" and not zone:
            raise ValueError("has no time zone")
        return f"{day if base == 'date' else clock if base == 'time' else f'{day}T{clock}'}{zone}"

    return parse
