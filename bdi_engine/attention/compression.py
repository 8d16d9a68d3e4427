"""Cut a workspace to its budget of tokens: long beliefs first, then the weakest slots."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, replace

from bdi_engine.attention import bounds
from bdi_engine.attention.workspace import Excerpt, Overflow, Recollection, Workspace
from bdi_engine.definition.topics.attention import Budget
from bdi_engine.rdf.terms import Triple

_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|[^ ]")
_SCALES = [0.85**step for step in range(36)]
_TERSE = _SCALES[26]  # 6 statements, of 117 characters a value: only the last slot is cut further
_READABLE = _SCALES[18]  # 12 statements, of 430 characters a value: rather than cut more, weak slots are dropped
_FEWEST_SLOTS = 4
_READ_TO_SUMMARISE = 2  # times the budget
_SHORTEST_SUMMARY = 30  # tokens
_SMALLEST = 150
_RECALLED_TERMS = 12


def tokens_in(lines: Iterable[str]) -> int:
    """Estimate the tokens in some lines. A digit or a sign counts as one, and a Chinese character as two."""
    text = "\n".join(lines)
    return len(_TOKEN.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


@dataclass(frozen=True)
class Compression:
    """Cuts one workspace to any budget."""

    whole: Workspace
    prefixes: Mapping[str, str]
    shown: Set[Triple]  # the author asked for these, so they are outside the budget
    telling: Collection[Triple]  # what made the beliefs win, which is the last to go

    def to(self, budget: Budget, *, summarises: bool) -> Workspace:
        """Return the workspace within a budget. With `summarises`, its `overflow` holds what a model may summarise."""
        clipped = (bounds.clip(statement, bounds.SHOWN) for statement in self.shown)
        beside = tokens_in([self.whole.wording(self.prefixes).statements(clipped)]) if self.shown else 0
        workspace = self._within(budget.most + beside)
        if workspace.budget:
            overflow = self._overflow(workspace, budget, beside) if summarises else None
            workspace = replace(workspace, budget=budget.most, overflow=overflow)

        def smaller() -> Workspace | None:
            half = (tokens_in(lines := workspace.lines(self.prefixes)) - beside) // 2
            found = self.to(Budget(half, half), summarises=False) if half >= _SMALLEST else None
            return found if found and found.lines(self.prefixes) != lines else None

        return replace(workspace, smaller=smaller)

    def _within(self, tokens: int) -> Workspace:
        def fits(whole: Workspace, scale: float) -> bool:
            return tokens_in(self._scaled(whole, scale).lines(self.prefixes)) <= tokens

        whole = self.whole
        if tokens_in((uncut := self._scaled(whole, 1)).lines(self.prefixes)) <= tokens:
            return uncut
        whole = replace(whole, budget=tokens, groups=whole.groups[:1], cut=whole.cut or len(whole.groups) > 1)
        for scale, fewest in ((_READABLE, _FEWEST_SLOTS), (_TERSE, 1)):
            if whole.groups and not fits(whole, scale):
                whole = replace(whole, groups=(), cut=True)
            while len(whole.winners) > fewest and not fits(whole, scale):
                whole = without_the_weakest(whole)
        step = bisect_left(_SCALES, True, hi=len(_SCALES) - 1, key=lambda scale: fits(whole, scale))
        return self._scaled(whole, _SCALES[step])

    def _scaled(self, whole: Workspace, scale: float) -> Workspace:
        bound = bounds.SLOT.scaled(scale)
        matched = {statement for excerpt in whole.matched for statement in excerpt.statements} - self.shown
        kept = {statement: bounds.clip(statement, bound) for statement in bounds.fit(matched, bound)}
        left_out = whole.matched_left_out + len(matched) - len(kept)
        kept |= {statement: bounds.clip(statement, bounds.SHOWN) for statement in self.shown}
        first = (replace(e, statements=tuple(kept[s] for s in e.statements if s in kept)) for e in whole.matched)
        return replace(
            whole,
            matched=tuple(excerpt for excerpt in first if excerpt.statements),
            matched_left_out=left_out,
            slots=tuple(self._cut(excerpt, bound) for excerpt in whole.slots),
            links=tuple(self._cut(excerpt, bound) for excerpt in whole.links),
            recalled=tuple(_clipped(one, min(bound.one_value, bounds.BELIEF.one_value)) for one in whole.recalled),
        )

    def _cut(self, excerpt: Excerpt, bound: bounds.Bound) -> Excerpt:
        kept = tuple(bounds.clip(statement, bound) for statement in bounds.fit(excerpt.statements, bound, self.telling))
        return replace(excerpt, statements=kept, left_out=excerpt.left_out + len(excerpt.statements) - len(kept))

    def _overflow(self, workspace: Workspace, budget: Budget, beside: int) -> Overflow | None:
        """Return the beliefs that were cut, at greater length, or None unless a summary could say more than the cut."""
        cut = {excerpt.belief: excerpt for excerpt in workspace.slots}
        longer = self._within(_READ_TO_SUMMARISE * budget.most + beside).slots
        excerpts = tuple(excerpt for excerpt in longer if cut.get(excerpt.belief, excerpt) != excerpt)
        blank = with_summaries(workspace, [replace(excerpt, summary="") for excerpt in excerpts])
        taken, least = tokens_in(blank.lines(self.prefixes)) - beside, _SHORTEST_SUMMARY * len(excerpts)
        if not excerpts or taken + least > budget.most:
            return None
        return Overflow(excerpts, max(budget.summarised - taken, least), budget.most + beside)


def with_summaries(workspace: Workspace, summarised: Iterable[Excerpt]) -> Workspace:
    """Return the workspace with these excerpts in the slots of their beliefs."""
    by_belief = {excerpt.belief: excerpt for excerpt in summarised}
    return replace(workspace, slots=tuple(by_belief.get(slot.belief, slot) for slot in workspace.slots), overflow=None)


def without_the_weakest(workspace: Workspace) -> Workspace:
    *winners, weakest = workspace.winners
    return replace(
        workspace,
        winners=tuple(winners),
        runners_up=(weakest, *workspace.runners_up),
        slots=tuple(excerpt for excerpt in workspace.slots if excerpt.belief != weakest.belief),
        recalled=tuple(one for one in workspace.recalled if one.node != weakest.belief),
        links=tuple(excerpt for excerpt in workspace.links if weakest.about not in excerpt.statements[0][::2]),
    )


def _clipped(recollection: Recollection, length: int) -> Recollection:
    terms = tuple(bounds.clip_term(term, length) for term in recollection.terms[:_RECALLED_TERMS])
    reason = recollection.reason
    return replace(recollection, terms=terms, reason=reason and reason[:length] + " [cut]" * (len(reason) > length))
