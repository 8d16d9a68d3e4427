"""The commands that record a person's answer, for the next run to act on."""

import sys
from itertools import zip_longest
from typing import Annotated

from bdi_engine.agent import login_name
from bdi_engine.cli.options import Now, Store, Thing, Timezone, argument, flag, option, settings
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import Exit, note, say
from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import local_name

By = Annotated[str | None, option(metavar="NAME", help="Who is answering, for the record. Default: your login name.")]
Reason = Annotated[str | None, option(metavar="TEXT", help="Why, for the record.")]
Fingerprint = Annotated[
    str | None, option(metavar="TEXT", help="Refuse if what `bdi status` showed with this fingerprint has changed.")
]


def decide(
    thing: Thing,
    plan: Annotated[str, argument("PLAN", "One of the plans that `bdi status` lists.")],
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Choose the plan for a goal that waits for a decision.

    `bdi status` lists the options. The next run acts on your choice, and asks no model for it.
    """
    with open_existing(store, now, timezone) as agent:
        recorded = agent.decide(thing, plan, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def approve(
    things: Annotated[list[str] | None, argument("[THING]...", "Names such as INV-42, or IRIs.")] = None,
    everything: Annotated[bool, flag("--all", "List all that you can approve, with its total, and ask once.")] = False,
    goal: Annotated[str | None, option(metavar="NAME", help="With --all: only this goal's.")] = None,
    yes: Annotated[bool, flag("--yes", "With --all: do not ask.")] = False,
    fingerprints: Annotated[
        list[str] | None,
        option("--fingerprint", metavar="TEXT", help="Refuse if what was shown has changed. One for each THING."),
    ] = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Approve plans or steps that wait for approval.

    This allows the calls that `bdi status` shows, with the values that it shows. The next run makes them. Of several,
    one that is refused stops no other.
    """
    if bool(things) == everything or ((goal or yes) and not everything):
        raise InputError("Name what to approve, or give --all. --goal and --yes go only with --all.")
    if fingerprints and len(fingerprints) != len(things or ()):
        raise InputError("Give one --fingerprint for each THING, in the same order.")
    shown: dict[str, str | None] = dict(zip_longest(things or (), fingerprints or ()))
    if everything:
        with open_existing(store, now, timezone, read_only=True) as agent:  # which keeps nobody waiting
            waiting = agent.approvals(by=by or login_name(), goal=goal)
        say(waiting if waiting else "Nothing waits for your approval.")
        shown = {local_name(f"<{one.desire}>"): one.fingerprint for one in waiting}
        if not shown:
            return Exit.AT_REST
        if not (yes or _is_confirmed(shown)):
            return Exit.REFUSED
    with open_existing(store, now, timezone) as agent:
        if things and len(things) == 1:
            say(agent.approve(things[0], by=by, reason=reason, fingerprint=shown[things[0]]))
            return Exit.AT_REST
        result = agent.approve_many(shown, by=by, reason=reason)
    for refused in result.refused:
        note(f"Refused: {refused.error}")
    say("\n".join([*(() if everything else map(str, result.approved)), result.message]))
    return Exit.AT_REST if not result.refused else Exit.PROBLEMS if result.approved else Exit.REFUSED


def _is_confirmed(shown: dict[str, str | None]) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        exactly = " ".join(f"{name} --fingerprint {fingerprint}" for name, fingerprint in shown.items())
        note(f"Nothing was recorded. Give --yes or, to approve exactly these:\n  bdi approve {exactly}")
        return False
    note("Approve them? [y/N]")
    if not (is_yes := sys.stdin.readline().strip().lower() in ("y", "yes")):
        note("Nothing was recorded.")
    return is_yes


def reject(
    thing: Thing,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Reject a plan or step that waits for approval.

    A rejected plan is no longer an option, until its values change. A rejected step fails.
    """
    with open_existing(store, now, timezone) as agent:
        recorded = agent.reject(thing, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def retry(
    thing: Thing,
    again: Annotated[bool, flag("--again", "Start over, even if that repeats a call or a debit.")] = False,
    replan: Annotated[bool, flag("--replan", "Move a plan that is under way to the agent's new version.")] = False,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Try a failed or unconfirmed goal again, at the next run.

    With --replan, move an open intention to the version that the agent last ran with. `bdi run --dry-run` lists those
    that can move.
    """
    with open_existing(store, now, timezone) as agent:
        recorded = agent.retry(thing, again=again, replan=replan, by=by, reason=reason, fingerprint=fingerprint)
    say(recorded)


def resolve(
    thing: Thing,
    done: Annotated[bool, flag("--done", "The call happened.")] = False,
    not_done: Annotated[bool, flag("--not-done", "The call did not happen.")] = False,
    again: Annotated[bool, flag("--again", "With --not-done: make the call again, with the same key.")] = False,
    results: Annotated[
        list[str] | None,
        option("--set", metavar="NAME=VALUE", help="A result of the call: text, unless the action declares its type."),
    ] = None,
    fingerprint: Fingerprint = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Say whether a call with an unknown outcome took effect.

    Check for yourself, then give --done or --not-done. After a crash during a call, the agent cannot know, and `bdi
    status` lists it under "Calls in doubt". THING may be the key of a batch, to answer for all its items.
    """
    if done == not_done:
        raise InputError("Say whether the call happened, with either --done or --not-done.")
    with open_existing(store, now, timezone) as agent:
        given = settings(results)
        recorded = agent.resolve(
            thing, done=done, again=again, results=given, by=by, reason=reason, fingerprint=fingerprint
        )
    say(recorded)


def release(
    thing: Annotated[str, argument("THING", "A commitment that `bdi status` lists, or the thing that it is about.")],
    by: By = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Close an open commitment.

    Use it for a promise that will not be kept, or was kept in another way.
    """
    with open_existing(store, now, timezone) as agent:
        recorded = agent.release(thing, by=by)
    say(recorded)


def resume(
    made: Annotated[
        list[str] | None,
        option("--made", metavar="THING", help="A thing whose calls may have been made: mark them as in doubt."),
    ] = None,
    by: By = None,
    reason: Reason = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Let a restored or copied store make calls again.

    Such a store may not know which calls were made after the backup. First check those that `bdi status` lists as held
    back, and name with --made each thing that was already dealt with.
    """
    with open_existing(store, now, timezone) as agent:
        recorded = agent.resume(*made or (), by=by, reason=reason)
    say(recorded)
