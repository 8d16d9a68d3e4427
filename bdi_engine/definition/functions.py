"""Python functions that patterns call: marking them, finding them, and checking the calls."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import tzinfo
from typing import Any, TypeVar

from bdi_engine.definition.actions import results_of
from bdi_engine.definition.annotations import Parameter
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.importing import imported_module
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.own_functions import FAILED
from bdi_engine.rdf.patterns.values import is_unfit
from bdi_engine.rdf.terms import Term, literal

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "_bdi_function"
_LONGEST_FAULT = 300


def function(marked: F, /) -> F:
    """Let patterns call a function by its name, under any prefix of the agent's own: `ex:is_valid(?iban)`.

    It must be pure: the same arguments give the same result, and it changes nothing.
    """
    setattr(marked, _MARK, True)
    return marked


class Function:
    """A function marked with `@function`, which takes and returns terms. Raises TypeError if it cannot be one."""

    def __init__(self, name: str, marked: Callable[..., Any], prefixes: Mapping[str, str]) -> None:
        if inspect.iscoroutinefunction(marked) or inspect.isgeneratorfunction(marked):
            raise TypeError("a @function must return its result at once, without async or yield")
        self._name, self._function, self._prefixes = name, marked, prefixes
        signature, self._parameters = inspect.signature(marked), []
        for declared in signature.parameters.values():
            if declared.kind in (declared.POSITIONAL_ONLY, declared.POSITIONAL_OR_KEYWORD):
                self._parameters.append(Parameter(marked, declared))
            elif declared.kind == declared.VAR_POSITIONAL or (
                declared.kind == declared.KEYWORD_ONLY and declared.default is declared.empty
            ):
                raise TypeError(f"a pattern gives one argument for each parameter, in order, so not {declared.name}")
        for fault in filter(None, (each.fault for each in self._parameters)):
            raise TypeError(fault)
        self.counts = range(sum(not each.has_default for each in self._parameters), len(self._parameters) + 1)
        self._may_return_none = bool(re.search(r"\b(None|Optional)\b", str(signature.return_annotation)))

    def __call__(self, arguments: tuple[Term, ...], zone: tzinfo) -> Term | None:
        """Return the result, None for no value, or a FAILED sentence."""
        try:
            values = list(self._values(arguments, zone))
        except ValueError as error:
            return self._failure(arguments, f"could not be called: {error}")
        try:
            returned = self._function(*values)
        except (Exception, SystemExit) as error:  # it is the author's code
            return self._failure(arguments, f"raised {type(error).__name__}{f': {error}' if str(error) else ''}")
        if returned is None:
            fault = "returned None, which its return annotation does not allow for"
            return None if self._may_return_none else self._failure(arguments, fault)
        try:
            [result] = results_of({"result": returned}).values()
        except ValueError:
            result = ""
        if not result or is_unfit(result):
            return self._failure(arguments, f"returned {returned!r}, which is no usable value")
        return result

    def _values(self, arguments: tuple[Term, ...], zone: tzinfo) -> Iterator[object]:
        if len(arguments) not in self.counts:  # a plan goes on as it was written when it began
            raise ValueError(f"it takes {self.takes}")
        for parameter, term in zip(self._parameters, arguments, strict=False):
            if is_unfit(term) and not parameter.takes_text:
                raise ValueError(f"its {parameter.name} is no usable value")
            yield parameter.value(term, zone)

    @property
    def takes(self) -> str:
        """Its parameters in words, as in `1 to 2 arguments (iban, country)`."""
        least, most = self.counts[0], self.counts[-1]
        names = f" ({', '.join(each.name for each in self._parameters)})" if most else ""
        return f"{f'{least} to ' * (least < most)}{most} argument{'s' * ((least, most) != (1, 1))}{names}"

    def _failure(self, arguments: tuple[Term, ...], fault: str) -> Term:
        given = ", ".join(shorten(term, self._prefixes)[:_LONGEST_FAULT] for term in arguments)
        return literal(printable(f"The function {self._name}({given}) {fault[:_LONGEST_FAULT]}"), FAILED)


def load_functions(file: AgentFile) -> dict[str, Function]:
    """Find the functions in the action files, which have been imported, and check the calls. Raises DefinitionError."""
    faults, functions, origins, unmarked = Faults(), dict[str, Function](), dict[str, tuple[object, str]](), set[str]()
    for path in file.action_files:
        for name, found in vars(imported_module(path)).items():
            if not callable(found):
                continue
            if inspect.getattr_static(found, _MARK, None) is not True:
                unmarked.add(name)
                continue
            code = getattr(inspect.unwrap(found), "__code__", found)  # equal, if one file imports it from another
            try:
                if (first := origins.setdefault(name, (code, path.name)))[0] != code:
                    raise TypeError(f"{first[1]} has another function of this name")
                functions[name] = Function(name, found, file.definition.prefixes)
            except (TypeError, ValueError) as error:
                faults.add(f"{path}: {name}", str(error))
    for place, part, name, count in file.function_calls:
        if name in functions and count not in functions[name].counts:
            faults.add(place, f"{part} calls {name}, which takes {functions[name].takes}, not {count}")
        elif name not in origins:
            known = did_you_mean(name, origins) or f". The functions are: {', '.join(sorted(origins)) or 'none'}"
            hint = ". There is such a function: put @function above it" if name in unmarked else known
            faults.add(place, f"{part} calls {name}, which is no @function{hint}")
    faults.raise_any()
    return functions
