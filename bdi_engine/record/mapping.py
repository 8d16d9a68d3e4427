"""Which triples the rows of the record become. Each field has one property, and the mapping works in both directions.

The node is a row's first field. Intervals and instants have no rows, since their names say all there is to say of them.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, get_origin

from bdi_engine.journal.columns import Json, Row, columns_of
from bdi_engine.journal.schema import ROW_CLASSES
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import (
    FALSE,
    RDF,
    RDFS,
    TRUE,
    Term,
    integer,
    literal,
    text_of,
    time_literal,
    time_of,
    time_text,
)
from bdi_engine.record.vocabulary import BDI, ENG


class Form(NamedTuple):
    """Converts a field's value to a term, and back."""

    to_term: Callable[[Any], Term]
    from_term: Callable[[Term], Any]


class Field(NamedTuple):
    """The property of a field. A field that is a tuple has a statement for each member."""

    predicate: Term
    form: Form


TIME_LINKS = (BDI.hasValidity, BDI.atTime, BDI.hasStartTime, BDI.hasEndTime)  # to intervals, and then to instants

_PROCESS_CLASSES = {
    "belief": BDI.BeliefProcess,
    "desire": BDI.DesireProcess,
    "intention": BDI.IntentionProcess,
    "deliberation": ENG.Deliberation,
    "planning": BDI.Planning,
}
_TERM = Form(str, str)


def _forms(to_term: Callable[[Any], Term], from_term: Callable[[Term], Any]) -> Callable[[Term], Field]:
    return lambda predicate: Field(predicate, Form(to_term, from_term))


def _term(predicate: Term) -> Field:
    return Field(predicate, _TERM)


_text = _forms(literal, text_of)
_json = _forms(literal, lambda term: Json(text_of(term)))
_time = _forms(time_literal, time_of)
_number = _forms(integer, lambda term: int(text_of(term)))
_flag = _forms(lambda flag: TRUE if flag else FALSE, TRUE.__eq__)
_process_class = _forms(_PROCESS_CLASSES.__getitem__, {kind: name for name, kind in _PROCESS_CLASSES.items()}.get)


class TableMapping:
    """The triples of one table's rows.

    `interval` is the property for the fields `start` and `end`, or for `at`. `by` is one that leads to the agent.
    """

    def __init__(
        self, table: str, of_class: Term | None = None, /, *, interval: Term = "", by: Term = "", **fields: Field
    ) -> None:
        self.table, self.of_class, self.interval, self.by, self.fields = table, of_class, interval, by, fields
        self.row_class = ROW_CLASSES[table]
        self.node_field = self.row_class.__struct_fields__[0]
        self.node_of: Callable[[Row], Term] = attrgetter(self.node_field)
        self._span_fields = ("at", "at") if "at" in self.row_class.__struct_fields__ else ("start", "end")
        self.field_of = {field.predicate: name for name, field in fields.items()}
        self.predicates = {*self.field_of, *filter(None, (of_class and RDF.type, interval, by))}

    @cached_property
    def many(self) -> frozenset[str]:
        """The fields that are tuples."""
        return frozenset(column.name for column in columns_of(self.row_class) if get_origin(column.type) is tuple)

    @cached_property
    def _writers(self) -> list[tuple[str, Term, Callable[[Any], Term] | None, bool]]:
        fields = self.fields.items()
        return [(name, p, None if form is _TERM else form.to_term, name in self.many) for name, (p, form) in fields]

    def span(self, row: Any) -> tuple[datetime, datetime | None]:
        return getattr(row, self._span_fields[0]), getattr(row, self._span_fields[1])

    def describe(self, row: Row, said: Description, agent: Term, namespace: str) -> None:
        """Add what a row says to the description of its node."""
        if self.of_class:
            said[RDF.type] = (self.of_class,)
        if self.interval:
            said[self.interval] = (interval_node(namespace, *self.span(row)),)
        if self.by:
            said[self.by] = (agent,)
        for name, predicate, to_term, is_many in self._writers:
            if (value := getattr(row, name)) is None or value is False:
                continue
            if is_many:
                if value:
                    said[predicate] = value
            elif predicate in said:  # a table with several rows for a node
                earlier = said[predicate]
                said[predicate] = earlier = earlier if isinstance(earlier, dict) else dict.fromkeys(earlier)
                earlier[value] = None
            else:
                said[predicate] = (to_term(value) if to_term else value,)

    def rows(self, node: Term, said: Mapping[Term, Collection[Term]]) -> Iterator[Row]:
        """Yield this table's rows for a node's description. Raises ValueError if it does not fit them."""
        values: dict[str, Any] = {}
        for name, (predicate, form) in self.fields.items():
            if not (terms := said.get(predicate)):
                continue
            if self.row_class.KEY == 2:
                yield from (self.row_class(node, term) for term in terms)
            elif name in self.many:
                values[name] = tuple(terms)
            else:
                (values[name],) = map(form.from_term, terms)
        if self.interval:
            (interval,) = said.get(self.interval, ())
            values.update(zip(reversed(self._span_fields), reversed(span_of(interval)), strict=True))
        if values:
            try:
                yield self.row_class(node, **values)
            except TypeError as error:
                raise ValueError(error) from None


_COSTS = TableMapping(
    "costs",
    calls=_number(ENG.modelCalls),
    prompt_tokens=_number(ENG.promptTokens),
    completion_tokens=_number(ENG.completionTokens),
    milliseconds=_number(ENG.latencyMs),
    cache_hits=_number(ENG.cacheHits),
)

# The tables of each kind of node, by the word that its name begins with. Every node has a row in the first.
KINDS: dict[str, tuple[TableMapping, ...]] = {
    "state": (
        TableMapping(
            "world_states",
            BDI.WorldState,
            interval=BDI.atTime,
            by=BDI.isPerceivedBy,
            source=_text(ENG.source),
            origin=_text(ENG.origin),
            sequence=_number(ENG.sequence),
            valid_from=_time(ENG.validFrom),
            valid_until=_time(ENG.validUntil),
            mode=_text(ENG.mode),
            digest=_text(ENG.digest),
            repeated=_json(ENG.repeated),
            effect_of=_term(ENG.isEffectOf),
            note=_text(RDFS.comment),
            read_by=_text(ENG.readBy),
            accepted_by=_text(ENG.acceptedBy),
            tables=_json(ENG.tables),
        ),
        _COSTS,
    ),
    "belief": (
        TableMapping(
            "beliefs",
            BDI.Belief,
            interval=BDI.hasValidity,
            about=_term(ENG.about),
            process=_term(BDI.isGeneratedBy),
            given=_json(ENG.asGiven),
            derivation=_json(ENG.derivation),
            passages=_json(ENG.passages),
            graphs=_term(ENG.inGraph),
            justifications=_term(BDI.isJustifiedBy),
            note=_text(RDFS.comment),
            rows=_text(ENG.rows),
        ),
        TableMapping("parts", part=_term(BDI.hasPart)),
        TableMapping("suppressions", process=_term(BDI.isSuppressedBy)),
        TableMapping("modifications", process=_term(BDI.isModifiedBy)),
    ),
    "justification": (TableMapping("justifications", BDI.Justification, text=_text(RDFS.comment)),),
    "process": (
        TableMapping(
            "processes",
            interval=BDI.atTime,
            by=BDI.isProcessedBy,
            kind=_process_class(RDF.type),
            justification=_term(BDI.isJustifiedBy),
            trigger=_term(BDI.isTriggeredBy),
            effective_at=_time(ENG.effectiveAt),
            overrides=_flag(ENG.overrides),
        ),
        TableMapping(
            "choices",
            decided_by=_text(ENG.decidedBy),
            decider=_text(ENG.decider),
            reason=_text(ENG.reason),
            answer=_term(ENG.word),
            options=_json(ENG.options),
            workspace=_json(ENG.workspace),
            reasons_upon=_term(BDI.reasonsUpon),
            cites=_term(ENG.cites),
            decision=_json(ENG.decision),
            step=_term(ENG.step),
            arguments=_json(ENG.arguments),
            exploring=_json(ENG.exploring),
            outcome=_text(ENG.outcome),
        ),
        TableMapping("plannings", version=_term(ENG.definition), episode=_term(ENG.episode), mends=_term(ENG.mends)),
        TableMapping("planned", plan=_term(BDI.defines)),
        _COSTS,
    ),
    "definition": (
        TableMapping("versions", ENG.Definition, interval=BDI.atTime, source=_text(ENG.source), text=_text(ENG.text)),
    ),
    "desire": (
        TableMapping(
            "desires",
            BDI.Desire,
            interval=BDI.hasValidity,
            goal=_term(ENG.goal),
            status=_text(ENG.status),
            since=_time(ENG.since),
            version=_term(ENG.definition),
            process=_term(BDI.isGeneratedBy),
            evidence=_json(ENG.evidence),
            motives=_term(BDI.isMotivatedBy),
            ended_by=_term(BDI.isSuppressedBy),
            outcome=_text(ENG.outcome),
            answers=_term(ENG.word),
            status_reason=_term(ENG.statusReason),
            held_up_by=_term(ENG.heldUpBy),
        ),
        TableMapping("desire_things", thing=_term(ENG.isFor)),
        TableMapping("subgoals", intention=_term(ENG.isSubgoalOf)),
    ),
    "reason": (
        TableMapping(
            "reasons",
            ENG.StatusReason,
            kind=_text(ENG.reasonKind),
            plan=_term(ENG.inPlan),
            task=_term(ENG.atTask),
            condition=_text(ENG.failingCondition),
        ),
    ),
    "intention": (
        TableMapping(
            "intentions",
            BDI.Intention,
            interval=BDI.hasValidity,
            desire=_term(BDI.fulfills),
            plan=_term(BDI.specifies),
            version=_term(ENG.definition),
            process=_term(BDI.isGeneratedBy),
            evidence=_json(ENG.evidence),
            supports=_term(BDI.isSupportedBy),
            ended_by=_term(BDI.isSuppressedBy),
            outcome=_text(ENG.outcome),
            answers=_term(ENG.word),
        ),
    ),
    "execution": (
        TableMapping(
            "executions",
            BDI.PlanExecution,
            interval=BDI.atTime,
            by=BDI.isExecutedBy,
            intention=_term(ENG.carriesOut),
            plan=_term(BDI.satisfies),
            effects=_term(BDI.bringsAbout),
        ),
    ),
    "action": (
        TableMapping(
            "actions",
            BDI.Action,
            interval=BDI.atTime,
            execution=_term(BDI.isComponentOf),
            task=_term(ENG.performs),
            outcome=_text(ENG.outcome),
            called=_text(ENG.called),
            key=_text(ENG.idempotencyKey),
            arguments=_json(ENG.arguments),
            results=_json(ENG.results),
            reason=_text(ENG.reason),
            evidence=_json(ENG.evidence),
            rests_on=_term(ENG.restsOn),
            undoes=_term(ENG.undoes),
            batch_size=_number(ENG.batchSize),
            answers=_term(ENG.word),
        ),
    ),
    "word": (
        TableMapping(
            "answers",
            ENG.Word,
            interval=BDI.atTime,
            desire=_term(ENG.concerns),
            verb=_text(ENG.verb),
            decider=_text(ENG.decider),
            evidence=_json(ENG.evidence),
            plan=_term(ENG.choice),
            reason=_text(ENG.reason),
        ),
    ),
    "commitment": (
        TableMapping(
            "commitments",
            ENG.Commitment,
            interval=BDI.atTime,
            text=_text(ENG.reason),
            evidence=_json(ENG.evidence),
            trigger=_term(BDI.isTriggeredBy),
            owed_to=_text(ENG.owedTo),
            kept_by=_term(ENG.keptBy),
            due=_time(ENG.dueAt),
            is_answer=_flag(ENG.isAnswer),
            closed_as=_text(ENG.closedAs),
            released_by=_text(ENG.decider),
        ),
    ),
    "letter": (
        TableMapping(
            "letters",
            ENG.Letter,
            interval=BDI.atTime,
            intention=_term(BDI.isTriggeredBy),
            text=_text(ENG.letterText),
            file=_text(ENG.letterFile),
        ),
        _COSTS,
    ),
    "sent": (
        TableMapping(
            "sent",
            ENG.SentMessage,
            interval=BDI.atTime,
            recipient=_term(ENG.recipient),
            cause=_term(ENG.sentBecause),
            position=_number(ENG.position),
            delivery=_text(ENG.delivery),
            message=_json(ENG.message),
        ),
    ),
    "received": (
        TableMapping(
            "received",
            ENG.ReceivedMessage,
            interval=BDI.atTime,
            sender=_term(ENG.receivedFrom),
            hearing=_text(ENG.hearing),
            message=_json(ENG.message),
            state=_term(ENG.believedAs),
        ),
    ),
    "turn": (
        TableMapping(
            "turns",
            ENG.Turn,
            interval=BDI.atTime,
            by=BDI.isProcessedBy,
            conversation=_term(ENG.inConversation),
            number=_number(ENG.turnNumber),
            version=_term(ENG.definition),
            mode=_text(ENG.conversationMode),
            topic=_text(ENG.topic),
            role=_text(ENG.role),
            said=_text(ENG.said),
            decider=_text(ENG.decider),
            checks=_json(ENG.turnChecks),
            stance=_text(ENG.stance),
            reason=_text(ENG.reason),
            change_of_mind=_text(ENG.changeOfMind),
            replies_to=_term(ENG.repliesTo),
            workspace=_json(ENG.workspace),
            cites=_term(ENG.cites),
        ),
        _COSTS,
    ),
}
MAPPINGS = tuple(dict.fromkeys(mapping for mappings in KINDS.values() for mapping in mappings))

# All that the record can say, by which a query is known not to need it.
PREDICATES = frozenset({BDI.hasStartTime, BDI.hasEndTime, BDI.time}).union(*(m.predicates for m in MAPPINGS))
CLASSES = frozenset(
    {BDI.TimeInterval, BDI.TimeInstant, *_PROCESS_CLASSES.values(), *(m.of_class for m in MAPPINGS if m.of_class)}
)


def kind_of(node: Term, namespace: str) -> str:
    """Return the word that a node's name begins with, such as `belief`. Empty for a term of another namespace."""
    return node[len(namespace) + 1 :].partition("-")[0] if node.startswith(namespace, 1) and node[0] == "<" else ""


def rows_of(node: Term, said: Mapping[Term, Collection[Term]], namespace: str) -> Iterator[tuple[str, Row]]:
    """Yield the rows that a node's description stands for, each after its table. Raises ValueError if some is left."""
    mappings = KINDS.get(kind_of(node, namespace), ())
    if unmapped := set(said).difference(*(mapping.predicates for mapping in mappings)):
        raise ValueError(f"{node} cannot have {min(unmapped)}")
    return ((mapping.table, row) for mapping in mappings for row in mapping.rows(node, said))


@lru_cache(maxsize=1024)
def interval_node(namespace: str, start: datetime, end: datetime | None = None) -> Term:
    """Return the node of a time interval, which is open if it has no end."""
    return f"<{namespace}interval-{time_text(start)}{f'--{time_text(end)}' if end else ''}>"


@lru_cache(maxsize=1024)
def span_of(interval: Term) -> tuple[datetime, datetime | None]:
    """The inverse of `interval_node`. Raises ValueError."""
    start, _, end = interval[:-1].partition(":interval-")[2].partition("--")
    return datetime.fromisoformat(start), datetime.fromisoformat(end) if end else None


def describe_time(node: Term, namespace: str) -> Description:
    """Describe an interval or an instant from its name. Any other term has an empty description."""
    kind = kind_of(node, namespace)
    if kind not in ("interval", "instant"):
        return {}
    try:
        texts = node[len(namespace) + len(kind) + 2 : -1].split("--", 1)
        times = [time_literal(datetime.fromisoformat(text)) for text in texts]
    except (ValueError, OverflowError):
        return {}
    if kind == "instant":
        return {RDF.type: (BDI.TimeInstant,), BDI.time: (times[0],)}
    bounds = zip((BDI.hasStartTime, BDI.hasEndTime), texts, strict=False)
    return {RDF.type: (BDI.TimeInterval,), **{bound: (f"<{namespace}instant-{text}>",) for bound, text in bounds}}


def with_times(described: dict[Term, Description], namespace: str) -> dict[Term, Description]:
    """Add to descriptions those of the intervals and instants that they refer to."""
    for link in TIME_LINKS:
        times = {time for said in described.values() for time in said.get(link, ())}
        described.update((time, describe_time(time, namespace)) for time in times)
    return described
