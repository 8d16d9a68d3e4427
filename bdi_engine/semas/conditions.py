"""The conditions of a rule as a pattern."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from urllib.parse import quote

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.sparql.parser import parse_pattern
from bdi_engine.rdf.sparql.tokens import SparqlError, Tokens
from bdi_engine.rdf.terms import RDF, Term, is_iri, text_of
from bdi_engine.semas.beyond import BEYOND
from bdi_engine.semas.phrasing import COMPARISONS
from bdi_engine.semas.spelling import pattern_variable, spelt, variables_in, with_variables
from bdi_engine.semas.syntax import COMMIT, GENERATE, Phrase, is_variable

NAMESPACE = "https://example.org/semas#"  # of names, unless the prefix `:` is declared

_PROLOG = {"=<": "<=", "==": "=", "\\=": "!=", "\\==": "!="}
_TESTS = (*COMPARISONS, *_PROLOG)
_NEEDS_NO_STOP = re.compile(r".*[.}]|(?:FILTER|BIND)[^\n.]*\)", re.DOTALL)
_NEGATIONS = ("not", "\\+", "¬")
_MENTAL = ("desire", "intention", GENERATE, COMMIT, BEYOND)


class UntranslatableError(InputError):
    """A phrase of the rules has no equivalent in an agent file."""

    def __init__(self, phrase: Phrase, why: str) -> None:
        super().__init__(printable(f"{phrase.place}: {str(phrase)[:200]} {why}"))


class Conditions:
    """Translates phrases to SPARQL, with the names and meanings that the rules declare."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self.prefixes = {**prefixes, "": prefixes.get("", NAMESPACE)}
        self.agent: Term = ""
        self.names: dict[str, Term] = {}
        self.meanings: list[tuple[Phrase, str]] = []
        self.meant: set[Phrase] = set()  # the meanings that were used
        self.to_state: dict[str, str] = {}  # the conditions that only a load makes true, with what it must say
        self._fresh = count(1)

    def iri(self, phrase: Phrase) -> Term:
        """Return the IRI of a name, or of the name that a term begins with."""
        if not (name := phrase.name):
            raise UntranslatableError(phrase, "is not a name. A name begins with a small letter, or is in 'quotes'")
        if phrase.tokens[0].kind in ("iri", "prefixed"):
            return self.term(phrase.part(0, 1))
        return self.named(name.strip("'"))

    def named(self, name: str) -> Term:
        return self.names.get(name) or f"<{self.prefixes['']}{quote(name, safe='')}>"

    def term(self, phrase: Phrase) -> Term:
        """An IRI or a literal, as SPARQL writes it."""
        tokens = Tokens(str(phrase), self.prefixes, None)
        try:
            term = tokens.term()
            return term if tokens.next.kind == "end" else tokens.expected("the end")
        except SparqlError as error:
            raise UntranslatableError(phrase, f"is not a name, a variable or a value ({_cause(error)})") from None

    def slot(self, phrase: Phrase) -> str:
        """Return an argument in SPARQL: a variable, a blank node, an IRI or a literal."""
        if variable := phrase.variable:
            return f"_:any{next(self._fresh)}" if variable == "_" else pattern_variable(variable)
        if phrase.arguments:
            raise UntranslatableError(phrase, "is a term inside a term, which a statement cannot hold")
        is_name = phrase.name not in (None, "true", "false")
        return spelt(self.iri(phrase) if is_name else self.term(phrase), self.prefixes)

    def pattern_in(self, phrase: Phrase) -> str:
        """Return the SPARQL pattern in a quoted string, after checking that it parses."""
        if [token.kind for token in phrase.tokens] != ["string"]:
            raise UntranslatableError(phrase, "is not a pattern in double quotes")
        return self._checked(phrase, with_variables(text_of(self.term(phrase)), str).strip())

    def parts(self, phrases: Iterable[Phrase], *, negated: bool = False) -> list[str]:
        """Translate each condition to a part of a pattern."""
        return [part for phrase in phrases if (part := self._checked(phrase, self._part(phrase, negated)))]

    def in_order(self, phrases: Sequence[Phrase], given: Iterable[Phrase]) -> list[str]:
        """Translate conditions, refusing a calculation that comes before its inputs are bound.

        It would leave its variable empty, and still hold. The variables in `given` are bound from the start.
        """
        parts = [(phrase, part) for phrase in phrases for part in self.parts([phrase])]
        binding = [set() if part.startswith("FILTER") else variables_in(part) for _, part in parts]
        known = {pattern_variable(phrase.variable) for phrase in given if phrase.variable}
        for at, (phrase, _) in enumerate(parts):
            if _is_calculation(phrase):
                needed = variables_in(self._expression(phrase.part(2))) - known
                if any(needed & later for later in binding[at + 1 :]):
                    raise UntranslatableError(phrase, "comes before a condition that gives it a value. Put it after")
            known |= binding[at]
        return [part for _, part in parts]

    def statement(self, phrase: Phrase) -> tuple[str, str, str]:
        """Return the triple pattern for a belief, or for a circumstance such as time(working_hours)."""
        agent, is_belief = spelt(self.agent, self.prefixes), phrase.name == "belief"
        if is_belief and (len(phrase.arguments) != 2 or self.iri(phrase.arguments[0]) != self.agent):
            raise UntranslatableError(phrase, "is not of the form belief(AGENT, WHAT), with this rule's agent")
        said = phrase.arguments[1] if is_belief else phrase
        if said.tokens[0].text in _NEGATIONS:
            raise UntranslatableError(phrase, "is a negative belief. For the lack of one, write not(belief(...))")
        if not said.arguments:
            return agent, spelt(self.named("belief"), self.prefixes), self.slot(said)
        name, slots = spelt(self.iri(said), self.prefixes), [self.slot(argument) for argument in said.arguments]
        if len(slots) > 2:
            raise UntranslatableError(phrase, "has more than the two arguments of a statement. Give it a meaning")
        if len(slots) == 2:
            return slots[0], name, slots[1]
        return (slots[0], RDF.type, name) if is_belief else (agent, name, slots[0])

    def _part(self, phrase: Phrase, negated: bool) -> str:
        outer, name, arguments = [phrase.tokens[at].text for at in phrase.outer], phrase.name, phrase.arguments
        if (meaning := self._meaning(phrase)) is not None:
            return meaning
        if {";", "or", "∨"} & set(outer):  # noqa: RUF001
            raise UntranslatableError(phrase, "has alternatives. Write one rule for each")
        if outer in (["true"], ["false"]):
            return "FILTER(false)" if outer == ["false"] else ""
        if outer[0] in _NEGATIONS and len(outer) > 1:
            inner = phrase.part(2, -1).split() if outer[1:] == ["(", ")"] else [phrase.part(1)]
            return f"FILTER NOT EXISTS {{ {joined(self.parts(inner, negated=True), ' ')} }}"
        if name == "sparql" and len(arguments) == 1:
            return self.pattern_in(arguments[0])
        if name == "test" and len(arguments) == 1:
            return f"FILTER({self._expression(arguments[0])})"
        if _is_calculation(phrase):
            return f"BIND({self._expression(phrase.part(2))} AS {self.slot(phrase.part(0, 1))})"
        if set(outer) & set(_TESTS):
            return f"FILTER({self._expression(phrase)})"
        if name is None or name in _MENTAL:
            raise UntranslatableError(phrase, "is not a condition that translates. Give it a meaning")
        if negated and name != "belief":
            why = "has no meaning, so its negation may always hold. Give it one, or put it in belief(AGENT, ...)"
            raise UntranslatableError(phrase, why)
        subject, predicate, value = self.statement(phrase)
        text = f"{subject} {'a' if predicate == RDF.type else predicate} {value}"
        said = arguments[1] if name == "belief" else phrase
        if not said.arguments or name != "belief" or self._is_made_up(said):
            self.to_state[str(phrase)] = text
        return text

    def _is_made_up(self, phrase: Phrase) -> bool:
        """Whether no line gives a name its address, so that no data uses it yet."""
        return phrase.tokens[0].kind in ("word", "quoted") and phrase.tokens[0].text.strip("'") not in self.names

    def _meaning(self, phrase: Phrase) -> str | None:
        """Return the pattern that a `means` line gives a condition. A belief's may be given for what is believed."""
        is_own = phrase.name == "belief" and len(phrase.arguments) == 2 and self.iri(phrase.arguments[0]) == self.agent
        for said in (phrase, *(phrase.arguments[1:] if is_own else ())):
            for form, pattern in self.meanings:
                given: dict[str, str] = {}
                if self._matches(form, said, given):
                    self.meant.add(form)
                    return self._filled(pattern, given)
            for form, _ in self.meanings if any(argument.variable for argument in said.arguments) else ():
                if (form.name, len(form.arguments)) == (said.name, len(said.arguments)):
                    raise UntranslatableError(phrase, f"is wider than {form}, which has a meaning. Give it one too")
        return None

    def _filled(self, pattern: str, given: Mapping[str, str]) -> str:
        """Put the arguments into a meaning's pattern, and rename its other variables afresh for this use."""
        use = next(self._fresh)
        return with_variables(pattern, lambda variable: given.get(variable) or f"{variable}_{use}")

    def _matches(self, form: Phrase, phrase: Phrase, given: dict[str, str]) -> bool:
        if form.variable:
            if phrase.arguments or not (phrase.name or phrase.variable or len(phrase.outer) <= 3):
                return False
            slot = self.slot(phrase)
            return form.variable == "_" or given.setdefault(pattern_variable(form.variable), slot) == slot
        if not (form.name and phrase.name):
            return str(form) == str(phrase)
        pairs = zip(form.arguments, phrase.arguments, strict=False)
        is_alike = self.iri(form) == self.iri(phrase) and len(form.arguments) == len(phrase.arguments)
        return is_alike and all(self._matches(one, other, given) for one, other in pairs)

    def _expression(self, phrase: Phrase) -> str:
        """Translate an expression: its operators are SPARQL's, and its variables and names are those of rules."""
        text = ""
        for at, token in enumerate(phrase.tokens):
            word, is_call = token.text, [later.text for later in phrase.tokens[at + 1 : at + 2]] == ["("]
            if token.kind in ("word", "quoted") and not is_call and word not in ("IN", "NOT"):
                word = pattern_variable(word) if is_variable(word) else self.slot(phrase.part(at, at + 1))
            word = f" {_PROLOG.get(word, word)} " if word in _TESTS else " " * token.spaced + word
            text = text.rstrip() + word if word[0] == " " else text + word
        return text.strip()

    def _checked(self, phrase: Phrase, pattern: str) -> str:
        try:
            parse_pattern(pattern, self.prefixes)
        except SparqlError as error:
            raise UntranslatableError(phrase, f"gives a faulty pattern: {_cause(error)}") from None
        return pattern

    def ground(self, phrase: Phrase) -> tuple[Term, Term, Term]:
        """Return the triple for a fact that stands in the rules file by itself."""
        if phrase.name in (None, *_MENTAL) or self._meaning(phrase) is not None:
            raise UntranslatableError(phrase, "is not a rule, a belief, a meaning or a name")
        slots = self.statement(phrase)
        if any(slot[0] in "?_" for slot in slots):
            raise UntranslatableError(phrase, "is a fact with a variable")
        subject, predicate, value = (Tokens(slot, self.prefixes, None).term() for slot in slots)
        if not is_iri(subject):
            raise UntranslatableError(phrase, "is about a value, and a statement must be about a thing")
        return subject, predicate, value


def _is_calculation(phrase: Phrase) -> bool:
    return [token.text for token in phrase.tokens[1:2]] == ["is"] and bool(phrase.part(0, 1).variable)


def joined(parts: list[str], gap: str) -> str:
    """Join the parts of a pattern, with a full stop after those that need one."""
    return gap.join([*(part if _NEEDS_NO_STOP.fullmatch(part) else f"{part} ." for part in parts[:-1]), *parts[-1:]])


def _cause(error: SparqlError) -> str:
    return str(error).partition(": ")[2]
