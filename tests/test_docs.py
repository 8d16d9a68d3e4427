"""The `python` and `sh` blocks of each page run, in order, in a fresh folder that holds a copy of the examples."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.cli.calling import bdi
from tests.needs import ROOT, extra, missing

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The tests already run in the project's environment, and must not start themselves.
UV_RUN = 'uv() { [ "$1" = run ] && shift && { [ "${2:-}" = pytest ] || "$@"; }; }'


def blocks(page):
    text = page.read_text(encoding="utf-8")
    found = ((match[1], text.count("\n", 0, match.start(2)), match[2]) for match in BLOCK.finditer(text))
    return [block for block in found if block[0] in ("python", "sh")]


def run_shell(script, state):
    """As if in one terminal: the folder, variables and functions carry over to the next block."""
    bash = shutil.which("bash") or missing("needs bash")
    saved = shlex.quote(state.as_posix())
    whole = f"set -aeu\n. {saved}\n{UV_RUN}\n{script}\n(export -p; declare -f) > {saved}"
    done = subprocess.run([bash, "-c", f"{whole}\npwd > {saved}.pwd"], capture_output=True, encoding="utf-8", input="")
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr
    os.chdir(Path(f"{state}.pwd").read_text(encoding="utf-8").strip())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_page_runs(page, tmp_path, monkeypatch):
    if any("fastapi" in code for _, _, code in blocks(page)):
        extra("serve", "fastapi")
    leftovers = shutil.ignore_patterns(".bdi", "__pycache__", "payments.csv", "stores")
    shutil.copytree(ROOT / "examples", "reader/examples", ignore=leftovers)
    monkeypatch.chdir("reader")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    (state := tmp_path / "shell").touch()
    names = {"__name__": "__main__"}
    for language, lines_before, code in blocks(page):
        if language == "sh":
            run_shell(code, state)
        else:
            exec(compile("\n" * lines_before + code, page, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_manual_has_every_command_and_option():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    commands = re.findall(r"^  ([a-z][a-z-]*)  ", bdi("--help").out, re.MULTILINE)
    assert len(commands) > 20
    for command in commands:
        rows = [row for row in manual.splitlines() if row.startswith("|") and re.search(rf"`bdi {command}[ `]", row)]
        assert rows, command
        pages = [ROOT / "docs" / name for row in rows for name in re.findall(r"\]\(([\w-]+\.md)", row)]
        text = manual + "".join(page.read_text(encoding="utf-8") for page in pages)
        options = set(re.findall(r"--[a-z-]*[a-z]\b", usage := bdi(command, "-h").out))
        assert "default: UTC" not in " ".join(usage.split()), f"{command} would override the store's zone"
        assert {option for option in options if option not in text} == set(), command
