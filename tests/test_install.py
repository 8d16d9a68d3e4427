"""The product works where users put it: in a fresh environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.calling import AT_NOW, payments
from tests.needs import ROOT, missing


def call(*command, **options):
    program = shutil.which(command[0]) or missing(f"needs {command[0]}")
    hidden = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTHONPATH", "GIT_DIR", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run([program, *command[1:]], capture_output=True, encoding="utf-8", env=env, **options)
    if done.returncode and "Failed to fetch" in done.stderr:
        missing("needs a package index")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files as they are now, committed or not."""
    if not (ROOT / ".git").exists():
        missing("needs a git checkout")
    folder = tmp_path / "clone"
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message", "Everything"]):
        call("git", *author, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_does_the_main_job(origin, clone, monkeypatch):
    if origin == "wheel":
        call("uv", "build", "--python", sys.executable, "--out-dir", "dist", clone)  # by way of the source archive
        (package,) = Path("dist").glob("*.whl")
    else:
        package = f"git+{clone.as_uri()}"
    call("uv", "venv", "--python", sys.executable, "fresh")
    call("uv", "pip", "install", "--python", "fresh", package)
    clone.rename("out-of-reach")
    bdi = str(Path("fresh", "Scripts" if os.name == "nt" else "bin", "bdi").absolute())

    call(bdi, "new", "clerk")
    monkeypatch.chdir("clerk")
    call(bdi, "run", "agent.ttl", "world.ttl", *AT_NOW)
    assert payments() == ["INV-42"]
    assert "world.ttl" in call(bdi, "explain", "INV-42")
    assert "18 competency questions" in call(bdi, "validate")


def test_the_readmes_first_command_works_in_a_fresh_clone_and_leaves_it_clean(clone):
    command = (clone / "README.md").read_text(encoding="utf-8").partition("```sh\n")[2].splitlines()[0]
    assert "Pay by bank transfer" in call(*command.partition("#")[0].split(), cwd=clone)
    assert call("git", "status", "--porcelain", cwd=clone) == ""
