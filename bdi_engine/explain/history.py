"""How the beliefs about a thing changed over time."""

from collections.abc import Sequence

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.desires.desires import Desires
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.english import counted, sentence
from bdi_engine.explain.provenance import MOST_STATEMENTS, Provenance
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.trace import Trace
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, Triple, time_text


def history(desires: Desires, thing: Term, limit: int) -> Trace:
    """Answer `bdi history`: the latest `limit` beliefs about a thing, and what became of each."""
    provenance = Provenance(desires)
    iris, total = desires.record.journal.said.latest_about(thing, limit)
    beliefs = sorted(map(provenance.belief_base.belief, iris), key=lambda belief: belief.rank)
    steps = [belief_history(provenance, belief, sorted(belief.statements)) for belief in beliefs]
    if total > limit:
        steps.insert(0, cut(f"left out: {counted(total - limit, 'older belief')}"))
    steps = steps or [Step("note", "Nothing was ever believed about it.")]
    return Trace(f"History of {provenance.wording.full_name(thing)}", steps, {"thing": thing, "beliefs": total})


def belief_history(provenance: Provenance, belief: Belief, statements: Sequence[Triple]) -> Step:
    """List some of a belief's statements under their source, grouped by what became of them."""
    step, endings = provenance.origin(belief), provenance.endings(belief)
    fates: dict[tuple[Term | None, bool], list[Triple]] = {}
    for statement in statements[: 5 * MOST_STATEMENTS]:
        holds = belief.valid(statement, provenance.record.now) and statement in provenance.record.world
        fates.setdefault((endings.get(statement), holds), []).append(statement)
    for (process, holds), sharing in fates.items():
        said, end = provenance.statements_step(map(belief.as_given, sharing), belief), belief.end(sharing[0])
        said.facts |= {
            "valid_from": time_text(belief.start),
            "valid_until": None if end == NEVER else time_text(end),
            "holds": holds,
        }
        if process:
            said.steps.append(ending_step(provenance, belief, sharing[0], process))
        elif holds:
            said.steps.append(Step("note", "This still holds."))
        else:
            early = belief.start > provenance.record.now
            said.steps.append(Step("note", "This does not hold yet." if early else "A later value holds in its place."))
        step.steps.append(said)
    step.steps += left_out(len(statements) - 5 * MOST_STATEMENTS, "more statement")
    return step


def ending_step(provenance: Provenance, belief: Belief, statement: Triple, process: Term) -> Step:
    """Say when and why a process ended one of a belief's statements."""
    record, time, journal = provenance.record, provenance.wording.time, provenance.record.journal
    ending, end = journal.processes[process], belief.end(statement)
    state, known = journal.world_states[ending.trigger], ending.at
    source, facts = printable(state.source), {"source": state.source, "known": time_text(known)}
    if state.note:
        why = printable(state.note).removesuffix(".")
    elif state.effect_of:
        intention = provenance.intention_of(state.effect_of)
        facts["cause"] = journal.intentions[intention].desire
        provenance.causes[facts["cause"]] = None
        why = f"{provenance.intention_name(intention)} changed it"
    elif state.origin == "inference":
        why = "it no longer followed from the other beliefs"
    elif ending.overrides:
        text = f"This was stale: {source} had not yet seen the agent's own work."
        return Step("ending", text, [], process, facts)
    elif state.valid_until == end:
        why = f"{source} gave it as valid only until then"
    else:
        why = f"{source} stopped saying so"
    learnt = f" (known since {time(known)})" if known != end else ""
    return Step(
        "ending",
        sentence(f"{'Ends' if end > record.now else 'Ended'} on {time(end)}: {why}{learnt}"),
        [],
        process,
        facts,
    )
