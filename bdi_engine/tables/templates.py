"""The URI templates of a mapping (RFC 6570), which make IRIs from cells."""

import re
from collections.abc import Mapping
from urllib.parse import urljoin

from uritemplate import URITemplate

from bdi_engine.rdf.names import STANDARD_PREFIXES
from bdi_engine.rdf.terms import Term, iri

# Of the prefixes that CSVW predefines, those in common use.
PREFIXES = STANDARD_PREFIXES | {
    "csvw": "http://www.w3.org/ns/csvw#",
    "dc": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gr": "http://purl.org/goodrelations/v1#",
    "org": "http://www.w3.org/ns/org#",
    "prov": "http://www.w3.org/ns/prov#",
    "qb": "http://purl.org/linked-data/cube#",
    "schema": "http://schema.org/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
}
_SCHEMES = ("urn", "mailto", "tel", "tag", "did", "geo", "doi", "payto")  # that are followed by no slashes
_EXPRESSION = re.compile(r"\{[^{}]*\}")


class Template:
    """A template whose prefix and base are resolved before any cell is put in, so that no cell can change them."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str) -> None:
        """Raises ValueError for a template that can give no IRI."""
        self.text = text
        if found := re.match(r"([A-Za-z][\w+.-]*):(?!//)", text):
            if found[1] in prefixes:
                text = prefixes[found[1]] + text[found.end() :]
            elif found[1] not in _SCHEMES:
                hint = f'Write the whole IRI, or add {{"{found[1]}": "https://..."}} to the list in @context'
                raise ValueError(f"{text} has the unknown prefix {found[1]}. {hint}")
        elif text.startswith(("#", "{#")):
            text = base.partition("#")[0] + text
        elif not re.match(r"[A-Za-z][\w+.-]*://|\{\+", text):
            start, brace, rest = text.partition("{")
            text = urljoin(base, f"{start}x")[:-1] + brace + rest
        try:
            self._template = URITemplate(text)
            if not text.startswith("{+"):
                iri(_EXPRESSION.sub("x", text))
        except ValueError as error:
            raise ValueError(f"{self.text} is no template for an IRI ({error})") from None
        self.variables = [name for part in self._template.variables for name in part.variable_names]

    def expand(self, values: tuple[str | tuple[str, ...], ...]) -> Term:
        """Return the IRI for the values of `variables`. Raises ValueError if they make none."""
        lists = [value if isinstance(value, str) else list(value) for value in values]
        return iri(self._template.expand(dict(zip(self.variables, lists, strict=True))))
