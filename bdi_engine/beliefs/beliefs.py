"""What the agent believes, and the three ways in which that changes: loads, effects and time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import islice

from bdi_engine.beliefs.amount_changes import Slot
from bdi_engine.beliefs.belief import Belief, Held, State
from bdi_engine.beliefs.belief_base import BeliefBase, background_key, by_belief
from bdi_engine.beliefs.horizon import check_not_pruned
from bdi_engine.beliefs.hub_index import HubIndex
from bdi_engine.beliefs.inference.doubts import bad_values
from bdi_engine.beliefs.inference.truth_maintenance import TruthMaintenance
from bdi_engine.beliefs.inference.world import WorldWithConsequences
from bdi_engine.beliefs.loading import Loaded, Loader, LoadOptions
from bdi_engine.beliefs.past import PastWorld, world_at
from bdi_engine.beliefs.pending_changes import PendingChanges
from bdi_engine.beliefs.report import in_store_form
from bdi_engine.beliefs.sources import Sources
from bdi_engine.beliefs.stale_amounts import StaleAmounts, Verdict
from bdi_engine.beliefs.stale_reports import StaleReports
from bdi_engine.definition.model import Rule
from bdi_engine.journal.schema import BackgroundFormRow
from bdi_engine.progress import Progress
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.patterns.decimals import padded, places_in
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.values import identity, same_values
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.function_results import FunctionResults, Imported
from bdi_engine.record.record import Record

EFFECTS = "effects"  # the source of what the agent brings about

Changes = list[tuple[Triple, bool]]


class Beliefs:
    """The entry point of this package. It changes beliefs, and keeps the world and its consequences in step."""

    def __init__(self, record: Record, zone: tzinfo, functions: Imported | None = None) -> None:
        self.zone = zone
        self.functions = FunctionResults(record, functions)
        self.record = record
        self.world = record.world
        self.belief_base = BeliefBase(record)
        self.current = WorldWithConsequences(record, self.belief_base)
        self.support, self.as_given = self.current.support, self.current.as_given
        self.inference = TruthMaintenance(record, self.belief_base, self.current, zone, self.functions.call_for_rule)
        self.sources = Sources(record, self.belief_base)
        self.stale_reports = StaleReports(record, self.belief_base)
        self.hub_index = HubIndex(record, self.belief_base)
        self.pending_changes = PendingChanges(record)
        self.watchers: list[Callable[[Record, Changes], None]] = []  # told of every change to the world

    def load(
        self,
        sources: Mapping[str, Sequence[Content]],
        options: LoadOptions,
        progress: Progress,
    ) -> tuple[list[Loaded], Changes]:
        """Believe what sources report. Returns a summary for each source, and the changes to the world."""
        loader = Loader(self.record, self.belief_base, self.current, options)
        results = loader.load(sources, progress)
        for (subject, predicate), verdicts in loader.amounts.items():
            self._adjust(subject, predicate, verdicts)
        for loaded in results:
            counts = {name: value for name, value in vars(loaded).items() if value and name not in ("source", "state")}
            self.record.events.note("loaded", loaded.state, counts)
        return results, self.settle()

    def catch_up(self) -> Changes:
        """Begin and end the beliefs whose time has come. Returns the changes to the world."""
        return self.settle() if self._pass_time() else []

    def _pass_time(self) -> bool:
        """Begin and end the beliefs whose time has come. Returns whether anything changed."""
        if not self.current.catch_up():
            return False
        if self.record.header["counts"].get("action"):
            last = self.record.clock
            begun = [b for b in self.current.came_due if b.state.origin == "load" and not (last and b.start <= last)]
            for slot, verdict in list(self._stale_amounts().weigh_begun(begun)):
                self._adjust(*slot, [verdict])
        return True

    def set_background(self, triples: Iterable[Triple], rules: Sequence[Rule]) -> None:
        """Replace the facts and the rules that come from the agent file."""
        given: dict[Triple, Term] = {}
        background = self.record.background
        new, old = in_store_form(triples, given), set(background.match(None, None, None))
        changed = [*(triple for triple in new if background.add(triple)), *filter(background.remove, old - set(new))]
        self.record.journal.background_forms.delete_where()
        self.belief_base.note_respelt(given)
        for triple, form in given.items():
            self.record.journal.background_forms.put(BackgroundFormRow(background_key(triple), form))
        self._pass_time()
        self.current.refresh(changed)
        self.current.store_forms(new)
        self.inference.set_rules(rules)
        self.settle()

    def bring_about(self, retracts: Collection[Triple], asserts: Collection[Triple], action: Term) -> Term:
        """Believe a task's effects. Returns the new world state."""
        state = self._change(retracts, asserts, action)
        self.settle()
        return state

    def reapply_amounts(self, action: Term, was: Mapping[Slot, Sequence[Term]], asserts: Sequence[Triple]) -> None:
        """Apply a call's debits and credits to the numbers that were reported while it was in doubt.

        `was` has the values, from before the call, of the slots that changed meanwhile and that its effects left out.
        """
        for slot, verdict in list(self._stale_amounts().weigh_overtaken(action, was, in_store_form(asserts, {}))):
            self._adjust(*slot, [verdict])
        self.settle()

    def _stale_amounts(self) -> StaleAmounts:
        return StaleAmounts(self.record, self.belief_base, self.current.functional)

    def _adjust(self, subject: Term, predicate: Term, verdicts: list[Verdict]) -> None:
        """Set a number to the value that the verdicts give it. If they differ, all hold, as a conflict."""
        values = {identity(verdict.value): verdict.value for verdict in verdicts if verdict.value}
        holding, last = list(self.world.objects(subject, predicate)), max(verdicts, key=lambda v: bool(v.stale_from))
        if not same_values(holding, values.values()):
            places = max((places_in(self.as_given((subject, predicate, value))[2]) for value in holding), default=0)
            self._change(
                [(subject, predicate, value) for value in holding if identity(value) not in values],
                [(subject, predicate, padded(value, places)) for value in values.values() if last.stale_from],
                last.action,
                last.reason,
            )

    def _change(
        self, retracts: Collection[Triple], asserts: Collection[Triple], action: Term, note: str | None = None
    ) -> Term:
        """Retract and assert statements as the agent's own effects. Returns the new world state."""
        belief_base, now, functional = self.belief_base, self.record.now, self.current.functional
        state = belief_base.new_state("effect", EFFECTS, self.record.count("change"), effect_of=action, note=note)
        given: dict[Triple, Term] = {}
        asserted = in_store_form(asserts, given)
        known = {slot: belief_base.values(*slot) for slot in {statement[:2] for statement in asserted}}
        news = [statement for statement in asserted if not self._is_done_already(statement, known[statement[:2]])]
        replaced = [(s, p, other) for s, p, _ in news if p in functional for other in known[s, p]]
        ending = dict.fromkeys([*((s, p, canonical(o)) for s, p, o in retracts), *replaced])
        pairs = (
            (belief, statement)
            for statement in ending
            for belief in belief_base.supports(statement)
            if belief.valid(statement, now) and _is_ended_by_effects(belief, statement in asserted, statement in news)
        )
        for belief, statements in by_belief(pairs).items():
            self._end(belief, statements, state)
        by_thing = defaultdict(list)
        for statement in news:
            by_thing[statement[0]].append(statement)
        for thing, statements in by_thing.items():
            belief_base.begin(state, now, thing, statements, {s: given[s] for s in statements if s in given})
        self.current.refresh({**ending, **dict.fromkeys(news)})
        return state.iri

    def world_at(self, at: datetime, known_at: datetime | None) -> PastWorld:
        """Return the world at one time, as it was known at another. Raises InputError if either is pruned."""
        for time in (at, known_at):
            check_not_pruned(self.record, time, "nothing can be said of")
        return world_at(self.record, self.belief_base, at, known_at, self.zone)

    def bad_values(self) -> list[tuple[BadValue, Term]]:
        """Return the values that rules cannot compare, each with its rule."""
        return bad_values(self.record.journal)

    def can_be_retracted(self, statement: Triple) -> bool:
        """Return whether an effect can retract a statement: not if it is background, or only derived."""
        current = self.current
        return statement not in self.record.background and (
            not current.derived_by(statement) or current.is_given(statement)
        )

    def predicates(self) -> Collection[Term]:
        """Return every property that the world has ever had."""
        return self.current.predicates

    def behind(self, statement: Triple) -> Held | None:
        """Return what still holds of the belief that supports a statement. None for background."""
        belief = self.support(statement)
        return self.held(belief.iri) if belief else None

    def about(self, thing: Term, limit: int) -> list[Held]:
        """Return what is believed about a thing now, newest first."""
        held = map(self.held, reversed(self.belief_base.live_about(thing)))
        return list(islice((belief for belief in held if belief.statements), limit))

    def was_reported(self, thing: Term) -> bool:
        """Return whether some source, and not only the agent, speaks of a thing."""
        return any(self.belief_base.belief(iri).state.origin == "load" for iri in self.belief_base.live_about(thing))

    def held(self, iri: Term) -> Held:
        """Return the part of a belief that holds now."""
        belief = self.belief_base.belief(iri)
        holding = tuple(s for s in sorted(belief.statements) if belief.valid(s, self.record.now) and s in self.world)
        return Held(belief.iri, belief.about, holding, belief.state.source, belief.start)

    def _is_done_already(self, statement: Triple, known: Mapping[Term, Sequence[Belief]]) -> bool:
        """Return whether an earlier effect supports a statement, with no rival in `known` that could come back."""
        (subject, predicate, value), now = statement, self.record.now
        if value not in known or not any(b.state.origin == "effect" and b.valid(statement, now) for b in known[value]):
            return False
        rivals = (other for other in known if other != value) if predicate in self.current.functional else ()
        return not any(belief.valid((subject, predicate, other), now) for other in rivals for belief in known[other])

    def _end(self, belief: Belief, statements: list[Triple], cause: State) -> None:
        reported = belief.state.origin == "load"
        self.belief_base.end(belief, statements, self.record.now, cause, overrides=reported)
        if reported:
            self.stale_reports.note_override(belief, statements)

    def settle(self) -> Changes:
        """Run inference, and pass all changes to the world on to goals and watchers.

        Call it after any change of beliefs.
        """
        self.inference.update_consequences()
        changes = self.current.take_changes()
        self.hub_index.note(changes)
        self.pending_changes.add(changes, self.current.size)
        for watch in self.watchers:
            watch(self.record, changes)
        return changes


def _is_ended_by_effects(belief: Belief, asserted: bool, renewed: bool) -> bool:
    """Return whether a belief's statement ends when effects retract it, replace it or say it again."""
    if belief.state.origin == "effect":
        return renewed or not asserted
    return belief.state.origin == "load" and not asserted
