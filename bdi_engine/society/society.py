"""A society, as a program uses it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from bdi_engine.agent import Agent, PathLike, Prepared
from bdi_engine.changes import note_change
from bdi_engine.errors import InputError, need_extra
from bdi_engine.intentions.call_log import has_made_calls
from bdi_engine.progress import Progress, no_progress
from bdi_engine.rdf.names import printable
from bdi_engine.record.clock import Clock, Time
from bdi_engine.society.host import Host, Settings
from bdi_engine.society.model_gateway import Limits, ModelGateway
from bdi_engine.society.report import SocietyReport, Tally
from bdi_engine.society.rounds import Hosts, Rounds
from bdi_engine.society.society_file import read_society_file

if TYPE_CHECKING:
    from bdi_engine.deliberation.model import Model

MEMORY = 500  # megabytes


class Society:
    """The agents that a society file names. Each has a store in `stores`, by default a folder beside the file.

    `now`, `timezone`, `model` and `progress` are those of `Agent`. The members share the limits on the model.
    Each process keeps stores open between turns in about `memory` megabytes. No store is open between runs.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        stores: PathLike | None = None,
        now: Time | None = None,
        timezone: str | tzinfo | None = None,
        model: str | Model | None = None,
        calls_per_minute: int | None = None,
        max_calls: int = Limits.calls,
        max_tokens: int = Limits.tokens,
        memory: int = MEMORY,
        progress: Progress | None = None,
    ) -> None:
        self._society_file = read_society_file(Path(file))
        self.stores = Path(file).parent / "stores" if stores is None else Path(stores)
        Clock(timezone, now)  # refuses a mistake in them
        self._settings = Settings(self.stores.absolute(), now, timezone, memory)
        if memory < 0:
            raise InputError("The memory for open stores is a number of megabytes, from 0 up.")
        if min(max_calls, max_tokens, 1 if calls_per_minute is None else calls_per_minute) < 1:
            raise InputError("A limit on the model's calls or tokens must be at least 1.")
        if isinstance(model, str):
            from bdi_engine.deliberation.chat import ChatModel

            model = ChatModel(model)
        self._model, self._limits = model, Limits(calls_per_minute, max_calls, max_tokens)
        self._progress = progress or no_progress
        self._rounds: Rounds | None = None
        self._stopping = False

    @property
    def members(self) -> list[str]:
        return [spec.name for spec in self._society_file.specs.values()]

    def agent(self, name: str) -> Agent:
        """Open one member, to query it, load data or approve something. Close it before a run."""
        spec, settings = self._society_file.named(name), self._settings
        return Agent(spec.agent_file, store=settings.stores / spec.name, now=settings.now, timezone=settings.zone)

    def run(
        self,
        *,
        ray: bool = False,
        ray_address: str | None = None,
        workers: int | None = None,
        discard_unknown: bool = False,
    ) -> SocietyReport:
        """Let every member act, and carry messages until none is left.

        With `ray`, the members are spread over `workers` actors: on the cluster at `ray_address`, else on the one that
        this process has joined, else on a local one that keeps to loopback.
        """
        if workers is not None and (workers < 1 or not (ray or ray_address)):
            raise InputError("The number of workers is at least 1, and goes only with Ray (--ray).")
        if self.stores.exists() and not self.stores.is_dir():
            raise InputError(f"The stores cannot go in {self.stores}, which is not a folder.")
        self._refuse_renamed_members()
        tally, self._stopping = Tally(self._society_file, self.stores), False
        gateway = ModelGateway(self._model, self._limits, len(self._society_file.specs)) if self._model else None
        with self._on_ray(gateway, ray_address, workers) if ray or ray_address else self._here(gateway) as hosts:
            self._rounds = Rounds(self._society_file, hosts, tally, self._progress, discard=discard_unknown)
            self._rounds.stopping = self._stopping
            self._rounds.run(gateway)
        return tally.report(stopped=self._rounds.stopping)

    def stop(self) -> None:
        """Make a run end early, leaving no call in doubt. Safe from a signal handler or a thread."""
        self._stopping = True
        if self._rounds:
            self._rounds.stop()

    @property
    def _agent_files(self) -> list[Path]:
        return sorted({spec.agent_file for spec in self._society_file.specs.values()})

    def _refuse_renamed_members(self) -> None:
        """Refuse to run if a member seems renamed: with an empty store it would make its calls again."""
        others = sorted({file.stem for file in self.stores.glob("*.calls")}.difference(self.members))
        gone = next((name for name in others if has_made_calls(self.stores / name)), None)
        if gone and (new := next((name for name in self.members if not (self.stores / name).exists()), None)):
            raise InputError(
                f"{new} has no store yet, and {printable(gone)}, which has made calls, is no longer a member. If it "
                f"was renamed, those calls would be made again: give it its old name back. If {new} is another agent, "
                f"move {printable(str(self.stores / gone))}.calls out of that folder."
            )

    @contextmanager
    def _here(self, gateway: ModelGateway | None) -> Iterator[Hosts]:
        with closing(Host(self._settings, gateway)) as host:
            for agent_file in self._agent_files:
                host.prepare(agent_file)
            yield host

    @contextmanager
    def _on_ray(self, gateway: ModelGateway | None, address: str | None, workers: int | None) -> Iterator[Hosts]:
        need_extra("ray", "ray")
        from bdi_engine.society.cluster import joined

        for agent_file in self._agent_files:
            Prepared(agent_file)
        self._progress("Starting Ray", 0, 0)
        with joined(address) as home:
            from bdi_engine.society.model_proxy import remote_model
            from bdi_engine.society.workers import Workers

            members = list(self._society_file.specs)
            with (
                remote_model(gateway) if gateway else nullcontext() as line,
                closing(Workers(members, workers, self._settings, line, home)) as hosts,
            ):
                note_change()  # the workers commit in processes of their own
                yield hosts
