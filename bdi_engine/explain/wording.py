"""Things, values, times and statements as a person would say them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import tzinfo
from itertools import filterfalse
from urllib.parse import unquote

from bdi_engine.definition.model import Goal, Named, Plan, Task
from bdi_engine.messages.message import MESSAGES
from bdi_engine.rdf.english import (
    capitalised,
    clipped,
    listed,
    quoted,
    with_article,
    words_of,
)
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.phrasing import LABELS, Phrasing, best_label
from bdi_engine.rdf.terms import RDF, RDFS, XSD, Term, Triple, local_name, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

SPOKEN_OF = "^"  # in place of a variable's question mark, once the sentence has mentioned it

_MINTED = "<urn:uuid:"
_MOST_VALUES = 12  # of one property in one sentence
_DEEPEST = 4  # clauses within clauses

_Said = dict[Term, dict[Term, list[Term]]]


def is_unnamed(term: Term) -> bool:
    """A blank node, or a variable that has no value."""
    return term[0] in "_?"


class Wording(Phrasing):
    """Names terms and words statements, for one answer. With `whole`, nothing is shortened or left out."""

    def __init__(self, record: Record, zone: tzinfo, *, whole: bool = False) -> None:
        super().__init__(zone)
        self._record, self._whole = record, whole
        self.prefixes = record.prefixes()
        self._bearers: dict[str, Term] = {}

    def name(self, term: Term) -> str:
        """Name a term by its label or local name. Of two things with the same name, the second also gets its IRI."""
        if term[0] == '"':
            return said if (said := self.value(term)).startswith('"') else self._clipped(said)
        if term == ENG.erased:
            return "[erased]"
        if term[0] == SPOKEN_OF:
            return f"that {words_of(term[1:])}"
        if is_unnamed(term):
            return f"some {words_of(term[1:])}" if term[0] == "?" else self.label(term) or "something"
        name = self.label(term) or self._made_up_name(term)
        return name if self._bearers.setdefault(name, term) == term else f"{name} ({shorten(term, self.prefixes)})"

    def exactly(self, term: Term) -> str:
        """Word a value with its datatype or language, for where its name would not tell it from another."""
        if term[0] != '"':
            return self.name(term)
        suffix = term.rpartition('"')[2]
        return quoted(self._clipped(text_of(term))) + (
            f"^^xsd:{local_name(kind)}" if (kind := suffix[2:]) in XSD else suffix
        )

    def full_name(self, term: Term) -> str:
        """Name a term, followed by its prefixed name if that differs."""
        name, short = self.name(term), shorten(term, self.prefixes).strip("<>")
        return name if term[0] != "<" or local_name(term) in name or short in name else f"{name} ({short})"

    def title(self, named: Named) -> str:
        """Return the quoted label of a goal, plan, task or rule."""
        return quoted(self.label_of(named))

    def label_of(self, named: Named) -> str:
        return self._clipped(capitalised(words_of(named.name)) if named.label == named.name else named.label)

    def step(self, plan: Plan, task: Task) -> str:
        """Name a task of a plan: by its title, or by its number if it was written inline."""
        if task.label != task.name or not re.search(r"task-\d+$|-undo$", task.name):
            return f"the step {self.title(task)}"
        return f"step {plan.tasks.index(task) + 1}" if task in plan.tasks else "its undo step"

    def things(self, goal: Goal, key: Sequence[Term]) -> str:
        values = dict(zip(goal.key_order or goal.for_each, key, strict=True))
        return listed(self.name(values[variable]) for variable in goal.for_each)

    def aim(self, goal: Goal, key: Sequence[Term]) -> str:
        """Name a goal, with the things that it is wanted for."""
        return f"{self.title(goal)} for {self.things(goal, key)}" if key else self.title(goal)

    def values(self, values: Mapping[str, Term | None]) -> str:
        """Word arguments, results or bindings as `name = value, ...`."""
        said = (
            f"{words_of(name.lstrip('?'))} = {self.name(term) if term else '(not known yet)'}"
            for name, term in values.items()
        )
        return ", ".join(said)

    def statements(self, triples: Iterable[Triple], recurring: Collection[Term] = ()) -> list[str]:
        """One clause for each subject. What is said of an unnamed thing goes where it is mentioned.

        `recurring` are the variables that the sentence will come back to, and must therefore name.
        """
        said: _Said = {}
        for subject, predicate, value in sorted(dict.fromkeys(triples), key=lambda triple: triple[1] != RDF.type):
            said.setdefault(subject, {}).setdefault(predicate, []).append(value)
        mentioned = {value for known in said.values() for values in known.values() for value in values}
        clauses, met = [], set[Term]()
        for subject in sorted(said, key=lambda subject: is_unnamed(subject) and subject in mentioned):
            if subject in said:
                name = self._again(subject) if subject in met else self._subject(subject, said[subject])
                met.add(subject)
                clauses.append(f"{name} {self._predication(subject, said, met, recurring, 0)}")
        return clauses

    def statement(self, triple: Triple) -> str:
        return self.statements([triple])[0]

    def _clipped(self, text: str) -> str:
        return text if self._whole else clipped(text)

    def _subject(self, subject: Term, known: dict[Term, list[Term]]) -> str:
        """Name a subject, and remove from `known` what that name already says, unless nothing else is there."""
        name = self.name(subject)
        for predicate in (*LABELS, RDF.type) if subject.startswith(_MINTED) else LABELS:
            said = [
                f"{self.noun(v)} {local_name(subject)[:8]}" if v[0] == "<" else text_of(v)
                for v in known.get(predicate, ())
            ]
            if [text.lower() for text in said] == [name.lower()]:
                if len(known) > 1:
                    del known[predicate]
                elif predicate != RDF.type and subject[0] == "<":
                    return printable(local_name(subject))
        return name

    def _again(self, term: Term) -> str:
        """Refer back to an unnamed thing that the sentence has mentioned."""
        return self.name(SPOKEN_OF + term[1:]) if term[0] == "?" else self.label(term) or "that same thing"

    def _predication(self, subject: Term, said: _Said, met: set[Term], recurring: Collection[Term], depth: int) -> str:
        known, phrases = said.pop(subject), []
        # A nested clause goes last or in brackets, or what follows it would seem to belong to it.
        left = sum(is_unnamed(value) for values in known.values() for value in values)
        ordered = sorted(known.items(), key=lambda item: any(map(is_unnamed, item[1])))
        phrases += [self._phrase(p, named) for p, values in ordered if (named := [*filterfalse(is_unnamed, values)])]
        for predicate, value in ((p, value) for p, values in ordered for value in filter(is_unnamed, values)):
            verb, left = self.verb(predicate, value), left - 1
            if value in met:
                phrases.append(f"{verb} {self._again(value)}")
                continue
            met.add(value)
            phrase = f"{verb} {self.name(value)}"
            if verb.startswith("has ") and verb != "has the note":
                name = words_of(value[1:]) if value[0] == "?" else "a thing"
                is_named = (value in recurring or (value in said and depth >= _DEEPEST)) and name != verb[4:]
                phrase = f"has {with_article(verb[4:])}{f' ({name})' * is_named}"
            if value in said and depth < _DEEPEST:
                inner = f"that {self._predication(value, said, met, recurring, depth + 1)}"
                phrase += f" ({inner})" if left else f" {inner}"
            phrases.append(phrase)
        return listed(phrases)

    def _phrase(self, predicate: Term, values: list[Term]) -> str:
        shown = values if self._whole else values[:_MOST_VALUES]
        if predicate == RDF.type and any(value[0] == SPOKEN_OF for value in values):
            return f"is of {listed(map(self.name, shown))}"
        return self.phrase(predicate, shown, len(values) - len(shown))

    def verb(self, predicate: Term, value: Term) -> str:
        if predicate[0] != "<":
            return predicate  # a path or a variable, in words already
        return "has had that status since" if predicate == ENG.since else super().verb(predicate, value)

    def label(self, term: Term) -> str | None:
        graphs = (self._record.world, self._record.definition)
        labels = (best_label(graph.objects(term, predicate)) for graph in graphs for predicate in LABELS)
        return (label := next(filter(None, labels), None)) and printable(self._clipped(text_of(label)))

    def quoted(self, text: str) -> str:
        return quoted(self._clipped(text))

    def _made_up_name(self, term: Term) -> str:
        """Name a term that has no label. An identifier such as INV-42 stays whole, as people know it."""
        name, record = local_name(term), self._record
        if term.startswith(_MINTED):
            kinds = record.world.objects(term, RDF.type)
            wider = {parent for kind in kinds for parent in record.world.objects(kind, RDFS.subClassOf)}
            kind = min(kinds, key=lambda kind: (kind in wider, kind), default=None)
            return f"{capitalised(self.noun(kind)) if kind else 'Thing'} {name[:8]}"
        if term in MESSAGES:
            sent = record.journal.sent.get(record.node(f"sent-{name}"))
            return f"the message {name[:8]}" + (f" to {self.name(sent.recipient)}" if sent else "")
        if record.owns(term) and (desire := record.journal.desires.get(term)):
            goal, rows = self.name(desire.goal), record.journal.desire_things.where(desire=term)
            things = listed(map(self.name, sorted(row.thing for row in rows)))
            return f"the desire {quoted(goal)}" + (f" for {things}" if things else "")
        if record.owns(term) and f"{term.rpartition('/')[0]}>" in record.journal.desires:  # a reservation's stand-in
            return (
                "something new" if name.startswith("new-") else f"[the {words_of(name)} that a call has yet to return]"
            )
        if re.search(r"\d", unquote(name)) or not name:
            return printable(self._clipped(unquote(name) or text_of(term)))
        words = words_of(name)
        return printable(self._clipped(capitalised(words) if name[0].isupper() else words))
