"""Commands go to a log file in the working directory, where a real controller would speak to the building."""

from bdi_engine import action


def send(command: str) -> None:
    with open("commands.log", "a", encoding="utf-8") as log:
        print(command, file=log)


# Setting a damper to the same position twice does no harm, so these may be called again after a crash.
@action(idempotent=True)
def open_damper(zone: str) -> None:
    send(f"damper {zone} 100")


@action(idempotent=True)
def restore_damper(zone: str, usual: int) -> None:
    send(f"damper {zone} {usual}")


@action
def page(zone: str) -> None:
    send(f"page {zone}")
