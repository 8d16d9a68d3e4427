"""Say what a pattern matched or where it failed, and where each statement came from."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, TypeAlias

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.members import with_members
from bdi_engine.definition.model import Goal, Plan, Rule
from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import sample
from bdi_engine.explain.clauses import Clauses
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.english import capitalised, clipped, counted, listed, quoted, sentence, with_article
from bdi_engine.explain.message_origins import MessageOrigins
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.table_rows import cited, rows_behind
from bdi_engine.explain.wording import Wording
from bdi_engine.journal.node_names import number_of, whole_of
from bdi_engine.journal.schema import ActionRow, Document
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.decimals import calculated_forms
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.sparql.parser import parse_pattern
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Atom, Element, Group
from bdi_engine.rdf.terms import FALSE, RDF, TRUE, Term, Triple, canonical, local_name, time_text
from bdi_engine.record.vocabulary import ENG

Row: TypeAlias = Sequence[Any]  # a statement as it was given, then the belief that it held by, if any

MOST_STATEMENTS = 40  # in one list
_DEEPEST_DERIVATION = 5
_MOST_DERIVATIONS = 40  # in one answer
_VERBS = {
    "decide": "chose {}",
    "approve": "approved {}",
    "reject": "rejected {}",
    "retry": "asked for another try",
    "resolve": "settled the doubt",
    "resume": "let the restored store make calls",
}
_AXIOMS = {
    "subclass": "a member of a class is a member of the wider class",
    "equivalent class": "the two classes are the same",
    "equivalent property": "the two properties are the same",
    "subproperty": "one property is a special case of the other",
    "domain": "only such things have that property",
    "range": "that property only leads to such things",
    "inverse": "each of the two properties is the other's reverse",
    "symmetric": "that property holds both ways",
    "transitive": "that property carries on from link to link",
    "chain": "that chain of properties amounts to this one",
}


class Provenance:
    """Traces statements to their sources, for one answer.

    `causes` collects the desires whose effects were mentioned, so that they can be explained too. With `whole`, nothing
    is left out but the premises of inferences.
    """

    def __init__(self, desires: Desires, *, whole: bool = False) -> None:
        self.desires, self.record, self.belief_base = desires, desires.record, desires.beliefs.belief_base
        self.journal = desires.record.journal
        self.wording = Wording(desires.record, desires.evaluation.zone, whole=whole)
        self.causes: dict[Term, None] = {}
        self.message_origins = MessageOrigins(self.record, self.wording)
        self._derivations, self._whole = 0, whole

    @cached_property
    def _nothing(self) -> Graph:
        return Graph()

    def goal_of(self, desire: Term) -> Goal:
        """Return a desire's goal as it was written when the desire formed."""
        row = self.journal.desires[desire]
        return self.desires.versions[row.version].goals[row.goal]

    def plan_of(self, intention: Term) -> Plan:
        row = self.journal.intentions[intention]
        return self.desires.versions.plan(row.version, self.journal.desires[row.desire].goal, row.plan)

    def intention_of(self, action: Term) -> Term:
        return self.journal.executions[self.journal.actions[action].execution].intention

    def actions_of(self, intention: Term) -> tuple[Term, list[ActionRow]]:
        """Return an intention's execution, and its actions in order."""
        execution = next(self.journal.executions.where(intention=intention)).iri
        return execution, sorted(self.journal.actions.where(execution=execution), key=lambda row: number_of(row.iri))

    def aim(self, desire: Term) -> str:
        """Name a desire by its goal and things, as in `"Pay invoices" for INV-42`."""
        return self.wording.aim(self.goal_of(desire), self.journal.desires[desire].evidence.read()["key"])

    def intention_name(self, intention: Term) -> str:
        """Name an intention by its plan and things, as in `the plan "Pay" for INV-42`."""
        desire, plan = self.journal.intentions[intention].desire, self.wording.title(self.plan_of(intention))
        things = self.wording.things(self.goal_of(desire), self.journal.desires[desire].evidence.read()["key"])
        return f"the plan {plan} for {things}" if things else f"the plan {plan}"

    def person_answer(self, word: Term) -> Step:
        """Describe a person's recorded answer (an eng:Word): who approved, rejected or chose what, and when."""
        row = self.journal.answers[word]
        did = _VERBS[row.verb].format(f"the plan {quoted(self.wording.name(row.plan))}" if row.plan else "it")
        did = "asked for it to move to the new version" if (contents(row.evidence) or {}).get("replan") else did
        text = f"{printable(row.decider)} {did} on {self.wording.time(row.at)}"
        facts = {"verb": row.verb, "by": row.decider, "at": time_text(row.at), "reason": row.reason}
        return Step("word", f"{text}, saying: {quoted(row.reason)}" if row.reason else f"{text}.", [], word, facts)

    def clauses(self, evidence: Json, time: datetime, pattern: Pattern | None = None, *, past: bool = True) -> Clauses:
        evidence = with_members(self.journal, evidence)
        rows = [*evidence.get("statements", ()), *evidence.get("obstacles", ())]
        world = Overlay(self._nothing, [(s, p, canonical(o)) for s, p, o, _ in rows])
        forms = {canonical(value): value for _, _, value, _ in reversed(rows)}
        places = pattern.places(evidence["values"], forms, rows) if pattern else evidence.get("places", {})
        forms = calculated_forms(evidence["values"], places) | forms
        evaluation = EvaluationContext(world, time, self.wording.zone, None, self.desires.beliefs.functions.at(time))
        whole = not evidence.get("left_out")
        return Clauses(self.wording, evaluation, evidence["values"], forms, past=past, whole=whole)

    def match(
        self, pattern: Pattern | None, evidence: Json, time: datetime, given: Iterable[str] = (), *, past: bool = True
    ) -> list[Step]:
        """List the statements that a pattern matched, and the tests passed. `given` were bound beforehand."""
        own = with_members(self.journal, {**evidence, "statements": evidence["statements"][: evidence.get("own")]})
        steps = self.sources(own["statements"], unrecorded=evidence.get("left_out", 0), complete=past)
        if pattern and any(name[0] == "?" and name not in evidence["values"] for name in pattern.matched):
            steps.append(cut("some of what this rested on has been erased"))
        elif pattern:
            held = self.clauses(own, time, pattern, past=past).held(pattern.tree, given)
            steps += [Step("condition", _as_sentence(clause)) for clause in held]
        return steps + left_out(evidence.get("solutions", 1) - 1, "other match")

    def obstacle(self, stop: Json, time: datetime, *, past: bool = True) -> str:
        """Word the part of a pattern that failed, as a clause."""
        if instead := self.wording.statements((s, p, o) for s, p, o, _ in stop.get("instead", ())):
            _, predicate, value = stop["atom"]
            if predicate == RDF.type:
                return f"{instead[0]}, but not {with_article(self.wording.noun(value))}"
            name, others = self.wording.name(value), [row[2] for row in stop["instead"]]
            if name in map(self.wording.name, others):
                return (
                    f"{instead[0]}, as {listed(map(self.wording.exactly, others))}, not {self.wording.exactly(value)}"
                )
            is_opposite = {canonical(value), *map(canonical, others)} == {TRUE, FALSE}
            return instead[0] if is_opposite else f"{instead[0]}, not {name}"
        if len(stop["values"]) < stop.get("bound", 0):
            return "a part of it failed on values that have been erased"
        if (element := _element(stop)) is None:
            return f"the part {quoted(clipped(stop['text'] or stop['part']))} {'failed' if past else 'fails'}"
        given = stop["given" if "given" in stop else "values"]
        return self.clauses(stop, time, past=past).failed(element, given)

    def obstacle_sources(self, stop: Json) -> list[Step]:
        """List the sources of the values that made a part of a pattern fail."""
        stop = with_members(self.journal, stop)
        if rows := stop["obstacles"] or stop.get("instead"):
            return self.sources(rows, unrecorded=stop.get("more_obstacles", 0))
        used = {stop["values"].get(name) for name in re.findall(r"\?\w+", stop["part"])}
        stated = {canonical(term) for row in stop["statements"] for term in row[:3]}
        is_calculated = any(term and term[0] == '"' and term not in stated for term in used)
        used |= {s for s, _, o, _ in stop["statements"] if s[0] == "_" and canonical(o) in used}
        used.update(stop["atom"] or ())
        rows = [row for row in stop["statements"] if canonical(row[2]) in used]
        if stop["atom"] or (rows and not is_calculated and "more_statements" not in stop):
            return self.sources(rows)
        return self.sources(stop["statements"], unrecorded=stop.get("more_statements", 0))

    def sources(
        self, rows: Sequence[Row], depth: int = 0, *, unread: int = 0, unrecorded: int = 0, complete: bool = False
    ) -> list[Step]:
        """List statements under the load, effect or inference that each came from.

        Those that are not shown are counted, with the `unread` and `unrecorded` ones that are not among the rows.
        With `complete`, the facts of the mark list them.
        """
        distinct = list({tuple(row[:3]): row for row in rows}.values())
        shown = distinct if self._whole and not depth else sample(distinct, MOST_STATEMENTS)
        by_origin: dict[tuple[Term, datetime] | None, dict[Belief | None, list[Triple]]] = {}
        derived = []
        for s, p, o, iri in shown:
            belief = self.belief_base.belief(whole_of(iri)) if iri and iri in self.journal.beliefs else None
            if iri and not belief:  # the consequences of a past world are drawn anew, and are in no record
                derived.append(self.statements_step([(s, p, o)]))
                derived[-1].text += " This followed from other beliefs."
            elif belief and belief.state.origin == "inference":
                derived.append(self._derivation((s, p, o), belief, depth))
            else:
                origin = (belief.state.iri, belief.start) if belief else None
                by_origin.setdefault(origin, {}).setdefault(belief, []).append((s, p, o))
        steps = [self._source(said) for said in by_origin.values()] + derived
        remark = f", {unrecorded:,} of them counted but not recorded" * bool(unrecorded)
        marks = left_out(len(distinct) - len(shown) + unread + unrecorded, "more statement", remark)
        if marks and complete:
            marks[0].facts["statements"] = [tuple(row[:3]) for row in distinct if row not in shown]
        return steps + marks

    def origin(self, belief: Belief, *, follow: bool = True) -> Step:
        """Return the heading that says where a belief came from. With `follow`, queue its cause to be explained too."""
        state, time = self.journal.world_states[belief.state.iri], self.wording.time
        known = state.at
        facts = {"origin": state.origin, "source": state.source, "known": time_text(known)}
        if state.read_by is not None:
            model, person = state.read_by, state.accepted_by or ""
            text = f"From {state.source}, as read by the model {model} and accepted by {person} on {time(known)}:"
            return Step("source", printable(text), [], state.iri, {**facts, "model": model, "accepted_by": person})
        if state.origin == "load":
            if message := self.message_origins.origin(state.iri, facts, follow=follow):
                return message
            valid = f", valid from {time(belief.start)}" if belief.start != known else ""
            return Step("source", f"From {printable(state.source)}, loaded {time(known)}{valid}:", [], state.iri, facts)
        if state.effect_of is None:
            return Step("source", f"Concluded by the agent on {time(known)}:", [], state.iri, facts)
        intention = self.intention_of(state.effect_of)
        facts["cause"] = desire = self.journal.intentions[intention].desire
        if follow:
            self.causes[desire] = None
        if note := state.note:
            text = f"Worked out on {time(known)}. {printable(note)} The last was by {self.intention_name(intention)}:"
            return Step("source", text, [], state.iri, facts)
        return Step(
            "source", f"Brought about on {time(known)} by {self.intention_name(intention)}:", [], state.iri, facts
        )

    def statements_step(self, statements: Iterable[Triple], belief: Belief | None = None) -> Step:
        """Word statements as one step, with their graphs and any passage that they were read in."""
        statements = list(statements)
        text = self.message_origins.clause(statements, belief) or "; ".join(self.wording.statements(statements))
        facts: Json = {"statements": statements}
        if belief is None:
            return Step("statement", sentence(text), facts=facts)
        row = self.journal.beliefs[belief.iri]
        if graphs := sorted(graph for graph in row.graphs if graph not in ENG):  # the engine's own means an endpoint
            facts["graphs"] = graphs
            text += f" (in the graph{'s' * (len(graphs) > 1)} {listed(map(self.wording.name, graphs))})"
        if row.rows and (rows := rows_behind(statements, belief, row.rows, self.journal)):
            facts["rows"] = rows
            text += f" ({cited(rows, belief.state.source)})"
        quotes = _passages(row.passages.read(), statements) if row.passages else []
        if row.note:
            quotes.append(Step("note", printable(row.note)))
        return Step("belief", sentence(text), quotes, belief.iri, facts)

    def endings(self, belief: Belief) -> dict[Triple, Term]:
        """Map each of a belief's statements that has an end to the process that ended it."""
        ended = {}
        for process, statements in sorted(self.belief_base.endings(belief), key=lambda ending: number_of(ending[0])):
            time = self.journal.processes[process].effective_at
            for statement in statements:
                if statement not in ended and time == belief.end(statement):
                    ended[statement] = process
        return ended

    def _source(self, said: dict[Belief | None, list[Triple]]) -> Step:
        first = next(iter(said))
        if first:
            step = self.origin(first)
        else:
            own = all(self.record.owns(subject) for subject, _, _ in said[None])
            step = Step("source", "From the agent's own desires:" if own else "From the agent file:")
        step.steps = [self.statements_step(statements, belief) for belief, statements in said.items()]
        return step

    def _derivation(self, statement: Triple, belief: Belief, depth: int) -> Step:
        step = self.statements_step([statement], belief)
        wanted = [*statement[:2], canonical(statement[2])]
        entries = contents(self.journal.beliefs[belief.iri].derivation) or ()
        entry = next((entry for entry in entries if entry["statement"] == wanted), None)
        if entry is None:
            step.text += " The agent concluded this."
            return step
        entry = with_members(self.journal, entry, "premises")
        iri, axiom = entry.get("rule"), entry.get("axiom")
        step.facts.update(rule=iri, axiom=axiom)
        rule = self._rule(iri, belief) if iri else None
        if iri:
            step.text += f" This follows by the rule {self.wording.title(rule) if rule else self.wording.name(iri)}:"
        else:
            step.text += f" This follows, as {_AXIOMS[axiom]}:" if axiom in _AXIOMS else f" This follows by {axiom}:"
        self._derivations += 1
        if depth >= _DEEPEST_DERIVATION or self._derivations > _MOST_DERIVATIONS:
            premises = counted(len({tuple(row[:3]) for row in entry["premises"]}), "premise")
            step.steps = [cut(f"left out: {premises}. See bdi explain {local_name(belief.iri)}")]
            return step
        step.steps = self.sources(entry["premises"], depth + 1, complete=not depth)
        if rule and "values" in entry:
            evidence = {"values": entry["values"], "statements": entry["premises"]}
            clauses = self.clauses(evidence, belief.start, rule.when)
            step.steps += [Step("condition", _as_sentence(clause)) for clause in clauses.held(rule.when.tree)]
        return step

    def _rule(self, iri: Term, belief: Belief) -> Rule | None:
        """Return a rule as it was written when a belief was inferred from it."""
        changes = self.record.journal.rule_changes.ordered("number")
        nodes = [change.version for change in changes if change.version and change.since <= belief.start]
        return next((r for node in reversed(nodes) for r in self.desires.versions[node].rules if r.iri == iri), None)


def contents(document: Document | None) -> Any:
    """Read an optional JSON field. None if the row lacks it."""
    return document and document.read()


def _passages(rows: Iterable[Row], statements: Iterable[Triple]) -> list[Step]:
    """Quote the passages in which a model read these statements. Each row is a statement, then its passage."""
    wanted = {(s, p, canonical(o)) for s, p, o in statements}
    passages = dict.fromkeys(passage for *statement, passage in rows if tuple(statement) in wanted)
    return [Step("passage", f"The text says: {quoted(passage)}", facts={"passage": passage}) for passage in passages]


def _element(stop: Json) -> Element | None:
    """Parse the failed part of a pattern. A triple's ends come from the record, as the parser renames blank nodes."""
    try:
        elements = parse_pattern(stop["part"], {}).elements
    except SparqlError:  # the stored text has every bracket, which can take it past the limit on nesting
        return None
    if stop["atom"] and isinstance(atom := elements[0], Atom):
        return Atom(stop["atom"][0], atom.predicate, stop["atom"][2])
    return elements[0] if len(elements) == 1 else Group(elements)


def _as_sentence(clause: str) -> str:
    """Turn a clause into a sentence. One that opens with a name keeps its spelling."""
    opens = clause.startswith(("nothing ", "no ", "some ", "whenever ", "either ", "that ", "there "))
    return sentence(capitalised(clause) if opens else clause)
