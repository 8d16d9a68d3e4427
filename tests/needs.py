"""What some tests need from outside the checkout. Where it is missing they skip, except in CI."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def missing(reason):
    (pytest.fail if os.environ.get("BDI_TEST_NO_SKIPS") else pytest.skip)(reason)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        missing(f"needs the public data file {path}")
    return path


def extra(name, module):
    if not find_spec(module):
        missing(f"needs the extra '{name}': uv run --all-extras pytest")
