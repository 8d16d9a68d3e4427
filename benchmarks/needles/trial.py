"""Hide needles one after another in one agent's world, and see what its model is sent."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bdi_engine import Agent
from bdi_engine.attention.compression import tokens_in
from bdi_engine.attention.wording import PromptWording
from bdi_engine.beliefs.hub_index import HubIndex
from bdi_engine.deliberation import choice
from bdi_engine.deliberation.workspace import attend
from bdi_engine.testing import ScriptedModel
from benchmarks.invoices import HEAD, NOW
from benchmarks.needles.haystack import AGENT, Haystack
from benchmarks.needles.kinds import Case, Kind


@dataclass
class Results:
    found: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))  # by kind
    among_newest: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    in_everything: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    tokens: list[int] = field(default_factory=list)
    newest_tokens: list[int] = field(default_factory=list)
    everything_tokens: int = 0
    loading: list[float] = field(default_factory=list)  # seconds
    indexing: list[float] = field(default_factory=list)  # as part of that


def timed(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    def timing(*arguments: Any, **options: Any) -> Any:
        began = time.process_time()
        result = function(*arguments, **options)
        seconds.append(time.process_time() - began)
        return result

    return timing


class Trial:
    """On disk, the store is opened anew for each run, as a command would, so that the gate finds nothing cached."""

    def __init__(self, folder: Path, size: int, *, on_disk: bool, seed: int = 1) -> None:
        (folder / "agent.ttl").write_text(AGENT, encoding="utf-8")
        self._folder, self._on_disk = folder, on_disk
        self._hay, self._model = Haystack(size, seed), ScriptedModel(lambda prompt: "Reject")
        self.agent, self.results = self._open(), Results()
        loads = list(self._hay.loads())
        with patch.object(HubIndex, "_follow", timed(HubIndex._follow, self.results.indexing)):
            for source, turtle in loads:
                timed(self._load, self.results.loading)(source, turtle)
        self.agent.run()
        self._hay_text = "".join(turtle for _, turtle in loads)
        self.results.everything_tokens = tokens_in([self._hay_text])

    def play(self, kind: Kind) -> None:
        """Settled disputes stay in the world, and come back as episodes."""
        hay, results = self._hay, self.results
        supplier = kind.supplier or hay.dice.choice(hay.small)
        disputes = [hay.dispute(supplier) for _ in range(kind.disputes)]
        needle = kind.hide(Case(hay, disputes[0][1], supplier, hay.text()))
        loads = [
            ("needle", needle.turtle),
            ("traffic", hay.traffic() + "".join(hay.clutter(name, order) for name, order, _ in disputes)),
            (f"dispute-{disputes[0][0]}", "".join(turtle for *_, turtle in disputes)),
        ]
        for source, turtle in [*loads[1:], loads[0]] if kind.is_newest else loads:
            self._load(source, turtle)
        newest, needles = self._newest(7), self._newest(130)
        if self._on_disk:
            self.agent.close()
            self.agent = self._open()
        prompts = self._run(results.seconds[kind.title])
        if len(prompts) != kind.disputes:
            raise SystemExit(f"Wrong answer: {len(prompts)} questions for {kind.disputes} disputes.")
        for prompt in prompts:
            results.found[kind.title].append(all(sign in prompt for sign in needle.signs))
            results.among_newest[kind.title].append(all(sign in newest for sign in needle.signs))
            results.in_everything[kind.title].append(all(s in needles or s in self._hay_text for s in needle.signs))
            results.tokens.append(tokens_in([prompt]))
        results.newest_tokens.append(tokens_in([newest]))

    def _run(self, seconds: list[float]) -> list[str]:
        self._model.prompts.clear()
        with patch.object(choice, "attend", timed(attend, seconds)):
            self.agent.run()
        # A question is asked again if another's answer has changed what it showed. The last asking counts.
        return list(
            {prompt.text.partition("For: ")[2].split()[0]: prompt.text for prompt in self._model.prompts}.values()
        )

    def _newest(self, count: int) -> str:
        mind = self.agent._mind
        with mind.reading():
            last = mind.record.header["counts"]["belief"]
            held = (mind.beliefs.held(mind.record.node(f"belief-{number}")) for number in range(last, last - count, -1))
            return self._text_of(statement for belief in held for statement in belief.statements)

    def _text_of(self, statements: Any) -> str:
        return PromptWording({}, UTC, lambda term: None).statements(statements)

    def _load(self, source: str, turtle: str) -> None:
        if turtle:
            self.agent.load(text=HEAD + turtle, source=source)
        elif any(known.name == source for known in self.agent.sources()):
            self.agent.forget(source)

    def _open(self) -> Agent:
        store = self._folder / ".bdi" if self._on_disk else None
        return Agent(self._folder / "agent.ttl", store=store, now=NOW, model=self._model)
