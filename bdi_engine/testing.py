"""A stand-in for a model, for the tests of your own agents."""

import json
import threading
from collections.abc import Callable, Mapping
from typing import TypeAlias

from bdi_engine.deliberation.model import ModelUnreachableError, Prompt, Reply

__all__ = ["Prompt", "Reply", "ScriptedModel"]

Scripted: TypeAlias = str | Mapping[str, object] | Reply


class ScriptedModel:
    """Gives the answers in order, or asks one function for each. They are checked like any model's.

    An answer is a plan's name or "wait"; a dict, which is sent as JSON; or a `Reply` with raw text.

        ScriptedModel("wait", "AcceptCharge")
        ScriptedModel(lambda prompt: "AcceptCharge" if "intact" in prompt.text else "wait")
    """

    def __init__(self, *answers: Scripted | Callable[[Prompt], Scripted], name: str = "scripted") -> None:
        self.name = name
        self.prompts: list[Prompt] = []  # every one that it was sent
        self._answers = list(answers)
        self.at_once = None if len(answers) == 1 and callable(answers[0]) else 1  # a list is given in order
        self._lock = threading.Lock()

    def reply(self, prompt: Prompt) -> Reply:
        with self._lock:
            self.prompts.append(prompt)
            if not (answers := self._answers):
                raise ModelUnreachableError("The scripted model has no answers left.")
            # A function in last place answers all that remains.
            answer = answers[0] if len(answers) == 1 and callable(answers[0]) else answers.pop(0)
        if callable(answer):
            answer = answer(prompt)
        if isinstance(answer, Reply):
            return answer
        fields = {"choice": answer} if isinstance(answer, str) else answer
        return Reply(json.dumps({"reason": "As scripted.", **fields} if prompt.purpose == "decision" else fields))
