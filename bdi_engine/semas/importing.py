"""Rules as an agent file. If any part of them does not translate, there is no agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bdi_engine.definition.model import AgentFile
from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import DefinitionError, InputError, did_you_mean
from bdi_engine.rdf.files import Document, read_file, read_text
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.plain_text import read_plain_text
from bdi_engine.rdf.sparql.parser import MAX_LENGTH
from bdi_engine.rdf.terms import RDF, Term, Triple
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES
from bdi_engine.semas.beyond import properties_by_node, shared_parts
from bdi_engine.semas.conditions import Conditions, UntranslatableError
from bdi_engine.semas.links import Links
from bdi_engine.semas.spelling import snake_case
from bdi_engine.semas.syntax import COMMIT, GENERATE, TURTLE, Phrase, Rule, parse_rules
from bdi_engine.semas.translation import PathLike, Translation, folder_of
from bdi_engine.semas.turtle import turtle_text

_MAX_TEXT = 10 * MAX_LENGTH
_LISTED = 50


def from_semas(
    *files: PathLike, text: str | None = None, output: PathLike | None = None, agent: str | None = None
) -> Translation:
    """Translate rules to an agent file that passes the engine's checks, and write it to `output` if it is given.

    A `.ttl` file among the files adds what rules cannot say.
    """
    importer = _Importer()
    for path in map(Path, files):
        if path.suffix.lower() == ".ttl":
            importer.add_turtle(read_file(path).document(), str(path))
        else:
            importer.add_rules(read_plain_text(path), str(path), path.absolute())
    if text is not None:
        importer.add_rules(text.replace("\r\n", "\n"), "The rules", Path.cwd() / "rules")
    translation = importer.translation(agent, folder_of(output))
    if output:
        translation.save(output, map(Path, files), b"#")
    return translation


class _Importer:
    """Gathers rules and Turtle from several files, and translates them together."""

    def __init__(self) -> None:
        self._rules: list[Rule] = []
        self._statements: list[Phrase] = []
        self._triples: list[Triple] = []
        self._prefixes: dict[str, str] = {}
        self._faults: list[str] = []

    def add_rules(self, text: str, name: str, place: Path) -> None:
        if len(text) > _MAX_TEXT:
            raise InputError(f"{printable(name)} is longer than the limit of {_MAX_TEXT:,} characters.")
        found = parse_rules(text, name)
        self._rules += found.rules
        self._statements += found.statements
        self.add_turtle(read_text(f"@base <{place.as_uri()}> . {found.turtle}", name, "turtle").document(), name)

    def add_turtle(self, document: Document, name: str) -> None:
        for prefix, base in document.prefixes.items():
            if self._prefixes.setdefault(prefix, base) != base:
                raise InputError(f"{printable(name)} gives the prefix {prefix}: another address than an earlier file.")
        own = f"-{len(self._triples)}"
        self._triples += [(s + own * (s[0] == "_"), p, o + own * (o[0] == "_")) for s, p, o in document.triples]

    def translation(self, agent: str | None, folder: Path) -> Translation:
        built_in = {name: base for name, base in BUILT_IN_PREFIXES.items() if name not in self._prefixes}
        conditions, beside = Conditions(self._prefixes | built_in), properties_by_node(self._triples)
        facts = self._declare(conditions)
        actions, notes = self._actions_of(agent, conditions)
        links = Links(conditions, beside)
        for rule, action in actions:
            with self._noting_faults():
                links.add(rule, action)
        triples = [(conditions.agent, RDF.type, BDI.Agent), *links.statements(), *self._triples]
        for fact in facts:
            with self._noting_faults():
                triples.append(conditions.ground(fact))
                notes.append(f"{fact} is a fact of the agent file, so no load can end it.")
                conditions.to_state.pop(str(fact), None)
        self._raise_any()
        self._check_beyond(links, beside, None)
        is_used = "" in self._prefixes or any(conditions.prefixes[""] in term for triple in triples for term in triple)
        prefixes = {name: base for name, base in conditions.prefixes.items() if name or is_used or links.notes}
        file = _checked(turtle_text(triples, prefixes, None))
        self._check_beyond(links, beside, file)
        notes += [f"{said} holds while a source says: {triple} ." for said, triple in conditions.to_state.items()]
        notes += [f"{f.place}: no rule uses {f}." for f, _ in conditions.meanings if f not in conditions.meant]
        notes += [*links.notes, *(f"The agent runs the Python in {path}." for path in file.action_files)]
        return Translation(turtle_text(triples, prefixes, folder), tuple(map(printable, dict.fromkeys(notes))))

    def _declare(self, conditions: Conditions) -> list[Phrase]:
        """Take in the names and meanings. Returns the other statements."""
        others = []
        for phrase in self._statements:
            with self._noting_faults():
                if [token.text for token in phrase.tokens[1:2]] == ["="] and len(phrase.tokens) == 3:
                    name, term = phrase.tokens[0].text.strip("'"), conditions.iri(phrase.part(2))
                    if conditions.names.setdefault(name, term) != term:
                        raise UntranslatableError(phrase, "gives a name a second address")
                elif phrase.name == "means":
                    if len(phrase.arguments) != 2 or not phrase.arguments[0].name:
                        raise UntranslatableError(phrase, 'is not of the form means(CONDITION, "PATTERN")')
                    form, pattern = phrase.arguments
                    if any(str(form).split() == str(known).split() for known, _ in conditions.meanings):
                        raise UntranslatableError(form, "has a meaning already. Join the two with UNION")
                    conditions.meanings.append((form, conditions.pattern_in(pattern)))
                else:
                    others.append(phrase)
        return others

    def _actions_of(self, agent: str | None, conditions: Conditions) -> tuple[list[tuple[Rule, Phrase]], list[str]]:
        """The agent's part of each tail, and a note for each part that is another agent's."""
        actions: list[tuple[Term, Rule, Phrase]] = []
        for rule in self._rules:
            for action in rule.tail:
                with self._noting_faults():
                    if action.name not in (GENERATE, COMMIT) or len(action.arguments) != 2:
                        forms = f"{GENERATE}(AGENT, GOAL) and {COMMIT}(AGENT, PLAN)"
                        raise UntranslatableError(action, f"does not translate. In a TAIL, only {forms} do")
                    if action.name == COMMIT and [other.name for other in rule.tail].count(COMMIT) > 1:
                        raise UntranslatableError(action, "is one of several for a desire, which has one intention")
                    actions.append((conditions.iri(action.arguments[0]), rule, action))
        agents = {str(action.arguments[0]): iri for iri, _, action in actions}
        agents = agents or {snake_case(s): s for s, p, o in self._triples if (p, o) == (RDF.type, BDI.Agent)}
        if not agents:
            self._raise_any()
            raise InputError("There are no rules to read.")
        if (agent is None and len(set(agents.values())) > 1) or (agent is not None and agent not in agents):
            hint = did_you_mean(agent or "", agents)
            raise InputError(printable(f"The rules are for: {', '.join(agents)}. Choose one with --agent{hint}."))
        conditions.agent = agents[agent or next(iter(agents))]
        notes = [f"{a.place}: {a} is left out, as another agent's." for iri, _, a in actions if iri != conditions.agent]
        return [(rule, action) for iri, rule, action in actions if iri == conditions.agent], notes

    def _check_beyond(self, links: Links, beside: dict[Term, list[Term]], file: AgentFile | None) -> None:
        """Raise if a rule needs a part that no Turtle gives. Guardrails and the like are checked only with a `file`."""
        shared = shared_parts(file) if file else ["guardrails", "inference", "background"]
        for part, nodes in links.beyond:
            if str(part) not in (*shared, *(snake_case(p) for node in nodes for p in beside.get(node, ()))):
                why = f"is needed by this rule, and neither {TURTLE} lines nor a .ttl file give it"
                self._faults.append(str(UntranslatableError(part, why)))
        self._raise_any()

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except UntranslatableError as error:
            self._faults.append(str(error))

    def _raise_any(self) -> None:
        if faults := list(dict.fromkeys(self._faults)):
            more = [f"and {len(faults) - _LISTED:,} more"] * (len(faults) > _LISTED)
            head = "No agent was made, since it could act where the rules would not:"
            raise InputError("\n".join([head, *faults[:_LISTED], *more]))


def _checked(turtle: str) -> AgentFile:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "agent.ttl").write_text(turtle, encoding="utf-8", newline="")
        try:
            return read_agent(path)
        except DefinitionError as error:
            faults = str(error).replace(f"{path}: ", "").replace(str(path), "the agent file")
            raise InputError(f"The rules do not make an agent that can run. {faults}") from None
