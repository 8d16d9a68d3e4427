"""The picture as one page that needs no other file, no script and no network."""

from base64 import b64encode
from hashlib import sha256

from bdi_engine.explain.picture.flow import Flow, is_story
from bdi_engine.explain.picture.markup import element, html_of
from bdi_engine.explain.picture.sentences import Sentences
from bdi_engine.explain.picture.showing import style
from bdi_engine.explain.steps import RecordedStepTree
from bdi_engine.rdf.terms import Term, local_name

_PAGE_STYLE = """
:root { color-scheme: light dark; }
body { max-width: 1240px; margin: 32px auto; padding: 0 16px; font: 14px/1.45 Inter, system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere; }
body > p { margin: 4px 0 20px; opacity: .75; }
"""
_LEAD = "Built from the agent's record, never by a model. Click a sentence for what the record holds of it."


class _WithinThePage(Sentences):
    def __init__(self, explanation: RecordedStepTree) -> None:
        super().__init__(explanation.prefixes)
        self._told = {step.node for step in explanation.walk() if is_story(step)}

    def link(self, term: Term) -> str | None:
        return f"#{local_name(term)}" if term in self._told else None


def render(explanation: RecordedStepTree) -> str:
    css = _PAGE_STYLE + style()
    policy = f"default-src 'none'; style-src 'sha256-{b64encode(sha256(css.encode()).digest()).decode()}'"
    picture = Flow(_WithinThePage(explanation)).picture(explanation.steps)
    lead = f"As of {explanation.as_of}. {_LEAD}" if explanation.as_of else _LEAD
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
{html_of(element("title", explanation.title))}
<style>{css}</style>
</head>
{html_of(element("body", element("h1", explanation.title), element("p", lead), picture))}
</html>"""
