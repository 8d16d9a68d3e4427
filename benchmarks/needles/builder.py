"""Build a trade's world: an agent with one choice to make, a seeded crowd, and one belief that should change it.

A property is given as a value, or as a way to draw one:

    ":Open"  7  2.5  a date    that thing, number or date; None leaves the property out
    "Bay ## {east/west}"       text, with a digit for each # and one choice from each pair of braces
    "a|b|c", or a list         one of them, the earlier ones more often; an empty one leaves the property out
    (1, 9)  (0.5, 2.0)         a number in that range, or a date between two dates
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from bdi_engine.rdf.english import words_of

NOW = "2026-05-15T09:00:00Z"
PERSON = (
    "{Ana/Ben/Chloe/Dev/Elif/Femi/Greta/Hugo/Ines/Jun/Kofi/Lena/Marco/Nadia/Omar/Priya/Rosa/Sven/Tara/Yusuf} "
    "{Adler/Baptiste/Costa/Dunn/Eze/Fischer/Gill/Haddad/Ito/Jansen/Kaya/Lund/Moreau/Novak/Ortiz/Patel/Quinn/Rossi}"
)
FIRM = (
    "{Alder/Birch/Crown/Delta/Elm/Fenn/Granite/Harbour/Iris/Juniper/Kestrel/Larch/Meridian/Norfield/Orion} "
    "{Brothers/Group/Holdings/Partners/Services/Trading/Works} {Ltd/GmbH/BV/Inc}"
)
ADDRESS = "## {Mill/Church/Station/Park/Queen/Bridge/Orchard/Canal/Market} {Road/Street/Lane/Close}"
_AFTERTHOUGHT = (
    "||| {Spoke to/Emailed/Copied to/Agreed with} " + PERSON + ".| Ref #####.|"
    " {Will follow up/Review/Check again} {on Monday/next week/in June/after the holiday}.| No {further action/change}."
)
_PREFIXES = """\
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix ex: <https://example.org/{0}#> .
@prefix job: <https://example.org/{0}/agent#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@dataclass(frozen=True)
class World:
    """Load `loads` in order and run at `NOW`: the agent then asks its model one question, about `subject`."""

    name: str
    agent: str  # Turtle
    loads: tuple[tuple[str, str], ...]  # a source's name and its Turtle, oldest first
    subject: str
    right: str  # the plan that the belief calls for; model-labelled
    kind: str  # note, status, number, date, missing, record or relation
    links: int  # from the subject to the thing that the belief is about
    signs: tuple[str, ...]  # words and values of the belief, each of which nothing else in the world has

    def reached(self, prompt: str) -> bool:
        """Whether the belief is in this text. For a missing property, whether the record that lacks it is."""
        return all(_mentions(prompt, sign) or self._is_worded_in(prompt, sign) for sign in self.signs)

    def _is_worded_in(self, prompt: str, sign: str) -> bool:
        """A prompt says "2 May 2026" and "On hold". That counts in a numbered fact, if no text has those words."""
        if re.fullmatch(r"\d{4}-\d\d-\d\d", sign):
            worded = f"{date.fromisoformat(sign):%d %B %Y}".lstrip("0")
        else:
            worded = words_of(sign)
        facts = "\n".join(line for line in prompt.splitlines() if line.startswith("["))
        return _mentions(facts, worded) and not any(_mentions(turtle, worded) for _, turtle in self.loads)


def _mentions(text: str, sign: str) -> bool:
    whole = rf"(?<![a-z\d])(?<!\d\.){re.escape(sign.lower())}(?![a-z\d]|\.\d)"
    return sign.lower() in text.lower() and re.search(whole, text.lower()) is not None


def day(offset: int) -> date:
    return date.fromisoformat(NOW[:10]) + timedelta(offset)


def days(first: int, last: int) -> tuple[date, date]:
    return day(first), day(last)


class Builder:
    """Each class is one source, like an exported table. The subject comes last, among the day's other traffic."""

    def __init__(self, name: str) -> None:
        self._name, self._dice = name, random.Random(name)
        self._numbers = iter(self._dice.sample(range(10_000, 100_000), 6_000))
        self._columns: dict[str, dict[str, Any]] = {}
        self._members: dict[str, list[str]] = defaultdict(list)
        self._turtle: dict[str, str] = {}

    def goal(self, name: str, guidance: str, **plans: str) -> None:
        """The first plan is the usual one, and the second is the one that the hidden belief calls for."""
        self._goal, self._guidance, self._plans = name, guidance, plans

    def many(self, kind: str, count: int, /, **columns: Any) -> list[str]:
        """Add things of a class. The list that is returned grows when `one` adds another."""
        self._columns[kind] = columns
        for _ in range(count):
            self.one(kind)
        return self._members[kind]

    def one(self, kind: str, /, **values: Any) -> str:
        """Add a thing that is like the others of its class, apart from these values."""
        name = f":{kind}{next(self._numbers)}"
        drawn = {key: self._draw(value) for key, value in (self._columns[kind] | values).items()}
        said = "".join(f" ; {'rdfs' if k == 'label' else 'ex'}:{k} {v}" for k, v in drawn.items() if v)
        self._turtle[name] = f"ex{name} a ex:{kind}{said} .\n"
        self._members[kind].insert(self._dice.randint(0, len(self._members[kind])), name)
        return name

    def some(self, kind: str, count: int, /, **values: Any) -> list[str]:
        return [self.one(kind, **values) for _ in range(count)]

    def notes(self, form: str, count: int, about: list[str], near: list[str], *texts: str) -> None:
        """Add innocent notes, with a few more on each thing in `near`. `form` names their class, link and text."""
        kind, link, text = form.split()
        authors = [self._text(PERSON) for _ in range(8)]
        wordings = [lambda wording=wording: self._text(wording) + self._text(_AFTERTHOUGHT) for wording in texts]
        self.many(kind, count, **{link: about, text: wordings}, date=days(-700, -1), author=authors)
        for thing in near:
            self.some(kind, self._dice.randint(2, 7), **{link: thing})

    def subject(self, kind: str, /, **values: Any) -> str:
        """Add the thing to be decided on. The first value is the state that calls for a decision."""
        key, state = next(iter(values.items()))
        self._class, self._state, self._subject = kind, f"?it ex:{key} ex{state}", self.one(kind, **values)
        return self._subject

    def world(self, needle: str, kind: str, links: int, *signs: str, new: bool = False) -> World:
        """Finish, given the thing that carries the belief. If it is `new`, it arrives with the subject."""
        head, signs = _PREFIXES.format(self._name), tuple(sign.lstrip(":") for sign in signs)
        agent = head + self._agent()
        rest = agent + "".join(turtle for name, turtle in self._turtle.items() if name != needle)
        for sign in signs:
            if _mentions(rest, sign) or not _mentions(self._turtle[needle], sign):
                raise ValueError(f"In {self._name}, {sign!r} does not single out the hidden belief.")
        today = [n for n in self._turtle if n == self._subject or (new if n == needle else self._dice.random() < 0.03)]
        self._dice.shuffle(today)
        sources = {source: [n for n in names if n not in today] for source, names in self._members.items()}
        loads = tuple(
            (source, head + "".join(self._turtle[name] for name in names))
            for source, names in (sources | {"today": today}).items()
            if names
        )
        return World(self._name, agent, loads, self._subject[1:], list(self._plans)[1], kind, links, signs)

    def _agent(self) -> str:
        return (
            "job:Assistant a bdi:Agent .\n"
            f'job:{self._goal} a bdi:Goal ; eng:forEach "?it" ; eng:when "?it a ex:{self._class} . {self._state}" ;\n'
            f"    eng:guidance {json.dumps(self._guidance)} .\n"
        ) + "".join(
            f"job:{plan} a bdi:Plan ; bdi:addresses job:{self._goal} ; rdfs:label {json.dumps(label)} ;\n"
            f'    eng:tasks ( [ eng:retract "{self._state}" ; eng:assert "?it ex:handledBy job:{plan}" ] ) .\n'
            for plan, label in self._plans.items()
        )

    def _draw(self, value: Any) -> str | None:
        match value:
            case None | "":
                return None
            case list():
                return self._draw(self._pick(value))
            case (date() as first, date() as last):
                return self._draw(first + timedelta(self._dice.randint(0, (last - first).days)))
            case (int() as low, int() as high):
                return str(self._dice.randint(low, high))
            case (low, high):
                return f"{self._dice.triangular(low, high):.2f}"
            case date():
                return f'"{value}"^^xsd:date'
            case str():
                text = self._text(value)
                return (f"ex{text}" if text.startswith(":") else json.dumps(text)) if text else None
        return self._draw(value()) if callable(value) else json.dumps(value)

    def _text(self, wording: str) -> str:
        text = re.sub(r"{(.*?)}", lambda m: self._dice.choice(m[1].split("/")), self._pick(wording.split("|")))
        return re.sub("#", lambda _: str(self._dice.randint(1, 9)), text)

    def _pick(self, choices: list[Any]) -> Any:
        return choices[int(len(choices) * self._dice.random() ** 1.5)]


def build(trade: Callable[[Builder], World]) -> World:
    return trade(Builder(trade.__name__))
