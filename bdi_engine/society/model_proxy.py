"""Lets Ray workers reach the model gateway, which stays with the model and its key in the society's process."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from bdi_engine.deliberation.model import Model, ModelError, ModelUnreachableError, Prompt, Reply
from bdi_engine.society.model_gateway import ModelGateway

_MOST_WAITING = 100_000


class ModelProxy:
    """A Ray actor that relays calls, since an actor can call another but not the process that started them."""

    def __init__(self) -> None:
        self._calls: asyncio.Queue[tuple[int, Prompt]] = asyncio.Queue()
        self._answers: dict[int, asyncio.Future[object]] = {}
        self._numbers = count()

    async def ask(self, prompt: Prompt) -> object:
        number = next(self._numbers)
        self._answers[number] = answer = asyncio.get_running_loop().create_future()
        self._calls.put_nowait((number, prompt))
        return await answer

    async def next_call(self) -> tuple[int, Prompt]:
        return await self._calls.get()

    async def answer(self, number: int, answer: object) -> None:
        self._answers.pop(number).set_result(answer)


@dataclass(frozen=True)
class _RemoteModel:
    """The model as a worker sees it."""

    name: str
    at_once: int | None
    proxy: Any

    def reply(self, prompt: Prompt) -> Reply:
        try:
            answer: Reply | ModelError = ray.get(self.proxy.ask.remote(prompt))
        except RayError as error:
            raise ModelUnreachableError(f"The line to the model is down ({type(error).__name__}).") from None
        if isinstance(answer, ModelError):
            raise answer
        return answer


@contextmanager
def remote_model(gateway: ModelGateway) -> Iterator[Model]:
    """Yield a model that can be handed to workers. No thread uses Ray afterwards, which would start it again."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    actor: Any = ray.remote(ModelProxy)
    proxy = actor.options(num_cpus=0, max_concurrency=_MOST_WAITING, scheduling_strategy=here).remote()
    lock, over = threading.Lock(), threading.Event()

    def answer(number: int, prompt: Prompt) -> None:
        try:
            result: Reply | ModelError = gateway.reply(prompt)
        except ModelError as error:
            result = error
        except Exception as error:  # of a user's own model class; the worker must not wait for ever
            result = ModelError(f"The model raised {type(error).__name__}: {error}")
        with lock:
            if not over.is_set():
                proxy.answer.remote(number, result)

    def serve() -> None:
        with suppress(RayError):
            while True:
                threading.Thread(target=answer, args=ray.get(proxy.next_call.remote()), daemon=True).start()

    serving = threading.Thread(target=serve, name="bdi-model-proxy", daemon=True)
    serving.start()
    try:
        yield _RemoteModel(gateway.name, gateway.at_once, proxy)
    finally:
        with lock:
            over.set()
        ray.kill(proxy)
        serving.join()
