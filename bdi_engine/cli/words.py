"""The commands that record a person's word, for the next run to act on."""

from typing import Annotated

from bdi_engine.cli.options import Now, Store, Thing, Timezone, argument, flag, option, settings
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import say
from bdi_engine.errors import InputError
from bdi_engine.live.values import resolve_as_typed

By = Annotated[str | None, option(metavar="NAME", help="Whose word this is. Default: your login name.")]
Reason = Annotated[str | None, option(metavar="TEXT", help="Why, for the record.")]


def decide(
    thing: Thing,
    plan: Annotated[str, argument("PLAN", "One of the options that `bdi status` lists.")],
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Choose a plan in place of a model."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.decide(thing, plan, by=by, reason=reason)
    say(recorded)


def approve(
    thing: Thing,
    fingerprint: Annotated[
        str | None, option(metavar="TEXT", help="From `status --format json`. Refuse if the calls have changed since.")
    ] = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Allow the plan and the calls that `status` shows."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.approve(thing, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def reject(
    thing: Thing, by: By = None, reason: Reason = None, store: Store = None, now: Now = None, timezone: Timezone = "UTC"
) -> None:
    """Remove the option that waits for approval."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.reject(thing, by=by, reason=reason)
    say(recorded)


def retry(
    thing: Thing, by: By = None, reason: Reason = None, store: Store = None, now: Now = None, timezone: Timezone = "UTC"
) -> None:
    """Give a failed or unconfirmed desire another try."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.retry(thing, by=by, reason=reason)
    say(recorded)


def resolve(
    thing: Thing,
    done: Annotated[bool, flag("--done", "The call happened.")] = False,
    not_done: Annotated[bool, flag("--not-done", "The call did not happen.")] = False,
    results: Annotated[
        list[str] | None,
        option("--set", metavar="NAME=VALUE", help="A result of the call: text, or as in Turtle 12, true or ex:Thing."),
    ] = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Say whether a call in doubt happened."""
    if done == not_done:
        raise InputError("Say whether the call happened, with either --done or --not-done.")
    with open_existing(store, now, timezone) as agent:
        recorded = resolve_as_typed(agent, thing, done=done, results=settings(results), by=by, reason=reason)
    say(recorded)
