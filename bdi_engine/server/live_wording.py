"""Rewords what the engine says of "the next run" for a live agent, which acts by itself."""

import re

_PHRASES = {
    "waits for the next run": "is about to go on",
    "ends with the next run": "is about to end",
    "For the next run": "About to go on",
    ", for the next run": ", about to be written",
    ", or the next run": "",
    "The next run acts on this": "The agent acts on this now",
    "so the next run": "so the agent",
    "and the next run": "and the agent",
    "since the last run": "since the agent last looked",
    "after the last run": "after the agent last looked",
    "Run the agent, and look": "Look",
    " Run the agent.": "",
    "still in doubt, give its key:": "still in doubt:",
    "Run with --model, or choose in its place": "The agent has no model, so choose in its place",
}
_FOUND = re.compile("|".join([r'"(?:[^"\\]|\\.)*"', *map(re.escape, _PHRASES)]))


def for_live_agent(text: str) -> str:
    """Reword a sentence. Quotations are left alone."""
    return _FOUND.sub(lambda found: _PHRASES.get(found[0], found[0]), text)
