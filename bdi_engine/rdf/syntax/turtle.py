"""Turtle, TriG, N-Triples and N-Quads."""

import re

from bdi_engine.rdf.syntax.faults import MAX_BRACKETS, Fault

TRIPLE_TERMS = "RDF 1.2 triple terms and annotations are not supported. Describe the statement with rdf:Statement"

# The next bracket or `<<` that is not inside a string, an IRI or a comment. Nothing, at the end or at a syntax error.
_NEXT_BRACKET = re.compile(
    r"""(?: [^][()"'<\#\\]++ | <(?!<)[^>]*+> | \\. | \#[^\n\r]*+
          | "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | "(?:[^"\\]++|\\.)*+"
          | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3} | '(?:[^'\\]++|\\.)*+'
        )*+ ([][()]|<<|)""",
    re.VERBOSE | re.DOTALL,
)
# Whole strings and all else, and then a string that seems cut short by a quote that was meant to be inside it.
_QUOTE_INSIDE = re.compile(
    r"""(?: [^"'] | (["'])(?:(?!\1)[^\\]|\\.)*+\1 )*?
        (?<!["']) (?P<quote>["']) (?:(?!(?P=quote))[^\\]|\\.)++
        (?: (?<=[\s(=,])(?P=quote) | (?P=quote)(?=\w) ) .* (?P=quote)""",
    re.VERBOSE,
)
_LONGEST_LINE = 2_000  # that is searched for a hint


def prepare(text: str, *, has_brackets: bool) -> str:
    """Normalise line ends, and refuse triple terms and brackets that are nested too deeply."""
    # Line ends inside triple quotes are part of the literal, so they must not depend on who saved the file.
    if "\r" in text:
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    if "<<" in text or (has_brackets and text.count("[") + text.count("(") > MAX_BRACKETS):
        _check_nesting(text)
    return text


def with_hint(fault: Fault, text: str) -> Fault:
    """Add advice to a syntax error, if it seems to come from a quote or a line break inside a string."""
    line = text.split("\n", fault.line)[fault.line - 1][:_LONGEST_LINE] if fault.line else ""
    if re.search(r'[^\s"]"{4}(?!")', line):
        hint = "A quote touches the closing triple quotes: put a space between them"
    elif '"""' not in line and "'''" not in line and _QUOTE_INSIDE.match(line):
        hint = 'A quote inside a string ends it. Put the whole string in triple quotes: """ ... "text" ... """'
    elif "line jump" in str(fault).lower():
        hint = 'A string of several lines goes in triple quotes: """ ... """'
    else:
        return fault
    return Fault(f"{str(fault).removesuffix('.')}. {hint}", fault.line, fault.column)


def _check_nesting(text: str) -> None:
    """Refuse triple terms and deep brackets, either of which can make Oxigraph abort the process."""
    depth = 0
    for found in _NEXT_BRACKET.finditer(text):
        if not (bracket := found[1]):
            return
        if bracket == "<<":
            raise Fault.at(TRIPLE_TERMS, text[: found.start(1)])
        depth += 1 if bracket in "[(" else -1
        if depth > MAX_BRACKETS:
            message = f"brackets are nested more than {MAX_BRACKETS:,} deep, which is the limit"
            raise Fault.at(message, text[: found.start(1)])
