"""A script that answers in place of a model, so that the example runs without one: ScriptedModel(answer)."""

import re

from bdi_engine.testing import Prompt


def answer(prompt: Prompt) -> dict[str, object]:
    done = prompt.text.partition("# Steps so far")[2].partition("# Tasks")[0]
    if "FAILED" in done and "AcceptTerms" not in done:
        return {"choice": "AcceptTerms", "then": "again", "reason": "The carrier asks for its terms to be accepted."}
    if not done:
        return {"choice": "CheckWeather", "reason": "It might matter."}
    if "Draft" in prompt.choices:
        return {"choice": "Draft", "reason": "A shipment must be started first."}
    if "Address" in prompt.choices:
        street = re.findall(r'ex:deliveryAddress "(.*)"', prompt.text)[0]
        return {"choice": "Address", "arguments": {"street": street}, "reason": "That is where the recipient is."}
    return {"choice": "Book", "reason": "All is ready."}
