"""The competency questions that ship in `queries/`. A file's leading comment describes it."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.paths import links
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.tree import Atom, walk
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.record.views import routes
from bdi_engine.record.vocabulary import BDI
from bdi_engine.shipped import SHIPPED


class Question(NamedTuple):
    """A competency question of the BDI ontology, with the SPARQL `text` that answers it."""

    name: str
    number: int  # as published
    wording: str
    text: str
    parameters: tuple[str, ...]  # variables that are worth fixing, without their question marks
    covers: tuple[str, Term] | None  # a column, and the class whose every member a sound record shows in it


@cache
def questions() -> dict[str, Question]:
    """Return all questions by name, in their published order."""
    return {question.name: question for question in map(_read, sorted((SHIPPED / "queries").glob("*.rq")))}


@cache
def properties_asked() -> frozenset[Term]:
    """Return the stored properties that the answers depend on."""
    nodes = (node for question in questions().values() for node in walk(parse_query(question.text, {}).select))
    named = {name for node in nodes if isinstance(node, Atom) for name, _ in links(node.predicate)}
    return frozenset(
        {RDF.type, *(step.predicate for name in filter(None, named) for way in routes(name) for step in way.steps)}
    )


def find_question(name: str) -> Question:
    """Find a question by its name, its file's name, or its number: `desire-of-intention`, `cq7` or `7`."""
    wanted = name.lower().removesuffix(".rq")
    for question in questions().values():
        if re.fullmatch(rf"(cq)?0?{question.number}|(0?{question.number}-)?{question.name}", wanted):
            return question
    hint = did_you_mean(wanted, questions())
    raise InputError(f"There is no question {printable(name)}{hint}. `bdi questions` lists them.")


def _read(path: Path) -> Question:
    text = path.read_text(encoding="utf-8")
    number, _, name = path.stem.partition("-")
    parameters = re.search(r"^# Parameters: (.*)", text, re.MULTILINE)
    covers = re.search(r"^# Answers for every: \?(\w+) a bdi:(\w+)", text, re.MULTILINE)
    return Question(
        name,
        int(number),
        text.splitlines()[0].removeprefix("# "),
        text,
        tuple(re.findall(r"\?(\w+)", parameters[1])) if parameters else (),
        (covers[1], BDI[covers[2]]) if covers else None,
    )
