"""Terms and variables, as rules, patterns and Turtle spell them."""

import re
from collections.abc import Callable, Mapping

from bdi_engine.rdf.sparql.tokens import Tokens
from bdi_engine.rdf.terms import FALSE, TRUE, XSD, Term, datatype_of, is_literal, local_name, text_of

_LOCAL = re.compile(r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]*[A-Za-z0-9_-])?")
_BARE = {XSD.integer: re.compile("-?[0-9]+"), XSD.decimal: re.compile(r"-?[0-9]+\.[0-9]+")}


def spelt(term: Term, prefixes: Mapping[str, str]) -> str:
    """Return a term as both Turtle and SPARQL read it. Unlike a name for display, it loses nothing."""
    text = text_of(term)
    if is_literal(term):
        datatype = datatype_of(term)
        if term in (TRUE, FALSE) or (datatype in _BARE and _BARE[datatype].fullmatch(text)):
            return text
        return term.removesuffix(datatype) + spelt(datatype, prefixes) if term[-1] == ">" else term
    for prefix, base in prefixes.items() if term[0] == "<" else ():
        if text.startswith(base) and _LOCAL.fullmatch(text, len(base)):
            return f"{prefix}:{text[len(base) :]}"
    return term


def snake_case(term: Term) -> str:
    """Return a term's local name in snake case: `ex:PayByTransfer` is pay_by_transfer."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", local_name(term))
    return re.sub(r"\W+", "_", words).lower()


def rule_variable(slot: str) -> str:
    """Spell a variable for a rule: `?invoice` is Invoice. One that would not convert back keeps its question mark."""
    if slot[0] == "_":
        return f"_{slot[2:]}"
    word = slot[1].upper() + slot[2:]
    return word if word[0].isupper() and pattern_variable(word) == slot and word not in ("IN", "NOT") else slot


def pattern_variable(word: str) -> str:
    """Spell a rule's variable for SPARQL: Invoice is `?invoice`."""
    if word[0] == "?":
        return word
    return f"_:{word[1:]}" if word[0] == "_" else f"?{word[0].lower()}{word[1:]}"


def with_prefixes(text: str, own: Mapping[str, str], base: str | None, others: Mapping[str, str]) -> str:
    """Rewrite SPARQL that uses its `own` prefixes and `base`, to mean the same under `others` and with no base."""

    def change(tokens: Tokens) -> str | None:
        kind, prefix = tokens.next.kind, tokens.next.text.partition(":")[0]
        is_safe = kind == "name" and own.get(prefix) == others.get(prefix)
        return spelt(tokens.iri(), others) if kind in ("iri", "name") and not is_safe else None

    return _rewritten(Tokens(text, own, base), change)


def with_variables(text: str, replace: Callable[[str], str]) -> str:
    """Rewrite each variable and labelled blank node in a piece of SPARQL with `replace`."""

    def change(tokens: Tokens) -> str | None:
        kind = tokens.next.kind
        return (
            replace(tokens.variable())
            if kind == "variable"
            else replace(tokens.take().text)
            if kind == "blank"
            else None
        )

    return _rewritten(Tokens(text, {}, None), change)


def variables_in(text: str) -> set[str]:
    tokens, found = Tokens(text, {}, None), set()
    while tokens.next.kind != "end":
        if tokens.next.kind == "variable":
            found.add(tokens.variable())
        else:
            tokens.take()
    return found


def _rewritten(tokens: Tokens, change: Callable[[Tokens], str | None]) -> str:
    """Rewrite a text token by token, leaving off a last comment.

    `change` takes the next token and returns its new text, or leaves it and returns None.
    """
    pieces, end = [], 0
    while (token := tokens.next).kind != "end":
        pieces += [tokens.text[end : token.start], change(tokens) or tokens.take().text]
        end = token.start + len(token.text)
    return "".join(pieces)
