"""English grammar for generated sentences: lists, plurals, articles and quoting."""

import json
import re
from collections.abc import Iterable
from datetime import timedelta
from urllib.parse import unquote

from bdi_engine.rdf.names import printable

_LONGEST_TEXT = 300
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s_-]+")
_PREPOSITIONS = {"about", "at", "by", "for", "from", "in", "of", "on", "to", "with"}
_AUXILIARIES = {"are", "can", "had", "has", "is", "may", "must", "was"}
# Words that end in s and are hardly ever plural nouns.
_ONLY_VERBS = re.compile(
    r"\w+(ifies|izes)|accepts|acknowledges|affects|allows|amends|announces|applies|approves|authorises|belongs|buys"
    r"|cancels|carries|cites|completes|concerns|confirms|consumes|contains|corrects|covers|creates|declares|delivers"
    r"|describes|employs|equals|exceeds|excludes|expects|expires|explains|extends|follows|fulfill?s|gives|holds"
    r"|includes|involves|knows|makes|manages|mentions|needs|observes|owes|owns|pays|precedes|prefers|produces|provides"
    r"|receives|refers|rejects|replaces|represents|requires|resolves|says|sells|sends|serves|settles|speaks"
    r"|supersedes|supports|takes|uses|wants|weighs"
)


def words_of(name: str) -> str:
    """Split a name into words: `hasFeatureOfInterest` gives `has feature of interest`. Abbreviations keep capitals."""
    parts = [part for part in _WORD_BREAK.split(unquote(name)) if part]
    return " ".join(part if part.isupper() else part.lower() for part in parts) or name


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """Add a full stop, unless the text already ends a sentence."""
    return text if text.endswith((".", "!", "?", '."')) else f"{text}."


def clipped(text: str) -> str:
    """Shorten a long text, and say how much was cut."""
    more = len(text) - _LONGEST_TEXT
    return f"{text[:_LONGEST_TEXT]}... (cut: {counted(more, 'more character')})" if more > 0 else text


def quoted(text: str) -> str:
    """Put text in quotation marks, escaped so that it cannot close them or break the line."""
    return printable(json.dumps(text, ensure_ascii=False))


def listed(items: Iterable[str], joiner: str = "and") -> str:
    """Join items as `a, b and c`."""
    *others, last = [*items] or [""]
    return f"{', '.join(others)} {joiner} {last}" if others else last


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as in `1 call` or `2 calls`."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


def with_article(noun: str) -> str:
    vowel = re.match(r"(?i:[aeio]|u(?!ni|se|ti))|[FHLMNRSX][A-Z]", noun)
    return f"{'an' if vowel else 'a'} {noun}"


def is_verb(words: str) -> bool:
    """Whether a property's name can follow its subject as it is: `feeds` and `has part`, but not `status`."""
    first = words.partition(" ")[0]
    return first in _AUXILIARIES or bool(re.fullmatch(r"[a-z]{2,}[^sui]s", first))


def is_surely_verb(words: str) -> bool:
    """Whether it cannot be a plural noun instead: `delivers` and `ships to`, but not `items`."""
    return is_verb(words) and (" " in words or bool(_ONLY_VERBS.fullmatch(words)))


def is_complement(words: str) -> bool:
    """Whether it reads after `is`: `billed by`, `in stock`, `due`."""
    parts = words.split() or [""]
    participle = len(parts) == 1 and bool(re.fullmatch(r"due|[a-z]{2,}[^e]ed", words))
    return participle or not _PREPOSITIONS.isdisjoint((parts[0], parts[-1])) or "by" in parts


def span_of(months: int, delta: timedelta) -> str:
    """Word a duration, as in `2 days 3 hours`."""
    sign, (years, months), delta = "minus " * (months < 0 or delta < timedelta()), divmod(abs(months), 12), abs(delta)
    hours, seconds = divmod(delta.seconds, 3600)
    parts = {"year": years, "month": months, "day": delta.days, "hour": hours, "minute": seconds // 60}
    said = [counted(number, unit) for unit, number in parts.items() if number]
    if (rest := seconds % 60 + delta.microseconds / 1e6) or not said:
        said.append(f"{rest:g} second{'' if rest == 1 else 's'}")
    return sign + " ".join(said)
