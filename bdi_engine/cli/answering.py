"""The commands that record a person's answer, for the next run to act on."""

from typing import Annotated

from bdi_engine.cli.options import Now, Store, Thing, Timezone, argument, flag, option, settings
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import say
from bdi_engine.errors import InputError

By = Annotated[str | None, option(metavar="NAME", help="Whose answer this is. Default: your login name.")]
Reason = Annotated[str | None, option(metavar="TEXT", help="Why, for the record.")]
Fingerprint = Annotated[
    str | None, option(metavar="TEXT", help="As `bdi status` prints it. Refuse if what it showed has changed since.")
]


def decide(
    thing: Thing,
    plan: Annotated[str, argument("PLAN", "One of the options that `bdi status` lists.")],
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Choose a plan in place of a model."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.decide(thing, plan, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def approve(
    thing: Thing,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Allow the calls, on the values, that `status` shows."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.approve(thing, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def reject(
    thing: Thing,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Remove the option that waits for approval, until its values change."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.reject(thing, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def retry(
    thing: Thing,
    again: Annotated[bool, flag("--again", "Start afresh, though a call stands. That acts a second time.")] = False,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Give a failed or unconfirmed desire another try."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.retry(thing, again=again, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def resolve(
    thing: Thing,
    done: Annotated[bool, flag("--done", "The call happened.")] = False,
    not_done: Annotated[bool, flag("--not-done", "The call did not happen.")] = False,
    results: Annotated[
        list[str] | None,
        option("--set", metavar="NAME=VALUE", help="A result of the call: text, unless the action declares its type."),
    ] = None,
    fingerprint: Fingerprint = None,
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
        given = settings(results)
        recorded = agent.resolve(thing, done=done, results=given, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def resume(
    made: Annotated[
        list[str] | None,
        option("--made", metavar="THING", help="Its calls may have been made already: leave them in doubt."),
    ] = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Let a restored or copied store make calls again."""
    with open_existing(store, now, timezone) as agent:
        recorded = agent.resume(*made or (), by=by, reason=reason)
    say(recorded)
