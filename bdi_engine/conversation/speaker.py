"""An agent as a speaker: it looks at its own beliefs, takes its turn, and records it in its own store."""

import threading
from dataclasses import asdict, dataclass
from itertools import islice

from bdi_engine.attention.workspace import Workspace
from bdi_engine.comprehension.mentions import Mentions, stems
from bdi_engine.comprehension.vocabulary import is_vocabulary
from bdi_engine.conversation.checks import check_turn
from bdi_engine.conversation.turns import Citation, Turn, Verdict
from bdi_engine.conversation.utterance import Cue, Utterance, prompt_for, read_utterance
from bdi_engine.deliberation.cost import Cost, charge
from bdi_engine.deliberation.model import Model, consult
from bdi_engine.deliberation.workspace import gather
from bdi_engine.errors import InputError
from bdi_engine.explain.english import sentence
from bdi_engine.explain.wording import Wording
from bdi_engine.journal.schema import Document, TurnRow
from bdi_engine.mind import Mind
from bdi_engine.rdf.phrasing import LABELS
from bdi_engine.rdf.terms import RDFS, Term, iri, is_literal, text_of

_MOST_THINGS = 8
_MOST_SKIMMED = 500  # labels of each kind, and comments


class NoTurnError(Exception):
    """The model gave nothing that could be said."""


@dataclass(frozen=True)
class _Try:
    """One attempt at a turn, with the verdicts of its checks."""

    said: Utterance
    verdicts: list[Verdict]


class Speaker:
    """Takes one agent's turns.

    Several conversations may use one at once. Its store is not held while the model is asked.
    """

    def __init__(self, mind: Mind, model: Model) -> None:
        self._mind, self._model = mind, model
        self._lock = threading.Lock()
        self.cost = Cost()
        if mind.rehearsing:
            raise InputError("Agents cannot converse in a rehearsal, which calls no model.")
        with mind.reading():
            mind.clock.now_for_writing(mind.record.clock)
            if (definition := mind.versions.current) is None:
                raise InputError("A speaker needs an agent file with an eng:persona.")
            self.definition, self._version = definition, mind.versions.current_node
        self.name = definition.speaker.name

    def speak(self, cue: Cue) -> Turn:
        """Take a turn and record it, asking once more if it fails a check. Raises NoTurnError if none is usable."""
        settings, workspace, lines = self.definition.speaker, None, ""
        if cue.role.template.shows_beliefs:
            with self._lock, self._mind.writing():  # the gate's first use builds an index, which is to be kept
                workspace = self._workspace(cue)
                lines = "\n".join(workspace.lines(self._mind.record.prefixes()))
        citable = workspace.citable if workspace else {}
        prompt = prompt_for(cue, self.name, settings.persona or "", lines, [*citable])
        tries, cost = list[_Try](), Cost()
        for _ in range(2):
            asked = consult(self._model, prompt, lambda text: read_utterance(text, cue, self.name, [*citable]))
            cost += asked.cost
            if asked.answer is None:
                break
            verdicts, judging = check_turn(asked.answer, cue, settings, self._model)
            tries.append(_Try(asked.answer, verdicts))
            cost += judging
            if not (faults := [f"{v.check.rstrip('.')}: {v.fault}" for v in verdicts if v.fault]):
                break
            prompt = prompt.sent_back(asked.text, " ".join(["Your turn failed these checks.", *faults]))
        with self._lock, self._mind.writing():
            self.cost += cost
            if tries:
                return self._record(cue, workspace, [citable[name] for name in tries[-1].said.cites], tries, cost)
            charge(self._mind.record, None, cost)
        raise NoTurnError(asked.faults[-1])

    def _workspace(self, cue: Cue) -> Workspace:
        mind, definition = self._mind, self.definition
        patterns = definition.speaker.draws_on
        shown = [
            s
            for pattern in patterns
            for found in pattern.solve(mind.desires.evaluation).solutions
            for s in found.statements
        ]
        things = self._things([cue.topic, *(remark.text for remark in cue.heard[-1:])])
        return gather(mind.beliefs, things=things, shown=shown, now=mind.record.now, settings=definition.attention)[0]

    def _things(self, texts: list[str]) -> list[Term]:
        """Return the things to attend to: what the texts name, then what shares their words, then the speaker."""
        world, found = self._mind.record.world, dict[Term, None]()
        notes = [
            note for name in (*LABELS, RDFS.comment) for note in islice(world.match(None, name, None), _MOST_SKIMMED)
        ]
        described = [(thing, stems(text_of(note))) for thing, _, note in notes if is_literal(note)]
        for text in texts:
            found.update(dict.fromkeys(Mentions(self._mind.record).within(text)))
            words = stems(text)
            sharing = sorted((-len(words & own), thing) for thing, own in described if words & own)
            found.update(dict.fromkeys(thing for _, thing in sharing[: _MOST_THINGS // 2]))
        things = (thing for thing in found if not is_vocabulary(self._mind.beliefs, thing))
        return [*islice(things, _MOST_THINGS), self.definition.agent]

    def _record(self, cue: Cue, workspace: Workspace | None, cites: list[Term], tries: list[_Try], cost: Cost) -> Turn:
        """Write a turn to the speaker's store. Of what others said, only the last turn's IRI is kept."""
        record, said, number = self._mind.record, tries[-1].said, len(cue.heard) + 1
        if workspace and not all(belief in record.journal.beliefs for belief in workspace.beliefs):
            raise NoTurnError("A belief that it was shown was erased or pruned while it spoke.")
        node = record.new_node("turn")
        row = TurnRow(
            iri=node,
            conversation=iri(cue.conversation),
            number=number,
            at=record.now,
            version=self._version or "",
            mode=cue.mode,
            topic=cue.topic,
            role=cue.role.name,
            said=said.speech,
            decider=self._model.name,
            checks=Document.of([[asdict(verdict) for verdict in each.verdicts] for each in tries]),
            stance=said.position or None,
            reason=said.reason or None,
            change_of_mind=said.change or None,
            replies_to=iri(cue.heard[-1].turn) if cue.heard else None,
            workspace=Document.of(workspace.to_json()) if workspace else None,
            cites=tuple(cites),
        )
        record.journal.turns.put(row)
        charge(record, node, cost)
        wording, excerpts = (
            Wording(record, self._mind.clock.zone),
            (*workspace.matched, *workspace.slots) if workspace else (),
        )

        def citation(belief: Term) -> Citation:
            own = [excerpt for excerpt in excerpts if excerpt.belief == belief]
            says = "; ".join(wording.statements(statement for excerpt in own for statement in excerpt.statements))
            return Citation(text_of(belief), self._mind.beliefs.belief_base.belief(belief).state.source, sentence(says))

        return Turn(
            iri=text_of(node),
            number=number,
            speaker=self.name,
            role=cue.role.name,
            text=said.speech,
            stance=said.position,
            reason=said.reason,
            change=said.change,
            cites=tuple(map(citation, cites)),
            checks=tuple(tries[-1].verdicts),
            first_try=tuple(tries[0].verdicts) if len(tries) > 1 else None,
        )
