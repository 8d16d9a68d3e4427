"""`/api/events` goes on where a client left off, and tells of commits as they are made."""

import json
from itertools import islice
from pathlib import Path

from bdi_engine import Agent
from bdi_engine.live.visiting import VisitingAgent
from tests.server.office import calls, office
from tests.server.serving import served
from tests.stories import NOW, tell


def numbered(response):
    """Yield the id, kind and data of each message that has an id. The first has only that."""
    fields = {}
    for line in response.raise_for_status().iter_lines():
        name, _, value = line.partition(": ")
        if line:
            fields[name] = value
        else:
            if "id" in fields:
                yield fields["id"], fields.get("event"), json.loads(fields.get("data", "{}"))
            fields = {}


def up_to(messages, **wanted):
    taken = []
    while not (taken and wanted.items() <= taken[-1][2].items()):
        taken.append(next(messages))
    return taken


def test_a_client_goes_on_after_the_server_was_killed():
    Path("hold-B").touch()
    with served(office(), "--now", NOW) as server:
        with server.http.stream("GET", "/api/events") as response:
            messages = numbered(response)
            beginning = next(messages)[0]
            server.tell(":A :status :Open . :B :status :Open .")
            heard = up_to(messages, outcome="started")
            up_to(messages, outcome="started", arguments={"bill": "https://example.org/B"})  # while that call hangs
        server.process.kill()
        server.process.wait()
    with served(office(), "--now", NOW) as server:
        again = {"params": {"after": beginning}, "headers": {"Last-Event-ID": heard[-1][0]}}  # as a browser does
        with server.http.stream("GET", "/api/events", **again) as response:
            messages = islice(numbered(response), 1, None)
            heard += up_to(messages, status="in-doubt")
            server.tell(":C :status :Open .", "more")
            heard += up_to(messages, things=[":C"], status="achieved")
        with server.http.stream("GET", "/api/events", params={"after": beginning}) as response:
            assert list(islice(numbered(response), 1, len(heard) + 1)) == heard
    with Agent(store=".bdi", now=NOW) as agent:
        assert [(event.cursor, event.kind, event.data) for event in agent.events()] == heard
    assert (calls()[0], calls()[-1]) == ("A", "C")


def test_a_command_is_heard_while_it_holds_the_store_and_a_wrong_cursor_is_refused():
    with served("--now", NOW) as server, Agent(now=NOW) as other:
        with server.events() as events, VisitingAgent(store=".bdi", hold=True) as visitor:
            tell(visitor, ":a :b :c .", source="visit")
            assert next(data for name, data in events if name == "loaded")["source"] == "visit"
        tell(other, ":a :b :c .")
        for cursor, why in ((other.cursor(), "another store"), ("7", "not a cursor")):
            refusal = server.http.get("/api/events", params={"after": cursor})
            assert (refusal.status_code, why in refusal.json()["error"]) == (400, True)
