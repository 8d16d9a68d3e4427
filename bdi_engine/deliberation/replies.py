"""Parses and checks a model's answer."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import from_json

from bdi_engine.attention.workspace import Workspace
from bdi_engine.deliberation.model import FaultyAnswerError, excerpt, shortened
from bdi_engine.deliberation.prompt import LONGEST
from bdi_engine.deliberation.question import WAIT, Answer, Question
from bdi_engine.rdf.terms import Term

LONGEST_REASON = 2000
_DECIDING = ("reason", "choice", "cites", "confidence")
_MOST_CONSTRAINTS, _LONGEST_CONSTRAINT = 10, 300

Form = TypeVar("Form", bound=BaseModel)
# A model that is not held to the schema writes "1" also as 1 or as "[1]".
Cite = Annotated[str, BeforeValidator(lambda given: str(given).strip("[] "))]


class _Answer(BaseModel):
    """The JSON of a decision, as the model gave it."""

    choice: str
    reason: str = "The model gave no reason."
    cites: list[Cite] | None = None
    confidence: float | None = Field(None, ge=0, le=1)
    summary: str | None = None
    speech: str | None = None
    constraints: list[str] | None = None
    commitments: list[str] | None = None
    look_at: str | None = None
    look_for: str | None = None

    @field_validator("cites", "constraints", "commitments", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        """A model that is not held to the schema gives one item without its list, and "" for none."""
        return ([given] if given != "" else []) if isinstance(given, str | int) else given


class Paragraph(BaseModel):
    """A model's addition to a letter."""

    text: str = Field(max_length=LONGEST_REASON)


def parsed(text: str, form: type[Form]) -> Form:
    """Parse a reply as JSON of this form, or raise FaultyAnswerError. Not every service enforces the schema."""
    try:
        return form.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = f"{'.'.join(map(str, first['loc']))}: " if first["loc"] else ""
        raise FaultyAnswerError(f"The answer is not the JSON object asked for ({where}{first['msg']}).") from None


def read_answer(text: str, question: Question) -> Answer:
    """Parse a reply to a `Question`. Raises FaultyAnswerError if it does not fit the question."""
    given = parsed(_decided_part(text) or text, _Answer)
    choices = {name.casefold(): option for name, option in question.choices.items()}
    choice = given.choice.casefold()
    if choice != WAIT and choice not in choices:
        names = ", ".join([*question.choices, WAIT])
        raise FaultyAnswerError(f"The choice {excerpt(given.choice)} is not one of the options ({names}).")
    cites = cited_beliefs(given.cites or (), question.workspace)
    promises = dict.fromkeys(given.commitments or ())
    for name in promises:
        if name not in question.promisable:
            raise FaultyAnswerError(f"The answer promises {excerpt(name)}, which no option may promise.")
    if not given.reason.strip():
        raise FaultyAnswerError("The answer gives no reason.")
    at = (given.look_at or "").strip()[: LONGEST["look"]]
    constraints = [text for text in given.constraints or () if text.strip()]
    return Answer(
        choices.get(choice),
        _kept(given.reason, "reason"),
        tuple(cites),
        given.confidence,
        _kept(given.summary, "summary"),
        _kept(given.speech, "speech"),
        tuple(_kept(text, "constraints", _LONGEST_CONSTRAINT) for text in constraints[:_MOST_CONSTRAINTS]),
        tuple(question.promisable[name] for name in promises),
        (at, (given.look_for or "").strip()[: LONGEST["look"]])
        if question.may_look and choice == WAIT and at
        else None,
    )


def cited_beliefs(names: Sequence[str], workspace: Workspace) -> list[Term]:
    """Return the beliefs that an answer cites, each once. Raises FaultyAnswerError for one that was not shown."""
    shown = workspace.citable
    for name in names:
        if name not in shown:
            raise FaultyAnswerError(f"The answer cites {excerpt(name)}, which is not a belief in the workspace.")
    return [shown[name] for name in dict.fromkeys(names)]


def _kept(text: str | None, field: str, longest: int = LONGEST_REASON) -> str:
    """Shorten a field's text, and mark it as cut if it fills its bound, where a strict mode ends it without a sign."""
    return shortened((text or "").strip(), longest) + " [cut]" * (len(text or "") == LONGEST[field])


def _decided_part(text: str) -> str | None:
    """Return the complete fields of an answer that breaks off after its choice. Small models ramble in the summary."""
    try:
        from_json(text)
    except ValueError:
        with suppress(ValueError):
            fields = from_json(text, allow_partial="trailing-strings")
            if isinstance(fields, dict) and set(list(fields)[: len(_DECIDING) + 1]) == {*_DECIDING, "summary"}:
                return json.dumps({name: fields[name] for name in _DECIDING})
    return None
