"""A mode of conversation: a folder with `mode.toml`, and a POML template for each role."""

import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bdi_engine.comprehension.texts import MOST_BYTES
from bdi_engine.conversation.templates import Template, render
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.plain_text import read_plain_text

SHIPPED_MODES = Path(__file__).parent / "modes"
_SETTINGS = "mode.toml"
_MOST_ROLES = 50
_CHARACTERS, _MOST_CHARACTERS = 600, 4000  # of a speech

_render_shipped = cache(render)


@dataclass(frozen=True)
class Role:
    """The part that a speaker plays in one turn, with its prompt."""

    name: str
    argues: bool  # it takes a position, and must give a reason
    template: Template
    characters: int  # the most that its speech may have


@dataclass(frozen=True)
class Mode:
    """A kind of conversation, as the role of each turn in order."""

    name: str
    turns: tuple[Role, ...]


def load_mode(name: str, speakers: int, templates: Path | None) -> Mode:
    """Read a mode and render its templates.

    Each file comes from the user's folder if it is there. With more speakers than roles, the last role repeats.
    """
    if templates and not templates.is_dir():
        raise InputError(f"{printable(str(templates))} is not a folder of templates.")
    folders = [folder for folder in (templates, SHIPPED_MODES) if folder]
    known = sorted({file.parent.name for folder in folders for file in folder.glob(f"*/{_SETTINGS}")})
    if name not in known:
        raise InputError(
            printable(f"There is no mode {name}{did_you_mean(name, known)}. Choose from: {', '.join(known)}. ")
            + f"To add one, write MODE/{_SETTINGS} in a folder, and name that with --templates."
        )
    if templates and not any(templates.glob(f"*/{_SETTINGS}")) and not any(templates.glob("*/*.poml")):
        raise InputError(printable(f"{templates} holds no mode. A template goes in {templates / name / 'ROLE.poml'}."))

    def find(file: str) -> Path:
        if found := next((path for folder in folders if (path := folder / name / file).is_file()), None):
            return found
        raise InputError(printable(f"The mode {name} needs the template {folders[0] / name / file}."))

    settings = _settings(find(_SETTINGS))
    if speakers != settings.get("speakers", speakers):
        raise InputError(f"The mode {name} is for {settings['speakers']} speakers, not {speakers}.")
    roles = [*settings["roles"], *settings["roles"][-1:] * (speakers - len(settings["roles"]))]
    for file in (folders[0] / name).glob("*.poml"):
        if file.stem not in roles and (
            hint := did_you_mean(file.stem, (r for r in roles if not file.with_stem(r).exists()))
        ):
            raise InputError(printable(f"{file} is named after no role of {name}{hint}."))
    uses = [(find(f"{role}.poml"), name, role, number == 0) for number, role in enumerate(roles)]
    with ThreadPoolExecutor(4) as pool:
        rendering = {
            use: pool.submit(_render_shipped if use[0].is_relative_to(SHIPPED_MODES) else render, *use)
            for use in dict.fromkeys(uses)
        }
    arguing, characters = settings.get("arguing", ()), settings["characters"]
    return Mode(name, tuple(Role(use[2], use[2] in arguing, rendering[use].result(), characters) for use in uses))


def _settings(file: Path) -> dict[str, Any]:
    name = printable(str(file))
    try:
        settings = tomllib.loads(read_plain_text(file, MOST_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise InputError(printable(f"{name} cannot be read: {error}.")) from None
    keys = ("roles", "arguing", "speakers", "characters")
    for key in sorted(settings.keys() - keys):
        raise InputError(printable(f"{name}: {key} is not one of {', '.join(keys)}{did_you_mean(key, keys)}."))
    roles, arguing, speakers = settings.get("roles"), settings.get("arguing", []), settings.get("speakers", 2)
    if not (isinstance(roles, list) and 0 < len(roles) <= _MOST_ROLES and all(map(_is_name, roles))):
        raise InputError(f'{name}: roles takes a list of 1 to {_MOST_ROLES} names, such as ["question", "answer"].')
    if not (isinstance(arguing, list) and all(role in roles for role in arguing)):
        raise InputError(f"{name}: arguing takes a list of some of the roles.")
    if not (isinstance(speakers, int) and speakers >= 2):
        raise InputError(f"{name}: speakers takes a whole number from 2.")
    characters = settings.setdefault("characters", _CHARACTERS)
    if not (isinstance(characters, int) and 50 <= characters <= _MOST_CHARACTERS):
        raise InputError(f"{name}: characters takes a whole number from 50 to {_MOST_CHARACTERS:,}.")
    return settings


def _is_name(role: object) -> bool:
    return isinstance(role, str) and bool(re.fullmatch(r"\w[\w-]*", role))
