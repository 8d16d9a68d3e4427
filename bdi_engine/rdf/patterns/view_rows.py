"""One materialised view: its rows, and how those that are stale are solved again."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from bdi_engine.rdf.byte_keys import hashed, ordered_key
from bdi_engine.rdf.patterns.block import Block
from bdi_engine.rdf.patterns.scope import Bindings, Frame, Row, Scope
from bdi_engine.rdf.sorted_map import SortedMap

_FEW = 8
_ALWAYS_MARKED = 64  # stale seeds; beyond these, solving each pays only in a view twice as large


class Collector(Protocol):
    """Keeps some summary of a set of rows, all of it in the maps that it was made with."""

    TOKEN: ClassVar[Any]  # the type of what `add` returns

    def add(self, scope: Scope, row: Row, name: bytes) -> Any:
        """Take in a row, and return what `remove` needs to take it out again. No other row has its name."""

    def remove(self, token: Any, name: bytes) -> None: ...


C = TypeVar("C", bound=Collector)


class ViewState(Struct, array_like=True):
    given: Bindings
    hints: Bindings
    rows: int = 0
    stale: int | None = None  # how many seeds are. None: all its rows.
    differing: list[Bindings] = []  # the seeds of the rows in which the world that it shows may differ from its own
    time: datetime | None = None  # when it was last refreshed, if the clock can change it
    indexed: list[str] = []  # the variables by whose values its rows can be found


class View(Generic[C]):
    """The rows of a group for some given values and hints. Those that agree with a stale seed may be out of date.

    Whoever has it change must save its `state`.
    """

    def __init__(
        self, block: Block, state: ViewState, maps: SortedMap[None], collector: Callable[[SortedMap[None]], C]
    ) -> None:
        self._block, self.state, self.maps, self.collector = block, state, maps, collector(maps.child(b"c"))
        self._rows: SortedMap[tuple[Bindings, Any]] = maps.child(b"r", tuple[Bindings, self.collector.TOKEN])  # type: ignore[name-defined]
        self._by_value: SortedMap[bytes] = maps.child(b"v", bytes)
        self._stale: SortedMap[Bindings] = maps.child(b"s", Bindings)
        self._alarms: SortedMap[tuple[datetime, Bindings]] = maps.child(b"a", tuple[datetime, Bindings])
        self._fixed = state.hints | state.given
        self.shown: object = None  # stands for the world that it last showed

    def mark(self, seeds: Iterable[Bindings]) -> None:
        """Have the rows that agree with these seeds solved again."""
        state = self.state
        for seed in seeds:
            if state.stale is None or any(seed.get(name, term) != term for name, term in self._fixed.items()):
                continue
            if not (kept := self._open_part(seed)) or state.stale > _ALWAYS_MARKED + state.rows // 2:
                state.stale = None
            elif self._stale.get(name := _name_of(kept)) is None:
                self._stale.put(name, kept)
                state.stale += 1

    def refresh(self, outer: Scope) -> None:
        """Solve the stale rows again, and pass the next alarm on to the evaluation that asks."""
        now, state = outer.evaluation.now, self.state
        if state.time:
            self.mark([{}] if now < state.time else ())
            for key, (_, seed) in self._alarms.items(high=ordered_key(now + now.resolution)):
                self._alarms.delete(key)
                self.mark([seed])
        if state.stale is None:
            self.maps.clear()
            state.rows = 0
            self._solve(outer, {})
        elif state.stale:
            for seed in self._stale.values():
                for name in self._agreeing(seed):
                    self._remove(name)
                self._solve(outer, seed)
            self._stale.clear()
        alarm = self._alarms.first()
        state.stale, state.time = 0, now if alarm or self._block.uses_now else None
        if alarm:
            outer.wake_after(alarm[0] - now)

    def _open_part(self, seed: Bindings) -> Bindings:
        return {name: term for name, term in seed.items() if name in self._block.certain and name not in self._fixed}

    def _solve(self, outer: Scope, seed: Bindings) -> None:
        scope, hints = Scope(outer.evaluation), self.state.hints | seed
        rows, depth = self._block.furthest(Frame(scope, self.state.given, hints))
        repeats = Counter[bytes]()  # equal rows agree with the same seeds, so they come and go together
        for row in rows if depth == len(self._block.steps) else ():
            if hints.items() <= (hints | row[0]).items():
                repeats[name := _name_of(row[0])] += 1
                self._add(scope, row, name if repeats[name] == 1 else hashed(name.hex(), str(repeats[name])))
        for time, bindings in scope.alarms:
            kept = self._open_part(bindings | seed)
            self._alarms.put(ordered_key(time) + _name_of(kept), (time, kept))

    def _agreeing(self, seed: Bindings) -> list[bytes]:
        """Return the names of the rows that agree with a seed."""
        if self.state.rows <= _FEW:
            names = [name for name, _ in self._rows.items()]
        else:
            variables, most = sorted(seed, key=lambda variable: variable not in self.state.indexed), _FEW
            while True:  # ends with the shortest list of those that the variables give
                lists = (list(islice(self._having(variable, seed), most + 1)) for variable in variables)
                if (shortest := next((each for each in lists if len(each) <= most), None)) is not None:
                    break
                most *= 4
            names = shortest
        return [name for name in names if (row := self._rows.get(name)) and seed.items() <= (seed | row[0]).items()]

    def _having(self, variable: str, seed: Bindings) -> Iterable[bytes]:
        if variable not in self.state.indexed:
            self.state.indexed.append(variable)
            for name, (bindings, _) in self._rows.items():
                self._by_value.put(hashed(variable, bindings[variable]) + name, name)
        return self._by_value.values(hashed(variable, seed[variable]))

    def _add(self, scope: Scope, row: Row, name: bytes) -> None:
        self._rows.put(name, (row[0], self.collector.add(scope, row, name)))
        self.state.rows += 1
        for variable in self.state.indexed:
            self._by_value.put(hashed(variable, row[0][variable]) + name, name)

    def _remove(self, name: bytes) -> None:
        row = self._rows.get(name)
        assert row
        self._rows.delete(name)
        self.state.rows -= 1
        self.collector.remove(row[1], name)
        for variable in self.state.indexed:
            self._by_value.delete(hashed(variable, row[0][variable]) + name)


def _name_of(bindings: Bindings) -> bytes:
    return hashed(*[part for item in sorted(bindings.items()) for part in item])
