"""Finds the JSON in a reply. A model that is not held to a schema puts thoughts, prose or a code fence around it."""

import json
import re

_THINKING = "think|thinking|thought|reasoning"
_THOUGHTS_BEGIN = re.compile(rf"\s*(<({_THINKING})>|\[THINK\])")
_THROUGH_THOUGHTS = re.compile(rf".*(</({_THINKING})>|\[/THINK\])", re.DOTALL)
_JSON_BEGINS = re.compile(r"\s*(```(json)?\s*)?(?=\{)", re.IGNORECASE)


def without_thoughts(text: str) -> str:
    """Return what follows a model's thoughts, which is nothing if they never end. Some servers omit the opening tag."""
    if _JSON_BEGINS.match(text):  # any tag is inside one of its strings
        return text
    if thoughts := _THROUGH_THOUGHTS.match(text):
        return text[thoughts.end() :]
    return "" if _THOUGHTS_BEGIN.match(text) else text


def json_in(text: str, *, cut: bool) -> str:
    """Return the one JSON object of a reply, or else the text for the parser to find fault with.

    An object is not taken from beside another, from the middle of a line, or from prose that was `cut` off, since it
    may then be a draft or a quotation.
    """
    text = without_thoughts(text)
    if opening := _JSON_BEGINS.match(text):
        text = text[opening.end() :]
    start, end = text.find("{"), text.rfind("}") + 1
    is_amid_words = text[:start].rpartition("\n")[2].strip(" `") and text[end:].partition("\n")[0].strip(" `\r")
    if start < 0 or is_amid_words or (cut and not opening):
        return text
    try:
        json.loads(text[start:end])
    except (ValueError, RecursionError):
        return text
    return text[start:end]
