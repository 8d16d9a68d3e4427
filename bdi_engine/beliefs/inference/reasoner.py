"""One round of inference: withdraw what has lost its reason, then derive all that follows.

Each derived statement has one derivation, from premises that held before it did, so support is never circular. A
change withdraws the statements whose derivations it breaks, and theirs in turn. Those that follow in some other way
are then derived again. Statements that bad values leave unknown are kept beside the world, in `Doubts`.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bdi_engine.beliefs.inference.axioms import TYPE, Inference, conclusions
from bdi_engine.beliefs.inference.derivation import Conclusion, Derivation, PriorSupport
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Draft
from bdi_engine.beliefs.inference.rules import Head, RecursionLimit, Seeds, distinct
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.strata import Strata
from bdi_engine.beliefs.pending_changes import too_many_to_follow
from bdi_engine.definition.language import DESIRE_PROPERTIES
from bdi_engine.definition.model import Rule
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.terms import OWL, Term, Triple

_FUNCTIONAL = (TYPE, OWL.FunctionalProperty)


class Theory:
    """The axioms and the rules. It lasts from round to round."""

    def __init__(self, schema: Schema, rules: Sequence[Rule], name: Callable[[Term], str], own: str) -> None:
        self.schema, self.name = schema, name
        self.heads = {rule: Head(rule) for rule in rules}
        self._own = f"<{own}"
        self._strata: Strata | None = None

    @property
    def strata(self) -> Strata:
        if self._strata is None or self._strata.revision != self.schema.revision:
            self._strata = Strata(list(self.heads), self.schema, self.name)
        return self._strata

    def may_conclude(self, statement: Triple) -> bool:
        """Return whether inference is allowed to conclude a statement.

        It may not make a property functional, which would hide values, nor speak of desires or the record's own nodes.
        """
        reserved = statement[1] in DESIRE_PROPERTIES or statement[1:] == _FUNCTIONAL
        return well_formed(statement) and not reserved and not statement[0].startswith(self._own)


@dataclass
class _Progress:
    """How much of each of the round's lists a rule has been applied to."""

    changes: int = 0  # of the round's log
    missing: int = 0  # of the statements that went
    unknown: int = 0  # of those that became unknown
    whole: bool = False  # to be held against the whole world, whatever has changed
    limit: RecursionLimit | None = None


class Round:
    """One round of inference. Tell it the changes with `note`, call `run`, and read `withdrawn` and `derived`.

    `evaluation` holds the world after the change, and `doubts.unknown`.
    """

    def __init__(
        self,
        theory: Theory,
        evaluation: EvaluationContext,
        world_size: int,
        support: PriorSupport,
        doubts: Doubts,
    ) -> None:
        self._theory, self._schema, self._support = theory, theory.schema, support
        self._size, self._doubts = world_size, doubts
        self._world = self._schema.world = Draft(evaluation.world)
        self._both = Draft(self._world)  # with all that has gone
        self._evaluation, self._with_gone = evaluation.over(self._world), evaluation.over(self._both)
        self._progress = {rule: _Progress() for rule in theory.heads}
        self._log: list[tuple[Triple, bool]] = []
        self._checked = 0  # how much of the log has been held against the rules' derivations
        self._checked_unknown = 0  # the same for the statements that became unknown
        self._missing: list[Triple] = []
        self._gone: set[Triple] = set()
        self._suspects: list[Triple] = []  # derivations that cite these may have fallen
        self._to_rederive: list[Triple] = []
        self._to_follow: deque[Triple] = deque()
        self._for_schema: list[Triple] = []
        self.withdrawn: dict[Triple, Derivation] = {}  # with the derivations that they had before the round
        self.derived: dict[Triple, Derivation] = {}  # premises come before their conclusions

    def note(self, statement: Triple, *, added: bool) -> None:
        """Take account of a statement that the world has gained or lost."""
        if statement[1] in DESIRE_PROPERTIES:
            return
        self._log.append((statement, added))
        self._doubts.note(statement, added=added)
        if self._schema.concerns(statement):
            self._for_schema.append(statement)
        if added:
            self._to_follow.append(statement)
            if statement in self._gone:
                self._gone.remove(statement)
                self._both.remove(statement)
        else:
            self._gone.add(statement)
            self._both.add(statement)
            for work in (self._suspects, self._to_rederive, self._missing):
                work.append(statement)

    def suspect(self, statements: Iterable[Triple]) -> None:
        """Have the derivations that cite these statements checked.

        They hold as before, but perhaps by other beliefs.
        """
        self._suspects += statements

    def holds(self, statement: Triple) -> bool:
        return statement in self._world

    def solve_whole_rules(self) -> None:
        """Have every rule solved against the whole world, and not only against the changes."""
        for progress in self._progress.values():
            progress.whole = True

    def withdraw(self, statement: Triple) -> None:
        """Drop a statement's derivation, and the statement too unless it holds without inference."""
        if self.derived.pop(statement, None) is None:
            derivation = self._derivation(statement)
            assert derivation
            self.withdrawn[statement] = derivation
        if self._support.is_given(statement):
            self._suspects.append(statement)
        else:
            self._world.remove(statement)
            self.note(statement, added=False)

    def run(self) -> None:
        while True:
            self._withdraw_unsupported()
            self._apply_axioms()
            if not self._progress:
                return
            # An absence that a derivation rests on must be checked before any rule builds on that derivation.
            is_checked = (self._checked, self._checked_unknown) == (len(self._log), len(self._doubts.added))
            if is_checked and not any(map(self._apply_rule, self._theory.strata.order)):
                return

    def _derivation(self, statement: Triple) -> Derivation | None:
        if statement in self.derived or statement in self.withdrawn:
            return self.derived.get(statement)
        return self._support.derivation(statement)

    def _seeds_of_unknown(self, rule: Rule, start: int, *, gains: bool) -> Iterator[Bindings]:
        """Return the seeds of the statements that have become unknown, from a place in their list on."""
        read = [name or ANY for name, _ in rule.when.predicates]
        added = (((s, name, o), True) for s, p, o in self._doubts.added[start:] for name in (read if p == ANY else [p]))
        return rule.when.seeds(self._with_gone, Delta(added), gains=gains)

    def _withdraw_unsupported(self) -> None:
        start, self._checked_unknown = self._checked_unknown, len(self._doubts.added)
        for rule in self._theory.heads if start < self._checked_unknown else ():
            self._withdraw_solutions(rule, distinct(self._seeds_of_unknown(rule, start, gains=False)))
        while self._suspects or (self._progress and self._checked < len(self._log)):
            suspects, self._suspects = dict.fromkeys(self._suspects), []
            delta, self._checked = Delta(self._log[self._checked :] if self._progress else ()), len(self._log)
            for statement in self._concluded_by_axioms(suspects):
                self._withdraw_if_unsupported(statement, suspects)
            if not self._progress:
                continue
            recited = Delta((statement, False) for statement in suspects if statement not in self._gone)
            for rule, head in self._theory.heads.items():
                if rule.when.touched_by(delta.predicates):
                    self._withdraw_solutions(rule, distinct(rule.when.seeds(self._with_gone, delta, gains=False)))
                if rule.when.touched_by(recited.predicates):
                    sites = (site for site in rule.when.sites(frozenset()) if site.positive is not False)
                    seeds = distinct(s for site in sites for s in site.seeds(self._with_gone, recited, gains=False))
                    for statement in head.concluded_from(self._with_gone, seeds):
                        self._withdraw_if_unsupported(statement, suspects)

    def _concluded_by_axioms(self, premises: Collection[Triple]) -> dict[Triple, None]:
        schema, both = self._schema, self._both
        found = {s: None for p in premises for inference in schema.reading(p) for s, _ in inference.forwards(both, p)}
        resting = {inference: None for premise in premises for inference in schema.resting_on(premise)}
        return found | {statement: None for inference in resting for statement, _ in conclusions(inference, both)}

    def _withdraw_if_unsupported(self, statement: Triple, suspects: Collection[Triple]) -> None:
        derivation = self._derivation(statement) if well_formed(statement) else None
        if derivation is None:
            return
        # A derivation of this round cites no beliefs yet, so it falls only with its premises.
        cited = (pair for pair in zip(derivation.premises, derivation.cited, strict=False) if pair[0] in suspects)
        if (
            derivation.members
            or not self._gone.isdisjoint(derivation.premises)
            or not all(
                self._support.stands(premise, belief, withdrawn=premise in self.withdrawn) for premise, belief in cited
            )
        ):
            self.withdraw(statement)

    def _withdraw_solutions(self, rule: Rule, seeds: list[Bindings]) -> None:
        lost = Seeds(seeds)
        for statement in self._theory.heads[rule].concluded_from(self._with_gone, seeds):
            derivation = self._derivation(statement)
            if derivation and derivation.rule == rule.iri and lost.may_cover(derivation.values or {}):
                self.withdraw(statement)

    def _apply_axioms(self) -> None:
        world, schema = self._world, self._schema
        revision = schema.revision
        new = self._update_schema()
        missing, self._to_rederive = self._to_rederive, []
        for statement in missing:
            reasons = (inference.backwards(world, statement) for inference in schema.concluding(statement))
            if statement in self._gone and (derivation := next(filter(None, reasons), None)):
                self._conclude([(statement, derivation)])
        while new or self._to_follow:
            for inference in new:
                self._conclude(conclusions(inference, world))
            while self._to_follow:
                premise = self._to_follow.popleft()
                for inference in schema.reading(premise) if premise not in self._gone else ():
                    self._conclude(inference.forwards(world, premise))
            new = self._update_schema()
        self._doubts.apply_axioms(schema, has_new_axioms=schema.revision != revision)

    def _update_schema(self) -> list[Inference]:
        changed, self._for_schema = self._for_schema, []
        return self._schema.update(changed) if changed else []

    def _apply_rule(self, rule: Rule) -> bool:
        """Apply a rule to what it has not seen yet.

        Returns whether it concluded anything, or changed what is unknown.
        """
        progress, head, before = self._progress[rule], self._theory.heads[rule], len(self._log)
        doubts, is_recursive = self._doubts, rule in self._theory.strata.recursive
        seeds = [{n: row[n] for n in rule.when.matched.intersection(row)} for row in doubts.to_solve.pop(rule.iri, ())]
        for gains in (True, False) if progress.unknown < len(doubts.added) else ():
            seeds += self._seeds_of_unknown(rule, progress.unknown, gains=gains)
        progress.unknown, revision = len(doubts.added), doubts.revision
        if progress.whole or too_many_to_follow(before - progress.changes, self._size):
            seeds = [{}]
        elif before > progress.changes:
            delta = Delta(self._log[progress.changes :])
            # A change that can only end solutions can still begin or end a doubt.
            for gains in (True, False) if rule.when.touched_by(delta.predicates) else ():
                seeds += rule.when.seeds(self._with_gone, delta, gains=gains)
            seeds += (seed for s in self._missing[progress.missing :] if s in self._gone for seed in head.seeds_for(s))
        progress.changes, progress.missing, progress.whole = before, len(self._missing), False
        if seeds and rule.when.computed and is_recursive:
            progress.limit = progress.limit or RecursionLimit(rule, self._size, self._theory.name)
            progress.limit.spend_round()
        found: dict[Triple, Derivation] = {}
        for seed in distinct(seeds):
            matches = rule.when.solve(self._evaluation, seed=seed)
            doubts.replace(rule, seed, matches.doubtful_rows, is_recursive=is_recursive)
            if progress.limit:
                progress.limit.spend(matches.solutions)
            for solution in matches.solutions:
                for statement, derivation in head.conclusions(solution):
                    found.setdefault(statement, derivation)
        self._conclude(found.items())
        return len(self._log) > before or doubts.revision > revision

    def _conclude(self, found: Iterable[Conclusion]) -> None:
        for statement, derivation in found:
            if statement not in self.derived and self._theory.may_conclude(statement) and statement not in self._world:
                self._world.add(statement)
                self.derived[statement] = derivation
                self.note(statement, added=True)
