"""Who chooses among the applicable plans, and the record of that choice."""

from collections.abc import Callable, Iterable

from bdi_engine.deliberation.model import Model, consult
from bdi_engine.deliberation.prompt import prompt_for
from bdi_engine.deliberation.question import Option, Question
from bdi_engine.deliberation.workspace import Workspace, gather
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Applicable, Options, options_not_taken, terms_of
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import Term, json_literal, literal
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import BDI, ENG

_BY_PRIORITY: Json = {"by": "priority"}
_REASONS = {
    "priority": "Of the plans that applied, this one had the highest priority.",
    "model": "The goal takes judgement, and a model gave it.",
    "person": "A person gave the word.",
}


def _gist(option: Applicable) -> str:
    return digest(option.name, repr(sorted(terms_of(option).items())))


class Chooser:
    """`pause` is called before a model is asked, so that nothing uncommitted waits on the network."""

    def __init__(
        self, desires: Desires, conditions: Conditions, model: Model | None, pause: Callable[[], None] = lambda: None
    ) -> None:
        self._desires, self._conditions, self._beliefs = desires, conditions, desires.beliefs
        self._model, self._pause = model, pause
        self._unanswered: set[tuple[Term, str]] = set()
        self._outage: str | None = None

    def choose(self, desire: Desire, options: Options) -> Applicable | None:
        """None if the choice takes a judgement that nobody has given."""
        if not desire.goal.guidance:
            desire.choice = None
            return options.applicable[0]
        if not self.standing_choice(desire, options):
            desire.choice = self._ask(desire, options, self._model) if self._model else None
        return self.standing_choice(desire, options)

    def standing_choice(self, desire: Desire, options: Options) -> Applicable | None:
        """The option that was judged best, unless its values, or what the judgement rested on, have changed."""
        choice, ledger, now = desire.choice, self._beliefs.ledger, self._beliefs.record.now
        if not choice or choice["guidance"] != desire.goal.guidance:
            return None
        for belief, statements in choice["cites"].items():
            for statement in map(tuple, statements):
                if not ledger.belief(belief).valid(statement, now) or statement not in self._beliefs.world:
                    return None
        return next((option for option in options.applicable if _gist(option) == choice["option"]), None)

    def question(self, desire: Desire, options: Options) -> tuple[Question, Json]:
        """What the one who decides is shown, and the desire's memory after showing it."""
        goal, setting = desire.goal, self._desires.setting
        wanted = self._conditions.wanted(goal, desire.key) or []
        solutions = [*wanted, *(option.solution for option in options.applicable)]
        shown = [found for pattern in goal.show for found in pattern.solve(setting, desire.bindings).solutions]
        workspace, memory = gather(
            self._beliefs,
            things=desire.things,
            matched=[statement for solution in solutions for statement in solution.statements],
            shown=[statement for solution in shown for statement in solution.statements],
            urgency=desire.urgency,
            now=setting.now,
            memory=desire.memory,
        )
        offered = [
            Option(o.plan.iri, o.plan.name, o.plan.label, o.plan.comment, o.solution.named) for o in options.applicable
        ]
        prefixes = self._beliefs.record.prefixes()
        return Question(goal.label, desire.things, goal.guidance or "", workspace, offered, prefixes), memory

    def judgement(
        self, desire: Desire, option: Applicable | None, workspace: Workspace, cites: Iterable[Term], **said: str | None
    ) -> Json:
        """`said` has who it is `by`, the `decider`, their `reason`, and a person's `word`."""
        held = {belief: self._beliefs.held(belief).statements for belief in cites}
        option_name, guidance = _gist(option) if option else None, desire.goal.guidance
        return {**said, "option": option_name, "guidance": guidance, "cites": held, "workspace": workspace.to_json()}

    def record(self, desire: Desire, options: Options, taken: Applicable | None, choice: Json | None) -> Term:
        """The process that chose an option or, with none taken, the round of judgement that did not."""
        choice = choice or _BY_PRIORITY
        description: Description = {BDI.isTriggeredBy: (desire.iri,), ENG.decidedBy: (literal(choice["by"]),)}
        if others := options_not_taken(self._desires, desire, options, taken):
            description[ENG.options] = (json_literal(others),)
        for name in ("decider", "reason"):
            if choice.get(name):
                description[ENG[name]] = (literal(choice[name]),)
        if choice.get("word"):
            description[ENG.word] = (choice["word"],)
        if "workspace" in choice:
            description[ENG.workspace] = (json_literal(choice["workspace"]),)
            seen = {BDI.reasonsUpon: Workspace.from_json(choice["workspace"]).beliefs, ENG.cites: choice["cites"]}
            description.update({name: dict.fromkeys(beliefs) for name, beliefs in seen.items() if beliefs})
        reason = _REASONS[choice["by"]] if taken else "A model was asked, and no plan was taken up."
        return self._beliefs.record.process(BDI.IntentionProcess if taken else ENG.Deliberation, reason, description)

    def _ask(self, desire: Desire, options: Options, model: Model) -> Json | None:
        question, memory = self.question(desire, options)
        if question.fingerprint == desire.waited_on or (desire.iri, question.fingerprint) in self._unanswered:
            return None
        faults, desire.waited_on = self._desires.log.model_faults, None
        if self._outage:
            faults[desire] = self._outage
            return None
        self._pause()
        from bdi_engine.deliberation.replies import read_answer  # pydantic is slow to import

        consultation = consult(model, prompt_for(question), lambda text: read_answer(text, question))
        answer = consultation.answer
        option = next(
            (o for o in options.applicable if answer and answer.choice and o.plan.iri == answer.choice.plan), None
        )
        said = {"by": "model", "decider": model.name, "reason": answer.reason if answer else None}
        choice = self.judgement(desire, option, question.workspace, answer.cites if answer else (), **said)
        if answer:
            desire.memory = memory
            faults.pop(desire, None)
        else:
            faults[desire] = consultation.faults[-1]
            self._unanswered.add((desire.iri, question.fingerprint))
            self._outage = faults[desire] if consultation.unreachable else None
        if option:
            return choice
        if not consultation.unreachable:
            process = self.record(desire, options, None, choice)
            outcome = "wait" if answer else f"no usable answer: {faults[desire]}"
            self._beliefs.record.graph.add((process, ENG.outcome, literal(outcome)))
        desire.waited_on = question.fingerprint if answer else None
        return None
