"""Steps of any kind as sentences, each of which unfolds to what the record holds of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bdi_engine.explain.picture.markup import Content, Element, element
from bdi_engine.explain.steps import Step
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, local_name, text_of

_MOST_UNFOLDED = 8  # entries of one list
_IRI = re.compile(r"<[^<>\s]+>")
_LITERAL = re.compile(r'"(?:[^"\\]|\\["\\nrt])*"(?:\^\^<[^<>\s]+>|@[\w-]+)?')
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_DAY = r"\d\d? [A-Z][a-z]+ \d{4}"
_TYPESET = re.compile(
    f"(?P<quoted>{_QUOTED})"
    r"|(?P<time>(?:(?<= on )|(?<= since )|(?<= loaded ))" + _DAY + r" \d\d:\d\d(?::\d\d)? (?:[A-Z]+|[+-]\d+))"
    r"|(?P<unbroken>\b[A-Za-z]{1,12}-\d{1,12}\b|\b" + _DAY + ")"
)
_TITLED = ("goal ", "plan ", "step ", "Option ")
_SCORE_REMARK = re.compile(r"( \[|, )score [\w .,:]+\]$")
_TRIPLES = ("statements", "replaced")
_NOT_SHOWN = ("workspace", "aim", "named")  # they are drawn in full


class Sentences:
    """Draws steps as HTML elements. A subclass can override `link` and `command` for where the picture is shown."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes

    def link(self, term: Term) -> str | None:
        return None

    def command(self, step: Step) -> Element:
        return element("code.command", step.text)

    def steps(self, steps: Sequence[Step]) -> Element | None:
        items = [element(f"li.is-{css_name(step.kind)}", self.step(step)) for step in steps]
        # The mark of a cut is no entry, so it is neither counted nor folded away.
        mark = [items.pop()] if steps and steps[-1].kind == "cut" and not steps[-1].node else []
        return _folding("ul", items, mark) if steps else None

    def step(self, step: Step) -> Content:
        if step.kind == "command":
            return self.command(step)
        if step.kind == "workspace" or (step.kind == "heading" and any(map(_is_scored, step.walk()))):
            return self._workspace(step)
        if step.kind == "source":
            return self.source(step)
        return self.line(step, titled=step.kind in ("desire", "option")), self.steps(step.steps)

    def source(self, step: Step) -> Element:
        origin = "effect" if step.facts.get("origin") == "effect" else "source"
        return element(f"div.source.hue-{origin}", self.line(step), self.steps(step.steps))

    def line(self, step: Step, *, titled: bool = False, also: Content = None) -> Element:
        text, rows = self._with_links(step, titled=titled), list(self._facts(step))
        if cause := step.facts.get("cause"):
            text += [" ", element("a.cause", "why?", href=href)] if (href := self.link(cause)) else []
        if not rows and not also:
            return element("p.line", text)
        return element("details.line", element("summary", text), element("div.facts", also, element("dl", rows)))

    def term(self, term: Term, *, linked: bool = True) -> Element:
        name = local_name(term) if term.startswith("<urn:bdi:") else shorten(term, self._prefixes)
        href = self.link(term) if linked and term[0] == "<" else None
        return element("a.term" if href else "span.term", name, href=href, title=term[0] == "<" and text_of(term))

    def _with_links(self, step: Step, *, titled: bool) -> list[Content]:
        """Link the things that a sentence names, as given by its fact `named`. Quotations are left alone."""
        named, parts, done = step.facts.get("named", {}), list[Content](), 0
        names = "|".join(map(re.escape, sorted(named, key=len, reverse=True)))
        for found in re.finditer(rf"{_QUOTED}|(?<![\w-])({names})(?![\w-])", step.text) if named else ():
            if found[1]:
                parts += typeset(step.text[done : found.start()], titled=titled)
                parts.append(element("a.thing", typeset(found[1], titled=False), href=self.link(named[found[1]])))
                done = found.end()
        return [*parts, *typeset(step.text[done:], titled=titled)]

    def _facts(self, step: Step) -> Iterator[Element]:
        for name, value in {"node": step.node, **step.facts}.items():
            if name not in _NOT_SHOWN and value not in (None, [], {}, ()):
                yield element("dt", name.replace("_", " "))
                yield element("dd", map(self._triple, value) if name in _TRIPLES else self._value(value))

    def _triple(self, triple: Sequence[Term]) -> Element:
        return element("div", ((self.term(term, linked=place != 1), " ") for place, term in enumerate(triple)))

    def _value(self, value: object) -> Content:
        if isinstance(value, Mapping):
            return [element("div", f"{name} = ", self._value(inner)) for name, inner in value.items()]
        if isinstance(value, list | tuple):
            return [element("div", self._value(inner)) for inner in value]
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return self.term(text) if _IRI.fullmatch(text) or _LITERAL.fullmatch(text) else text

    def _workspace(self, step: Step) -> Content:
        """Draw a workspace. Beliefs that have a score go into a chart, and not under their sources."""
        scored: list[tuple[Step, Step]] = []

        def without_scored(parent: Step) -> list[Step]:
            scored.extend((inner, parent) for inner in parent.steps if _is_scored(inner))
            return [
                replace(inner, steps=rest)
                for inner in parent.steps
                if not _is_scored(inner) and ((rest := without_scored(inner)) or not _is_emptied(inner))
            ]

        others = without_scored(step)
        scored.sort(key=lambda pair: -pair[0].facts["score"]["activation"])
        sources = [inner for inner in others if inner.kind == "source"]
        notes = [inner for inner in others if inner.kind != "source"]
        chart = self._chart(scored) if scored else None
        return element("div.workspace", self.line(step), self.steps(sources), chart, self.steps(notes))

    def _chart(self, scored: Sequence[tuple[Step, Step]]) -> Element:
        rows = [
            element(
                "li.left-out" if step.kind == "runner-up" else "li",
                element("div", self.line(_unscored(step), also=parent.text if parent.kind == "source" else None)),
                _bar(step.facts["score"]["activation"], step.facts["threshold"]),
                element("span.score", f"{step.facts['score']['activation']:.2f}"),
                self.steps(step.steps),
            )
            for step, parent in scored
        ]
        key = element("span.threshold", f"threshold of {scored[0][0].facts['threshold']:.2f}")
        return element(
            "figure.chart",
            element("figcaption", "Related beliefs by activation, against the ", key),
            _folding("ol", rows),
        )


def fold(summary: Content, *content: Content) -> Element:
    return element("details.fold", element("summary", summary), content)


def typeset(text: str, *, titled: bool) -> list[Content]:
    """Mark up timestamps, and names such as INV-42 that must not wrap. `titled` makes the first title bold."""
    parts, done = list[Content](), 0
    for found in _TYPESET.finditer(text):
        if not found["quoted"] or (titled and (found.start() == 0 or text.endswith(_TITLED, 0, found.start()))):
            name = "strong" if found["quoted"] else f"span.{found.lastgroup}"
            parts += [text[done : found.start()], element(name, found[0])]
            done, titled = found.end(), titled and not found["quoted"]
    return [*parts, text[done:]]


def title_in(text: str) -> Element | None:
    """The goal, plan or step that a sentence is about."""
    return next(
        (part for part in typeset(text, titled=True) if isinstance(part, Element) and part.tag == "strong"), None
    )


def badge(status: str) -> Element:
    return element(f"span.badge.is-{css_name(status)}", status.replace("-", " "))


def css_name(name: str) -> str:
    return re.sub(r"[^a-z]+", "-", name.lower())


def _folding(tag: str, items: Sequence[Element], last: Content = None) -> Element:
    if len(items) <= _MOST_UNFOLDED + 2:
        return element(tag, items, last)
    rest = items[_MOST_UNFOLDED:]
    return element(tag, items[:_MOST_UNFOLDED], element("li.more", fold(f"{len(rest)} more", element(tag, rest))), last)


def _is_scored(step: Step) -> bool:
    return "threshold" in step.facts and "activation" in step.facts.get("score", ())


def _unscored(step: Step) -> Step:
    """Remove the score from a step's text, since its bar shows it."""
    return replace(step, text=_SCORE_REMARK.sub(lambda found: "]" * (found[1] == ", "), step.text))


def _is_emptied(step: Step) -> bool:
    return step.kind == "source" and bool(step.steps)


def _bar(activation: float, threshold: float) -> Element:
    mark = f"{threshold:.1%}"
    return element(
        "svg.bar",
        element("rect.track", width="100%", y="4", height="10", rx="2"),
        element("rect.fill", width=f"{activation:.1%}", y="4", height="10", rx="2"),
        element("line", x1=mark, x2=mark, y1="0", y2="18"),
        role="img",
        aria_label=f"{activation:.2f} against a threshold of {threshold:.2f}",
    )
