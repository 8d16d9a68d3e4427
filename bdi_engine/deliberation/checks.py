"""Checks a well-formed answer for speech that contradicts its choice, and for a choice that breaks a commitment."""

import re
import unicodedata
from collections.abc import Collection

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.question import WAIT, Answer, Question
from bdi_engine.desires.desire import Json
from bdi_engine.rdf.terms import Term, local_name


def _words(text: str) -> str:
    """Normalise a text, so that case, spacing, punctuation and invisible characters hide no phrase."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return " ".join(re.findall(r"[^\W_]+", visible.casefold()))


def _holds(speech: str, phrase: str) -> bool:
    """Return whether a phrase occurs from the start of a word, so that "reject" is found in "rejected".

    In scripts that put no space between words, it may start anywhere.
    """
    start = "" if unicodedata.east_asian_width(phrase[0]) == "W" else " "
    return start + phrase in f" {speech}"


def contradiction(settings: Controller, plan: Term | None, speech: str) -> str | None:
    """Return the first declared phrase in the speech that contradicts the plan. A `plan` of None means waiting."""
    said = _words(speech)
    phrases = (phrase for rule in settings.contradictions if plan in rule.plans for phrase in rule.phrases)
    return next((phrase for phrase in phrases if (words := _words(phrase)) and _holds(said, words)), None)


def checked(settings: Controller, question: Question, answer: Answer, plans: Collection[Term], urgency: float) -> Json:
    """Check an answer, and return the decision as the record keeps it. Each failed check lowers its confidence.

    `plans` are all those of the goal, whether they apply or not.
    """
    option = answer.choice
    plan, name = (option.plan, option.name) if option else (None, WAIT)
    allowed = option.promises if option else {}
    decision: Json = {
        "plan": plan,
        "stated": answer.confidence,
        "confidence": 1.0 if answer.confidence is None else answer.confidence,
        "priority": urgency,
        "summary": answer.summary,
        "speech": answer.speech,
        "constraints": answer.constraints,
        "promises": [{"plan": p, "text": allowed[p]} for p in answer.promises if p in allowed],
        "checks": [],
    }

    def fail(kind: str, text: str) -> None:
        decision["checks"].append({"kind": kind, "text": text})
        decision["confidence"] = round(decision["confidence"] * settings.contradiction_factor, 6)

    if phrase := contradiction(settings, plan, answer.speech):
        fault = f'Its speech says "{phrase}", which contradicts {name}.'
        if option and question.awaited and urgency < settings.urgent_from:
            decision.update(priority=urgency * settings.yield_factor, yielded=True)
            fail("speech", f"{fault} A conversation awaited an answer, so the speech stands and the action gave way.")
        else:
            decision["silenced"] = True
            fail("speech", f"{fault} The speech was dropped.")
    owed = dict.fromkeys(one.plan for one in question.commitments if one.plan and one.plan in plans)
    if option and owed and plan not in owed:
        fail("commitment", f"The agent is committed to {' or '.join(map(local_name, owed))}, and this is {name}.")
    return decision
