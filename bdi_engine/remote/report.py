"""What a push did, or would do."""

from dataclasses import dataclass, field

from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.remote.merging import LeftOut


@dataclass
class PushReport:
    """The result of a push. Terms are in N-Triples. What the push put in and took out again is in neither list."""

    endpoint: str
    dry_run: bool
    prefixes: dict[str, str] = field(repr=False)
    tasks: int = 0  # whose effects were gone through
    deleted: list[Triple] = field(default_factory=list)
    inserted: list[Triple] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    conflicts: list[Triple] = field(default_factory=list)  # the values of functional properties that now have several
    mark_is_behind: bool = False
    left_out_earlier: bool = False  # by a push that broke off before it could report

    @property
    def ok(self) -> bool:
        return not (self.left_out or self.conflicts or self.left_out_earlier or self.mark_is_behind)

    def __str__(self) -> str:
        lines = [f"{self.endpoint}: nothing new to push."]
        if self.tasks:
            tasks = f"the effects of {self.tasks:,} task{'' if self.tasks == 1 else 's'}"
            counts = f"Statements deleted: {len(self.deleted):,}, inserted: {len(self.inserted):,}."
            lines = [f"{self.endpoint}: {'would push' if self.dry_run else 'pushed'} {tasks}. {counts}"]
        if self.dry_run:
            signed = [*((triple, "-") for triple in self.deleted), *((triple, "+") for triple in self.inserted)]
            lines += [f"  {sign} {self._words(*triple)}" for triple, sign in sorted(signed, key=lambda s: s[0][:2])]
        if self.left_out:
            lines += ["Left out:", *map(self._why, self.left_out)]
        if self.conflicts:
            lines.append("Someone else wrote at the same time, and both values were kept. Correct these there:")
            lines += [f"  {self._words(*triple)}" for triple in self.conflicts]
        if self.left_out_earlier:
            lines.append("A push that broke off had left changes out. To list them: --again --dry-run.")
        if self.mark_is_behind:
            lines.append("The remote store has lost its mark of earlier pushes. If it lost their effects too: --again.")
        return "\n".join(lines)

    def _why(self, left: LeftOut) -> str:
        values = [f"{sign} {self._words(value)}" for sign, all in (("-", left.old), ("+", left.new)) for value in all]
        theirs = f" (it has {self._words(*left.theirs)})" if left.theirs else ""
        return f"  {self._words(left.subject, left.predicate)} ({', '.join(values)}): {left.reason}{theirs}."

    def _words(self, *terms: Term) -> str:
        return " ".join(shorten(term, self.prefixes) for term in terms)
