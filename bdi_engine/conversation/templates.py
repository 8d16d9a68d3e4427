"""POML templates, rendered once with a mark for each value. The values are put in afterwards, and never reach POML.

So nothing that is said can be markup, an expression or a file's name, and a turn costs no render.
"""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory

from bdi_engine.comprehension.texts import MOST_BYTES
from bdi_engine.errors import InputError
from bdi_engine.explain.english import sentence
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.plain_text import read_plain_text

_ALWAYS = ("speaker", "persona", "others", "topic", "beliefs")
_ONCE_SPOKEN = ("previous", "last", "said")  # empty in the first turn
VARIABLES = (*_ALWAYS, *_ONCE_SPOKEN)

_OPEN, _CLOSE = "\ue000", "\ue001"
_MARK = re.compile(f"{_OPEN}({'|'.join(VARIABLES)}){_CLOSE}")
_EXPRESSION = re.compile(r"""\{\{(.*?)\}\}|\bif\s*=\s*(?:"(.*?)"|'(.*?)')""", re.DOTALL)
_STRING = re.compile(r"""(["']).*?\1""")
_VALUE = rf"(?<![\w.])(?:{'|'.join(VARIABLES)})\b"
_COMPUTING = re.compile(rf"""{_VALUE}\s*(?:[.\[<>]|[!=]==?(?!=|\s*''))|(?<!'')(?<!'' )[!=]==?\s*{_VALUE}""")
_SPEAKERS = {"system": "system", "human": "user", "ai": "assistant"}
_SECONDS = 120
_LONGEST = 30_000


@dataclass(frozen=True)
class Template:
    """A role's rendered messages, with a mark where each value goes."""

    messages: tuple[tuple[str, str], ...]  # each one's role and text

    @property
    def shows_beliefs(self) -> bool:
        return any(f"{_OPEN}beliefs{_CLOSE}" in text for _, text in self.messages)

    def fill(self, values: Mapping[str, str]) -> list[dict[str, str]]:
        return [
            {"role": role, "content": _MARK.sub(lambda mark: values[mark[1]], text)} for role, text in self.messages
        ]


def render(file: Path, mode: str, role: str, is_first: bool) -> Template:
    """Render a POML file with marks for its values. Raises InputError if that fails, or it computes with a value."""
    import poml

    marks = {name: "" if is_first and name in _ONCE_SPOKEN else f"{_OPEN}{name}{_CLOSE}" for name in VARIABLES}
    name = printable(str(file))
    markup = read_plain_text(file, MOST_BYTES).strip()  # POML itself refuses a byte order mark
    if not markup or len(markup) > _LONGEST or "\0" in markup:
        raise InputError(f"The template {name} must be text of 1 to {_LONGEST:,} characters.")
    source = os.fsdecode(f"--input={markup}".encode())  # Node reads UTF-8, whatever the locale
    with TemporaryDirectory() as folder:
        context, output = Path(folder, "context.json"), Path(folder, "messages.json")
        context.write_text(json.dumps({**marks, "mode": mode, "role": role}), encoding="utf-8")
        arguments = (source, "--context-file", str(context), "-o", str(output), "--chat", "true")
        try:  # poml.poml() would print a fault as a JavaScript stack trace, and raise an error that does not name it
            done = poml.run(*arguments, cwd=file.parent, capture_output=True, timeout=_SECONDS)
        except TimeoutExpired:
            raise InputError(f"The template {name} was not rendered within {_SECONDS} s.") from None
        if done.returncode:
            raise InputError(f"The template {name} cannot be rendered: {_cause(done.stderr.decode(errors='replace'))}")
        messages = json.loads(output.read_text(encoding="utf-8"))["messages"]
    if not all(message["speaker"] in _SPEAKERS and isinstance(message["content"], str) for message in messages):
        raise InputError(f"The template {name} gives more than text. Leave out images, audio and tools.")
    text = "".join(message["content"] for message in messages)
    if not text.strip():
        raise InputError(f"The template {name} gives no text.")
    if re.search(f"[{_OPEN}{_CLOSE}]", _MARK.sub("", text)) or _computes(markup):
        raise InputError(
            f"The template {name} computes with a value's text. It can only place a value, or test whether there is "
            'one, as in if="said". Only mode and role can be compared.'
        )
    return Template(tuple((_SPEAKERS[message["speaker"]], message["content"]) for message in messages))


def _computes(markup: str) -> bool:
    """Return whether a template computes with a value, as `speaker == 'Ann'` or `topic.length` do.

    That would be worked out on the mark, and be silently wrong.
    """
    expressions = ("".join(parts) for parts in _EXPRESSION.findall(markup))
    plain = (_STRING.sub(lambda text: "0" if len(text[0]) > 2 else "''", each) for each in expressions)
    return any(map(_COMPUTING.search, plain))


def _cause(log: str) -> str:
    found = re.search(r"^\w*Error(?: \[\w+\])?: (.*)", log, re.MULTILINE)
    cause = _MARK.sub(r"{{ \1 }}", found[1] if found else log.strip()[-300:])[:300]
    known = f" Templates have: {', '.join(VARIABLES)}, mode, role." if "is not defined" in cause else ""
    return printable(sentence(cause) + known)
