"""`mcp`: offer the agent to an assistant, over the Model Context Protocol."""

from typing import Annotated

from bdi_engine.cli.options import LiveAgentFile, MemoryLimit, Model, Now, SizeLimit, Store, TimeLimit, Timezone, flag
from bdi_engine.cli.running import stopping_on_interrupt
from bdi_engine.cli.stores import check_usual_store, find_store, note_skipped_imports, open_agent
from bdi_engine.cli.streams import prints_as_messages
from bdi_engine.errors import need_extra
from bdi_engine.live.limits import Limits
from bdi_engine.record.clock import Clock


def mcp(
    agent_file: LiveAgentFile = None,
    allow_approve: Annotated[bool, flag("--allow-approve", "Let the assistant approve and reject.")] = False,
    allow_resolve: Annotated[bool, flag("--allow-resolve", "Let the assistant resolve calls and retry.")] = False,
    model: Model = None,
    time_limit: TimeLimit = Limits.seconds,
    memory_limit: MemoryLimit = Limits.memory,
    size_limit: SizeLimit = Limits.size,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Offer the agent's tools to an AI assistant, over MCP.

    The assistant starts this command, and talks to it on standard input and output.
    """
    need_extra("mcp", "mcp")
    from bdi_engine.server.mcp.protocol import serve
    from bdi_engine.server.mcp.tool_handler import ToolHandler

    check_usual_store(store, now, agent_file)
    folder, limits = find_store(store, agent_file)[0].absolute(), Limits(time_limit, memory_limit, size_limit)
    handler = ToolHandler(folder, agent_file.absolute() if agent_file else None, Clock(timezone, now), model, limits)
    if agent_file:
        with prints_as_messages(), open_agent(folder, now, timezone, agent_file, model=model) as agent:
            note_skipped_imports(agent)
            agent.sources()  # any read brings in the agent file, whose prefixes and goals the tools need
    with stopping_on_interrupt(handler.stop, "SIGTERM", "SIGHUP"):
        serve(handler, approving=allow_approve, resolving=allow_resolve)
