"""INTERIM: tables that will be moved into `schema.py`."""

from datetime import datetime

from bdi_engine.journal.columns import Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term, Triple


class LiveRow(Row, frozen=True):
    """A live belief that speaks of a subject; or, where a subject has many, one live statement of it."""

    KEY, INDEXES, ERASABLE = 4, ("source belief",), False  # what is erased has ended, and so has no row
    subject: Term
    predicate: Term  # empty, like `value`, in a row for the belief's every statement about the subject
    value: Term
    belief: Node
    source: Term  # its `source_key`


class WorldFormRow(Row, frozen=True):
    """How a literal of the current world was given, if that is not as the store spells it."""

    KEY, ERASABLE = 3, False  # it goes with the last belief that gave this form
    subject: Term
    predicate: Term
    value: Term
    form: Term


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

    digest: str  # of the other fields
    rule: Term | None  # None: an axiom passed the doubt on
    values: tuple[tuple[str, Term], ...]  # of the rule's variables
    causes: tuple[tuple[Term | None, Term | None, Term], ...]  # bad values, each after its subject and property
    premises: tuple[Triple, ...]
    conclusions: tuple[Triple, ...]


class RuleChangeRow(Row, frozen=True):
    """A time from which another version's rules applied."""

    ERASABLE = False
    number: int
    since: datetime
    version: Node | None  # None: there were no rules


class PendingChangeRow(Row, frozen=True):
    """A change to the world that goals have not yet been matched against."""

    number: int
    subject: Term
    predicate: Term
    value: Term
    added: bool


class HubRow(Row, frozen=True):
    """A summary of the many things that share a link to or from a thing. `beliefs/hub.py` explains the fields."""

    KEY = 3
    thing: Term
    predicate: Term
    incoming: bool
    size: int
    common: dict[str, int]
    values: dict[str, int]
    latest: dict[str, list[tuple[float, Term]]]
    rare: dict[str, list[Term]]


class HubSideRow(Row, frozen=True):
    """A property of a thing's links in one direction. They are listed only if one of them has a hub."""

    KEY = 3
    thing: Term
    incoming: bool
    predicate: Term


class TablesA:
    """Declare each as `name = TableOf(RowClass)`."""

    live = TableOf(LiveRow)
    world_forms = TableOf(WorldFormRow)
    world_properties = TableOf(PropertyRow)  # all that the world has ever had
    respelt_properties = TableOf(PropertyRow)  # those with a literal that was given in another form than the store's
    conflicts = TableOf(ConflictRow)
    ill_formed = TableOf(IllFormedRow)
    doubts = TableOf(DoubtRow)
    rule_changes = TableOf(RuleChangeRow)
    pending_changes = TableOf(PendingChangeRow)
    hubs = TableOf(HubRow)
    hub_sides = TableOf(HubSideRow)
    listing_properties = TableOf(PropertyRow)  # those by which some thing points at a hub of other things
