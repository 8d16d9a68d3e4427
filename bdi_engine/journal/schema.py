"""The whole schema of the journal. Each row class is a table, and each of its fields a column (see `columns.py`).

The tables of `RecordRow`s are the *record*, which is also shown as RDF (see `record/mapping.py`). The others are the
engine's own bookkeeping. A change to this file is a new store format.
"""

from datetime import datetime
from typing import Any, Literal, TypeAlias

from bdi_engine.journal.columns import Json, Node, Row
from bdi_engine.journal.schema_a import TablesA
from bdi_engine.journal.schema_b import TablesB
from bdi_engine.journal.schema_c import TablesC
from bdi_engine.journal.schema_d import TablesD
from bdi_engine.journal.schema_h import TablesH
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term

FORMAT = 2

Document: TypeAlias = Json[Any]
Nodes: TypeAlias = tuple[Node, ...]
Tally: TypeAlias = Literal["calls", "messages"]
Origin: TypeAlias = Literal["load", "effect", "inference"]
Queue: TypeAlias = Literal["beliefs", "desires", "unknown"]
ProcessKind: TypeAlias = Literal["belief", "desire", "intention", "deliberation", "planning"]

# The tables that do not hold rows of a class.
FIXED_TABLES = (
    "CREATE TABLE header (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    # Each commit, with a random token, and the nodes and statements that it changed. The projection follows these.
    "CREATE TABLE commits (number INTEGER PRIMARY KEY, token INTEGER NOT NULL, nodes TEXT, statements TEXT)",
    "CREATE TABLE terms (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE)",
    # The graphs, numbered as in `GRAPHS`. Subject, predicate and object are ids of terms, here and in `said`.
    """CREATE TABLE statements (graph INTEGER, subject INTEGER, predicate INTEGER, object INTEGER,
        PRIMARY KEY (graph, subject, predicate, object)) WITHOUT ROWID""",
    "CREATE INDEX statements_by_predicate ON statements (graph, predicate, object)",
    "CREATE INDEX statements_by_object ON statements (graph, object)",
    # What each belief says. `time_index.py` explains the last four columns.
    """CREATE TABLE said (belief TEXT, subject INTEGER, predicate INTEGER, object INTEGER,
        start INTEGER, span INTEGER, recorded INTEGER, known_span INTEGER,
        PRIMARY KEY (belief, subject, predicate, object)) WITHOUT ROWID""",
    "CREATE INDEX said_by_statement ON said (object, predicate, subject)",
    "CREATE INDEX said_by_time ON said (predicate, subject, span, start)",
    "CREATE INDEX said_by_cut ON said (predicate, subject, known_span, recorded) WHERE known_span IS NOT NULL",
    # The beliefs about a thing in the order of their numbers, apart from their parts.
    "CREATE INDEX beliefs_by_about ON beliefs (about, instr(iri, '.'), length(iri), iri)",
)

# The current world; the agent with its goals, plans, tasks and rules; and what else the agent file says.
GRAPHS = ("world", "definition", "background", "index")

Header: TypeAlias = dict[str, Any]


class RecordRow(Row, frozen=True):
    """A row that says something of the node in its first field."""


# Beliefs


class WorldStateRow(RecordRow, frozen=True):
    """One load of one source, the effects of one task, or one round of inference."""

    INDEXES = ("source", "digest", "effect_of")
    iri: Node
    source: str
    origin: Origin
    sequence: int  # the order of commit; the sources of one command share one
    at: datetime
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    mode: Literal["snapshot", "append"] | None = None
    digest: str | None = None  # of what was loaded
    repeated: Document | None = None
    effect_of: Node | None = None  # an action
    note: str | None = None  # justifies what it begins and ends
    read_by: str | None = None  # the model that turned a text into these statements
    accepted_by: str | None = None


class BeliefRow(RecordRow, frozen=True):
    """A belief, or a part of one. Its statements are in the table `said`."""

    INDEXES = ("process",)  # and `about`, in `FIXED_TABLES`
    iri: Node
    about: Term
    process: Node
    start: datetime
    end: datetime | None = None
    given: Document | None = None  # literals that arrived in another form than the store's
    derivation: Document | None = None
    passages: Document | None = None
    graphs: tuple[Term, ...] = ()  # the named graphs that it was loaded from
    justifications: Nodes = ()  # beside its process's
    note: str | None = None  # why a number that it reports was taken as up to date


class PartRow(RecordRow, frozen=True):
    """Links a belief to some statements of it that ended before the others."""

    KEY = 2
    belief: Node
    part: Node


class SuppressionRow(RecordRow, frozen=True):
    """A process that ended all that was left of a belief."""

    KEY, INDEXES = 2, ("process",)
    belief: Node
    process: Node


class ModificationRow(RecordRow, frozen=True):
    """A process that ended a part. Both the part and its belief have such a row."""

    KEY, INDEXES = 2, ("process",)
    belief: Node
    process: Node


# Processes


class JustificationRow(RecordRow, frozen=True):
    """A reason in words. Its name is a digest of them."""

    iri: Node
    text: str


class ProcessRow(RecordRow, frozen=True):
    """A mental process. One is shared by all that happens for the same reason at the same time."""

    INDEXES = ("trigger",)
    iri: Node
    kind: ProcessKind
    at: datetime
    justification: Node
    trigger: Node | None = None  # a world state or a desire
    effective_at: datetime | None = None  # when the beliefs that it began or ended do so
    overrides: bool = False


class ChoiceRow(RecordRow, frozen=True):
    """How a process chose a plan or a step, or chose none."""

    INDEXES = ("decided_by",)
    process: Node
    decided_by: Literal["priority", "model", "person", "habit"]
    decider: str | None = None
    reason: str | None = None
    answer: Node | None = None
    options: Document | None = None  # those that were not taken
    workspace: Document | None = None
    reasons_upon: Nodes = ()
    cites: Nodes = ()
    decision: Document | None = None
    step: Term | None = None  # the task that was chosen while exploring
    arguments: Document | None = None
    exploring: Document | None = None
    outcome: str | None = None


class PlanningRow(RecordRow, frozen=True):
    """Where the plans of a planning process came from."""

    process: Node
    version: Node
    episode: Node | None = None  # the execution that a habit was compiled from
    mends: Term | None = None


class PlannedRow(RecordRow, frozen=True):
    """A plan that a planning process defined."""

    KEY, INDEXES = 2, ("plan",)
    process: Node
    plan: Term


class CostRow(RecordRow, frozen=True):
    """What the model cost for one process, world state, letter or turn."""

    node: Node
    calls: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    milliseconds: int | None = None
    cache_hits: int | None = None


class VersionRow(RecordRow, frozen=True):
    """A version of the agent file."""

    iri: Node
    source: str
    at: datetime
    text: str


# Desires and intentions


class DesireRow(RecordRow, frozen=True):
    """A goal that is, or was, wanted for some things."""

    INDEXES = ("goal", "status")
    iri: Node
    goal: Term
    status: str
    since: datetime  # when it got that status
    version: Node
    process: Node
    evidence: Document
    start: datetime
    end: datetime | None = None
    motives: Nodes = ()
    ended_by: Node | None = None
    outcome: str | None = None
    answers: Nodes = ()  # the retry that made it
    state: Document | None = None


class DesireThingRow(RecordRow, frozen=True):
    """A thing that a desire is for."""

    KEY, INDEXES = 2, ("thing",)
    desire: Node
    thing: Term


class SubgoalRow(RecordRow, frozen=True):
    """An intention that has called on a desire as its subgoal."""

    KEY, INDEXES = 2, ("intention",)
    desire: Node
    intention: Node


class IntentionRow(RecordRow, frozen=True):
    """A commitment to one plan for a desire."""

    INDEXES = ("desire", "process")
    iri: Node
    desire: Node
    plan: Term
    version: Node
    process: Node
    evidence: Document
    start: datetime
    end: datetime | None = None
    supports: Nodes = ()
    ended_by: Node | None = None
    outcome: str | None = None
    answers: Nodes = ()  # its approvals


class ExecutionRow(RecordRow, frozen=True):
    """The carrying out of an intention."""

    INDEXES = ("intention",)
    iri: Node
    intention: Node
    plan: Term
    start: datetime
    end: datetime | None = None
    effects: Nodes = ()  # world states


class ActionRow(RecordRow, frozen=True):
    """One performance of a task, with its call if it made one."""

    INDEXES = ("execution", "key")
    iri: Node
    execution: Node
    task: Term
    outcome: Literal["started", "done", "failed", "in-doubt"]
    start: datetime
    end: datetime
    called: str | None = None
    key: str | None = None  # the idempotency key
    arguments: Document | None = None
    results: Document | None = None
    reason: str | None = None
    evidence: Document | None = None
    rests_on: Nodes = ()
    undoes: Node | None = None
    answers: Nodes = ()  # what a person said of it while it was in doubt


class AnswerRow(RecordRow, frozen=True):
    """What a person told the agent about a desire, such as an approval. In RDF it is an eng:Word."""

    INDEXES = ("desire",)
    iri: Node
    desire: Node
    verb: str
    decider: str
    at: datetime
    evidence: Document | None = None  # what they were shown
    plan: Term | None = None
    reason: str | None = None


# Commitments, letters, messages and conversations


class CommitmentRow(RecordRow, frozen=True):
    """A promise, or an answer that is awaited."""

    iri: Node
    text: str
    evidence: Document
    trigger: Node
    at: datetime
    owed_to: str | None = None
    kept_by: Term | None = None  # the plan that keeps it by finishing
    due: datetime | None = None
    is_answer: bool = False
    closed_as: Literal["kept", "broken", "released"] | None = None
    released_by: str | None = None


class LetterRow(RecordRow, frozen=True):
    """A letter that a finished intention gave rise to."""

    INDEXES = ("intention",)
    iri: Node
    intention: Node
    at: datetime
    text: str
    file: str | None = None


class SentRow(RecordRow, frozen=True):
    """A message to another agent."""

    INDEXES = ("cause", "delivery position")
    iri: Node
    recipient: Term
    cause: Node  # an action, or the message that it answers
    position: int
    delivery: str
    at: datetime
    message: Document


class ReceivedRow(RecordRow, frozen=True):
    """A message from another agent."""

    INDEXES = ("state", "hearing")
    iri: Node
    sender: Term
    hearing: str
    at: datetime
    message: Document
    state: Node | None = None  # as which it was believed


class TurnRow(RecordRow, frozen=True):
    """What the agent said in one turn of a conversation."""

    iri: Node
    conversation: Term
    number: int
    at: datetime
    version: Node
    mode: str
    topic: str
    role: str
    said: str
    decider: str
    checks: Document
    stance: str | None = None
    reason: str | None = None
    change_of_mind: str | None = None
    replies_to: Term | None = None
    workspace: Document | None = None
    cites: Nodes = ()


# Bookkeeping


class TimerRow(Row, frozen=True):
    """Something that falls due: a belief that begins or ends, or a pattern whose answer the clock may change."""

    KEY = 3
    queue: Queue
    due: datetime
    item: Document


class TallyRow(Row, frozen=True):
    """A counter of a kind that has too many for the header. Without it, a new call could pass for an old one."""

    KEY, ERASABLE = 2, False
    subject: Node
    kind: Tally
    number: int


class PrefixRow(Row, frozen=True):
    """A prefix of the agent file, or one that a loaded file was the first to declare."""

    KEY, ERASABLE = 2, False
    origin: Literal["agent", "load"]
    position: int
    name: str
    base: str


class NamespaceRow(Row, frozen=True):
    """The namespace of something that has been believed in, by which a local name is found."""

    ERASABLE = False
    namespace: Term


class BackgroundFormRow(Row, frozen=True):
    """How the agent file spells a literal of its background, if that is not as the store does."""

    ERASABLE = False
    statement: Term  # a digest of it
    form: Term


class Tables(TablesA, TablesB, TablesC, TablesD, TablesH):
    """The tables of rows, by name."""

    world_states = TableOf(WorldStateRow)
    beliefs = TableOf(BeliefRow)
    parts = TableOf(PartRow)
    suppressions = TableOf(SuppressionRow)
    modifications = TableOf(ModificationRow)
    justifications = TableOf(JustificationRow)
    processes = TableOf(ProcessRow)
    choices = TableOf(ChoiceRow)
    plannings = TableOf(PlanningRow)
    planned = TableOf(PlannedRow)
    costs = TableOf(CostRow)
    versions = TableOf(VersionRow)
    desires = TableOf(DesireRow)
    desire_things = TableOf(DesireThingRow)
    subgoals = TableOf(SubgoalRow)
    intentions = TableOf(IntentionRow)
    executions = TableOf(ExecutionRow)
    actions = TableOf(ActionRow)
    answers = TableOf(AnswerRow)
    commitments = TableOf(CommitmentRow)
    letters = TableOf(LetterRow)
    sent = TableOf(SentRow)
    received = TableOf(ReceivedRow)
    turns = TableOf(TurnRow)

    timers = TableOf(TimerRow)
    tallies = TableOf(TallyRow)
    prefixes = TableOf(PrefixRow)
    namespaces = TableOf(NamespaceRow)
    background_forms = TableOf(BackgroundFormRow)


ROW_CLASSES: dict[str, type[Row]] = {
    name: table.row_class
    for tables in Tables.__mro__
    for name, table in vars(tables).items()
    if isinstance(table, TableOf)
}
