"""The picture's style, and answers as a notebook's cell shows them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bdi_engine.explain.picture.flow import Flow
from bdi_engine.explain.picture.markup import Content, element, html_of
from bdi_engine.explain.picture.sentences import Sentences, badge
from bdi_engine.explain.steps import Step, StepTree

STYLE_SHEET = Path(__file__).with_name("picture.css")


@cache
def style() -> str:
    return STYLE_SHEET.read_text(encoding="utf-8")


def in_a_notebook(trace: StepTree) -> str:
    return _cell(trace.title, Flow(Sentences(getattr(trace, "prefixes", {}))).picture(trace.steps).children)


def outcomes_in_a_notebook(title: str, outcomes: Sequence[tuple[str, str, str, str]], remarks: list[Step]) -> str:
    """A table with a row for each desire: its things, its goal, its status, and how or why."""
    head = element("tr", (element("th", name) for name in ("For", "Goal", "Status", "How, or why")))
    cells = ((things, goal, badge(status), how) for things, goal, status, how in outcomes)
    rows = [element("tr", (element("td", cell) for cell in row)) for row in cells]
    table = element("table.outcomes", element("thead", head), element("tbody", rows)) if rows else None
    return _cell(title, table, Sentences({}).steps(remarks))


def _cell(title: str, *content: Content) -> str:
    # Jupyter would set the text between two dollar signs as a formula.
    picture = element("div.bdi-picture.tex2jax_ignore.mathjax_ignore", element("p.title", title), content)
    return f"<style>{style()}</style>{html_of(picture)}"
