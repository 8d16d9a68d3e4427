"""The whole schema of the journal. Each row class is a table, and each of its fields a column (see `columns.py`).

In order:

1. The tables that hold the statements, the commits and the header.
2. The *record*, in tables of `RecordRow`s. It is also shown as RDF (see `record/mapping.py`).
3. The engine's own *bookkeeping*, which no query sees.
4. `Tables`, which names the table of each row class, and is the shortest overview.

A change to this file, or to how `columns.py` keeps a value, is a new store format (see `upgrading.py`).
"""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NotRequired, Required, TypeAlias, TypedDict

from msgspec import Struct

from bdi_engine.journal.columns import Interned, Json, Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term, Triple

FORMAT = 4

Document: TypeAlias = Json[Any]
Nodes: TypeAlias = tuple[Node, ...]
Tally: TypeAlias = Literal["calls", "messages", "names"]
Origin: TypeAlias = Literal["load", "effect", "inference"]
Queue: TypeAlias = Literal["beliefs", "desires", "unknown"]
ProcessKind: TypeAlias = Literal["belief", "desire", "intention", "deliberation", "planning"]
# The last three are runs. A live agent has followed its timers since the one before: it was idle, or still at work.
InputKind: TypeAlias = Literal["version", "load", "overrule", "forget", "message", "answer", "run", "awake", "busy"]
ReasonKind: TypeAlias = Literal[  # `docs/reports.md` says what each means
    "turn",
    "context",
    "rejected",
    "bad-data",
    "held",
    "resume",
    "queued",
    "decision",
    "approval",
    "call",
    "doubt",
    "subgoal",
    "waiting",
    "confirmation",
    "finished",
    "met",
    "unwanted",
    "failure",
    "retried",
]

# A statement was believed to hold at times that its `start` and `span` do not cover.
KNOWN_APART = "(recorded != start OR known_span > span)"

_COUNT_NEW = """INSERT INTO desire_counts VALUES (new.status, new.goal, coalesce(new.status_reason, ''), 1)
    ON CONFLICT DO UPDATE SET number = number + 1;"""
_UNCOUNT_OLD = """UPDATE desire_counts SET number = number - 1
    WHERE (status, goal, reason) = (old.status, old.goal, coalesce(old.status_reason, ''));"""

# The materialised views, as `rdf/sorted_map.py` lays them out. No backup has them, and they can be deleted.
VIEWS_TABLE = "CREATE TABLE views (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID"

# The tables that do not hold rows of a class.
FIXED_TABLES = (
    "CREATE TABLE header (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    # Each commit, with a random token, and the nodes and statements that it changed. The projection follows these.
    # Both are JSON arrays: of nodes as a column has them, and of the four numbers of each row of `statements`.
    "CREATE TABLE commits (number INTEGER PRIMARY KEY, token INTEGER NOT NULL, nodes TEXT, statements TEXT)",
    # Each term of a statement or of an `Interned` field.
    "CREATE TABLE terms (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE)",
    # The graphs, numbered as in `GRAPHS`. Subject, predicate and object are ids of terms, here and in `said`.
    """CREATE TABLE statements (graph INTEGER, subject INTEGER, predicate INTEGER, object INTEGER,
        PRIMARY KEY (graph, subject, predicate, object)) WITHOUT ROWID""",
    "CREATE INDEX statements_by_predicate ON statements (graph, predicate, object)",
    # What each belief says. `time_index.py` explains the last four columns.
    """CREATE TABLE said (belief BLOB, subject INTEGER, predicate INTEGER, object INTEGER,
        start INTEGER, span INTEGER, recorded INTEGER, known_span INTEGER,
        PRIMARY KEY (belief, subject, predicate, object)) WITHOUT ROWID""",
    "CREATE INDEX said_by_statement ON said (object, predicate, subject)",
    "CREATE INDEX said_by_time ON said (predicate, subject, span, start) WHERE span IS NOT NULL",
    f"CREATE INDEX said_by_cut ON said (predicate, subject, known_span, recorded) WHERE {KNOWN_APART}",
    # How many desires have each status, goal and reason. Triggers keep it, whatever writes the desires.
    "CREATE TABLE desire_counts (status, goal, reason, number, PRIMARY KEY (status, goal, reason)) WITHOUT ROWID",
    f"CREATE TRIGGER desire_added AFTER INSERT ON desires BEGIN {_COUNT_NEW} END",
    f"CREATE TRIGGER desire_deleted AFTER DELETE ON desires BEGIN {_UNCOUNT_OLD} END",
    f"""CREATE TRIGGER desire_moved AFTER UPDATE OF status, goal, status_reason ON desires
        BEGIN {_UNCOUNT_OLD} {_COUNT_NEW} END""",
    # The words and links of each thing in the world, if `keeps_hubs`. Its rowid is the id of the thing's term.
    "CREATE VIRTUAL TABLE words USING fts5 (tokens, tokenize = ascii, detail = none, columnsize = 0)",
    VIEWS_TABLE,
)

# The current world; the agent with its goals, plans, tasks and rules; and what else the agent file says.
GRAPHS = ("world", "definition", "background")


class IndexedNumber(TypedDict):
    """A shared number whose thresholds are stored. See `desires/thresholds.py`."""

    marks: list[str]  # of its entries
    noted: int  # how often an entry has become stale since the number last changed


class Header(TypedDict, total=False):
    """The store's small facts, each a row of the table `header`. Times are ISO 8601 text."""

    id: Required[str]  # in the IRIs of its nodes
    counts: Required[dict[str, int]]  # of each kind of node, of the desires with each status, and a few more
    clock: str  # the time of the latest commit
    live: bool  # it has been written to on the real clock
    agent: Term
    address: Term  # as a member of a society
    # The agent file
    file: str
    home: str  # the folder against which relative IRIs were first resolved
    definition: Term  # its version
    background: str  # a digest
    schedules: dict[Term, dict[str, str]]  # by goal: its `cron` and `zone`, and the `start` from which they count
    functions: str | None  # a digest of the Python files with the `@function`s, and of the zone
    functions_missed: bool  # what rests on those must be worked out again when they are next imported
    zone: str
    retired: dict[Term, Term]  # the version of each goal that has left it with desires still open
    actions: dict[str, dict[str, Any]]  # what each `takes`, the `values` that it accepts, and what it `returns`
    action_names: list[str]
    # Beliefs
    statements: int  # in the world
    derived: int  # of those, by inference
    has_blank_nodes: bool
    keeps_hubs: bool
    overridden: str  # when an effect last replaced a report
    amounts: int  # the last world state whose changes to numbers have been worked out
    # Desires and deliberation
    match_everything: bool  # goals are to be held against the whole world
    marks: dict[str, int]  # how many desires subscribe to each
    indexed_numbers: dict[str, IndexedNumber]
    standing_doubts: dict[str, int]  # how many each group has
    reserved: dict[Term, int]  # how many reservations each property has
    reserved_for: Term  # the version of the agent file under which they were worked out
    questions_stirred: bool  # a change may concern a question on which a model chose to wait
    controller: str  # its state, unless it is idle
    decision: Term  # the latest
    cost: list[Any]  # the fields of the model's total `Cost`
    gathering: dict[str, float]  # since when desires have waited for a batch of each action, by the real clock
    # The call log
    place: str  # tells the store from its copies
    call_log: str  # how the log ended when the two last agreed
    call_log_file: list[str]  # its path and its stamp
    unsure_since: str  # calls may have been made since, of which the store cannot know
    # Retention
    pruned: str  # history before this time is not whole
    rewound: int  # the last world state whose time a rewind may have changed
    uncompacted: bool  # the files may still hold what was deleted


# The record: beliefs


class RecordRow(Row, frozen=True):
    """A row that says something of the node in its first field."""


class WorldStateRow(RecordRow, frozen=True):
    """One load of one source, the effects of one task, or one round of inference."""

    INDEXES, IS_SHORT = ("source", "digest sequence", "effect_of"), True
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
    tables: Document | None = None  # the `TableOrigin` of each table that was loaded


class BeliefRow(RecordRow, frozen=True):
    """A belief, or a part of one. Its statements are in the table `said`."""

    INDEXES, IS_SHORT = ("process", "about iri"), True
    iri: Node
    about: Interned
    process: Node
    start: datetime
    end: datetime | None = None
    given: Document | None = None  # literals that arrived in another form than the store's
    derivation: Document | None = None
    passages: Document | None = None
    graphs: tuple[Term, ...] = ()  # the named graphs that it was loaded from
    justifications: Nodes = ()  # beside its process's
    note: str | None = None  # why a number that it reports was taken as up to date
    rows: str | None = None  # of its state's tables: one number, or one for each statement in sorted order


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


# The record: processes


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
    justification: Interned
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


# The record: desires and intentions


class DesireRow(RecordRow, frozen=True):
    """A goal that is, or was, wanted for some things."""

    INDEXES = ("goal", "status goal status_reason since start", "held_up_by", "process", "ended_by")
    iri: Node
    goal: Interned
    status: str
    since: datetime  # when it got that status
    version: Interned
    process: Node
    evidence: Document
    start: datetime
    end: datetime | None = None
    motives: Nodes = ()
    ended_by: Node | None = None
    outcome: str | None = None
    answers: Nodes = ()  # the retry that made it
    status_reason: Node | None = None  # missing only while a store of format 1 is upgraded
    held_up_by: Node | None = None  # the thing that the reason is about


class ReasonRow(RecordRow, frozen=True):
    """Why some desires have their status. Its name is a digest of the other fields."""

    iri: Node
    kind: ReasonKind
    plan: Term | None = None
    task: Term | None = None
    condition: str | None = None  # the part of the plan's context that fails, as SPARQL


class DesireThingRow(RecordRow, frozen=True):
    """A thing that a desire is for."""

    KEY, INDEXES = 2, ("thing",)
    desire: Node
    thing: Interned


class SubgoalRow(RecordRow, frozen=True):
    """An intention that has called on a desire as its subgoal."""

    KEY, INDEXES = 2, ("intention",)
    desire: Node
    intention: Node


class IntentionRow(RecordRow, frozen=True):
    """A commitment to one plan for a desire."""

    INDEXES = ("desire", "process", "plan", "ended_by")
    iri: Node
    desire: Node
    plan: Interned
    version: Interned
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
    plan: Interned
    start: datetime
    end: datetime | None = None
    effects: Nodes = ()  # world states


class ActionRow(RecordRow, frozen=True):
    """One performance of a task, with its call if it made one."""

    INDEXES = ("execution", "key", "task")
    iri: Node
    execution: Node
    task: Interned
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
    batch_size: int | None = None  # if it is one item of a call, which all those with its key share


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


# The record: commitments, letters, messages and conversations


class CommitmentRow(RecordRow, frozen=True):
    """A promise, or an answer that is awaited."""

    INDEXES = ("trigger",)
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


# Bookkeeping: timers, counters and events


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


class EventsRow(Row, frozen=True):
    """The events of one commit, or some of a large one's. `record/event_log.py` explains them."""

    ERASABLE = False
    number: int
    token: int  # random, which tells it from the row with this number in a copy that went another way
    at: datetime
    begun: int  # intentions, by then
    entries: Document | None  # each a kind, a node and a detail; None once they are pruned


class InputRow(Row, frozen=True):
    """Something that came from outside, or a run. `record/input_log.py` writes them."""

    ERASABLE = False
    number: int
    kind: InputKind
    at: datetime
    changes: int  # to the world by then; of a load or a forgetting, that is the `sequence` of its world states
    actions: int  # recorded by then
    node: Node | None = None  # of an answer or a message


# Bookkeeping: the agent file


class PrefixRow(Row, frozen=True):
    """A prefix of the agent file, or one that a loaded file was the first to declare."""

    KEY, ERASABLE = 2, False
    origin: Literal["agent", "load"]
    position: int
    name: str
    base: str


class BackgroundFormRow(Row, frozen=True):
    """How the agent file spells a literal of its background, if that is not as the store does."""

    ERASABLE = False
    statement: Term  # a digest of it
    form: Term


class GoalRow(Row, frozen=True):
    """An IRI that a goal has had in some version of the agent file."""

    ERASABLE = False
    iri: Term
    key_order: tuple[str, ...]  # its variables, in the order in which this store keys its desires
    latest: Term  # the IRI that it has now
    names: tuple[Term, ...] = ()  # all its IRIs, oldest first, if it was renamed to this one
    origins: tuple[Term, ...] = ()  # the goals that it was split off from


class DefinitionChangeRow(Row, frozen=True):
    """A time from which another agent file applied. Only a migrated store has periods that are not known."""

    ERASABLE = False
    number: int
    since: datetime
    version: Node  # if it is not known, the last that was seen in use
    is_version_known: bool = True
    is_background_known: bool = True


class BackgroundChangeRow(Row, frozen=True):
    """A statement that a change of the agent file added to the background or removed, spelt as the file had it."""

    KEY, ERASABLE = 4, False
    change: int
    subject: Term
    predicate: Term
    value: Term
    added: bool


class RuleChangeRow(Row, frozen=True):
    """A time from which another version's rules applied."""

    ERASABLE = False
    number: int
    since: datetime
    version: Node | None  # None: there were no rules


# Bookkeeping: the current world


class LiveRow(Row, frozen=True):
    """A live belief that speaks of a subject; or, where a subject has many, one live statement of it."""

    KEY, INDEXES, ERASABLE = 4, ("source belief",), False  # what is erased has ended, and so has no row
    subject: Interned
    predicate: Term  # empty, like `value`, in a row for the belief's every statement about the subject
    value: Term
    belief: Node
    source: Interned  # its `source_key`


class WorldFormRow(Row, frozen=True):
    """How a literal of the current world was given, if that is not as the store spells it."""

    KEY, ERASABLE = 3, False  # it goes with the last belief that gave this form
    subject: Term
    predicate: Term
    value: Term
    form: Term


class NamespaceRow(Row, frozen=True):
    """The namespace of something that has been believed in, by which a local name is found."""

    ERASABLE = False
    namespace: Term


class PropertyRow(Row, frozen=True):
    """A property, as a member of a set. Each table of these is one set."""

    predicate: Term


class ConflictRow(Row, frozen=True):
    """A functional property of which a subject has several values."""

    KEY = 2
    predicate: Term
    subject: Term


class IllFormedRow(Row, frozen=True):
    """A property of which a subject has an ill-formed value."""

    KEY = 2
    predicate: Term
    subject: Term


class DoubtRow(Row, frozen=True):
    """Conclusions that are unknown because a rule met a bad value."""

    ERASABLE = False  # erasing works them out anew; without the row, what is unknown would be taken for false
    digest: str  # of the other fields
    rule: Term | None  # None: an axiom passed the doubt on
    values: tuple[tuple[str, Term], ...]  # of the rule's variables
    causes: tuple[tuple[Term | None, Term | None, Term], ...]  # bad values, each after its subject and property
    premises: tuple[Triple, ...]
    conclusions: tuple[Triple, ...]


class HubRow(Row, frozen=True):
    """A summary of the many things that share a link to or from a thing. See `beliefs/hub_index.py`."""

    KEY = 3
    INDEXES = ("predicate",)
    ERASABLE = False  # it tells only of the current world
    thing: Term
    predicate: Term
    incoming: bool
    size: int
    changes: int  # of its members, since they were last all read
    profiles: Document


# Bookkeeping: sources and remote stores


class SourceRow(Row, frozen=True):
    """The summary of one source's loads. `beliefs/sources.py` says what each field means."""

    ERASABLE = False
    name: str
    loads: int = 0
    last_loaded: datetime | None = None
    valid_from: datetime | None = None
    digest: str = ""
    expires: bool = False
    forgotten: bool = False
    forgotten_at: int = 0
    was_erased: bool = False
    statements: int = 0
    files: tuple[str, ...] = ()
    moved: bool = False
    empty_files: tuple[str, ...] = ()
    is_text: bool = False


class CadenceRow(Row, frozen=True):
    """How often a source has been loaded. `beliefs/cadence.py` says when it counts as quiet."""

    INDEXES, ERASABLE = ("is_regular quiet_from",), False
    source: str
    first: datetime
    pauses: tuple[tuple[float, float], ...]  # each its end and its seconds; each is longer than all that came later
    quiet_from: datetime | None
    is_regular: bool


class LoadTimeRow(Row, frozen=True):
    """A time from which a load is valid, or at which it ends some of its source's reports."""

    KEY = 3
    source: str
    at: datetime
    state: Node


class SourcePlaceRow(Row, frozen=True):
    """Where a source was last read from."""

    INDEXES = ("source",)
    place: str  # a digest of a path or of an inode
    source: str


class LoadedFileRow(Row, frozen=True):
    """A file that was loaded under another name than its own, and must not be overwritten."""

    KEY = 2
    source: str
    path: Term  # a literal, so that erasing looks into it


class BaseIriRow(Row, frozen=True):
    """The address against which a source's relative IRIs are resolved."""

    source: str  # empty for the agent file
    base: Term


class RenamedFileRow(Row, frozen=True):
    """The address by which other files now refer to a file that keeps its first one as its base."""

    INDEXES = ("base",)
    address: str
    base: str


class FingerprintRow(Row, frozen=True):
    """A digest of what a source says of a thing with a relative IRI, by which its file is known if renamed."""

    INDEXES = ("source",)
    digest: str
    source: str


class BlankLabelRow(Row, frozen=True):
    """The label of the blank node that is known by a key, its content or a number. It holds only digests."""

    KEY, ERASABLE = 2, False
    kind: Literal["blank", "number"]
    digest: str
    label: Term


class PushRow(Row, frozen=True):
    """The progress of pushes to one remote graph. Each number is that of a world state."""

    KEY, ERASABLE = 2, False
    dataset: Term
    graph: Term  # empty for the default graph
    done: int = 0  # the last effects that are known to have arrived
    tried: int = 0  # the last that may have
    seen: int = 0  # no effects lie between `done` and this
    untold: int = 0  # the first effects of which some were left out, until a report has said so


# Bookkeeping: reports that the agent's work has overtaken


class OverriddenRow(Row, frozen=True):
    """A belief that its source still reports, though the agent's effects have replaced some of it."""

    INDEXES = ("is_repeated source",)
    belief: Node
    source: str
    is_repeated: bool  # the source has said it again since


class ErasedReportRow(Row, frozen=True):
    """A property whose value the agent replaced, and which was then erased. The next report may repeat that value."""

    KEY = 2
    subject: Term
    predicate: Term


class AmountChangeRow(Row, frozen=True):
    """What one execution of a plan did to one number, and the other statements by which a source would show it."""

    KEY, ERASABLE = 4, False  # erasing takes the values out, but without the row the money could be spent again
    filed_under: str  # empty while it is pending, and then a digest of one of the statements in `before`
    slot: str  # a digest of the number's subject and property
    execution: Node
    sequence: int  # in the order of commit
    action: Node
    time: datetime
    since: datetime  # when a source could first have seen the whole plan
    old: Term | None  # this and the next three are None once they have been erased
    new: Term | None
    step: Term | None  # what was added, if the plan worked the new value out from the old
    base: Term | None  # a report that does not include this change, from which a source's number is measured
    is_result: bool  # a call returned the new value
    is_once: bool  # its goal cannot be taken up again for the same statements
    before: tuple[Triple, ...] = ()  # the statements that the plan replaced or retracted
    after: tuple[Triple, ...] = ()  # those that it asserted
    listed_by: tuple[Term, ...] = ()  # the sources that had reported these statements
    seen_by: tuple[Term, ...] = ()  # the sources whose number includes this change


class PropertyUseRow(Row, frozen=True):
    """A property of reports that the agent has overridden, of numbers that it has changed, or in `filed_under`."""

    KEY = 2
    role: Literal["overridden", "changed", "filed"]
    predicate: Term


class WatermarkRow(Row, frozen=True):
    """The latest change to a number that a source has shown. A file first loaded before `sequence` lacks it."""

    KEY, ERASABLE = 2, False
    slot: str
    source: Term
    sequence: int
    action: Node


# The frame of an intention, which `DesireStateRow.frame` holds as a document. Unlike rows, these change in place.


class State(StrEnum):
    """Where an intention stands. `intentions/machine.py` has the transitions."""

    READY = "ready"  # for its next task
    COMPENSATING = "compensating"  # ready for its next undo
    QUEUED = "queued"  # for its call to have room, or for a pause before another try to end
    WAITING = "waiting"  # for the world: an eng:waitFor, a value to be mended, or what is held for others
    AWAITING_SUBGOAL = "awaiting-subgoal"
    AWAITING_APPROVAL = "awaiting-approval"
    AWAITING_CHOICE = "awaiting-choice"  # of a model or a person
    CALLING = "calling"
    IN_DOUBT = "in-doubt"
    REPEATING = "repeating"  # an idempotent call that is in doubt
    UNCONFIRMED = "unconfirmed"
    ENDED = "ended"


class Reading(TypedDict):
    """What one pattern read."""

    names: list[str]  # the variables that it bound
    reads: dict[str, list[Term]]  # the functional values that it saw, by subject and property


class Resolution(TypedDict):
    """Whether a call happened, by the action's own answer or by a person's `word`."""

    done: bool
    results: dict[str, Term]
    word: NotRequired[Term]
    refusal: NotRequired[str]
    again: NotRequired[bool]  # the person wants the call made again


class Refusals(TypedDict):
    """How often the current task's call has been refused."""

    count: int
    position: str  # that of the first try, from which later ones get the same key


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
    item_key: str = ""  # the key that it would have had, were it not part of a batch
    position: str = ""  # from which its key was made
    began: float = 0  # by the real clock, as a timestamp
    timeout: float = 0  # seconds
    drift: dict[str, Term] = {}  # the `DriftRow` of each number that it changes, when it began

    @property
    def own_key(self) -> str:
        """A key that is not shared with the other items of its batch."""
        return self.item_key or self.key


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
    state: State = State.READY
    step: int = 0
    completed: list[Completed] = []
    unwinding: str | None = None  # why completed tasks are being undone
    undoing: int | None = None  # the index in `completed` of the one being undone
    left_standing: bool = False  # a task did not complete, but its subgoal left a call standing
    undo_failure: str | None = None
    stalled: Stall | None = None
    finished: bool = False  # all its tasks were done, and its intention has ended
    resumed_by: Term | None = None  # the word that retried it
    moved_by: Term | None = None  # the word that asks for it to move to the current version
    lacks_approval: bool = False  # it has moved to a plan that needs approval, so each task that acts does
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
    refusals: Refusals | None = None
    not_before: float = 0  # the end of a short pause before another try, as a timestamp of the real clock
    evidence: list[dict[str, Any]] = []


# Bookkeeping: desires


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


class LineageRow(Row, frozen=True):
    """What a desire made a value from, where erasing has taken away the evidence of that."""

    KEY = 2
    desire: Node
    value: Term
    inputs: tuple[Term, ...]


class MemberRow(Row, frozen=True):
    """A statement that a large group of an aggregate rested on, at some versions. See `beliefs/members.py`."""

    KEY, ERASABLE = 5, False  # it goes with its belief's statement
    group: str  # a digest
    until: int  # the first version without it, or 0
    subject: Interned
    predicate: Interned
    value: Interned
    since: int
    belief: Node | None  # None: background
    form: Term | None  # of the value, if it was given in another than the store's


# Bookkeeping: what wakes a desire


class PendingChangeRow(Row, frozen=True):
    """A change to the world that goals have not yet been matched against."""

    number: int
    subject: Term
    predicate: Term
    value: Term
    added: bool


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


class ThresholdRow(Row, frozen=True):
    """A value of a shared number at which a test turns for a waiting desire, or for a seed of a goal's `when`."""

    KEY, INDEXES, ERASABLE = 4, ("number owner level",), False  # an erasure deletes them all
    number: str  # a digest
    entry: str  # the desire, or the seed as JSON
    owner: str  # a digest of the things whose number it is
    level: float


class StaleEntryRow(Row, frozen=True):
    """A desire or a seed whose thresholds must be worked out again."""

    KEY, ERASABLE = 2, False  # an erasure deletes them all
    number: str
    entry: str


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
    """A value that the last run could not compare or calculate with, other than in a standing doubt."""

    position: int
    subject: Term | None
    predicate: Term | None
    value: Term


class StandingDoubtRow(Row, frozen=True):
    """A key that bad values keep from being judged. See `desires/standing_doubts.py`."""

    KEY, ERASABLE, IS_SHORT = 2, False, True  # an erasure deletes them all
    group: str  # a digest of the goal, and of whether the doubt is about a context
    name: str  # a digest of the key
    key: tuple[Term, ...]
    values: tuple[tuple[Term | None, Term | None, Term], ...]


class StandingValueRow(Row, frozen=True):
    """A bad value that is part of some standing doubts."""

    INDEXES, ERASABLE = ("number",), False  # it goes with them
    name: str  # a digest
    number: int  # the order in which they were met
    doubts: int
    subject: Term | None
    predicate: Term | None
    value: Term


class FunctionResultRow(Row, frozen=True):
    """What a `@function` has returned for some arguments. `record/function_results.py` says how it is used."""

    ERASABLE = False  # an erasure deletes them all
    call: str  # a digest of the name and the arguments
    code: str  # a digest of the Python files that last gave the latest result
    results: Document  # each a timestamp, and the result from then on


# Bookkeeping: calls


class ReservationRow(Row, frozen=True):
    """A change that a desire is going to make. `desires/reservations.py` explains the last four fields."""

    KEY, INDEXES = 5, ("predicate",)
    desire: Node
    subject: Term
    predicate: Term
    value: Term
    kind: Literal["add", "remove", "set", "difference", "unknown"]
    stage: int
    minus_urgency: float
    deadline: float
    is_brief: bool


class DriftRow(Row, frozen=True):
    """The sum of the agent's own changes to a number, for as long as open calls are to change it too."""

    ERASABLE = False  # a source that an open call needs cannot be erased
    slot: str  # a digest
    total: Term


class RecentCallRow(Row, frozen=True):
    """When one of the latest calls of an action with a rate began."""

    KEY, ERASABLE = 2, False
    action: str
    number: int
    began: float  # by the real clock, as a timestamp


class OvertakenRow(Row, frozen=True):
    """An effect that was not applied, because the value that it would replace changed during the call."""

    KEY = 4
    action: Node
    subject: Term
    predicate: Term
    value: Term
    standing: tuple[Term, ...]  # the values that held instead
    step: Term | None = None  # what it was to add to a number


class LostCallRow(Row, frozen=True):
    """A call that the call log has and the record does not, because the store was put back to an earlier state."""

    ERASABLE = False
    position: str  # stands for the first, second or later call for one goal and the same things
    key: str
    failed: bool


# Bookkeeping: deliberation


class OpenCommitmentRow(Row, frozen=True):
    """Lists an open commitment under one of its things."""

    KEY, INDEXES = 2, ("commitment",)
    thing: str  # a digest, so that the commitment stays open if the thing is erased
    number: int  # the commitment's
    commitment: Node


class HistoryRow(Row, frozen=True):
    """The latest judgements about the same things."""

    INDEXES = ("has_trend number",)
    things: str  # a digest
    process: Node  # of the last one
    number: int  # that process's
    actions: tuple[str, ...]  # plans or "wait", oldest first
    idle: int  # the decisions since a plan last finished
    has_trend: bool


class CachedAnswerRow(Row, frozen=True):
    """A model's answer that can be given again."""

    KEY = 2
    things: str  # as in their history
    question: str  # a digest
    process: Node
    cites: tuple[str, ...]  # a digest of each statement


class CueRow(Row, frozen=True):
    """Files a judged desire under its goal, a thing or a link, to be recalled in a like case."""

    KEY = 2
    cue: str  # a digest
    desire: Node
    number: int  # the order of filing
    all_cues: tuple[str, ...]


class WatchRow(Row, frozen=True):
    """A thing whose change may reopen a question on which a model chose to wait."""

    KEY, INDEXES = 2, ("desire",)
    thing: Term
    desire: Node


class UnwrittenLetterRow(Row, frozen=True):
    """A letter that is drafted and not yet in its folder."""

    ERASABLE = False  # it has only the agent file's words
    letter: Node
    folder: str
    style: str | None  # of the paragraph that a model is yet to add
    is_staged: bool = False  # its text is in a hidden file


# Bookkeeping: exploring and habits


class ExplorationRow(Row, frozen=True):
    """How the exploring of a goal is going."""

    goal: Term
    failures: tuple[bool, ...] = ()  # whether each recent step failed
    scout: Node | None = None  # the desire that explores while the others wait
    scouts_in_vain: int = 0  # in a row


class PastEpisodeRow(Row, frozen=True):
    """The steps of a recent exploration or repair."""

    KEY = 2
    goal: Term
    number: int
    steps: list[tuple[str, bool]]  # each task's name, and whether it was done
    reached: bool


class HabitRow(Row, frozen=True):
    """A learned plan, with its reliability and what it has saved. `habits.library.Habit` explains the fields."""

    INDEXES = ("goal",)
    iri: Node
    goal: Term
    version: Node
    fingerprint: str
    moves: Json[Any]
    case: list[Term]
    written: Term | None
    calls: int
    tokens: int
    reliability: float
    successes: int
    failures: int
    calls_saved: int
    tokens_saved: int
    causes: list[str]


class RefinementRow(Row, frozen=True):
    """A habit that another has replaced."""

    habit: Node
    replaced_by: Node


class SituationRow(Row, frozen=True):
    """A kind of situation in which a step was chosen under a goal's guidance."""

    KEY, INDEXES = 2, ("goal number",)
    point: str  # a digest of the goal, its guidance and the steps so far
    kind: str  # a digest of the features
    goal: Term
    number: int  # among the goal's
    features: dict[str, str]


class PrecedentRow(Row, frozen=True):
    """One choice of a step in a kind of situation, with the numbers and codes of its case."""

    KEY = 3
    point: str
    kind: str
    position: int
    case: str  # a digest of the desire's name
    task: Term | None  # None: the choice was to wait or to stop
    sources: dict[str, list[list[str]]]  # where the value of each open variable was to be found
    by: str
    numbers: dict[str, str]
    codes: dict[str, str]


# Bookkeeping: messages


class PromiseRow(Row, frozen=True):
    """An open commitment to another agent to make a statement true."""

    INDEXES = ("statement",)
    commitment: Node
    statement: str  # a digest
    recipient: Term


class OccasionRow(Row, frozen=True):
    """The message that took effect for one decision of its sender. Without it, a second one would too."""

    ERASABLE = False
    occasion: str  # a digest, with the sender
    message: Node


class LastReplyRow(Row, frozen=True):
    """The latest answer to another agent's question."""

    question: str  # a digest, with the asker
    message: Node


class LastDeliveryRow(Row, frozen=True):
    """The latest message that a recipient acknowledged."""

    recipient: Term
    key: str


class Tables:
    """The tables of rows, by name."""

    # The record: beliefs
    world_states = TableOf(WorldStateRow)
    beliefs = TableOf(BeliefRow)
    parts = TableOf(PartRow)
    suppressions = TableOf(SuppressionRow)
    modifications = TableOf(ModificationRow)

    # The record: processes
    justifications = TableOf(JustificationRow)
    processes = TableOf(ProcessRow)
    choices = TableOf(ChoiceRow)
    plannings = TableOf(PlanningRow)
    planned = TableOf(PlannedRow)
    costs = TableOf(CostRow)
    versions = TableOf(VersionRow)

    # The record: desires and intentions
    desires = TableOf(DesireRow)
    reasons = TableOf(ReasonRow)
    desire_things = TableOf(DesireThingRow)
    subgoals = TableOf(SubgoalRow)
    intentions = TableOf(IntentionRow)
    executions = TableOf(ExecutionRow)
    actions = TableOf(ActionRow)
    answers = TableOf(AnswerRow)

    # The record: commitments, letters, messages and conversations
    commitments = TableOf(CommitmentRow)
    letters = TableOf(LetterRow)
    sent = TableOf(SentRow)
    received = TableOf(ReceivedRow)
    turns = TableOf(TurnRow)

    # Bookkeeping: timers, counters and events
    timers = TableOf(TimerRow)
    tallies = TableOf(TallyRow)
    events = TableOf(EventsRow)
    inputs = TableOf(InputRow)

    # Bookkeeping: the agent file
    prefixes = TableOf(PrefixRow)
    background_forms = TableOf(BackgroundFormRow)
    goals = TableOf(GoalRow)
    definition_changes = TableOf(DefinitionChangeRow)
    background_changes = TableOf(BackgroundChangeRow)
    rule_changes = TableOf(RuleChangeRow)

    # Bookkeeping: the current world
    live = TableOf(LiveRow)
    world_forms = TableOf(WorldFormRow)
    namespaces = TableOf(NamespaceRow)
    world_properties = TableOf(PropertyRow)  # all that the world has ever had
    respelt_properties = TableOf(PropertyRow)  # those with a literal that was given in another form than the store's
    linking_properties = TableOf(PropertyRow)  # those by which some thing points at another
    listing_properties = TableOf(PropertyRow)  # those of which some thing has a hub of values
    conflicts = TableOf(ConflictRow)
    ill_formed = TableOf(IllFormedRow)
    doubts = TableOf(DoubtRow)
    hubs = TableOf(HubRow)

    # Bookkeeping: sources and remote stores
    sources = TableOf(SourceRow)
    cadences = TableOf(CadenceRow)
    load_times = TableOf(LoadTimeRow)
    source_places = TableOf(SourcePlaceRow)
    loaded_files = TableOf(LoadedFileRow)
    base_iris = TableOf(BaseIriRow)
    renamed_files = TableOf(RenamedFileRow)
    fingerprints = TableOf(FingerprintRow)
    blank_labels = TableOf(BlankLabelRow)
    pushes = TableOf(PushRow)

    # Bookkeeping: reports that the agent's work has overtaken
    overridden = TableOf(OverriddenRow)
    erased_reports = TableOf(ErasedReportRow)
    amount_changes = TableOf(AmountChangeRow)
    property_uses = TableOf(PropertyUseRow)
    watermarks = TableOf(WatermarkRow)

    # Bookkeeping: desires
    desire_states = TableOf(DesireStateRow)
    ranks = TableOf(RankRow)
    recurrences = TableOf(RecurrenceRow)
    desire_aliases = TableOf(DesireAliasRow)
    lineage = TableOf(LineageRow)
    members = TableOf(MemberRow)

    # Bookkeeping: what wakes a desire
    pending_changes = TableOf(PendingChangeRow)
    subscriptions = TableOf(SubscriptionRow)
    subscribed_values = TableOf(SubscribedValueRow)
    thresholds = TableOf(ThresholdRow)
    stale_entries = TableOf(StaleEntryRow)
    waiting_tasks = TableOf(WaitingTaskRow)
    bad_values = TableOf(BadValueRow)
    standing_doubts = TableOf(StandingDoubtRow)
    standing_values = TableOf(StandingValueRow)
    function_results = TableOf(FunctionResultRow)

    # Bookkeeping: calls
    reservations = TableOf(ReservationRow)
    drifts = TableOf(DriftRow)
    recent_calls = TableOf(RecentCallRow)
    overtaken = TableOf(OvertakenRow)
    lost_calls = TableOf(LostCallRow)

    # Bookkeeping: deliberation
    open_commitments = TableOf(OpenCommitmentRow)
    histories = TableOf(HistoryRow)
    cached_answers = TableOf(CachedAnswerRow)
    cues = TableOf(CueRow)
    watches = TableOf(WatchRow)
    unwritten_letters = TableOf(UnwrittenLetterRow)

    # Bookkeeping: exploring and habits
    explorations = TableOf(ExplorationRow)
    past_episodes = TableOf(PastEpisodeRow)
    habits = TableOf(HabitRow)
    refinements = TableOf(RefinementRow)
    situations = TableOf(SituationRow)
    precedents = TableOf(PrecedentRow)

    # Bookkeeping: messages
    promises = TableOf(PromiseRow)
    occasions = TableOf(OccasionRow)
    last_replies = TableOf(LastReplyRow)
    last_deliveries = TableOf(LastDeliveryRow)


ROW_CLASSES: dict[str, type[Row]] = {
    name: table.row_class for name, table in vars(Tables).items() if isinstance(table, TableOf)
}
