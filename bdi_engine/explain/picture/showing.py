"""The picture's style, and answers as a notebook's cell shows them."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from bdi_engine.explain.english import capitalised, counted, sentence
from bdi_engine.explain.picture.flow import Flow
from bdi_engine.explain.picture.markup import Content, Element, element, html_of
from bdi_engine.explain.picture.sentences import Sentences, badge
from bdi_engine.explain.trace import Step, Trace, cut

if TYPE_CHECKING:
    from bdi_engine.explain.run_report import DesireOutcome, RunReport

STYLE_SHEET = Path(__file__).with_name("picture.css")

_MOST_ROWS = 20


@cache
def style() -> str:
    return STYLE_SHEET.read_text(encoding="utf-8")


def in_a_notebook(trace: Trace) -> str:
    return _cell(trace.title, Flow(Sentences(getattr(trace, "prefixes", {}))).picture(trace.steps).children)


def report_in_a_notebook(report: RunReport) -> str:
    rows = list(map(_row, report.desires[:_MOST_ROWS]))
    head = element("tr", (element("th", name) for name in ("For", "Goal", "Status", "How, or why")))
    untold = len(report.desires) - len(rows)
    remarks = [
        *[cut(f"and {counted(untold, 'more desire')}")] * (untold > 0),
        *(Step("call", line) for line in report.lines if line.startswith("Would call")),
        *(Step("note", note) for note in report.notes),
        *(Step("failure", problem) for problem in report.problems),
    ]
    table = element("table.outcomes", element("thead", head), element("tbody", rows)) if rows else None
    return _cell(report.summary, table, Sentences({}).steps(remarks))


def _row(desire: DesireOutcome) -> Element:
    how = desire.waits_for or desire.plan or sentence(capitalised(desire.outcome or "it waits"))
    if desire.plan and desire.outcome not in (None, "its plan finished"):
        how = f"{desire.plan}: {desire.outcome}"
    cells = (", ".join(desire.things), desire.goal, badge(desire.status), how)
    return element("tr", (element("td", cell) for cell in cells))


def _cell(title: str, *content: Content) -> str:
    # Jupyter would set the text between two dollar signs as a formula.
    picture = element("div.bdi-picture.tex2jax_ignore.mathjax_ignore", element("p.title", title), content)
    return f"<style>{style()}</style>{html_of(picture)}"
