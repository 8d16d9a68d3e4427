"""Ray actors, each of which hosts many members. One that dies is replaced, and its visits are made again."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from bdi_engine.deliberation.model import Model
from bdi_engine.rdf.terms import Term
from bdi_engine.society.host import Host, Settings
from bdi_engine.society.turns import Turn, Visit

_BATCH = 50  # visits in one call to a worker
_MOST_DEATHS = 3  # of workers, during one member's turn


class Worker:
    """A Ray actor around one `Host`."""

    def __init__(self, settings: Settings, model: Model | None, folder: str, home: str | None) -> None:
        # Actions find the folders that they would find in one process. Ray has started by now, and is done with HOME.
        os.chdir(folder)
        if home:
            os.environ["HOME"] = home
        self._host = Host(settings, model)

    def visit(self, visits: list[Visit]) -> list[Turn]:
        return list(self._host.visit(visits))

    def close(self) -> None:
        self._host.close()


class Workers:
    """Spreads the members over Ray actors, each member always to the same one."""

    def __init__(
        self, members: list[Term], count: int | None, settings: Settings, model: Model | None, home: str | None
    ) -> None:
        count = min(count or max(int(ray.cluster_resources().get("CPU", 1)), 1), len(members))
        self._places = {member: number % count for number, member in enumerate(members)}
        self._arguments = (settings, model, os.getcwd(), home)
        self._workers = [self._start_worker() for _ in range(count)]
        self._stopping = False

    def visit(self, visits: Sequence[Visit]) -> Iterator[Turn]:
        shares: list[list[Visit]] = [[] for _ in self._workers]
        for visit in visits:
            shares[self._places[visit.spec.iri]].append(visit)
        queues = [deque((share[at : at + _BATCH], 0) for at in range(0, len(share), _BATCH)) for share in shares]
        under_way: dict[Any, tuple[int, list[Visit], int]] = {}

        def go_on(place: int) -> None:
            if queues[place] and not self._stopping:
                batch, deaths = queues[place].popleft()
                under_way[self._workers[place].visit.remote(batch)] = (place, batch, deaths)

        for place in range(len(queues)):
            go_on(place)
        while under_way:
            (call,), _ = ray.wait(list(under_way))
            place, batch, deaths = under_way.pop(call)
            try:
                yield from ray.get(call)
            except RayError as error:
                ray.kill(self._workers[place])
                self._workers[place] = self._start_worker()
                if deaths + 1 < _MOST_DEATHS:  # one at a time, in case one member is the cause
                    queues[place].extendleft(([visit], deaths + 1) for visit in batch)
                else:
                    cause = error.cause if isinstance(error, RayTaskError) else str(error).strip().splitlines()[-1]
                    yield Turn(batch[0].spec.iri, failure=f"Its worker failed {_MOST_DEATHS} times: {cause}")
            go_on(place)

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        """Close the workers, and return once the stores are free."""
        closings = [worker.close.remote() for worker in self._workers]
        try:
            ray.wait(closings, num_returns=len(closings))
        finally:
            for worker in self._workers:
                ray.kill(worker)

    def _start_worker(self) -> Any:
        """Start an actor. It reserves almost no CPU, so that other nodes have room for the workers of a lost one."""
        actor: Any = ray.remote(num_cpus=0.01, scheduling_strategy="SPREAD")(Worker)
        return actor.remote(*self._arguments)
