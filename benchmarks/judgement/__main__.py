"""How often a real model chooses rightly from the engine's prompt, beside a plain one that is handed the deciding fact.

python -m benchmarks.judgement --model NAME --url URL [--trades tuning|aside|practice] [--crowd N] [--every N]
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bdi_engine import Agent
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.model import Prompt, strict_object
from bdi_engine.testing import ScriptedModel
from benchmarks.judgement.cases import ASIDE, CASES, TUNING, Case
from benchmarks.judgement.practice import PRACTICE
from benchmarks.table import print_rows

_AT_ONCE = 8
_LABELS = "Goal:\nGuidance:\nFor:\n"  # of the lines that differ from case to case


def engine_prompt(case: Case, swapped: bool, crowd: int) -> Prompt:
    turtle, world = case.turtle(swapped=swapped, crowd=crowd)
    model = ScriptedModel(lambda prompt: case.right.name)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "agent.ttl")).write_text(turtle, encoding="utf-8")
        with Agent(file, now="2026-05-15T09:00:00Z", model=model) as agent:
            agent.load(text=world, source="world")
            agent.run()
    return model.prompts[0]


def plain_prompt(case: Case, swapped: bool, crowd: int) -> Prompt:
    """Without a crowd it has the deciding fact alone. With one, it has the seven newest beliefs."""
    newest = case.turtle(crowd=crowd)[1].replace("ex:", "").splitlines()[-7:]
    options = case.options(swapped=swapped)
    lines = [
        case.trade.guidance,
        *([*newest, f"Decide on {case.subject}."] if crowd else [case.sentence]),
        f"Options: {' or '.join(f'{one.name} ({one.label})' for one in options)}.",
    ]
    choice = {"type": "string", "enum": [one.name for one in options]}
    schema = strict_object(reason={"type": "string", "maxLength": 400}, choice=choice)
    return Prompt.of("decision", "Answer in JSON, with a short reason and your choice.", "\n".join(lines), schema)


def score(model: ChatModel, asked: Sequence[tuple[Case, Prompt]]) -> list[object]:
    """Only a first answer counts, so a model that waits or looks closer is not right."""

    def ask(case: Case, prompt: Prompt) -> tuple[str, bool, int]:
        reply, choice = model.reply(prompt), "wait"
        with suppress(ValueError):
            choice = json.loads(reply.text)["choice"]
        verdict = "right" if choice == case.right.name else "none" if choice == "wait" else "wrong"
        return verdict, choice == prompt.choices[0], reply.prompt_tokens

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        verdicts, firsts, tokens = zip(*pool.map(ask, *zip(*asked, strict=True)), strict=True)
    counts = Counter(verdicts)
    right = f"{counts['right']} of {len(asked)} ({counts['right'] / len(asked):.0%})"
    return [right, counts["wrong"], counts["none"], sum(firsts), f"{median(tokens):.0f}"]


def fixed_tokens(model: ChatModel, prompts: Sequence[Prompt]) -> int:
    """Return the tokens of what all these prompts share, the chat template included."""
    system, user = (message["content"] for message in prompts[0].messages)
    shared = [line for line in user.splitlines() if all(line in one.text.splitlines() for one in prompts)]
    return model.reply(Prompt.of("answer", system, _LABELS + "\n".join(shared), strict_object())).prompt_tokens


def main(model: ChatModel, cases: Sequence[Case], crowd: int) -> None:
    def asked(make: Callable[[Case, bool, int], Prompt]) -> list[tuple[Case, Prompt]]:
        return [(case, make(case, swapped, crowd)) for case in cases for swapped in (False, True)]

    both = {"The engine's": asked(engine_prompt), "The newest seven" if crowd else "Plain": asked(plain_prompt)}
    rows = ([name, *score(model, some)] for name, some in both.items())
    print_rows(["Prompt", "Right", "Wrong", "No choice", "First option", "Median tokens"], rows)
    print("Fixed tokens:", fixed_tokens(model, [prompt for _, prompt in both["The engine's"]]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", required=True)
    parser.add_argument("--trades", choices=("tuning", "aside", "practice"), help="take only these trades")
    parser.add_argument("--crowd", type=int, default=0, help="ordinary things around each deciding fact")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth case")
    options = parser.parse_args()
    cases = {None: CASES, "tuning": TUNING, "aside": ASIDE, "practice": PRACTICE}[options.trades]
    main(ChatModel(options.model, options.url, timeout=600), cases[:: options.every], options.crowd)
