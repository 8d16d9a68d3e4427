"""A watched file that is not loaded is in the status until a person has dealt with it."""

from pathlib import Path

from tests.cli.calling import bdi
from tests.server.serving import eventually, served
from tests.society.village import once
from tests.stories import NOW, PREFIXES, write_agent

HEADING = "Watched files that are not loaded"
WATCHING = ("--now", NOW, "--watch", "jobs.ttl", "--settle", "0.05", "--tick", "0.1")
PAY = "@action\ndef pay(thing):\n    with open('paid', 'a') as paid: print(thing, file=paid)"


def write(turtle):
    Path("jobs.ttl").write_text(PREFIXES + turtle)


def status(server):
    return server.http.get("/api/status", params={"format": "text"}).text


def test_a_look_alike_is_asked_about_until_it_is_answered():
    write("[] a :Job ; :cost 10 ; :number 1 ; :note 'a' .")
    with served(write_agent(Path(), once('eng:call "pay"'), PAY), *WATCHING) as server:
        eventually(Path("paid").exists)
        write("[] a :Job ; :cost 10 ; :number 1 ; :note 'b' .")
        eventually(lambda: HEADING in status(server))
        assert "--same" in bdi("status").out
        assert "Nothing is waiting" not in status(server)
        assert HEADING in str(server.http.get("/api/explorer/waiting").json()["sources"])
        bdi("load", "jobs.ttl", "--same")
        assert HEADING not in status(server)
        server.http.post("/api/run")
    assert len(Path("paid").read_text().split()) == 1


def test_it_leaves_the_status_once_mended_removed_or_forgotten():
    write(":a :n 1 .")
    with served(*WATCHING) as server:
        for mend in (lambda: write(":a :n 2 ."), Path("jobs.ttl").unlink, lambda: bdi("forget", "jobs.ttl")):
            write("")
            eventually(lambda: "has no statements" in status(server))
            mend()
            eventually(lambda: HEADING not in status(server))
