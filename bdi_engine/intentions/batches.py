"""Gathers the calls of an action with `batch=` into batches, and says when one may begin.

A batch is *open* from its first item until the next commit, so nothing is stored of one that has not been sent. Until
it opens, its desires wait in a line: one for each action and value of `batch_by`.
"""

import math
import time
from collections.abc import Mapping
from typing import NamedTuple

from bdi_engine.definition.actions import Action
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.intentions import rates
from bdi_engine.intentions.dispatcher import Call, Dispatcher
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import identity

_LONGEST_GATHERING = 60  # seconds for which a batch waits for work under way, unless its `batch_wait` is longer


class Group(NamedTuple):
    """The calls that may share a batch. It is also the name of their line."""

    action: str
    values: tuple[object, ...]


class Batches:
    """The open batches of one run or step."""

    def __init__(self, desires: Desires, actions: Mapping[str, Action], dispatcher: Dispatcher) -> None:
        self._desires, self._record, self._dispatcher = desires, desires.record, dispatcher
        self._actions = {name: action for name, action in actions.items() if action.policy.batch}
        self.open: dict[Group, Call] = {}
        self.is_endless = False  # new work may keep coming, so work under way is not waited for without limit
        self.next_start: float | None = None  # of a batch that waits only for the real clock

    def group_of(self, action: Action, bindings: Bindings) -> Group:
        terms = (bindings.get(f"?{name}") for name in action.policy.batch_by)
        return Group(action.name, tuple(term and identity(term) for term in terms))

    def admits(self, desire: Desire, action: Action, group: Group) -> bool:
        """Return whether a desire can join a batch now. If not, it must wait in the line of its group.

        If none waits, one that comes straight from the queue opens a batch: those that can join are right behind it.
        """
        is_direct = not (desire.frame or desire.goal.guidance or action.policy.batch_wait)
        if group not in self.open and is_direct and not self._desires.lines.sizes[group] and self._has_room(action):
            self._open(action, group)
        if group not in self.open:
            self._record.header.setdefault("gathering", {}).setdefault(action.name, time.time())
        return group in self.open

    def note_joined(self, group: Group) -> None:
        call = self.open[group]
        if len(call.items) == call.action.policy.batch:
            self._close(group)

    def close_all(self) -> None:
        for group in list(self.open):
            self._close(group)

    def open_due(self, *, is_idle: bool, is_asking: bool = False) -> bool:
        """Open the batches that are full, or have waited long enough. Return whether there were any.

        If the agent `is_idle` and no model `is_asking` to be waited for, so are those that nothing else can join.
        """
        self.next_start, before = None, len(self.open)
        gathering, lines = self._record.header.get("gathering", {}), self._desires.lines
        for name in list(gathering):
            groups = [line for line in lines.sizes if isinstance(line, Group) and line.action == name]
            if not (groups and (action := self._actions.get(name))):
                del gathering[name]
                continue
            policy, is_real = action.policy, self._dispatcher.is_real
            is_quiet = is_idle and not (is_asking or self._may_bring_more(name))
            patience = 0 if is_quiet else _LONGEST_GATHERING if self.is_endless else math.inf
            if (due := gathering[name] + max(policy.batch_wait * is_real, patience)) > time.time():
                self._note_start(due if is_idle and due < math.inf else None)
                groups = [group for group in groups if lines.sizes[group] >= (policy.batch or 0)]
            while groups and self._has_room(action):
                groups.remove(group := min(groups, key=lines.head))
                if group not in self.open:
                    self._open(action, group)
            self._note_start(rates.free_at(self._record, action) if groups and is_real else None)
        return len(self.open) > before

    def _note_start(self, start: float | None) -> None:
        if start and start > time.time():
            self.next_start = min(self.next_start or start, start)

    def _has_room(self, action: Action) -> bool:
        is_in_rate = not self._dispatcher.is_real or rates.free_at(self._record, action) <= time.time()
        return is_in_rate and self._dispatcher.has_room(action)

    def _may_bring_more(self, name: str) -> bool:
        """Return whether a desire whose call is under way may go on to call this action."""
        desires = self._desires
        for call in self._dispatcher.under_way:
            for first in map(desires.get, [item.desire for item in call.items[:1]]):
                for member in (first, *desires.ancestors(first)):
                    if frame := member.frame:
                        rest = desires.plan_of(member).tasks[frame.step + (member is first) :]
                        if any(task.call == name for task in desires.versions[frame.version].tasks_within(rest)):
                            return True
        return False

    def _open(self, action: Action, group: Group) -> None:
        call = self.open[group] = Call(action, [], self._desires.evaluation.zone, "")
        call.rate_number = rates.count_call(self._record, action, time.time()) if self._dispatcher.is_real else None
        self._dispatcher.add(call)
        self._desires.lines.open(group)

    def _close(self, group: Group) -> None:
        call, lines = self.open.pop(group), self._desires.lines
        lines.close(group)
        if not call.items:  # those that waited no longer need it
            self._dispatcher.remove(call)
        if not any(isinstance(line, Group) and line.action == group.action for line in lines.sizes):
            self._record.header.get("gathering", {}).pop(group.action, None)
