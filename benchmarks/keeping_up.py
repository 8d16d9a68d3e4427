"""How soon a live agent decides 20 incidents with a model that takes 1 s: python -m benchmarks.keeping_up

The incidents are on 8 services of one cluster, and come in over 2 s. In the busy world, every service reports its error
rate twice a second, and 5 more alerts come each second. A note that should change the first incident's decision comes
while the model thinks about it.
"""

import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from bdi_engine import Agent
from bdi_engine.testing import Prompt, ScriptedModel
from benchmarks.measures import expect

INCIDENTS, SERVICES, LATENCY, TICK, GIVE_UP = 20, 8, 1, 0.1, 120
PREFIXES = """@prefix : <https://example.org/ops#> . @prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
AGENT = """:Responder a bdi:Agent .
:Triage a bdi:Goal ; eng:forEach "?incident" ; eng:when "?incident a :Incident ; :affects ?service" ;
    eng:achieved "?incident :handled ?how" ;
    eng:guidance "Page someone if over 5% of requests fail, unless the work was planned. Else file a ticket." .
:Page a bdi:Plan ; bdi:addresses :Triage ; eng:tasks ( [ eng:assert "?incident :handled :Paged" ] ) .
:Ticket a bdi:Plan ; bdi:addresses :Triage ; eng:tasks ( [ eng:assert "?incident :handled :Filed" ] ) ."""
NOTE = "Expected during tonight's database migration."


def alert(name: str, incident: int) -> str:
    return f':{name} a :Alert ; :partOf :I{incident} ; :at "{datetime.now(UTC).isoformat()}"^^xsd:dateTime .'


def loads(*, is_busy: bool) -> Iterator[list[tuple[str, str]]]:
    """Yield the sources to load at each tick, with their text."""
    dice, rates = random.Random(1), [0.08 + service / 100 for service in range(SERVICES)]
    for tick in count():
        due = []
        if tick % 5 == 0 and (is_busy or not tick):
            rates = [rate * dice.uniform(0.97, 1.03) for rate in rates]
            due.append(("metrics", "".join(f":S{n} :errorRate {rate:.4f} ." for n, rate in enumerate(rates))))
        if tick < INCIDENTS:
            said = f':I{tick} a :Incident ; :affects :S{tick % SERVICES} ; :title "Errors on route {tick}" .'
            due.append((f"incident {tick}", said + alert(f"First{tick}", tick)))
        if tick == 5:
            due.append(("chat", f':Note :about :I0 ; :text "{NOTE}" .'))
        if is_busy and tick % 2:
            due.append((f"alert {tick}", alert(f"Alert{tick}", dice.randrange(min(tick, INCIDENTS)))))
        yield due


def trial(file: Path, cites: Callable[[Prompt], tuple[str, ...]], *, is_busy: bool) -> str:
    def answer(prompt: Prompt) -> dict[str, object]:
        time.sleep(LATENCY)
        return {"choice": "Ticket" if NOTE in prompt.text else "Page", "cites": cites(prompt)}

    model, answered = ScriptedModel(answer), threading.Event()
    with Agent(file, model=model) as agent:
        agent.on_answer = answered.set
        agent.load(text=PREFIXES + "".join(f":S{n} :runsOn :Cluster ." for n in range(SERVICES)), source="inventory")
        began, stream, ticks = time.monotonic(), loads(is_busy=is_busy), 0
        while (seconds := time.monotonic() - began) < GIVE_UP:
            while ticks * TICK <= seconds:
                ticks += 1
                for source, text in next(stream):
                    agent.load(text=PREFIXES + text, source=source)
            answered.clear()
            if not agent.step().asking and ticks >= INCIDENTS:
                break
            answered.wait(max(began + ticks * TICK - time.monotonic(), 0))
        seconds = time.monotonic() - began
        handled = {row.i[-3:].strip("#"): row.how for row in agent.query("SELECT * { ?i :handled ?how }")}
        expect(handled.get("I0", "Filed").endswith("Filed"), "an answer was used although the note had come")
        return f"{len(handled)} | {seconds:.1f} | {len(model.prompts)}"


def main() -> None:
    print("| World | The model cites | Decided | Seconds | Calls |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "agent.ttl")).write_text(PREFIXES + AGENT, encoding="utf-8")
        print(f"| quiet | the incident | {trial(file, lambda prompt: prompt.beliefs[:1], is_busy=False)} |", flush=True)
        print(f"| busy | the incident | {trial(file, lambda prompt: prompt.beliefs[:1], is_busy=True)} |", flush=True)
        print(f"| busy | all that it sees | {trial(file, lambda prompt: prompt.beliefs, is_busy=True)} |")


if __name__ == "__main__":
    main()
