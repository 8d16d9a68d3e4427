"""`converse`: let several agents talk about a topic."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from bdi_engine.cli.options import Now, Timezone, from_here, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import find_store, open_agent, open_existing
from bdi_engine.cli.streams import Exit, data_output, note, prints_as_messages, say
from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import InputError, need_extra
from bdi_engine.explain.english import clipped, quoted
from bdi_engine.journal.folder import holds_store
from bdi_engine.rdf.plain_text import read_plain_text

_MOST_BYTES = 5_000_000  # of a file of topics


def converse(
    agent_files: Annotated[
        list[Path],
        typer.Argument(metavar="AGENT...", help="Agent files, in the order of speaking.", show_default=False),
    ],
    mode: Annotated[str, option(metavar="MODE", help="debate, collaborate, or one of your own.")],
    model: Annotated[
        str, option(metavar="NAME", envvar="BDI_MODEL", help="The model, at OPENAI_BASE_URL, for all agents.")
    ],
    topic: Annotated[
        list[str] | None, option(metavar="TEXT", help="What to talk about. Repeat it for a batch.")
    ] = None,
    topics: Annotated[Path | None, typer.Option(metavar="FILE", help="A batch of topics, one on each line.")] = None,
    templates: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of your own prompts and modes.")
    ] = None,
    at_once: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="How many topics run together.")] = 4,
    calls_per_minute: Annotated[int, typer.Option(metavar="N", min=1, help="The model's rate limit, in all.")] = 60,
    output_format: Annotated[
        Literal["text", "json", "turtle"], typer.Option("--format", case_sensitive=False, help="The output format.")
    ] = "text",
    stores: Annotated[
        list[Path] | None, typer.Option("--store", metavar="DIR", help="Once for each agent. Default: beside its file.")
    ] = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Let agents debate or collaborate, each from its own beliefs."""
    need_extra("converse", "poml")
    from bdi_engine.conversation.conversing import check_cast, checked_topics, converse
    from bdi_engine.deliberation.limits import Traffic

    wanted = checked_topics([*(topic or ()), *(_topics_in(topics) if topics else ())])
    check_cast([read_agent(file).definition for file in agent_files])
    folders = stores or [_store_of(file, agent_files) for file in agent_files]
    if len({folder.resolve() for folder in folders}) != len(agent_files) or len(folders) != len(agent_files):
        raise InputError("Each speaker has a store of its own. Give --store once for each agent, in the same order.")
    with prints_as_messages(), Progress("Preparing") as progress, ExitStack() as stack:
        agents = [
            stack.enter_context(open_agent(folder, now, timezone, agent_file=file))
            for file, folder in zip(agent_files, folders, strict=True)
        ]
        traffic = Traffic(at_once, calls_per_minute)
        transcript = converse(
            agents,
            wanted,
            mode=mode,
            model=model,
            templates=templates,
            at_once=at_once,
            traffic=traffic,
            progress=progress,
        )
    if output_format == "text":
        say(transcript)
    else:
        with data_output() as stream:
            stream.write(f"{transcript.render(output_format).rstrip()}\n".encode())
        if broken := [conversation for conversation in transcript.conversations if conversation.broke_off]:
            more = f" So did {len(broken) - 1:,} more." if broken[1:] else ""
            note(f"The conversation on {quoted(clipped(broken[0].topic))} broke off: {broken[0].broke_off}{more}")
    if first := next((turn for conversation in transcript.conversations for turn in conversation.turns), None):
        name, store = first.iri.rpartition(":")[2], shlex.quote(from_here(folders[0]))
        each = ", ".join(f"{who} in {from_here(at)}" for who, at in zip(transcript.speakers, folders, strict=True))
        note(f"Each turn is in its speaker's store ({each}). To explain the first: bdi explain {name} --store {store}")
    return Exit.AT_REST if transcript.ok else Exit.PROBLEMS


def _topics_in(file: Path) -> list[str]:
    return [line for line in read_plain_text(file, _MOST_BYTES).splitlines() if line.strip()]


def _store_of(file: Path, all_files: list[Path]) -> Path:
    """Return a speaker's store: the one that `bdi run` would use if it is this agent's, else one beside its file."""
    named, beside = file.parent / f".bdi-{file.stem}", file.parent / ".bdi"
    if os.path.isdir(named):
        return named
    agent = read_agent(file).definition.agent
    for folder in dict.fromkeys((find_store(None, file)[0], beside)):
        if _owner_of(folder) == agent:
            return folder
    is_shared = sum(other.parent.resolve() == file.parent.resolve() for other in all_files) > 1
    return named if is_shared or _owner_of(beside) else beside


def _owner_of(folder: Path) -> str | None:
    if not holds_store(folder):
        return None
    with open_existing(folder, None, "UTC", read_only=True) as agent, agent.mind.reading():
        return definition.agent if (definition := agent.mind.versions.current) else None
