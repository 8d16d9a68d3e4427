"""The files of a definition: the agent file, what it imports, and its shapes."""

import os
from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import urlsplit

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.language import KINDS, PROPERTIES
from bdi_engine.definition.model import NamedMapping
from bdi_engine.definition.source_nodes import Source
from bdi_engine.errors import DefinitionError, InputError, did_you_mean
from bdi_engine.rdf.files import read_file
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import OWL, RDF, Term, is_blank, is_iri, text_of
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG


class Sources:
    """Reads an agent file, and follows its owl:imports, eng:shapes, eng:actions and eng:mapping links."""

    def __init__(self, path: Path, faults: Faults) -> None:
        self._faults = faults
        self._named = path
        self._folder = Path(os.path.abspath(path)).parent
        self._by_path: dict[Path, Source] = {}
        self._remote: set[Term] = set()
        self._actions: set[Path] = set()
        self.files: list[Source] = []
        self.mappings: list[NamedMapping] = []
        try:
            self._read(path, printable(str(path)))
        except InputError as error:
            raise DefinitionError(str(error)) from error
        for source in self.files:  # grows as links are followed
            self._check_prefixes(source)
            for link in sorted(
                t for t in source.triples if t[1] in (OWL.imports, ENG.shapes, ENG.actions, ENG.mapping)
            ):
                self._follow(source, *link)

    @property
    def action_files(self) -> tuple[Path, ...]:
        return tuple(sorted(self._actions))

    @property
    def skipped_imports(self) -> tuple[str, ...]:
        """Remote imports, less the ontologies of which a local copy was read."""
        read = {s for source in self.files for s, p, o in source.triples if o == OWL.Ontology and p == RDF.type}
        return tuple(sorted(text_of(address) for address in self._remote - read))

    @property
    def prefixes(self) -> dict[str, str]:
        """The prefixes of all the files. Where two differ, the one nearer to the agent file wins."""
        merged: dict[str, str] = {}
        for source in self.files:
            merged |= {prefix: base for prefix, base in source.prefixes.items() if prefix not in merged}
        return merged

    def _read(self, path: Path, name: str) -> Source:
        resolved = path.resolve()
        if resolved not in self._by_path:
            document = read_file(path).document()
            mark = f"_:f{len(self.files)}x"
            triples = [
                (mark + s[2:] if s[0] == "_" else s, p, mark + o[2:] if o[0] == "_" else o)
                for s, p, o in document.triples
            ]
            built_in = {prefix: base for prefix, base in BUILT_IN_PREFIXES.items() if prefix not in document.prefixes}
            defines = any(p in PROPERTIES or (p == RDF.type and o in KINDS) for _, p, o in triples)
            source = Source(Path(os.path.abspath(path)), name, {**document.prefixes, **built_in}, triples, defines)
            self._by_path[resolved] = source
            self.files.append(source)
        return self._by_path[resolved]

    def _check_prefixes(self, source: Source) -> None:
        for prefix, right in (("bdi", BDI.base_iri), ("eng", ENG.base_iri)):
            given = source.prefixes[prefix]
            if given != right and SequenceMatcher(None, given, right).ratio() > 0.8:
                self._faults.add(source.name, f"the prefix {prefix}: is <{given}> (did you mean <{right}>?)")

    def _follow(self, source: Source, node: Term, link: Term, target: Term) -> None:
        def fault(text: str) -> None:
            self._faults.add(source.place(node), f"{source.show(link)} {text}")

        if not is_iri(target):
            example = "file" if is_blank(target) else printable(text_of(target))
            return fault(f"takes a file's address in angle brackets: write <{example}>")
        path = local_path(target)
        if path is None:
            if link == OWL.imports:
                return self._remote.add(target)
            return fault(f"{target} is not a local file. A relative address is resolved against @base, if there is one")
        name = self._name(path)
        if not os.path.isfile(path):
            beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []
            return fault(f"names {name}, and there is no such file{printable(did_you_mean(path.name, beside))}")
        if link == ENG.actions:
            return self._actions.add(path.resolve())
        if link == ENG.mapping:
            patterns = tuple(text_of(o) for s, p, o in source.triples if (s, p) == (node, ENG.files))
            return self.mappings.append(NamedMapping(path, patterns))
        try:
            self._read(path, name).is_shapes |= link == ENG.shapes
        except InputError as error:
            fault(f"names a file that cannot be read: {error}")
        return None

    def _name(self, path: Path) -> str:
        inside = path.is_relative_to(self._folder)
        return printable(str(self._named.parent / path.relative_to(self._folder) if inside else path))


def local_path(address: Term) -> Path | None:
    """Return the path of a local `file:` IRI, or None for any other address."""
    from urllib.request import url2pathname  # slow to import

    parts = urlsplit(text_of(address))
    return Path(url2pathname(parts.path)) if parts.scheme == "file" and parts.netloc in ("", "localhost") else None
