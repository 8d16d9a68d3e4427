import re

from bdi_engine.intentions.machine import TRANSITIONS
from tests.needs import ROOT

WORKING = ("ready", "compensating")


def test_the_manual_draws_every_transition_and_no_other():
    arrows = re.findall(r"(\w+) --> (\w+): (.+)", (ROOT / "docs/acting.md").read_text(encoding="utf-8"))
    drawn = {
        (start.replace("_", "-"), event, target.replace("_", "-"))
        for source, target, events in arrows
        for start in (WORKING if source == "working" else [source])
        for event in events.split(", ")
    }
    assert drawn == {
        (state, event, target or (state if state in WORKING else "working"))
        for state, targets in TRANSITIONS.items()
        for event, target in targets.items()
    }
