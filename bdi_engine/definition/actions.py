"""Python actions: marking them, finding them, and calling them with a task's variables."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import timedelta, tzinfo
from enum import Enum
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypeVar, overload
from uuid import UUID

import pyoxigraph as ox

from bdi_engine.definition.annotations import Parameter, result_types_of, signature_of
from bdi_engine.definition.batch_items import BatchItems
from bdi_engine.definition.call_policy import DEFAULT_TIMEOUT, CallPolicy, checked_policy, with_batch
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.importing import import_files
from bdi_engine.definition.variables import VariableCheck
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.patterns.values import term_of
from bdi_engine.rdf.terms import Term, canonical, iri, literal

if TYPE_CHECKING:
    from bdi_engine.definition.model import AgentFile

F = TypeVar("F", bound=Callable[..., Any])

KEY = "idempotency_key"
_MARK = "_bdi_policy"


class ActionFailed(Exception):
    """Raise this from an action to say that nothing happened. Any other exception leaves the call in doubt."""


@overload
def action(function: F, /) -> F: ...
@overload
def action(
    *,
    idempotent: bool = False,
    concurrency: int | None = None,
    timeout: float | timedelta = DEFAULT_TIMEOUT,
    retries: int = 0,
    rate: str | None = None,
    batch: int | None = None,
    batch_by: str | Sequence[str] = (),
    batch_wait: float | timedelta = 0,
) -> Callable[[F], F]: ...
def action(
    function: F | None = None,
    /,
    *,
    idempotent: bool = False,
    concurrency: int | None = None,
    timeout: float | timedelta = DEFAULT_TIMEOUT,
    retries: int = 0,
    rate: str | None = None,
    batch: int | None = None,
    batch_by: str | Sequence[str] = (),
    batch_wait: float | timedelta = 0,
) -> F | Callable[[F], F]:
    """Let tasks call a function by its name.

    An `idempotent` one may be called again with the same key. With `concurrency`, so many of its calls run at once,
    beside all others. After `timeout` seconds a call is in doubt. One that raises ActionFailed is made up to `retries`
    more times. `rate`, such as "10/s", limits how many begin.

    With `batch`, it takes a list of up to so many items, and returns None or a result or an ActionFailed for each.
    The items of one call agree in the fields `batch_by`. A batch that is not full waits `batch_wait` seconds for more.
    """
    if not (function is None or callable(function)):
        raise TypeError("write @action or @action(idempotent=True)")
    policy = with_batch(checked_policy(idempotent, concurrency, timeout, retries, rate), batch, batch_by, batch_wait)

    def mark(marked: F) -> F:
        setattr(marked, _MARK, policy)
        return marked

    return mark if function is None else mark(function)


def _policy_of(function: object) -> CallPolicy | None:
    policy = inspect.getattr_static(function, _MARK, None)
    return policy if isinstance(policy, CallPolicy) else None


class Action:
    """A Python function marked with `@action`, and what its signature says about the variables it takes and gives."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("it uses yield, so calling it would do nothing. Return its results")
        self.name = name
        self.policy = _policy_of(function) or CallPolicy()
        self.is_async = inspect.iscoroutinefunction(function)
        self._function = function
        self._declared: Mapping[str, inspect.Parameter] = inspect.signature(function).parameters
        self._items = BatchItems(function, _own(self._declared)) if self.policy.batch else None
        function = self._items.as_function if self._items else function
        self._parameters = [Parameter(function, one) for one in _own(inspect.signature(function).parameters)]
        self.parameters = tuple(parameter.name for parameter in self._parameters)
        for field in set(self.policy.batch_by).difference(self.parameters):
            raise TypeError(
                f"batch_by names {field}, which is no field of its items{did_you_mean(field, self.parameters)}"
            )
        takes = frozenset(f"?{name}" for name in self.parameters)
        faults = tuple(filter(None, (parameter.fault for parameter in self._parameters)))
        self.signature = replace(signature_of(function, self._parameters), takes=takes, faults=faults)
        self.result_types = result_types_of(function)
        self.value_types = {f"?{each.name}": each.plain_types for each in self._parameters if not each.takes_text}

    def parameter(self, variable: str) -> Parameter | None:
        return next((parameter for parameter in self._parameters if parameter.name == variable[1:]), None)

    def prepare(self, bindings: Mapping[str, Term], zone: tzinfo) -> dict[str, object]:
        """Return the arguments of a call. Raises ActionFailed if one is missing or does not fit its annotation."""
        arguments = {}
        for parameter in self._parameters:
            term = bindings.get(f"?{parameter.name}")
            if term is None and parameter.has_default:
                continue
            try:
                arguments[parameter.name] = parameter.value(term, zone)
            except ValueError as error:
                raise ActionFailed(f"{self.name} was not called: {error}") from error
        try:
            return {self._items.parameter: [self._items.build(arguments)]} if self._items else arguments
        except Exception as error:  # the class is the author's code
            raise ActionFailed(f"{self.name} was not called: its item was refused: {error}") from error

    def prepare_all(self, items: Sequence[Mapping[str, Term]], zone: tzinfo) -> dict[str, object]:
        """Like `prepare`, for the items of a batch, or the one of any other call."""
        each: list[Any] = [self.prepare(bindings, zone) for bindings in items]
        return {name: [one[name][0] for one in each] for name in each[0]} if self._items else each[0]

    def invoke(self, arguments: Mapping[str, object], idempotency_key: str) -> object:
        """Call the function. Its exceptions pass through, and an async one gives its awaitable."""
        named = {**arguments, KEY: idempotency_key} if KEY in self._declared else dict(arguments)
        by_position = [named.pop(p.name, p.default) for p in self._declared.values() if p.kind == p.POSITIONAL_ONLY]
        return self._function(*by_position, **named)

    def replaced_by(self, fake: Callable[..., Any]) -> Action:
        """Return this action with another function, which gets those of its arguments that it takes."""
        other, stand_in = copy(self), Action(self.name, fake)
        given_to_it = {
            f"?{one.name}" for one in _own(self._declared) if not self._items or one.name == self._items.parameter
        }
        if bool(stand_in.policy.batch) != bool(self.policy.batch) and _policy_of(fake):
            raise TypeError("its replacement must take a batch if it does, and only then")
        if unknown := (set() if stand_in._items else stand_in.signature.needs - given_to_it):
            raise TypeError(f"its replacement needs {min(unknown)[1:]}, which the action does not take")
        takes_all = any(declared.kind == declared.VAR_KEYWORD for declared in stand_in._declared.values())

        def call(*by_position: object, **named: object) -> object:
            given = dict(zip(self._declared, by_position, strict=False)) | named
            kept = {name: value for name, value in given.items() if takes_all or name in stand_in._declared}
            return stand_in.invoke(kept, str(given.get(KEY)))

        if KEY in stand_in._declared:
            other._declared = {**self._declared, KEY: stand_in._declared[KEY]}
        other._function, other.is_async, other.policy = call, stand_in.is_async, _policy_of(fake) or self.policy
        return other


def _own(declared: Mapping[str, inspect.Parameter]) -> list[inspect.Parameter]:
    """Return the parameters that tasks fill."""
    return [
        one for one in declared.values() if one.name != KEY and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]


def load_actions(
    agent_file: AgentFile, replacements: Mapping[str, Callable[..., Any]] | None = None
) -> dict[str, Action]:
    """Import the agent's action files, and check them against its tasks. Raises DefinitionError."""
    faults = Faults()
    actions: dict[str, Action] = {}
    found: dict[str, tuple[object, str]] = {}
    unmarked = set()
    for path, module in import_files(agent_file.action_files).items():
        for name, function in vars(module).items():
            if not callable(function) or not _policy_of(function):
                unmarked |= {name} if callable(function) else set()
            elif name not in found:
                found[name] = _origin(function), path.name
                try:
                    actions[name] = Action(name, function)
                except TypeError as error:
                    faults.add(f"{path}: {name}", str(error))
            elif found[name][0] != _origin(function):
                faults.add(f"{path}: {name}", f"{found[name][1]} has another action of this name")
    steps = [task for goal in agent_file.definition.goals.values() for plan in goal.plans for task in plan.tasks]
    steps += [task for goal in agent_file.definition.goals.values() if goal.learning for task in goal.learning.tasks]
    steps += [task.undo for task in steps if task.undo]
    known = {*found, *(task.call for task in steps if task.call)}
    for name, fake in (replacements or {}).items():
        try:
            if name not in known:
                raise TypeError(f"the agent has no such action{did_you_mean(name, known)}")
            actions[name] = actions[name].replaced_by(fake) if name in actions else Action(name, fake)
        except (TypeError, ValueError) as error:
            faults.add(f"actions={name!r}", str(error))
    for task in steps:
        if task.call and task.call not in (*found, *(replacements or ())):
            if task.call in unmarked:
                hint = ". There is such a function: put @action above it"
            elif not agent_file.action_files:
                hint = ". The agent names no Python file: add eng:actions <actions.py>"
            else:
                hint = did_you_mean(task.call, found) or f". The actions are: {', '.join(sorted(found)) or 'none'}"
            faults.add(agent_file.places.get(task.iri, task.iri), f"eng:call {task.call!r} names no action{hint}")
    faults.raise_any()
    signatures = {name: loaded.signature for name, loaded in actions.items()}
    VariableCheck(agent_file.definition, agent_file.places, faults, signatures).run()
    faults.raise_any()
    return actions


def _origin(function: Callable[..., Any]) -> object:
    """Return an identity for a function that stays the same when one action file imports it from another."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else id(function)


def results_of(returned: object) -> dict[str, Term]:
    """Return the variables that an action's return value binds. Raises ValueError if the value has the wrong form."""
    if returned is None:
        return {}
    if not isinstance(returned, Mapping):
        kind = type(returned).__name__
        raise ValueError(f'an action returns None or a dict such as {{"receipt": "R-1"}}, not a value of type {kind}')
    results = {}
    for name, value in returned.items():
        if not isinstance(name, str) or not re.fullmatch(r"\??\w+", name):
            raise ValueError(f"the action returned the key {name!r}, which cannot be the name of a variable")
        if value is not None:
            try:
                results[f"?{name.removeprefix('?')}"] = _term_for(value)
            except (TypeError, ValueError) as error:
                raise ValueError(f"the action's result {name!r} cannot be an RDF value: {error}") from error
    return results


def _term_for(value: Any) -> Term:
    if isinstance(value, Enum):
        return _term_for(value.value)
    if isinstance(value, ox.NamedNode | ox.Literal):
        return canonical(str(value))
    if rdflib := sys.modules.get("rdflib"):  # if nothing has imported it, this is none of its terms
        if isinstance(value, rdflib.URIRef):
            return iri(str(value))
        if isinstance(value, rdflib.Literal) and value.language:
            return str(ox.Literal(str(value), language=value.language))
        if isinstance(value, rdflib.Literal):
            return canonical(literal(str(value), value.datatype and iri(str(value.datatype))))
    if isinstance(value, ox.BlankNode) or (rdflib and isinstance(value, rdflib.BNode)):
        raise ValueError("it is a blank node. Return an IRI, or write [] in the template")
    if isinstance(value, UUID | PurePath):
        return literal(str(value))
    return canonical(term_of(value))
