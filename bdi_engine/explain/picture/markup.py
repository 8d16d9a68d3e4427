"""Elements as plain data, so that text stays text whether they become HTML here or nodes in a browser."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple, TypeAlias

from bdi_engine.rdf.names import printable


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: list[Element | str]


Content: TypeAlias = Element | str | Iterable["Content"] | None


def element(name: str, *content: Content, **attributes: str | bool | None) -> Element:
    """`name` is a tag and its classes, as in `p.note`. An attribute's underscores become hyphens."""
    tag, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    kept = {k.replace("_", "-"): "" if v is True else printable(v) for k, v in given.items() if v}
    return Element(tag, kept, list(_flattened(content)))


def html_of(node: Element | str) -> str:
    if isinstance(node, str):
        return escape(node, quote=False)
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.attributes.items())
    return f"<{node.tag}{attributes}>{''.join(map(html_of, node.children))}</{node.tag}>"


def _flattened(content: Content) -> Iterator[Element | str]:
    if isinstance(content, Element):
        yield content
    elif isinstance(content, str):
        yield printable(content)
    else:
        for part in content or ():
            yield from _flattened(part)
