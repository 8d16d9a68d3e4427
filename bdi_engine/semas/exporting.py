"""An agent file as rules: one from belief to desire for each goal, and one from desire to intention for each plan."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.request import url2pathname

from bdi_engine.definition.digest import unix_lines
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.model import AgentFile, Goal
from bdi_engine.definition.properties import is_sparql
from bdi_engine.definition.reading import read_agent
from bdi_engine.definition.source_nodes import Source
from bdi_engine.definition.sources import Sources
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, is_blank, literal, text_of
from bdi_engine.record.vocabulary import BDI, ENG
from bdi_engine.semas.beyond import BEYOND, properties_by_node, shared_parts
from bdi_engine.semas.phrasing import Phrasing
from bdi_engine.semas.spelling import snake_case, spelt, with_prefixes
from bdi_engine.semas.syntax import HIDDEN, TURTLE
from bdi_engine.semas.translation import PathLike, Translation, folder_of
from bdi_engine.semas.turtle import turtle_text


def to_semas(agent_file: PathLike, output: PathLike | None = None) -> Translation:
    """Translate an agent file to rules, and write them to `output` if it is given.

    All that rules cannot say follows in comments, from which `from_semas` rebuilds the agent.
    """
    file, sources = read_agent(Path(agent_file)), Sources(Path(agent_file), Faults())
    definition = file.definition
    said_by_rules = {
        *((goal.iri, p) for goal in definition.goals.values() if goal.when for p in (ENG.when, ENG.forEach)),
        *((plan.iri, p) for g in definition.goals.values() for plan in g.plans for p in (BDI.addresses, ENG.context)),
    }
    rest = [triple for triple in _statements(sources) if triple[:2] not in said_by_rules]
    writer = _Rules(file, rest)
    rules = ["\n".join(writer.of(goal)) for goal in definition.goals.values()]
    names = (f"{name} = {spelt(term, definition.prefixes)}." for term, name in writer.phrasing.names.items())
    notes = writer.notes()
    parts = [
        *filter(None, rules),
        _marked("%", [f"Not translated into rules. The {TURTLE} lines keep it for `bdi from-semas`:", *notes]),
        _marked(HIDDEN, names),
        _marked(TURTLE, turtle_text(rest, definition.prefixes, folder_of(output)).rstrip("\n").split("\n")),
    ]
    translation = Translation("\n\n".join(parts) + "\n", tuple(notes))
    if output:
        translation.save(output, [*(source.path for source in sources.files), *file.action_files], b"%")
    return translation


class _Rules:
    """Writes the rules of each goal, and notes on what they leave out."""

    def __init__(self, file: AgentFile, rest: list[Triple]) -> None:
        self._file, self._beyond, self._shared = file, properties_by_node(rest), shared_parts(file)
        held = {value for _, _, value in rest}
        # A blank node that nothing holds would be named nowhere else.
        self._kinds = {s: o for s, p, o in rest if p == RDF.type and is_blank(s) and s not in held}
        self.phrasing = Phrasing(file.definition.agent, file.definition.prefixes)

    def of(self, goal: Goal) -> Iterator[str]:
        phrasing, agent = self.phrasing, self.phrasing.agent
        wanted, own = phrasing.term(goal.iri, *goal.for_each), self._words(goal.iri)
        if goal.when:
            head, *conditions = phrasing.conditions(goal.when.tree) or ["true"]
            yield _rule(head, conditions, own, f"generate_desire({agent}, {wanted})")
        for plan in goal.plans:
            beyond = [*self._words(plan.iri), *(() if goal.when else own), *self._shared]
            tail = f"commit_intention({agent}, {phrasing.name(plan.iri)})"
            yield _rule(f"desire({agent}, {wanted})", phrasing.conditions(plan.context.tree), beyond, tail)

    def notes(self) -> list[str]:
        prefixes = self._file.definition.prefixes
        found = [
            (f"[ a {spelt(self._kinds[node], prefixes)} ]" if is_blank(node) else spelt(node, prefixes))
            + f": {', '.join(spelt(p, prefixes) for p in properties)}"
            for node, properties in self._beyond.items()
            if not is_blank(node) or node in self._kinds
        ]
        found += [f"the agent's {part.replace('_', ' ')}" for part in self._shared]
        return found + [f'quoted as sparql("..."): {text}' for text in self.phrasing.quoted]

    def _words(self, node: Term) -> list[str]:
        return [snake_case(predicate) for predicate in self._beyond.get(node, ())]


def _rule(head: str, conditions: list[str], beyond: list[str], tail: str) -> str:
    conditions = [*conditions, *([f"{BEYOND}({', '.join(dict.fromkeys(beyond))})"] if beyond else [])]
    return f"[HEAD: {head}] / [CONDITIONALS: {', '.join(conditions) or 'true'}] » [TAIL: {tail}]."


def _marked(marker: str, lines: Iterable[str]) -> str:
    return "\n".join(f"{marker} {line}" if line else marker for line in lines)


def _statements(sources: Sources) -> Iterator[Triple]:
    """Yield the statements of the files that hold the definition. Ontologies and files of shapes stay linked."""
    joined = [source for source in sources.files if source is sources.files[0] or source.defines]
    paths, prefixes = {source.path.resolve() for source in joined}, sources.prefixes
    for source in joined:
        for subject, predicate, value in source.triples:
            if is_sparql(predicate, value):
                yield subject, predicate, _portable(value, source, prefixes)
            elif not (predicate in (OWL.imports, ENG.shapes) and _file_named(value) in paths):
                yield subject, predicate, unix_lines(value)


def _portable(text: Term, source: Source, prefixes: dict[str, str]) -> Term:
    return literal(with_prefixes(text_of(unix_lines(text)), source.prefixes, source.base, prefixes))


def _file_named(address: Term) -> Path | None:
    return Path(url2pathname(address[8:-1])).resolve() if address.startswith("<file:///") else None
