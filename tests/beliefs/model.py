"""The rules of belief, as plainly as they can be put: replay all that happened, in the order of its validity."""

from dataclasses import dataclass, field

FOREVER = 10**6
FUNCTIONAL = "f"


@dataclass
class Load:
    """One source's share of a command. Times are whole hours, and `order` is the order of commit."""

    order: int
    clock: int
    source: str
    statements: dict  # each with the spelling of its value
    start: int
    until: int = FOREVER
    append: bool = False
    overrule: bool = False


@dataclass
class Effect:
    order: int
    clock: int
    retracts: set
    asserts: set

    @property
    def start(self):
        return self.clock


@dataclass
class Support:
    source: str | None  # None: an effect
    statement: tuple
    rank: tuple
    spelling: str = ""
    until: int = FOREVER
    whole_file: bool = False
    replaced: bool = False  # by the agent's work; the source still says it


@dataclass
class Model:
    events: list = field(default_factory=list)

    def supports(self, at, known_at=FOREVER):
        moments = {}
        for event in self.events:
            if event.start <= at and event.clock <= known_at:
                moments.setdefault((event.start, event.order), []).append(event)
        supports = []
        for rank, events in sorted(moments.items()):
            supports = [support for support in supports if support.until > rank[0]]
            supports = (act if isinstance(events[0], Effect) else hear)(supports, events, rank)
        return [support for support in supports if support.until > at and not support.replaced]

    def world(self, at, known_at=FOREVER):
        return holding(self.supports(at, known_at))


def rivals(one, other):
    return one[:2] == other[:2] and one[1] == FUNCTIONAL


def holding(supports):
    """Of a functional property's values the latest holds, with all others in the same file or command."""

    def holds(support):
        others = [other for other in supports if rivals(support.statement, other.statement)]
        latest = [other for other in others if other.rank == max(each.rank for each in others)]
        together = (support.rank == last.rank or (last.whole_file and support.source == last.source) for last in latest)
        return not others or any(together)

    return {support.statement for support in supports if holds(support)}


def act(supports, effects, rank):
    (effect,) = effects
    for support in supports:
        gives_way = support.statement in effect.retracts or any(rivals(support.statement, s) for s in effect.asserts)
        support.replaced |= gives_way and support.statement not in effect.asserts
    kept = [s for s in supports if s.source or not (s.replaced or s.statement in effect.asserts)]
    return kept + [Support(None, statement, rank) for statement in effect.asserts]


def hear(supports, loads, rank):
    reports = [support for support in supports if support.source]
    world = holding([support for support in supports if not support.replaced])
    said = {(report.source, report.statement): report for report in reports}

    def is_echo(statement):
        same = [report for report in reports if report.statement == statement]
        return statement in holding(reports) and all(report.replaced for report in same)

    def is_news(load, statement):
        if (load.source, statement) not in said or said[load.source, statement].spelling != load.statements[statement]:
            return True
        # A conflict begins as a whole: when another file brings one of its values, or an appended one brings it all.
        others = [(other.source, s) for other in loads for s in other.statements if rivals(s, statement)]
        in_conflict = len({s for _, s in others}) > 1
        if in_conflict and len({source for source, _ in others}) > 1 and any(other not in said for other in others):
            return True
        if load.append and sum(rivals(s, statement) for s in load.statements) > 1:
            return True
        return load.overrule and (statement not in world or sum(rivals(s, statement) for s in world) > 1)

    def stays(load, statement):
        if statement in load.statements:
            return not is_news(load, statement)
        superseded = load.until == FOREVER and any(rivals(statement, other) for other in load.statements)
        return load.append and not superseded

    for load in loads:
        supports = [s for s in supports if s.source != load.source or stays(load, s.statement)]
        for statement, spelling in load.statements.items():
            if is_news(load, statement):
                echo = is_echo(statement) and not load.overrule
                supports.append(Support(load.source, statement, rank, spelling, load.until, not load.append, echo))
            else:
                said[load.source, statement].until = load.until
    return supports
