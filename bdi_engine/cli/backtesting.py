"""The command `bdi backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import Now, Store, Timezone, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.reporting import Format, Output
from bdi_engine.cli.stores import find_store, open_existing
from bdi_engine.cli.streams import note, prints_as_messages, say
from bdi_engine.cli.tables import show_sheet


def backtest(
    agent_file: Annotated[Path, typer.Argument(metavar="AGENT", help="The other version.", show_default=False)],
    since: Annotated[str | None, option("--from", metavar="TIME", help="When the other version takes over.")] = None,
    until: Annotated[str | None, option("--to", metavar="TIME", help="When to stop. A date counts whole.")] = None,
    format: Format = None,
    output: Output = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """List what another version would have done differently.

    It goes through the recorded loads, answers and runs in a scratch store. No action is called, no model is asked,
    and the store is not changed.
    """
    folder, exists = find_store(store, agent_file)
    progress = Progress("Reading")
    with open_existing(folder if exists else store, now, timezone, read_only=True, progress=progress) as agent:
        with prints_as_messages(), progress:
            result = agent.backtest(agent_file, since=since, until=until)
        if output or format not in (None, "table"):
            show_sheet(result, format, output)
        elif result:
            show_sheet(result.brief, None, None)
        else:
            say(result)
    for remark in result.notes:
        note(remark)
