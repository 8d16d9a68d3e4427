"""INTERIM: tables that will be moved into `schema.py`."""

from typing import Any

from bdi_engine.journal.columns import Json, Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term

# Deliberation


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


# Exploring and habits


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


# Messages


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


class TablesD:
    """Declare each as `name = TableOf(RowClass)`."""

    open_commitments = TableOf(OpenCommitmentRow)
    histories = TableOf(HistoryRow)
    cached_answers = TableOf(CachedAnswerRow)
    cues = TableOf(CueRow)
    watches = TableOf(WatchRow)
    unwritten_letters = TableOf(UnwrittenLetterRow)
    explorations = TableOf(ExplorationRow)
    past_episodes = TableOf(PastEpisodeRow)
    habits = TableOf(HabitRow)
    refinements = TableOf(RefinementRow)
    situations = TableOf(SituationRow)
    precedents = TableOf(PrecedentRow)
    promises = TableOf(PromiseRow)
    occasions = TableOf(OccasionRow)
    last_replies = TableOf(LastReplyRow)
    last_deliveries = TableOf(LastDeliveryRow)
