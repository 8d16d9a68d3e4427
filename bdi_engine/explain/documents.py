"""The backward trace of a node by the BDI ontology's own links: for documents that other tools wrote."""

from bdi_engine.explain.cuts import first, left_out
from bdi_engine.explain.english import capitalised, clipped, quoted, sentence
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.wording import Wording
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import RDF, RDFS, Term, text_of
from bdi_engine.record import views
from bdi_engine.record.views import INVERSES, Route, follow, routes, stated
from bdi_engine.record.vocabulary import BDI, ENG

# Links that lead towards a cause, and are followed on.
_CAUSES = {
    ENG.carriesOut: "It carries out",
    BDI.satisfies: "It carries out",
    BDI.isSpecifiedBy: "It is the plan of",
    BDI.isComponentOf: "It is a step of",
    BDI.isDefinedBy: "It was drawn up by",
    BDI.isGeneratedBy: "It came from",
    BDI.fulfills: "It serves",
    BDI.fulfils: "It serves",  # as the ontology's published example spells it
    BDI.isMotivatedBy: "It is motivated by",
    BDI.isSupportedBy: "It rests on",
    BDI.isTriggeredBy: "It was set off by",
    BDI.reasonsUpon: "It considered",
    BDI.refersTo: "It refers to",
    BDI.isModifiedBy: "It was changed by",
    BDI.isSuppressedBy: "It was ended by",
    BDI.isJustifiedBy: "It has",
}
# Links that say what a node is for, or whose it is.
_ASIDES = {
    BDI.specifies: "It follows",
    BDI.addresses: "It is for",
    ENG.goal: "It is for",
    ENG.about: "It is about",
    BDI.isPerceivedBy: "It was perceived by",
}
_OF_THE_FIRST = {
    BDI.isCognisedBy: "It belongs to",
    BDI.isFulfilledBy: "It is served by",
    BDI.isAddressedBy: "It is addressed by",
    BDI.motivates: "It motivates",
    BDI.hasMentalState: "It has",
}
_TEXTS = {
    RDFS.comment: "It says",
    ENG.status: "Its status is",
    ENG.source: "Its source is",
    ENG.reason: "The reason given",
}
_MOST_LINKS = 20  # of one kind
_MOST_NODES = 100
_DEEPEST = 8


def is_bdi_node(graph: Statements, node: Term) -> bool:
    return any(kind in BDI for kind in graph.objects(node, RDF.type))


class Document:
    """Traces nodes of a graph by the BDI ontology's properties alone, each node once.

    With `forwards_only`, it does not search the graph for links that lead to a node.
    """

    def __init__(self, graph: Statements, wording: Wording, *, forwards_only: bool = False) -> None:
        self._graph, self._wording, self._forwards_only = graph, wording, forwards_only
        self._told: set[Term] = set()

    def trace(self, node: Term, lead: str = "", depth: int = 0) -> Step:
        name = f"{lead} {self._name(node)}" if lead else capitalised(self._name(node))
        if node in self._told:
            return Step("link", f"{name} (see above).", [], node)
        step = Step("link", sentence(name + self._time(node)), [], node)
        if len(self._told) >= _MOST_NODES or depth > _DEEPEST:
            step.steps.append(cut("not followed further"))
            return step
        self._told.add(node)
        for predicate, words in _TEXTS.items():
            texts = (quoted(clipped(text_of(text))) for text in self._graph.objects(node, predicate))
            step.steps += first(
                [Step("quotation", f"{words}: {text}") for text in texts], _MOST_LINKS, "more text", lambda step: step
            )
        for predicate, words in {**_CAUSES, **_ASIDES, **({} if depth else _OF_THE_FIRST)}.items():
            others = self._linked(node, predicate)
            for other in others[:_MOST_LINKS]:
                aside = Step("link", sentence(f"{words} {self._name(other)}"), [], other)
                step.steps.append(self.trace(other, words, depth + 1) if predicate in _CAUSES else aside)
            step.steps += left_out(len(others) - _MOST_LINKS, "more such link")
        return step

    def _linked(self, node: Term, predicate: Term) -> list[Term]:
        """Return the nodes that a property leads to.

        A cause counts only if it is stated, in either direction. Derived links would make the trace tell it twice.
        """
        ways = routes(predicate)
        if predicate in _CAUSES:
            ways = tuple(route for route in ways if len(route.steps) == 1)
        elif predicate == INVERSES[BDI.fulfills]:
            ways = (*ways, stated(BDI.fulfils).reverse())
        if self._forwards_only:
            ways = tuple(route for route in ways if not any(step.backwards for step in route.steps))
        found = {other for route in ways for other in follow(self._graph, node, route)}
        return sorted(found - {node})

    def _name(self, node: Term) -> str:
        kinds = sorted(kind for kind in self._graph.objects(node, RDF.type) if kind in BDI)
        name = self._wording.name(node)
        return f"the {self._wording.noun(kinds[0])} {quoted(name)}" if kinds else name

    def _time(self, node: Term) -> str:
        period = next(iter(self._linked(node, BDI.atTime)), None)
        if period is None:
            return ""
        start, end = (self._moment(period, bound) for bound in (BDI.hasStartTime, BDI.hasEndTime))
        if start and end and start != end:
            return f", from {start} to {end}"
        if moment := start or end or self._moment(period):
            happens = start == end or any("Process" in kind for kind in self._graph.objects(node, RDF.type))
            return f", {'on' if happens else 'since' if start else 'until'} {moment}"
        return f", during {self._wording.name(period)}"

    def _moment(self, node: Term, *way: Term) -> str | None:
        times = follow(self._graph, node, Route(tuple(map(views.Step, (*way, BDI.time)))))
        return next(map(self._wording.name, times), None)
