"""A desire's story as a flow chart, forwards in time.

Down the middle runs what the agent wanted, chose and did. What it believed feeds in from the left. To the right
are the options that it passed over, and what its steps changed.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bdi_engine.explain.english import capitalised, sentence
from bdi_engine.explain.picture.markup import Element, element
from bdi_engine.explain.picture.sentences import Sentences, badge, css_name, fold, title_in, typeset
from bdi_engine.explain.steps import Step
from bdi_engine.rdf.terms import local_name

_LANES = ("What it believed", "What it wanted, chose and did", "What it passed over or changed")
_GROUNDS = ("source", "belief", "statement")
_CHANGES = ("effects", "belief", "statement", "retraction")
_DECIDERS = {"model": "a model", "person": "a person"}
_SMALL = 80  # steps; a trace of more opens with only its first story unfolded
_MOST_ATTEMPTS = 2  # unfolded
_MOST_ACTIONS = 8
_MOST_BESIDE = 4


@dataclass
class _Row:
    middle: Element
    grounds: Sequence[Step] = ()
    right: Sequence[Element] = ()
    dashed: bool = False


class Flow:
    """Lays out steps as a flow chart, and has `Sentences` draw their text."""

    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences

    def picture(self, steps: Sequence[Step]) -> Element:
        small = sum(1 for step in steps for _ in step.walk()) <= _SMALL
        first = next(filter(is_story, steps), None)
        return element("div.bdi-picture", (self._part(step, unfolded=small or step is first) for step in steps))

    def _part(self, step: Step, *, unfolded: bool) -> Element:
        if is_story(step):
            return self._story(step, unfolded=unfolded)
        status = step.facts.get("status")
        if any(map(is_story, step.walk())):  # such as what another agent did
            parts = (self._part(inner, unfolded=unfolded) for inner in step.steps)
            return element("section.aside", self._sentences.line(step), parts)
        head = element("div.head", status and badge(status), self._sentences.line(step, titled=True))
        if step.kind in ("command", "workspace", "source"):
            return element("section.part", self._sentences.step(step))
        return element(f"section.part.is-{css_name(step.kind)}", head, self._sentences.steps(step.steps))

    def _story(self, desire: Step, *, unfolded: bool) -> Element:
        lanes = element("div.lanes", (element("span", lane) for lane in _LANES), aria_hidden="true")
        return element(
            "details.story",
            element("summary", badge(desire.facts["status"]), " ", typeset(desire.text, titled=True)),
            element("div.flow", lanes, self._bands(self._rows(desire)), id=local_name(desire.node or "")),
            open=unfolded,
        )

    def _rows(self, desire: Step) -> Iterator[_Row | Element]:
        motives, others = _split(desire.steps, ("motive",))
        rounds, others = _split(others, ("intention", "choice"))
        earlier, others = _split(others, ("cut",) if rounds else ())
        grounds, tests = _grounds_and_tests(motives)
        aim = replace(desire, text=desire.facts["aim"], steps=tests)
        yield _Row(self._card("desire", "Desire", aim), grounds)
        yield from (_Row(element("div.card.quiet", self._sentences.step(step))) for step in earlier)
        for position, step in reversed(list(enumerate(rounds))):  # they are told latest first
            rows = self._attempt(step) if step.kind == "intention" else [self._choice(step, [])]
            if position and len(rounds) > _MOST_ATTEMPTS:
                yield self._folded(f"An earlier attempt. {step.text}", rows)
                continue
            if position + 1 < len(rounds) and rounds[position + 1].kind == "intention":
                yield element("div.again", element("span", "Then it chose again"))
            yield from rows
        status, name = desire.facts["status"], "Outcome" if "ended" in desire.facts else "Now"
        grounds, others = _split(others, ("heading", *_GROUNDS))
        if outcome := desire.facts.get("outcome"):
            others.insert(0, Step("outcome", sentence(capitalised(outcome))))
        kicker = element("p.kicker", name, " ", badge(status))
        yield _Row(element(f"div.card.end.is-{css_name(status)}", kicker, self._sentences.steps(others)), grounds)

    def _attempt(self, intention: Step) -> Iterator[_Row | Element]:
        executions, others = _split(intention.steps, ("execution",))
        choices, others = _split(others, ("choice",))
        contexts, others = _split(others, ("context",) if choices else ())
        yield from (self._choice(choice, contexts, intention) for choice in choices)
        others += [execution for execution in executions if not execution.steps]
        given_up = intention.facts.get("outcome") not in (None, "finished")
        yield _Row(self._card("intention", "Intention", replace(intention, steps=others), given_up and "given-up"))
        rows = [row for execution in executions for step in execution.steps for row in self._done(step)]
        if len(rows) > _MOST_ACTIONS:
            between = slice(_MOST_ACTIONS // 2, 1 - _MOST_ACTIONS // 2)
            rows[between] = [self._folded(f"{len(rows[between])} more steps", rows[between])]
        yield from rows

    def _choice(self, choice: Step, contexts: Sequence[Step], chosen: Step | None = None) -> _Row:
        passed, others = _split(choice.steps, ("passed-over",))
        workspaces, others = _split(others, ("workspace",))
        grounds, tests = _grounds_and_tests(contexts)
        by = choice.facts.get("by")
        card = self._card(
            "choice", "Choice", replace(choice, steps=others + tests), by and f"by {_DECIDERS.get(by, by)}"
        )
        if title := chosen and title_in(chosen.text):  # its own box comes only afterwards
            card.children.insert(1, element("p", title))
        return _Row(card, grounds + workspaces, [self._card("passed", "Not taken", step) for step in passed], True)

    def _done(self, step: Step) -> Iterator[_Row | Element]:
        if is_story(step):
            yield element("div.inset", self._story(step, unfolded=False))
        elif step.kind != "action":
            yield _Row(self._card("call", step.kind.replace("-", " "), step))
        else:
            yield from (row for inner in step.steps if is_story(inner) for row in self._done(inner))
            checks, others = _split([inner for inner in step.steps if not is_story(inner)], ("heading",))
            choices, others = _split(others, ("choice",))
            yield from (self._choice(choice, [], step) for choice in choices)
            messages, others = _split(others, ("message",))
            changes, others = _split(others, _CHANGES)
            changes = [each for change in changes for each in (change.steps if change.kind == "effects" else [change])]
            effects = element("div.card.hue-effect", element("p.kicker", "Effects"), self._sentences.steps(changes))
            trouble = {"done": None, "failed": "failed"}.get(step.facts.get("outcome", "done"), "in-doubt")
            name = "Undo" if step.text.startswith("To undo ") else "Call" if "name" in step.facts else "Step"
            hue, status = (
                ("call", "under-way") if "under_way" in step.facts else ("trouble" if trouble else "call", trouble)
            )
            card = self._card(hue, name, replace(step, steps=others), status)
            sent = [self._card("effect", "Message", message) for message in messages]
            yield _Row(card, checks, [effects] * bool(changes) + sent)

    def _card(self, hue: str, name: str, step: Step, status: str | bool | None = None) -> Element:
        return element(
            f"div.card.hue-{hue}",
            element("p.kicker", name, (" ", badge(status)) if isinstance(status, str) else None),
            self._sentences.line(step, titled=True),
            self._sentences.steps(step.steps),
        )

    def _folded(self, summary: str, rows: Iterable[_Row | Element]) -> Element:
        return element("div.inset", fold(summary, element("div.flow", self._bands(rows))))

    def _bands(self, rows: Iterable[_Row | Element]) -> list[Element]:
        """Group rows into bands. A row's evidence stands on the left of it and of the following rows that have none."""
        bands, beside = list[Element](), None
        for row in rows:
            if isinstance(row, Element):
                bands.append(row)
                beside = None
                continue
            if row.grounds or not beside:
                beside = element("div.rows")
                bands.append(element("div.band", _branches("div.left", list(map(self._ground, row.grounds))), beside))
            right = _branches("div.right.dashed" if row.dashed else "div.right", row.right)
            beside.children.append(element("div.row", element("div.middle", row.middle), right))
        return bands

    def _ground(self, step: Step) -> Element:
        if step.kind == "source":
            return self._sentences.source(step)
        if step.kind == "heading" and any(inner.kind == "source" for inner in step.steps):
            return element("div.captioned", self._sentences.step(step))
        return element("div.card.grounds.hue-source", self._sentences.step(step))


def is_story(step: Step) -> bool:
    """Return whether a step is the full explanation of a desire, and not just its headline."""
    return step.kind == "desire" and any(inner.kind == "motive" for inner in step.steps)


def _split(steps: Sequence[Step], kinds: Collection[str]) -> tuple[list[Step], list[Step]]:
    """Return the steps of these kinds, and the others."""
    return [step for step in steps if step.kind in kinds], [step for step in steps if step.kind not in kinds]


def _grounds_and_tests(matches: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """The beliefs that patterns matched, and the tests that they passed."""
    left, middle = [], []
    for match in matches:
        grounds, tests = _split(match.steps, _GROUNDS)
        left += grounds
        middle.append(replace(match, steps=tests or [Step("condition", "What it believed met the condition.")]))
    return left, middle


def _branches(name: str, cards: Sequence[Element]) -> Element | None:
    shown, rest = list(cards[:_MOST_BESIDE]), cards[_MOST_BESIDE:]
    if rest:
        shown.append(element("div.card.quiet", fold(f"{len(rest)} more", element("div.stack", rest))))
    return element(name, (element("div.branch", card) for card in shown)) if cards else None
