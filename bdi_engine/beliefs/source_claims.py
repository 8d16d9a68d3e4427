"""What each source says once the loads of a command are in, and so whether it shows one of the agent's changes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from bdi_engine.beliefs.amount_changes import Slot
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.revision import Revision
from bdi_engine.beliefs.sources import Sources
from bdi_engine.journal.schema import AmountChangeRow
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record


class SourceClaims:
    """Tells from a source's other statements, such as an invoice's status, whether it has seen a change.

    `own_work` is, by source name, the pushed effects that a remote store shows beside its report.
    """

    def __init__(
        self,
        record: Record,
        belief_base: BeliefBase,
        functional: Collection[Term],
        revisions: Sequence[Revision],
        own_work: Mapping[str, Sequence[Triple]],
    ) -> None:
        self._record, self._belief_base, self._functional = record, belief_base, functional
        self._sources = Sources(record, belief_base)
        self._revisions = {revision.source.key: revision for revision in revisions}
        self._own_work = {source: Report({"": list(said)}, snapshot=False) for source, said in own_work.items()}
        self._said: dict[Slot, dict[Term, set[object]]] = {}
        self.names = {each.source.key: each.source.name for each in revisions}  # of the sources met so far, by key

    def behind(self, change: AmountChangeRow) -> set[Term]:
        """Return the sources that still say of some thing what the plan replaced, and nothing that it asserted."""
        return {
            source
            for statement in change.before
            for source in self._saying(statement)
            if not any(source in self._saying(new) for new in change.after if new[0] == statement[0])
        }

    def shows(self, source: Term, change: AmountChangeRow) -> bool:
        """Return whether a source that is not behind says what the plan asserted, or no longer lists its thing."""
        if any(source in self._saying(statement) for statement in change.after):
            return True
        if source not in change.listed_by:
            return False
        if not change.before:
            report = self._revisions[source].report if source in self._revisions else None
            return bool(report and report.snapshot and not any(s in report.groups for s, _, _ in change.after))
        return not any(self._values((s, p)).get(source) for s, p, _ in change.before if p in self._functional)

    def says_all(self, source: Term, statements: Sequence[Triple]) -> bool:
        return all(source in self._saying(statement) for statement in statements)

    def _saying(self, statement: Sequence[Term]) -> list[Term]:
        said, value = self._values((statement[0], statement[1])), identity(statement[2])
        return [source for source in said if value in said[source]]

    def _values(self, slot: Slot) -> dict[Term, set[object]]:
        if slot not in self._said:
            said = self._said[slot] = defaultdict(set)
            for value, beliefs in self._belief_base.values(*slot).items():
                for belief in beliefs:
                    if belief.reports((*slot, value), self._record.now) and self._sources.stands_by(belief):
                        said[belief.state.source_key].add(identity(value))
                        self.names[belief.state.source_key] = belief.state.source
            for source, revision in self._revisions.items():
                values = set(map(identity, revision.report.values.get(slot, ())))
                if own := self._own_work.get(revision.source.name):
                    values.update(identity(canonical(value)) for value in own.values.get(slot, ()))
                replaces = revision.report.snapshot or (values and slot[1] in self._functional)
                said[source] = values if replaces else values | said[source]
        return self._said[slot]
