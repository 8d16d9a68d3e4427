"""From an agent file, or from the store, to a `Definition`."""

from pathlib import Path

from bdi_engine.definition.building import Dialect, build, serialise
from bdi_engine.definition.digest import version_of
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.language import name_of
from bdi_engine.definition.misspellings import check_negated_names
from bdi_engine.definition.model import AgentFile, Definition, FunctionCall
from bdi_engine.definition.negation import check_negation
from bdi_engine.definition.outline import Outline
from bdi_engine.definition.properties import check_properties, is_sparql
from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.definition.shapes import split_shapes
from bdi_engine.definition.source_nodes import Source
from bdi_engine.definition.sources import Sources
from bdi_engine.definition.texts import function_calls_in
from bdi_engine.definition.topics import TOPICS
from bdi_engine.definition.variables import VariableCheck
from bdi_engine.rdf.blank_nodes import relabel
from bdi_engine.rdf.sparql.tokens import Tokens
from bdi_engine.rdf.terms import OWL, Term, Triple, local_name, text_of


def read_agent(path: Path) -> AgentFile:
    """Read and check an agent file with all that it links to, except its Python. Raises DefinitionError."""
    faults = Faults()
    sources = Sources(Path(path), faults)
    faults.raise_any()

    outline = Outline(sources.files, faults)
    check_properties(outline, sources.files, faults)
    for topic in TOPICS:
        topic.check(outline, faults)
    shapes, background = _beside_the_definition(sources, outline, faults)
    faults.raise_any()

    statements = {
        (s, p, o): _dialect(o, source) if is_sparql(p, o) else None
        for (s, p, o), source in outline.statements().items()
    }
    version = version_of(sources.files[0].path.parent.as_uri(), statements, shapes, background)
    definition = build(serialise(version, sources.prefixes, statements, shapes))
    places = {node.iri: node.place() for node in outline.nodes.values()}
    VariableCheck(definition, places, faults).run()
    check_negation(definition.rules, places, faults)
    check_negated_names(statements, background, Shapes(shapes, definition.prefixes), places, faults)
    calls = dict.fromkeys(
        FunctionCall(places.get(s, s), name_of(p), local_name(call.name), len(call.arguments))
        for (s, p, o), dialect in statements.items()
        if dialect
        for call in function_calls_in(p, text_of(o), dialect)
    )
    for call in () if sources.action_files else calls:
        advice = "Put it in a Python file with @function above it, and add eng:actions <actions.py>"
        faults.add(call.place, f"{call.part} calls {call.name}, and there is no function of that name. {advice}")
    faults.raise_any()
    return AgentFile(
        definition,
        background,
        sources.action_files,
        sources.skipped_imports,
        places,
        mappings=tuple(sources.mappings),
        function_calls=tuple(calls),
    )


def restore_definition(stored: str) -> Definition:
    """Rebuild a definition from its `stored` text. Reads no file and imports no action."""
    return build(stored)


def _beside_the_definition(
    sources: Sources, outline: Outline, faults: Faults
) -> tuple[tuple[Triple, ...], tuple[Triple, ...]]:
    """Return the statements that are no part of the definition: the guardrails, and the background."""
    rest = {
        source: [
            (outline.rename(s), p, outline.rename(o))
            for s, p, o in source.triples
            if not outline.defines(s, p, o) and not (p == OWL.imports and o.startswith("<file:"))
        ]
        for source in sources.files
    }
    shapes, background = split_shapes(rest, sources.prefixes, faults)
    return _with_stable_labels(shapes), _with_stable_labels(background)


def _with_stable_labels(triples: list[Triple]) -> tuple[Triple, ...]:
    distinct = list(dict.fromkeys(triples))
    labels = relabel(distinct)
    return tuple(sorted((labels.get(s, s), p, labels.get(o, o)) for s, p, o in distinct))


def _dialect(text: Term, source: Source) -> Dialect:
    """Return the prefixes and base of a piece of SPARQL. The base is kept only if the text has a relative IRI."""
    tokens = Tokens(text_of(text), {}, None)
    while (token := tokens.take()).kind != "end":
        if token.kind == "iri" and ":" not in token.text.partition("/")[0].partition("#")[0]:
            return Dialect(source.prefixes, source.base)
    return Dialect(source.prefixes, None)
