"""Erases a source from history and from the disk, for `bdi forget --erase`."""

from itertools import chain
from typing import Any

from msgspec import to_builtins
from msgspec.structs import astuple

from bdi_engine.beliefs.amount_changes import AmountChanges
from bdi_engine.beliefs.amount_effects import AmountEffects
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.inference.truth_maintenance import rules_at
from bdi_engine.beliefs.members import statement_of
from bdi_engine.beliefs.sources import Source
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import CALLING
from bdi_engine.errors import InputError
from bdi_engine.habits.erasing import erase_from_habits
from bdi_engine.journal.columns import Json
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.push_marks import pushed_up_to
from bdi_engine.record.record import Record
from bdi_engine.record.timers import TimerQueue
from bdi_engine.record.vocabulary import ENG, Status
from bdi_engine.retention.erased_terms import ERASED_TEXT, ErasedTerms
from bdi_engine.retention.erasure_scope import ErasureScope
from bdi_engine.retention.forgetting import Forgotten, forget_source
from bdi_engine.retention.judgements import pending_commands, review
from bdi_engine.retention.messages import redact_messages
from bdi_engine.retention.redaction import Cases, case_of, terms_in
from bdi_engine.retention.rewriting import delete_beliefs
from bdi_engine.retention.turns import redact_turns


def erase_source(desires: Desires, triggers: TriggerMatcher, source: Source) -> Forgotten:
    """Forget a source, and rewrite the store without its values. Raises InputError if they are still needed.

    A desire keeps its name, which is a digest of its goal and things, so what was done is not done again.
    """
    record, beliefs = desires.record, desires.beliefs
    AmountEffects(record, beliefs.belief_base, beliefs.current.functional).catch_up()
    for belief in beliefs.belief_base.live_from(source.key):
        for statement in belief.overridden:
            if statement[1] in beliefs.current.functional and belief.reports(statement, record.now):
                beliefs.stale_reports.note_erased_report(*statement[:2])
    said = {desire: words for desire in _open_to_commands(desires) if (words := pending_commands(desire))}
    was_forgotten = source.forgotten
    result = forget_source(beliefs, triggers, source, erasing=True)
    triggers.notice()
    desires.save()
    scope = ErasureScope(desires, source)
    _refuse_if_needed(desires, scope, source)
    if not was_forgotten:
        _refuse_if_not_pushed(beliefs, scope, source)

    known = set(record.journal.desires.all_keys())
    result.effects_erased = _end_effects(beliefs, scope, source)
    triggers.notice()
    for iri in sorted(set(record.journal.desires.all_keys()) - known):
        raise InputError(
            f"{printable(source.name)} cannot be erased yet: the agent's effects that quote it would go too, and then "
            f"the agent would take up {_title(desires.get(iri), record)} as if that work had not been done. "
            "First load what shows the goal to be met, or forget the source that makes it wanted."
        )
    desires.save()
    scope.tainted |= Cases(record).citing(scope.statements)
    scope.keep_lineage()
    needed = _release(desires, triggers, scope)
    for iri in scope.tainted:
        desires.reservations.replace(iri)
    triggers.notice()
    result.lapsed = [
        f"{kind} on {_title(desire, record, scope.secrets)}"
        for desire, words in said.items()
        for kind in sorted(words - pending_commands(desire))
    ]
    desires.save()

    _drop_timers(desires)
    Cases(record).redact(scope.tainted, scope.statements, scope.secrets, needed)
    redact_messages(record, source, scope)
    redact_turns(record, scope.statements, scope.secrets)
    erase_from_habits(record, scope.secrets)
    AmountChanges(record).erase(
        source.key,
        rests_on_it=lambda action: case_of(record, action) in scope.tainted,
        quotes_it=lambda data: any(term in scope.secrets for term in terms_in(data) if not record.owns(term)),
    )
    gone = {node for iri, statements in scope.statements.items() for node in _trim(record, iri, statements)}
    for state in list(record.journal.world_states.where(source=source.name)):
        record.journal.world_states.update(state.iri, repeated=None, digest=None, tables=None)
    record.journal.loaded_files.delete_where(source=source.name)
    _erase_bookkeeping(record, scope)
    beliefs.functions.erase()
    result.erased = len(gone & scope.statements.keys())
    delete_beliefs(record, gone, ())
    return result


def _refuse_if_needed(desires: Desires, scope: ErasureScope, source: Source) -> None:
    erased = {" ".join(statement) for statement in chain.from_iterable(scope.statements.values())}
    for desire in map(
        desires.get,
        sorted({*scope.tainted, *desires.with_status(Status.IN_DOUBT), *desires.wait_index.holders(CALLING)}),
    ):
        frame = desire.frame
        if not frame or not (desire.retry or desire.status not in (Status.FAILED, Status.UNCONFIRMED)):
            continue
        overwritten = frame.call.before.items() if frame.call else ()
        if desire.iri in scope.tainted or any(f"{slot} {v}" in erased for slot, values in overwritten for v in values):
            raise InputError(
                f"{printable(source.name)} cannot be erased yet: the intention of {_title(desire, desires.record)} is "
                "open, and needs its values. Let that end first; `bdi status` says what it waits for. "
                "You can forget the source now and erase it then."
            )


def _refuse_if_not_pushed(beliefs: Beliefs, scope: ErasureScope, source: Source) -> None:
    if (pushed := pushed_up_to(beliefs.record)) is None:
        return
    states = (beliefs.belief_base.belief(iri).state for iri in scope.statements)
    if any(state.origin == "effect" and number_of(state.iri) > pushed for state in states):
        raise InputError(
            f"{printable(source.name)} cannot be erased yet: effects that quote it have not been pushed, and would be "
            "lost. Run `bdi push` first. If they are not to be sent, forget the source, and then erase it."
        )


def _end_effects(beliefs: Beliefs, scope: ErasureScope, source: Source) -> int:
    """End the agent's effects that quote the source. Returns the number of their statements that are to be erased."""
    record, belief_base = beliefs.record, beliefs.belief_base
    effects = [belief for belief in map(belief_base.belief, scope.statements) if belief.state.origin == "effect"]
    forgotten_at = beliefs.sources.named(source.name).forgotten_at
    states = record.journal.world_states.where(source=source.name)
    note = belief_base.state(next(state.iri for state in states if state.sequence == forgotten_at))
    for belief in effects:
        if holding := [statement for statement in scope.statements[belief.iri] if belief.valid(statement, record.now)]:
            belief_base.end(belief, holding, record.now, note)
            beliefs.current.refresh(holding)
    # Rules start afresh, and so let go of the times and bad values that they were watching.
    beliefs.inference.set_rules(rules_at(record, None))
    beliefs.settle()
    return sum(len(scope.statements[belief.iri]) for belief in effects)


def _open_to_commands(desires: Desires) -> list[Desire]:
    """Return the desires that may hold a person's decision, approval or retry, a choice or a proposal."""
    statuses = (Status.PENDING, Status.UNDECIDED, Status.UNAPPROVED, Status.UNCONFIRMED, Status.FAILED)
    return [desires.get(iri) for status in statuses for iri in sorted(desires.with_status(status))]


def _release(desires: Desires, triggers: TriggerMatcher, scope: ErasureScope) -> dict[Term, set[Term]]:
    """Drop what desires kept for later, if it came from the source. Returns the terms of what each still keeps."""
    for desire in map(desires.get, sorted(scope.tainted)):
        if any(thing in scope.secrets for thing in desire.key):
            if not desire.status.ended:
                desires.end(desire, Status.DROPPED, "it is no longer wanted")
            desire.lapsed, desire.retry = True, None
            desires.wait(desire, [])
    waiting = [desire for desire in _open_to_commands(desires) if not desire.status.ended and desire.frame is None]
    return {desire.iri: review(desires, triggers.conditions, desire, scope) for desire in waiting}


def _drop_timers(desires: Desires) -> None:
    """Clear the desires' timers and doubts, which come from the data. The next run sets them again."""
    desires.beliefs.pending_changes.add_everything()
    desires.record.gather()
    TimerQueue(desires.record, "desires").clear()
    desires.standing_doubts.clear()


def _trim(record: Record, belief: Term, erased: set[Triple]) -> list[Term]:
    """Take statements out of a belief and its parts. Returns those that are left with none."""
    journal, emptied = record.journal, []
    for node in (belief, *(row.part for row in journal.parts.where(belief=belief))):
        journal.said.replace(node, [statement for statement in journal.said.read(node) if statement not in erased])
        if not journal.said.read(node):
            emptied.append(node)
    if belief not in emptied:
        row = journal.beliefs[belief]
        given = [form for form in (row.given.read() if row.given else ()) if tuple(form[:3]) not in erased]
        steps = [
            one for one in (row.derivation.read() if row.derivation else ()) if tuple(one["statement"]) not in erased
        ]
        journal.beliefs.update(
            belief, given=Json.of(given) if given else None, derivation=Json.of(steps) if steps else None
        )
    return emptied


def _erase_bookkeeping(record: Record, scope: ErasureScope) -> None:
    """Delete the bookkeeping rows that hold an erased term or statement."""
    secrets = scope.secrets
    erased = set(chain.from_iterable(scope.statements.values()))
    things = {belief.about for belief in record.journal.beliefs if belief.about not in secrets}
    namespaces = {thing[: max(map(thing.rfind, "#/:")) + 1] + ">" for thing in things}

    def is_secret(term: Term) -> bool:
        if record.owns(term):
            return term in scope.statements and not record.journal.said.read(term)
        return term not in ENG and term in secrets

    def tells(item: Any) -> bool:
        terms = list(terms_in(item))
        return any(map(is_secret, terms)) or tuple(terms[:3]) in erased

    for namespace in set(record.journal.namespaces.all_keys()) - namespaces:
        record.journal.namespaces.delete(namespace)
    for effect in list(record.journal.overtaken):
        if case_of(record, effect.action) in scope.tainted:
            record.journal.overtaken.delete_where(action=effect.action)
    for member in list(record.journal.members):
        if statement_of(member) in scope.statements.get(member.belief or "", ()):
            record.journal.members.delete(record.journal.members.key_of(member))
    for table in record.journal.bookkeeping():
        for row in list(table) if table.row_class.ERASABLE else ():
            if tells([v.read() if isinstance(v, Json) else to_builtins(v) for v in astuple(row)]):
                table.delete(table.key_of(row))


def _title(desire: Desire, record: Record, hidden: ErasedTerms | tuple[()] = ()) -> str:
    things = ", ".join(ERASED_TEXT if thing in hidden else shorten(thing, record.prefixes()) for thing in desire.things)
    return f"'{printable(desire.goal.label)}'" + (f" for {things}" if things else "")
