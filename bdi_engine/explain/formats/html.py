"""One page that needs no other file, no script and no network."""

from html import escape

from bdi_engine.explain.trace import Step, Trace
from bdi_engine.rdf.names import printable

_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; }
ul { list-style: none; margin: 0; padding-left: 1.2rem; }
li { margin: .3rem 0; padding-left: .6rem; border-left: 3px solid #8883; overflow-wrap: anywhere; }
body > ul { padding: 0; }
body > ul > li { margin-bottom: 1.5rem; }
body > ul > li > details > summary { font-weight: 600; }
summary { cursor: pointer; }
.desire { border-color: #e0962b; }
.intention, .choice { border-color: #4a9d4f; }
.action { border-color: #8a63d2; }
.source { border-color: #3d85c6; }
.cut { opacity: .7; }
.quotation { font-style: italic; }
.command { font-family: ui-monospace, monospace; }
"""


def render(trace: Trace) -> str:
    title = escape(printable(trace.title))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{title}</h1>
{_list(trace.steps)}
</body>
</html>"""


def _list(steps: list[Step]) -> str:
    return "\n".join(["<ul>", *(f'<li class="{step.kind}">{_item(step)}</li>' for step in steps), "</ul>"])


def _item(step: Step) -> str:
    text = escape(printable(step.text))
    if not step.steps:
        return text
    return (
        f"<details{'' if step.kind == 'workspace' else ' open'}><summary>{text}</summary>{_list(step.steps)}</details>"
    )
