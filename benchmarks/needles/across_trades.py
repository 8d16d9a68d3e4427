"""Does the deciding belief reach the prompt in worlds of other trades? Beside BM25 and an embedding model.

python -m benchmarks.needles.across_trades [--worlds tuned|unseen|causes] [--embedder FOLDER]
"""

import argparse
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from math import hypot
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bdi_engine import Agent
from bdi_engine.attention.compression import tokens_in
from bdi_engine.deliberation import choice
from bdi_engine.deliberation.embedding import Embedder, LocalEmbedder
from bdi_engine.deliberation.workspace import attend
from bdi_engine.testing import Prompt, ScriptedModel
from benchmarks.needles import causes, held_out, more_trades, trades
from benchmarks.needles.builder import NOW, World
from benchmarks.needles.trial import timed
from benchmarks.table import print_rows

_SLOTS = 7


def last_prompt(world: World, *, looks: bool = False, embedder: Embedder | None = None) -> str:
    """Return what the model is sent. One that `looks` searches each group in turn for the words of the guidance."""
    guidance = re.findall('eng:guidance "(.*)"', world.agent)[0]
    longest = " ".join(sorted(re.findall(r"\w+", guidance), key=len)[-8:])

    def answer(prompt: Prompt) -> str | dict[str, str]:
        if looks and "look_at" in prompt.schema["properties"]:
            return {"choice": "wait", "look_at": f"group {len(model.prompts)}", "look_for": longest}
        return world.right

    model = ScriptedModel(answer)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "agent.ttl")).write_text(world.agent, encoding="utf-8")
        with Agent(file, now=NOW, model=model, embedder=embedder) as agent:
            for source, turtle in world.loads:
                agent.load(text=turtle, source=source)
            agent.run()
    return model.prompts[-1].text


def retrieved(world: World, rank: Callable[[str, Sequence[str]], Sequence[int]]) -> str:
    """Return the case, and the beliefs that best match it with the guidance and the options."""
    beliefs = [line for _, turtle in world.loads for line in turtle.splitlines() if line.startswith("ex:")]
    (case,) = (line for line in beliefs if line.startswith(f"ex:{world.subject} "))
    beliefs.remove(case)
    asked = " ".join([*re.findall('(?:eng:guidance|rdfs:label) "(.*)"', world.agent), case])
    best = rank(_as_words(asked), list(map(_as_words, beliefs)))[: _SLOTS - 1]
    return "\n".join([case, *(beliefs[place] for place in best)])


def _as_words(turtle: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r'\b(?:ex|rdfs):|\^\^xsd:\w+|"', "", turtle))


def by_bm25(query: str, texts: Sequence[str]) -> list[int]:
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        index.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        words = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", query))))
        return [place for (place,) in index.execute("SELECT rowid FROM texts(?) ORDER BY rank", (words,))]


def by_meaning(embedder: Embedder, query: str, texts: Sequence[str]) -> list[int]:
    asked, *vectors = embedder.embed([query, *texts])
    nearness = [sum(map(float.__mul__, asked, vector)) / hypot(*vector) for vector in vectors]
    return sorted(range(len(texts)), key=lambda place: -nearness[place])


def main(worlds: Sequence[World], embedder: Embedder | None) -> None:
    seconds: list[float] = []
    with patch.object(choice, "attend", timed(attend, seconds)):
        prompts = {world.name: last_prompt(world) for world in worlds}
    methods: dict[str, Callable[[World], str]] = {
        "Gate": lambda world: prompts[world.name],
        "and looking closer": lambda world: last_prompt(world, looks=True),
        "BM25": lambda world: retrieved(world, by_bm25),
    }
    if embedder:
        methods["Gate with embeddings"] = lambda world: last_prompt(world, embedder=embedder)
        methods["Embeddings alone"] = lambda world: retrieved(world, lambda *both: by_meaning(embedder, *both))
    found = [[world.reached(method(world)) for method in methods.values()] for world in worlds]
    rows = [[w.name, w.kind, w.links, *("yes" * one for one in hits)] for w, hits in zip(worlds, found, strict=True)]
    totals = [f"{sum(column)}/{len(worlds)}" for column in zip(*found, strict=True)]
    print_rows(["World", "Kind", "Links", *methods], [*rows, ["All", "", "", *totals]])
    tokens = [tokens_in([prompt]) for prompt in prompts.values()]
    print(f"The gate: median {median(seconds) * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms.")
    print(f"The prompt: median {median(tokens):,.0f} tokens, largest {max(tokens):,}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    sources = {"tuned": [*trades.WORLDS, *more_trades.WORLDS], "unseen": held_out.WORLDS, "causes": causes.WORLDS}
    parser.add_argument("--worlds", choices=list(sources), default="unseen")
    parser.add_argument("--embedder", help="a folder with the ONNX form of a model such as all-MiniLM-L6-v2")
    options = parser.parse_args()
    main(sources[options.worlds], LocalEmbedder(options.embedder) if options.embedder else None)
