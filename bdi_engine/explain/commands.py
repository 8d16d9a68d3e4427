"""The commands that answers suggest. They can be pasted into a shell, whatever things are called."""

import re
import shlex
from contextlib import suppress
from itertools import islice

from bdi_engine.beliefs.naming import find_thing
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.desire import Desire
from bdi_engine.errors import InputError
from bdi_engine.explain.steps import Step
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, local_name, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import Status

_PLAIN = re.compile(r"[\w:][\w.:-]*")
_FEW = 100  # namespaces or desires; with more, finding the shortest name costs too much
_RETRIED = (Status.FAILED, Status.UNCONFIRMED)


def command(*words: str) -> Step:
    """Return a step that suggests a `bdi` command. The words must be shell-quoted already."""
    return Step("command", " ".join(("bdi", *words)))


def thing_argument(record: Record, thing: Term) -> str:
    """Return the shortest unambiguous name of a thing, as a shell argument."""
    if record.owns(thing):
        return shlex.quote(text_of(thing).removeprefix(record.namespace))
    short = shorten(thing, record.prefixes())
    if thing[0] != "<" or not _PLAIN.fullmatch(short):
        return shlex.quote(text_of(thing))
    if len(list(islice(record.journal.namespaces, _FEW))) < _FEW:
        with suppress(InputError):
            if _PLAIN.fullmatch(local_name(thing)) and find_thing(record, local_name(thing)) == thing:
                return local_name(thing)
    return short


def desire_argument(record: Record, desire: Desire) -> str:
    """Name a desire for a command: by one of its things if that is unambiguous, else by its own name."""
    journal, alike = record.journal, _RETRIED if desire.status in _RETRIED else (desire.status,)
    for thing in desire.things:
        if thing[0] == "<" and not record.owns(thing) and not record.definition.describe(thing):
            others = {row.desire for row in islice(journal.desire_things.where(thing=thing), _FEW + 1)} - {desire.iri}
            alone = len(others) < _FEW and not any(journal.desires[iri].status in alike for iri in others)
            if alone and _PLAIN.fullmatch(name := thing_argument(record, thing)):
                return name
    return local_name(desire.iri)


def plan_argument(goal: Goal, plan: Plan) -> str:
    """Name a plan for a command: by its short name if that is unambiguous, else by its IRI."""
    namesakes = [other for other in goal.plans if plan.name in (other.name, other.label)]
    return plan.name if _PLAIN.fullmatch(plan.name) and len(namesakes) == 1 else shlex.quote(text_of(plan.iri))
