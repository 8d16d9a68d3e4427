"""INTERIM: tables that will be moved into `schema.py`."""

from datetime import datetime
from typing import Literal

from bdi_engine.journal.columns import Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term, Triple

# Sources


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


# Reports that the agent's work has overtaken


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


# Goals and remote stores


class GoalRow(Row, frozen=True):
    """An IRI that a goal has had in some version of the agent file."""

    ERASABLE = False
    iri: Term
    key_order: tuple[str, ...]  # its variables, in the order in which this store keys its desires
    latest: Term  # the IRI that it has now
    names: tuple[Term, ...] = ()  # all its IRIs, oldest first, if it was renamed to this one
    origins: tuple[Term, ...] = ()  # the goals that it was split off from


class PushRow(Row, frozen=True):
    """The progress of pushes to one remote graph. Each number is that of a world state."""

    KEY, ERASABLE = 2, False
    dataset: Term
    graph: Term  # empty for the default graph
    done: int = 0  # the last effects that are known to have arrived
    tried: int = 0  # the last that may have
    seen: int = 0  # no effects lie between `done` and this
    untold: int = 0  # the first effects of which some were left out, until a report has said so


class TablesB:
    """Declare each as `name = TableOf(RowClass)`."""

    sources = TableOf(SourceRow)
    load_times = TableOf(LoadTimeRow)
    source_places = TableOf(SourcePlaceRow)
    loaded_files = TableOf(LoadedFileRow)
    base_iris = TableOf(BaseIriRow)
    renamed_files = TableOf(RenamedFileRow)
    fingerprints = TableOf(FingerprintRow)
    blank_labels = TableOf(BlankLabelRow)
    overridden = TableOf(OverriddenRow)
    erased_reports = TableOf(ErasedReportRow)
    amount_changes = TableOf(AmountChangeRow)
    property_uses = TableOf(PropertyUseRow)
    watermarks = TableOf(WatermarkRow)
    goals = TableOf(GoalRow)
    pushes = TableOf(PushRow)
