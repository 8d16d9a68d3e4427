"""What the end of an attempt at a call means for each of its items: done, refused, or in doubt."""

from bdi_engine.definition.actions import ActionFailed, results_of
from bdi_engine.intentions.dispatcher import Ending
from bdi_engine.journal.schema import Resolution

_REFUSED_AGAIN = "; a repeat was refused, which says nothing of that attempt"


def outcomes_of(ending: Ending) -> list[Resolution | str]:
    """Return for each item what an attempt has settled, or else why the call is in doubt."""
    call, name, count = ending.call, ending.call.action.name, len(ending.call.items)
    if ending.known:
        return ending.known
    if not ending.outcome:
        return [f"{name} did not return within its time limit of {call.action.policy.timeout:g} s"] * count
    if isinstance(error := ending.outcome.exception(), ActionFailed):
        if call.doubt is None and not (ending.is_late and call.action.policy.idempotent):
            return [_refusal(name, error)] * count
        return [
            (call.doubt or "").partition(_REFUSED_AGAIN)[0] + f"{_REFUSED_AGAIN}: {error}".removesuffix(": ")
        ] * count
    if error and not (ending.is_late or _is_the_actions_own(error)):
        raise error
    if error:
        return [f"{name} raised {type(error).__name__}: {error}".removesuffix(": ")] * count
    call.pauses, returned = [], ending.outcome.result()  # if it is of no use, a repeat would return the same
    if not call.action.policy.batch or returned is None:
        return [_result(name, returned)] * count
    if not (isinstance(returned, list | tuple) and len(returned) == count):
        return [f"{name} returned, but not None or a list with an entry for each item ({count:,})"] * count
    return [_refusal(name, one) if isinstance(one, ActionFailed) else _result(name, one) for one in returned]


def storable_text(text: str) -> str:
    """Return text cut if it is long, and without the lone surrogates that an exception may hold."""
    if len(text) > 2000:
        text = f"{text[:2000]}... (cut: {len(text) - 2000:,} more characters)"
    return text.encode(errors="replace").decode()


def _is_the_actions_own(error: BaseException) -> bool:
    """Return whether an exception means that the action broke off, and not that the program is to stop."""
    from asyncio import CancelledError  # slow to import, and most runs never need it

    return isinstance(error, Exception | SystemExit | CancelledError)


def _refusal(name: str, error: ActionFailed) -> Resolution:
    return {"done": False, "results": {}, "refusal": storable_text(f"{name} refused: {error}".removesuffix(": "))}


def _result(name: str, returned: object) -> Resolution | str:
    try:
        return {"done": True, "results": results_of(returned)}
    except ValueError as fault:
        return f"{name} returned, but {fault}"
