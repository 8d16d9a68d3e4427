"""What an agent makes of a message: beliefs whose source is the sender, a note in the record, and perhaps a reply."""

from bdi_engine.beliefs.belief_base import by_belief
from bdi_engine.beliefs.loading import LoadOptions
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import LastReplyRow, OccasionRow, ReceivedRow
from bdi_engine.messages.listening import Listening, TooWideError
from bdi_engine.messages.message import MESSAGES, Content, Message, Receipt, address_of, content_of, with_names
from bdi_engine.messages.outbox import Outbox
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.files import Content as Input
from bdi_engine.rdf.files import Document
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical, literal, text_of
from bdi_engine.record.input_log import note_input
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG

_KINDS = {"request": ENG.Request, "promise": ENG.Promise}
_PLACES = (RDF.subject, RDF.predicate, RDF.object)


class Inbox:
    """Receives messages for one agent."""

    def __init__(self, desires: Desires, triggers: TriggerMatcher) -> None:
        self._desires, self._triggers = desires, triggers
        self._record, self._beliefs = desires.record, desires.beliefs
        self._outbox = Outbox(desires.record)

    def receive(self, message: Message) -> Receipt:
        """Believe what the channels let in, record the message, and reply if it asks. A repeat changes no belief."""
        record, journal, node = self._record, self._record.journal, self._record.node(f"received-{message.key}")
        if earlier := journal.received.get(node):
            # Its sender may have been restored from a backup, and have lost the reply.
            for reply in list(journal.sent.where(cause=node)):
                self._outbox.send_again(reply)
            return Receipt(message.key, earlier.hearing, repeat=True)
        note_input(record, "message", node)
        listening = self._listening(message.sender)
        occasion = message.occasion and digest(message.sender, message.occasion)
        # A sender that was restored from a backup may decide again, and say something else. The first message stands.
        if first := journal.occasions.get(occasion) if occasion else None:
            state, unheard = None, dict(message.content)
        else:
            news, unheard = self._judge(message, listening)
            state = self._believe(message.sender, news, message.content.get("withdraw", []))
        hearing = "heard" if not unheard else "partly heard" if state else "unheard"
        envelope: dict[str, object] = {
            "content": message.content,
            "unheard": unheard,
            "answers": message.answers,
            "reply": message.reply,
        }
        envelope |= {"second": bool(first), "rival": listening.has_met_a_rival}
        stored = Json.of({key: value for key, value in envelope.items() if value})
        journal.received.put(ReceivedRow(node, message.sender, hearing, record.now, stored, state))
        if occasion and state:
            journal.occasions.put(OccasionRow(occasion, node))
        if first and self._was_taken(message, first.message):
            self._reply(message, node, "taken")
        elif unheard.keys() & {"ask", "request"}:
            self._reply(message, node, "refused")
        elif "request" in message.content:
            self._reply(message, node, "taken")
        elif "ask" in message.content:
            self._answer(message, node, listening)
        is_known = not message.follows or record.node(f"received-{message.follows}") in journal.received
        return Receipt(message.key, hearing, after_gap=not is_known, differs=bool(first))

    def _was_taken(self, message: Message, first: Term) -> bool:
        """Whether it makes the very request that an earlier message made, and that was taken."""
        envelope, request = self._record.journal.received[first].message.read(), message.content.get("request")
        taken = "request" not in envelope.get("unheard", {}) and content_of(envelope.get("content", {})).get("request")
        return bool(request) and request == taken

    def _listening(self, sender: Term) -> Listening:
        definition = self._desires.versions.current
        channels = definition.messaging.open_to(sender) if definition else []
        return Listening(self._beliefs, channels, sender)

    def _judge(self, message: Message, listening: Listening) -> tuple[list[Triple], Content]:
        """Return the statements to believe, and the parts of the message that no channel lets in."""
        content, unheard = message.content, Content()
        news = listening.heard(content.get("tell", ()))
        if len(heard := set(news)) < len(set(content.get("tell", ()))):
            unheard["tell"] = [statement for statement in content["tell"] if statement not in heard]
        for part in _KINDS.keys() & content.keys():
            (statement,) = content[part]
            if (
                listening.takes_request(statement)
                if part == "request"
                else listening.heard([statement], is_promise=True)
            ):
                news += [(message.iri, RDF.type, _KINDS[part]), (message.iri, ENG.sender, message.sender)]
                news += [(message.iri, place, term) for place, term in zip(_PLACES, statement, strict=True)]
            else:
                unheard[part] = content[part]
        if "ask" in content and not listening.takes_question(content["ask"]):
            unheard["ask"] = content["ask"]
        if message.answers and message.reply:
            news.append((MESSAGES[message.answers], ENG.reply, literal(message.reply)))
        return news, unheard

    def _believe(self, sender: Term, news: list[Triple], withdrawn: list[Triple]) -> Term | None:
        """Load statements with the sender as their source, and end the withdrawn ones that it has said itself.

        Return the state of the load, or None if there was nothing to do.
        """
        beliefs, source, now = self._beliefs, text_of(sender), self._record.now
        ending = {(s, p, canonical(o)) for s, p, o in withdrawn} - {(s, p, canonical(o)) for s, p, o in news}
        ending |= {about for statement in ending for about in self._requests_and_promises_for(statement)}
        if not (news or any(b.state.source == source for s in ending for b in beliefs.belief_base.supports(s))):
            return None
        said = Input(source, digest(repr(news)), lambda: Document(news))
        (loaded,), changes = beliefs.load({source: [said]}, LoadOptions(append=True), lambda *_: None)
        if ending:
            state = beliefs.belief_base.state(loaded.state)
            supports = ((belief, s) for s in sorted(ending) for belief in beliefs.belief_base.supports(s))
            own = ((b, s) for b, s in supports if b.state.source_key == state.source_key and b.reports(s, now))
            for belief, statements in by_belief(own).items():
                beliefs.belief_base.end(belief, statements, now, state)
                beliefs.stale_reports.note_ending(belief)
            beliefs.current.refresh(sorted(ending))
            changes = changes + beliefs.settle()
        if self._desires.wait_index.any:
            self._triggers.note_between_runs(Delta(changes))
        return loaded.state

    def _requests_and_promises_for(self, statement: Triple) -> list[Triple]:
        """What is believed of the requests and promises to make a statement true."""
        world = self._record.world
        return [
            about
            for wish in world.subjects(RDF.subject, statement[0])
            if wish in MESSAGES and tuple(world.value(wish, place) for place in _PLACES) == statement
            for about in world.match(wish, None, None)
        ]

    def _answer(self, question: Message, node: Term, listening: Listening) -> None:
        """Reply to a question.

        The reply also withdraws what the last answer to it said, if that is no longer believed.
        """
        record, beliefs = self._record, self._beliefs
        try:
            found = listening.answer(question.content["ask"])
        except TooWideError:
            self._reply(question, node, "too wide")
            return
        grounds = [[*beliefs.as_given(s), belief.iri if (belief := beliefs.support(s)) else None] for s in found]
        asked = digest(question.sender, repr(question.content["ask"]))
        last = record.journal.last_replies.get(asked)
        before = record.journal.sent[last.message].message.read().get("grounds", ()) if last else ()
        stale = [(s, p, o) for s, p, o, _ in before if (s, p, canonical(o)) not in record.world]
        told = [beliefs.as_given(statement) for statement in found]
        content = {"tell": told, "withdraw": stale}
        content = {part: [with_names(s, address_of(record)) for s in said] for part, said in content.items() if said}
        record.journal.last_replies.put(LastReplyRow(asked, self._reply(question, node, "answered", content, grounds)))

    def _reply(
        self, to: Message, node: Term, reply: str, content: Content | None = None, grounds: object = None
    ) -> Term:
        key, sender = digest(to.key, reply, repr(content)), address_of(self._record)
        return self._outbox.post(Message(key, sender, to.sender, content or {}, to.key, reply), node, grounds)
