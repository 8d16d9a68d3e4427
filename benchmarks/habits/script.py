"""A scripted model. It knows only the prompt, and never errs but for a seeded detour now and then."""

import json
import random
import re
import time

from bdi_engine.testing import Reply, ScriptedModel

_DETOURS = 0.1
_CHARACTERS_A_TOKEN = 4
_PROPERTIES = {"query": "sku", "quantity": "quantity", "address": "street"}


def scripted_model(latency, real=None):
    """With a `real` model, each prompt also goes to that: its time and tokens count, and the script's step is taken."""
    draw = random.Random(7)

    def answer(prompt):
        time.sleep(latency)
        text = json.dumps({"reason": "It comes next.", "cites": [], **_step(prompt.text, draw)})
        if real:
            reply = real.reply(prompt)
            return Reply(text, reply.prompt_tokens, reply.completion_tokens)
        asked = len(prompt.text) + len(json.dumps(prompt.schema))
        return Reply(text, asked // _CHARACTERS_A_TOKEN, len(text) // _CHARACTERS_A_TOKEN)

    return ScriptedModel(answer)


def _step(text, draw):
    done, _, tasks = (
        text.partition("# Steps so far")[2].partition("# Tasks") if "# Steps so" in text else ("", "", text)
    )
    if "terms have changed" in done and "AcceptTerms" not in done:
        return {"choice": "AcceptTerms", "then": "again"}
    if draw.random() < _DETOURS:
        return {"choice": draw.choice(["ReadHelp", "ViewOffers"])}
    offers = re.split(r"\n- ", tasks.partition("# Tasks")[2] or tasks)[1:]
    best = next(offer for offer in offers if re.search("looking ahead: (comes nearer|meets the goal)", offer))
    names = re.findall(r"open argument (\w+)", best)
    arguments = {name: json.loads(re.findall(rf"ex:{_PROPERTIES[name]} (.*)", text)[0]) for name in names}
    return {"choice": re.match(r"\w+", best)[0], "arguments": arguments}
