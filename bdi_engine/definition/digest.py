"""A digest of what a definition says, whatever its layout and wherever its folder is."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256

from bdi_engine.definition.building import Dialect
from bdi_engine.rdf.blank_nodes import relabel
from bdi_engine.rdf.sparql.tokens import Tokens
from bdi_engine.rdf.terms import Term, Triple, text_of

_ESCAPE = re.compile(r"\\r\\n|\\.")


def unix_lines(term: Term) -> Term:
    """Return a literal with each Windows line end (CRLF) replaced by LF."""
    return _ESCAPE.sub(lambda found: r"\n" if len(found[0]) == 4 else found[0], term) if r"\r" in term else term


def version_of(
    folder: str, statements: Mapping[Triple, Dialect | None], shapes: Iterable[Triple], background: Iterable[Triple]
) -> str:
    """Return the digest that names this version. `folder` is the address of the agent file's folder."""

    def portable(term: Term) -> Term:
        return "<" + posixpath.relpath(term[6:], folder[5:]) if term.startswith("<file:/") else unix_lines(term)

    def words(text: Term, dialect: Dialect) -> str:
        tokens, found = Tokens(text_of(text), *dialect), []
        while tokens.next.kind != "end":
            found.append(portable(tokens.iri()) if tokens.next.kind in ("iri", "name") else tokens.take().text)
        return repr(found)

    parts = [[(s, p, words(o, dialect) if dialect else o) for (s, p, o), dialect in statements.items()]]
    for triples in (list(shapes), list(background)):
        moved = [(portable(s), portable(p), portable(o)) for s, p, o in triples]
        # The labels of blank nodes depend on what is said of them.
        labels = relabel(moved) if moved != triples else {}
        parts.append([(labels.get(s, s), p, labels.get(o, o)) for s, p, o in moved])
    text = "\n\n".join("\n".join(sorted(map(" ".join, part))) for part in parts)
    return sha256(text.encode()).hexdigest()[:16]
