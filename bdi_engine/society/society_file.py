"""The society file: who the members are, and what each is made of and given."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.sources import local_path
from bdi_engine.errors import DefinitionError, InputError, did_you_mean
from bdi_engine.messages.message import store_name
from bdi_engine.rdf.blank_nodes import by_subject
from bdi_engine.rdf.files import Document, read_file
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import RDF, RDFS, XSD, Term, Triple, canonical, datatype_of, is_iri, is_literal, text_of
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG

DEFAULT_TURNS = 100
_LONGEST_NAME = 200
_TERMS = (ENG.Society, ENG.agentFile, ENG.loads, ENG.maxTurns)


@dataclass(frozen=True)
class MemberSpec:
    """One member, as the society file describes it."""

    iri: Term
    agent_file: Path
    files: tuple[Path, ...]
    facts: tuple[Triple, ...]  # what else the file says of it

    @property
    def name(self) -> str:
        return store_name(self.iri)


@dataclass
class SocietyFile:
    """A parsed society file."""

    specs: dict[Term, MemberSpec] = field(default_factory=dict)
    most_turns: int = DEFAULT_TURNS
    prefixes: dict[str, str] = field(default_factory=dict)

    def named(self, name: str) -> MemberSpec:
        """Find a member by its IRI, prefixed name or local name."""
        for spec in self.specs.values():
            if name.strip() in (spec.name, spec.iri, text_of(spec.iri), shorten(spec.iri, self.prefixes)):
                return spec
        hint = did_you_mean(name, (spec.name for spec in self.specs.values()))
        raise InputError(f"The society has no member called {printable(name)}{hint}.")


def read_society_file(path: Path) -> SocietyFile:
    return _Reading(path, read_file(path).document()).society_file()


class _Reading:
    def __init__(self, path: Path, document: Document) -> None:
        self._name, self._faults = printable(str(path)), Faults()
        self._prefixes = BUILT_IN_PREFIXES | document.prefixes
        self._about = by_subject(document.triples)
        self._values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        for subject, predicate, value in chain.from_iterable(self._about.values()):
            self._values[subject, predicate].append(value)

    def society_file(self) -> SocietyFile:
        societies = [node for node in self._about if ENG.Society in self._values[node, RDF.type]]
        if len(societies) != 1:
            is_agent = any((node, RDF.type, BDI.Agent) in said for node, said in self._about.items())
            advice = "An agent file is run with `bdi run`" if is_agent else "Write: ex:Market a eng:Society ."
            raise DefinitionError(f"{self._name}: a society file has one eng:Society, not {len(societies)}. {advice}")
        (society,) = societies
        society_file = SocietyFile(most_turns=self._most_turns(society), prefixes=self._prefixes)
        common = tuple(self._files(society, ENG.loads))
        for statement in self._others(society, (ENG.loads, ENG.maxTurns)):
            if statement[1] not in (RDF.type, RDFS.label, RDFS.comment):
                self._fault(society, f"{self._show(statement[1])} would reach no member. Put it in a file to eng:loads")
        names: dict[str, Term] = {}
        for node in sorted(self._about.keys() - {society}):
            if spec := self._spec(node, common):
                society_file.specs[node] = spec
                if (other := names.setdefault(spec.name.casefold(), node)) != node:
                    self._fault(node, f"its store would have the same name as that of {self._show(other)}. Rename one")
        if len(self._about) == 1:
            self._fault(society, "it has no members. Add some: ex:Buyer eng:agentFile <buyer.ttl> .")
        self._faults.raise_any()
        return society_file

    def _spec(self, node: Term, common: tuple[Path, ...]) -> MemberSpec | None:
        facts, files = self._others(node, (ENG.agentFile, ENG.loads)), tuple(self._files(node, ENG.loads))
        if not self._values[node, ENG.agentFile]:
            self._fault(node, "it has no eng:agentFile, so it is no member. Data belongs in a file to eng:loads")
        elif len(self._values[node, ENG.agentFile]) > 1:
            self._fault(node, "a member has one eng:agentFile")
        elif not is_iri(node) or node.startswith("<file:") or not 0 < len(store_name(node)) <= _LONGEST_NAME:
            self._fault(
                node, "a member needs a full IRI that ends in a short name, such as <https://example.org/Buyer>"
            )
        else:
            for agent_file in self._files(node, ENG.agentFile):
                return MemberSpec(node, agent_file, common + files, (*facts, (node, RDF.type, ENG.Self)))
        return None

    def _others(self, node: Term, known: tuple[Term, ...]) -> list[Triple]:
        """What is said of a node besides these properties. No other eng: term has a meaning there."""
        others = []
        for statement in self._about[node]:
            term = statement[2] if statement[1] == RDF.type else statement[1]
            if term in _TERMS and term not in (*known, ENG.Society):
                self._fault(node, f"{self._show(term)} does not belong on this node")
            elif term in ENG and term not in _TERMS:
                hint = did_you_mean(self._show(term), map(self._show, _TERMS))
                self._fault(node, f"{self._show(term)} is not a term of a society file{hint}")
            elif term not in _TERMS:
                others.append(statement)
        return others

    def _files(self, node: Term, link: Term) -> Iterator[Path]:
        for value in sorted(self._values[node, link]):
            if (path := local_path(value) if is_iri(value) else None) is None:
                self._fault(node, f"{self._show(link)} takes a local file in angle brackets, such as <file.ttl>")
            elif not os.path.isfile(path):
                self._fault(node, f"{self._show(link)} names {printable(str(path))}, and there is no such file")
            else:
                yield path

    def _most_turns(self, society: Term) -> int:
        match [canonical(value) for value in self._values[society, ENG.maxTurns]]:
            case []:
                return DEFAULT_TURNS
            case [value] if is_literal(value) and datatype_of(value) == XSD.integer and text_of(value).isdecimal():
                if turns := int(text_of(value)):
                    return turns
        self._fault(society, "eng:maxTurns takes one whole number from 1 up, without quotes")
        return DEFAULT_TURNS

    def _show(self, term: Term) -> str:
        return "[ ]" if term[0] == "_" else shorten(term, self._prefixes)

    def _fault(self, node: Term, fault: str) -> None:
        self._faults.add(f"{self._name}: {self._show(node)}", fault)
