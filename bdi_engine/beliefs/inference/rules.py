"""Helps to apply a rule incrementally. A *seed* binds some of its variables, so that only a part is solved again."""

from collections.abc import Callable, Iterable, Iterator

from bdi_engine.beliefs.inference.derivation import Conclusion, Derivation
from bdi_engine.definition.model import Rule
from bdi_engine.errors import InputError
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.terms import Term, Triple, canonical

MOST_ROUNDS = 10_000
MOST_SOLUTIONS = 200_000  # and two more for each statement of the world
LONGEST_VALUE = 10_000


def distinct(seeds: Iterable[Bindings]) -> list[Bindings]:
    """Return seeds without repeats. The empty seed covers all others."""
    found = {frozenset(seed.items()): seed for seed in seeds}
    return [{}] if frozenset() in found else list(found.values())


class Head:
    """A rule's template, with literals as the store keeps them."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._atoms = [(a.subject, str(a.predicate), canonical(a.value)) for a in rule.then.atoms]

    def conclusions(self, solution: Solution) -> Iterator[Conclusion]:
        derivation = Derivation(
            tuple(dict.fromkeys(solution.listed)), None, self._rule.iri, solution.named, groups=solution.groups
        )
        return (((s, p, canonical(o)), derivation) for s, p, o in self._rule.then.fill(solution.bindings))

    def seeds_for(self, statement: Triple) -> Iterator[Bindings]:
        """Yield seeds such that every solution that concludes the statement agrees with one of them."""
        for atom in self._atoms:
            seed: Bindings = {}
            slots = zip(atom, statement, strict=True)
            if all(term == (seed.setdefault(slot, term) if slot[0] == "?" else slot) for slot, term in slots):
                # A computed literal may be in another form than the store's.
                computed = self._rule.when.computed
                yield {name: term for name, term in seed.items() if term[0] != '"' or name not in computed}

    def concluded_from(self, both: EvaluationContext, seeds: Iterable[Bindings]) -> dict[Triple, None]:
        """Return the statements that solutions which agree with these seeds concluded, and perhaps others."""
        pattern, wanted = self._rule.when, self._rule.then.reads - self._rule.when.computed
        parts = distinct(part for seed in seeds for part in pattern.reach(both, seed, wanted))
        outlines = {tuple(p.get(x) if x[0] == "?" else x for x in atom): None for p in parts for atom in self._atoms}
        return {statement: None for s, p, o in outlines for statement in both.world.match(s, p, o)}


class Seeds:
    """Tells whether a solution agrees with any of many seeds, without trying each."""

    def __init__(self, seeds: Iterable[Bindings]) -> None:
        self._values: dict[tuple[str, ...], set[tuple[Term, ...]]] = {}
        for seed in seeds:
            names = tuple(sorted(name for name in seed if name[0] == "?"))
            self._values.setdefault(names, set()).add(tuple(seed[name] for name in names))

    def may_cover(self, solution: Bindings) -> bool:
        return any(
            any(name not in solution for name in names) or tuple(solution[name] for name in names) in values
            for names, values in self._values.items()
        )


class RecursionLimit:
    """Stops a recursive rule that keeps computing new values. Any other rule ends by itself."""

    def __init__(self, rule: Rule, world_size: int, name: Callable[[Term], str]) -> None:
        self._rule, self._name = rule, name
        self._most = MOST_SOLUTIONS + 2 * world_size
        self._rounds = self._solutions = 0

    def spend_round(self) -> None:
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            raise self._error(f"after {MOST_ROUNDS:,} rounds")

    def spend(self, solutions: list[Solution]) -> None:
        self._solutions += len(solutions)
        if self._solutions > self._most:
            raise self._error(f"after {self._most:,} solutions")
        computed = self._rule.when.computed
        if any(len(found.bindings.get(name, "")) > LONGEST_VALUE for found in solutions for name in computed):
            raise self._error(f"when one was {LONGEST_VALUE:,} characters long")

    def _error(self, when: str) -> InputError:
        return InputError(
            f"The rule {self._name(self._rule.iri)} feeds on its own conclusions, and was still computing new values "
            f"{when}. Bound it with a FILTER."
        )
