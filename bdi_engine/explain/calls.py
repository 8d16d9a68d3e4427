"""Describe a call that is under way, or that waits for room, for its action's rate or for the pause before a retry.

These go by the real clock, whatever time the agent was told that it is.
"""

import time
from datetime import UTC, datetime, timedelta

from bdi_engine.desires.arguments import policy_of
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.wait_index import CALLING, QUEUED, TURN
from bdi_engine.explain.english import counted, quoted, sentence, span_of
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.intentions.rates import next_start
from bdi_engine.journal.schema import ActionRow, OpenCall, State
from bdi_engine.rdf.terms import time_text

NEXT_RUN = "waits for the next run"


def seconds_in_words(seconds: float) -> str:
    return span_of(0, timedelta(seconds=min(seconds, timedelta.max.days)))


def batch_of(action: ActionRow) -> str:
    return f"a batch of {action.batch_size:,}, whose key is {action.key}"


class Calls:
    """Describes the calls of open desires. Where a method returns a phrase and details, it is as `Waiting.of` does."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._wording = provenance, provenance.wording
        self._record, self._marks = provenance.record, provenance.desires.wait_index

    def made(self, call: OpenCall, *, dated: bool) -> tuple[Step, Step]:
        """Say what an open call was made with, and what its key is."""
        action = self._record.journal.actions[call.action]
        arguments = contents(action.arguments) or {}
        given = f" with {self._wording.values(arguments)}" if arguments else ""
        text = f"It called {quoted(action.called or '')}{given}{f' on {self._wording.time(action.start)}' * dated}."
        facts = {"name": action.called, "arguments": arguments, "key": call.key}
        whose = f"It is an item of {batch_of(action)}." if action.batch_size else f"The call's key is {call.key}."
        return Step("call", text, [], action.iri, facts), Step("key", whose)

    def under_way(self, frame: IntentionFrame) -> tuple[str, list[Step]]:
        assert frame.call
        (made, key), limit = self.made(frame.call, dated=False), frame.call.timeout
        age = max(int(time.time() - frame.call.began), 0)
        text = f"It has been under way for {seconds_in_words(age)}. Its time limit is {seconds_in_words(limit)}."
        began = time_text(datetime.fromtimestamp(frame.call.began, UTC))
        steps = [made, Step("age", text, facts={"seconds": age, "began": began, "timeout": limit})]
        if frame.state is State.REPEATING:
            doubt = self._record.journal.actions[frame.call.action].reason
            steps.append(Step("note", sentence(f"It is a safe repeat of a call that was left in doubt: {doubt}")))
        elif frame.refusals:
            steps.append(Step("note", f"This is {self._try(frame, made.facts['name'])}."))
        return "has a call under way", [*steps, key]

    def delay(self, desire: Desire, action: str | None) -> tuple[str, list[Step]]:
        """Say why a desire that nothing else holds up has not gone on. `action` is the one that it would call."""
        marks, frame, now = self._marks.of(desire.iri), desire.frame, time.time()
        if frame and frame.not_before > now:
            return self._retry(frame, action)
        if action and QUEUED in marks and (policy := policy_of(self._record, action)):
            if (rate := policy["rate"]) and (start := next_start(self._record, action, *rate)) > now:
                text = f"That is {counted(rate[0], 'call')} in {seconds_in_words(rate[1])}."
                return f"waits for the rate limit of {quoted(action)}", [self._until(f"{text} The next", start)]
            if policy.get("batch"):
                return f"waits for the next batch of {quoted(action)}", []
            if self._marks.count(CALLING):
                text = (
                    f"That action takes {counted(policy['concurrency'], 'call')} at a time."
                    if policy["concurrency"]
                    else "Actions that declare no concurrency take turns, one call at a time."
                )
                return f"waits for room to call {quoted(action)}", [Step("delay", text)]
        is_in_turn = self._marks.count(CALLING) and not marks.isdisjoint((TURN, QUEUED))
        return "waits for its turn, while a call is under way" if is_in_turn else NEXT_RUN, []

    def _retry(self, frame: IntentionFrame, action: str | None) -> tuple[str, list[Step]]:
        if not (frame.refusals and action):
            return "waits to try its step again", [self._until("It", frame.not_before)]
        last = self._provenance.actions_of(frame.intention)[1][-1]
        return f"waits to call {quoted(action)} again", [
            self._until(f"That will be {self._try(frame, action)}, and", frame.not_before),
            Step("failure", sentence(f"The last try failed: {last.reason}"), [], last.iri),
        ]

    def _try(self, frame: IntentionFrame, action: str) -> str:
        assert frame.refusals
        number, policy = frame.refusals["count"] + 1, policy_of(self._record, action)
        return f"try {number} of {max(policy['retries'] + 1, number)}" if policy else f"try {number}"

    def _until(self, lead: str, timestamp: float) -> Step:
        start = datetime.fromtimestamp(timestamp, UTC)
        return Step("delay", f"{lead} can start on {self._wording.time(start)}.", facts={"until": time_text(start)})
