"""INTERIM: tables that will be moved into `schema.py`."""

from typing import Any, NotRequired, TypedDict

from msgspec import Struct

from bdi_engine.journal.columns import Json, Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term

# The frame of an intention. Unlike rows, these change in place. `DesireStateRow.frame` holds a copy.


class Reading(TypedDict):
    """What one pattern read."""

    names: list[str]  # the variables that it bound
    reads: dict[str, list[Term]]  # the functional values that it saw, by subject and property


class Resolution(TypedDict):
    """A person's answer on whether a call in doubt happened."""

    done: bool
    results: dict[str, Term]
    word: Term


class Stall(TypedDict):
    """Where a retry goes on, once it has done the undone tasks again."""

    step: int
    bindings: dict[str, Term]
    subgoal: Term | None
    turn: NotRequired[dict[str, Any] | None]  # the fields of a `Turn`
    has_waited: NotRequired[bool]


class Copy(TypedDict):
    """What is known of where a model takes the value of an open variable from."""

    sources: list[list[str]]  # each a variable or a thing, then properties; `^` before one that is followed backwards
    seen: list[str]  # a short digest of each value, to count the distinct ones
    sure: bool  # the match with these sources was not chance


class Move(TypedDict):
    """One step of a route or a habit, without the values of any one case."""

    task: Term
    written: NotRequired[bool]  # it is a step of a written plan
    copies: NotRequired[dict[str, Copy]]
    expects: NotRequired[dict[str, list[str]]]  # for some results of its call, each value or sign that it has met


class Completed(Struct, omit_defaults=True):
    """A task that an intention has completed, with what is needed to undo it."""

    step: int
    action: Term
    bindings: dict[str, Term]
    standing: bool  # it made a call, or its subgoal did, that is neither undone nor harmless
    undo_tried: bool = False
    subgoal: Term | None = None  # the desire that achieved its subgoal
    has_let_go: bool = False  # it no longer counts among that subgoal's `users`
    undoes_subgoal: bool = False  # its undo is under way, and undoes that subgoal
    outcome: dict[str, Any] | None = None  # the plan's `bindings` after it, its `results` by name, a model's `copies`

    @property
    def is_undone(self) -> bool:
        return self.undo_tried and not self.standing

    @property
    def bindings_after(self) -> dict[str, Term]:
        """The plan's bindings after this task. The field `bindings` has those that its undo sees."""
        return self.outcome["bindings"] if self.outcome else self.bindings


class OpenCall(Struct, omit_defaults=True):
    """A call that has been recorded, and whose outcome has not."""

    action: Term
    key: str
    idempotent: bool
    before: dict[str, list[Term]]  # the functional values that it would overwrite
    resolution: Resolution | None = None


class Turn(Struct, omit_defaults=True):
    """The state of the current task, if it has eng:uses, needs approval or belongs to an episode."""

    bindings: dict[str, Term]  # the plan's bindings before the task
    has_begun: bool = False
    values: dict[str, Term] = {}  # what a model gave its open variables
    copies: dict[str, Copy] = {}  # where those were to be found
    evidence: dict[str, Any] | None = None  # the `process` of a model's answer, and the statements that it copied from
    rests_on: list[Any] = []  # those and the cited ones; it fails if any is gone
    is_chosen: bool = False  # by a model
    is_declined: bool = False  # the model gave up
    approved: dict[str, str] = {}  # the proposal's `fingerprint`, and the `word`
    tries: int = 0
    not_before: str | None = None


class Episode(Struct, omit_defaults=True):
    """The state of one attempt at a goal that may be explored: its route, its failures and its cost in model calls."""

    start: int  # the number of the last change to the world before it
    route: list[Move]  # one for each task of the plan
    case: list[Term]
    habit: Term | None = None  # the last that it followed
    written: Term | None = None  # the written plan that it began with
    is_draft: bool = False  # its plan grows by a step at a time
    broke_at: int | None = None  # the place of the first step that failed
    causes: list[str] = []  # the kind of each failure that broke a plan or a habit
    broken: str | None = None  # the reason, while no step has been found to go on with
    rest: list[Move] = []  # of the plan, from the step that failed
    ahead: list[Move] = []  # those of them that a model said to go on with
    early: list[int] = []  # the places of steps that a model took from among those
    failures: list[dict[str, Any]] = []  # each `task`, `reason` and the steps it came `after`
    checked: int = 0  # completed steps whose results have been held against what was expected
    chosen: int = 0  # steps that a model has picked
    calls: int = 0
    tokens: int = 0
    teaches: bool = True


class Frame(Struct, omit_defaults=True):
    """How far an intention has come in its plan, and the values that it has bound."""

    version: Term
    plan: Term
    option: str
    intention: Term
    execution: Term
    bindings: dict[str, Term]
    forms: dict[Term, Term]  # literals as they were given
    readings: list[Reading]
    step: int = 0
    completed: list[Completed] = []
    unwinding: str | None = None  # why completed tasks are being undone
    undoing: int | None = None  # the index in `completed` of the one being undone
    left_standing: bool = False  # a task did not complete, but its subgoal left a call standing
    undo_failure: str | None = None
    stalled: Stall | None = None
    finished: bool = False  # all its tasks were done, and its intention has ended
    resumed_by: Term | None = None  # the word that retried it
    episode: Episode | None = None  # if its goal may be explored
    approved: list[str] = []  # digests of the values and statements that a person approved
    # Of the current task:
    turn: Turn | None = None
    waiting_since: str | None = None
    has_waited: bool = False
    subgoal: Term | None = None
    has_called_on: bool = False  # it has formed or joined its subgoal's desire
    reuses: bool = False  # its subgoal had been achieved before it asked
    call: OpenCall | None = None
    evidence: list[dict[str, Any]] = []


# The bookkeeping of desires


class DesireStateRow(Row, frozen=True):
    """What is needed to go on with a desire, unless all of it is the default. Erasing redacts it."""

    INDEXES, ERASABLE = ("has_answer",), False
    desire: Node
    has_answer: bool | None = None  # it holds a person's answer that a run may act on
    wanted: bool = True  # `when` held when last seen
    met: bool = False  # `achieved` held when last seen
    ending: str | None = None  # the status it gets once its intention has been wound up
    because: Json[dict[str, Any]] | None = None  # what ended it from outside
    lapsed: bool = False  # since it ended, `when` has been false or `achieved` has stopped holding
    standing: bool = False  # an intention of it that has ended left a call standing
    frame: Json[Frame] | None = None
    parents: Json[list[Term]] | None = None  # desires whose task waits for it
    only_for_parents: bool = False  # it was formed as a subgoal, not by its own `when`
    users: int = 0  # tasks that have called on it as their subgoal, and have not let go
    being_undone: bool = False
    undone: bool = False  # its last user undid it, so it is to be done anew
    left_undone: bool = False  # it was no longer wanted, and an undo failed
    tried: Json[dict[str, str]] | None = None  # why each option failed
    rejected: Json[dict[str, Term]] | None = None  # the word that removed each option
    choice: Json[dict[str, Any]] | None = None  # a judgement that has not been acted on
    proposal: Json[dict[str, Any]] | None = None  # what waits for approval
    memory: Json[dict[str, Any]] | None = None  # what attention remembers of its earlier workspaces
    waited_on: str | None = None  # the question that a model chose to wait on
    held_calls: Json[list[dict[str, Any]]] | None = None  # those that it would make, were the store resumed
    may_have_acted: bool = False  # before the store was restored, a person said
    retry: Node | None = None  # a word that the next run acts on
    spellings: Json[list[list[Term]]] | None = None  # of its key, if it has had several; the current first


class RankRow(Row, frozen=True):
    """The place in `bdi status` of a desire that is open, or has failed and needs attention."""

    INDEXES, ERASABLE = ("status rank deadline",), False
    desire: Node
    status: str
    rank: float  # minus its urgency
    deadline: float  # a timestamp, which is past the year 9999 if it has none


class RecurrenceRow(Row, frozen=True):
    """The newest desire for a goal and a key that have had several."""

    ERASABLE = False
    first: Node
    latest: Node


class DesireAliasRow(Row, frozen=True):
    """Leads to a first desire from the name that it would have under an equal key, or under a part of its goal."""

    KEY, ERASABLE = 2, False
    alias: Node
    first: Node


class SubscriptionRow(Row, frozen=True):
    """Something that a desire waits for."""

    KEY, INDEXES, ERASABLE = 2, ("mark",), False
    desire: Node
    mark: str


class SubscribedValueRow(Row, frozen=True):
    """A value by which a change that lacks a desire's whole key finds that desire."""

    KEY, INDEXES = 2, ("value",)
    desire: Node
    value: Term


class WaitingTaskRow(Row, frozen=True):
    """A task at whose eng:waitFor the desires with a mark have stopped."""

    ERASABLE = False
    mark: str
    version: Node
    goal: Term
    plan: Term
    step: int
    is_undo: bool
    given: tuple[str, ...]  # the pattern's variables that have values


class BadValueRow(Row, frozen=True):
    """A value that the last run could not compare or calculate with."""

    position: int
    subject: Term | None
    predicate: Term | None
    value: Term


class OvertakenRow(Row, frozen=True):
    """An effect that was not applied, because the value that it would replace changed during the call."""

    KEY = 4
    action: Node
    subject: Term
    predicate: Term
    value: Term
    standing: tuple[Term, ...]  # the values that held instead


class LineageRow(Row, frozen=True):
    """What a desire made a value from, where erasing has taken away the evidence of that."""

    KEY = 2
    desire: Node
    value: Term
    inputs: tuple[Term, ...]


class TablesC:
    """Declare each as `name = TableOf(RowClass)`."""

    desire_states = TableOf(DesireStateRow)
    ranks = TableOf(RankRow)
    recurrences = TableOf(RecurrenceRow)
    desire_aliases = TableOf(DesireAliasRow)
    subscriptions = TableOf(SubscriptionRow)
    subscribed_values = TableOf(SubscribedValueRow)
    waiting_tasks = TableOf(WaitingTaskRow)
    bad_values = TableOf(BadValueRow)
    overtaken = TableOf(OvertakenRow)
    lineage = TableOf(LineageRow)
