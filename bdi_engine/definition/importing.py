"""Imports an agent's Python files as they are on disk now, apart from those of any other agent."""

import sys
import traceback
from collections.abc import Sequence
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bdi_engine.errors import DefinitionError
from bdi_engine.rdf.names import printable

_PREFIX = "bdi_actions_"

_siblings: dict[str, tuple[Path, bytes]] = {}  # modules imported from action files' folders, and their source
_folders: list[str] = []  # what was added to sys.path for them


class _FreshLoader(SourceFileLoader):
    """Loads a module from its source, since __pycache__ misses an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        if not fullname.startswith(_PREFIX):
            _siblings[fullname] = Path(self.path), source
        return compile(source, self.path, "exec", dont_inherit=True)


class _SiblingFinder(FileFinder):
    """Finds the modules that an action file imports from its own folder, and loads them from source."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder, (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FreshLoader, [".py"]))

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> Any:
        spec = super().find_spec(fullname, target)
        for package in (spec and spec.loader and spec.submodule_search_locations) or ():
            sys.path_importer_cache[package] = _SiblingFinder(package)
        return spec


def import_files(paths: Sequence[Path]) -> dict[Path, ModuleType]:
    """Import each action file afresh. Raises DefinitionError if one fails."""
    folders = list(dict.fromkeys(path.parent for path in paths))
    _forget_stale_siblings(folders)
    # Folders stay on the path, since an action may import when it is called. They come after the libraries,
    # so as to hide none, and before those of earlier agents.
    own = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = dict.fromkeys([*(str(folder) for folder in folders if str(folder) not in own), *_folders])
    sys.path[:] = own + _folders
    sys.path_importer_cache |= {str(folder): _SiblingFinder(str(folder)) for folder in folders}
    return {path: _import(path) for path in paths}


def imported_module(path: Path) -> ModuleType:
    """Return an action file as `import_files` last imported it."""
    return sys.modules[_module_name(path)]


def digest_of_code(paths: Sequence[Path]) -> str:
    """Return a digest of action files, and of the modules that they have imported from their own folders."""
    siblings = (source for file, source in _siblings.values() if any(file.is_relative_to(p.parent) for p in paths))
    return sha256(b"".join(sorted([*(path.read_bytes() for path in paths), *siblings]))).hexdigest()


def has_imported_files() -> bool:
    """Return whether this process has run any action file."""
    return any(name.startswith(_PREFIX) for name in list(sys.modules))


def _forget_stale_siblings(folders: list[Path]) -> None:
    """Unload all sibling modules if one was edited, or is another agent's module of the same name.

    All must go, since they may hold parts of each other.
    """

    def is_stale(name: str, path: Path, source: bytes) -> bool:
        top = name.partition(".")[0]
        here = [found for folder in folders for found in (folder / f"{top}.py", folder / top) if found.exists()]
        return bool(here) and not (path.is_relative_to(here[0]) and path.is_file() and path.read_bytes() == source)

    if any(is_stale(name, *loaded) for name, loaded in _siblings.items()):
        forget_siblings()


def forget_siblings() -> None:
    """Unload the modules that action files have imported from their own folders."""
    while _siblings:
        sys.modules.pop(_siblings.popitem()[0], None)


def _module_name(path: Path) -> str:
    return _PREFIX + sha256(bytes(path)).hexdigest()[:12]


def _import(path: Path) -> ModuleType:
    name = _module_name(path)
    loader = _FreshLoader(name, str(path))
    spec = spec_from_file_location(name, path, loader=loader)
    assert spec  # a loader was given
    module = sys.modules[name] = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise DefinitionError(printable(_describe(error, path))) from error
    return module


def _describe(error: BaseException, path: Path) -> str:
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{error.filename}, line {error.lineno}: {kind}: {error.msg}"
    own = {path, *(file for file, _ in _siblings.values())}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in own]
    place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(path)
    return f"{place}: importing it raised {kind}: {error}"
