"""A served agent acts by itself, on loads, words, answers and the clock, and stops without leaving a doubt."""

import json
import os
import select
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from bdi_engine.live.visiting import VisitingAgent
from tests.cli.calling import bdi, desires, refused
from tests.deliberation.service import Service, chooses
from tests.needs import missing
from tests.server.office import RUNAWAY, calls, hold, let_go, office
from tests.server.serving import TOKEN, descendants, eventually, left_behind, served, state_of
from tests.stories import NOW, PREFIXES, tell, write_agent


def until(events, kind, **wanted):
    return next(data for name, data in events if name == kind and wanted.items() <= data.items())


def send_query(connection, query):
    head = f"GET /sparql?query={quote(query)} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}"
    connection.sendall(f"{head}\r\n\r\n".encode())


def test_it_acts_on_loads_words_and_the_clock_and_tells_of_each():
    with served(office(), "--tick", "0.2") as server, server.events() as events:

        def say(verb, thing, **more):
            return server.http.post(f"/api/{verb}", json={"thing": thing, "by": "Ada", **more}).raise_for_status()

        def becomes(thing, status):
            until(events, "desire", things=[f":{thing}"], status=status)

        loaded = server.tell(":A :status :Open .").json()
        assert (loaded["begun"], [loaded["state"]]) == (1, server.values("?x eng:source 'world' ; a bdi:WorldState"))
        until(events, "loaded", **loaded)
        becomes("A", "achieved")
        assert server.values(":A :status ?x") == ["Paid"]

        server.tell(":B :status :Disputed ; :large true .", "b")
        becomes("B", "undecided")
        say("decide", "B", plan="Accept", reason="It came.")
        assert until(events, "decision", decided_by="person")["choice"] == "Accept"
        eventually(lambda: server.http.get("/api/status").json()["totals"]["unapproved"])
        assert calls() == ["A"]
        say("approve", "B")
        eventually(lambda: server.values(":B :status ?x") == ["Paid"])
        assert "Ada" in server.http.get("/api/explain?thing=B&format=text").text

        server.tell(":Lost :status :Open .", "lost")
        assert "doubt" in until(events, "problem")["message"]
        say("resolve", "Lost", done=True, results={"receipt": "Slip"})
        becomes("Lost", "achieved")
        assert server.values(":Lost :receipt ?x") == ["Slip"]

        server.tell(":Bounced :status :Open .", "bounced")
        becomes("Bounced", "failed")
        Path("mended").touch()
        say("retry", "Bounced")
        becomes("Bounced", "achieved")

        soon = (datetime.now(UTC) + timedelta(seconds=2)).isoformat()
        server.tell(f':Door :opensAt "{soon}"^^xsd:dateTime .', "doors")
        becomes("Door", "achieved")
        assert server.http.post("/api/run").json()["ok"]
        assert calls() == ["A", "B", "Lost", "Bounced", "Bounced"]
        assert [server.log.count(said) for said in ("is in doubt", "pay failed", "Problem:")] == [1, 1, 0]


def test_a_model_that_thinks_holds_up_nothing():
    answer = threading.Event()
    with closing(Service()) as model:
        model.responses = [lambda prompt: answer.wait(120) and chooses("Refuse")]
        env = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        with served(office(), "--model", "m", "--tick", "1000", env=env) as server, server.events() as events:
            server.tell(":B :status :Disputed .")
            eventually(lambda: model.requests)
            bdi("load", "-", "--source", "a", stdin=b"@prefix : <https://example.org/> . :A :status :Open .")
            eventually(lambda: server.values(":A :status ?x") == ["Paid"])
            answer.set()
            assert until(events, "decision")["decided_by"] == "model"
            eventually(lambda: server.values(":B :status ?x") == ["Refused"])
            assert len(model.requests) == 1


def test_a_slow_action_stops_no_reader_and_a_signal_lets_it_finish():
    Path("hold-A").touch()
    with served(office(), "--now", NOW, "--time-limit", "2") as server:
        eventually(lambda: server.tell(":A :status :Open . :B :status :Open .").is_success)
        eventually(calls)
        assert eventually(lambda: server.ask("ASK { :B :status :Open }").json().get("boolean"))
        assert "for A has a call under way" in bdi("status").out
        assert "has a call under way" in str(server.http.get("/api/explorer/waiting").json()["others"])
        connect = partial(socket.create_connection, ("127.0.0.1", urlsplit(server.url).port), 120)
        with ThreadPoolExecutor() as pool, connect() as silent, connect() as hesitant, connect() as slow:
            hesitant.sendall(b"GET /sparql HTTP/1.1\r\nHo")
            slow.sendall(b"POST /api/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            with VisitingAgent(store=".bdi", hold=True) as holder:
                tell(holder, ":Bank :open true .", "bank")
                runaway, late = pool.submit(server.ask, RUNAWAY), server.tell(":C :status :Open .", "late")
            assert (late.status_code, "Nothing was changed" in late.text) == (503, True)
            assert "limit of 2 seconds" in runaway.result().json()["error"]
            assert slow.recv(12) == b"HTTP/1.1 408"
            assert silent.recv(1) == hesitant.recv(1) == b""
        children = descendants(server.process.pid)
        for process in (server.process.pid, *children):  # as a service manager does
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGTERM)
        eventually(lambda: "Stopping" in server.log)
        let_go("A")
        assert server.process.wait(120) == 0
        assert server.process.stdout.read() == ""
    assert (calls(), desires("--now", NOW)) == (["A"], {"A": "achieved", "B": "pending"})
    assert left_behind() == []
    eventually(lambda: all(state_of(child) in "Z" for child in children))


def test_loads_and_answers_do_not_wait_for_a_call_but_a_run_does():
    hold("A")
    with served(office(), "--now", NOW, "--tick", "1000") as server, ThreadPoolExecutor() as pool:
        server.tell(":A :status :Open .")
        eventually(calls)
        running = pool.submit(server.http.post, "/api/run")
        server.tell(":B :status :Disputed .", "b").raise_for_status()
        eventually(lambda: desires().get("B") == "undecided")
        server.http.post("/api/decide", json={"thing": "B", "plan": "Refuse"}).raise_for_status()
        eventually(lambda: server.values(":B :status ?x") == ["Refused"])
        bdi("load", "-", "--source", "c", stdin=f"{PREFIXES} :C :status :Open .".encode())
        assert (calls(), running.done()) == (["A"], False)
        let_go("A")
        assert running.result().json()["ok"]
        assert server.values("?x :status :Paid") == ["A", "C"]


def test_a_call_that_hangs_is_left_in_doubt_and_the_server_stops():
    hold("A")
    with served(office(), "--now", NOW) as server:
        server.tell(":A :status :Open .")
        eventually(calls)
        assert server.stop() == 0
        assert "left in doubt: 1" in server.log
    assert (calls(), desires("--now", NOW), left_behind()) == (["A"], {"A": "in-doubt"}, [])


def test_reading_the_agent_file_again_leaves_a_call_under_way():
    hold("A")
    with served(agent := office(), "--now", NOW) as server:
        server.tell(":A :status :Open .")
        eventually(calls)
        agent.write_text(agent.read_text().replace(":status :Unlocked", ":status :Ajar"))
        bdi("run", agent)
        eventually(lambda: "Read the agent file again" in server.log)
        server.tell(f':Door :opensAt "{NOW}"^^xsd:dateTime .', "doors")
        eventually(lambda: server.values(":Door :status ?x") == ["Ajar"])
        assert desires()["A"] == "active"
        let_go("A")
        assert server.http.post("/api/run").json()["ok"]
        assert (calls(), server.values(":A :status ?x"), "doubt" in server.log) == (["A"], ["Paid"], False)


def test_news_gets_in_between_the_intentions_of_a_long_run():
    bills = [f"A{number:02}" for number in range(60)]
    turtle = """
        :Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Bill FILTER NOT EXISTS { :Bank :shut true }" .
        :Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :paid true" ] ) .
        :Light a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on false" ; eng:achieved ":Lamp :on true" .
        :Dim a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on true" ; eng:achieved ":Lamp :on false" .
        :Up a bdi:Plan ; bdi:addresses :Light ; eng:tasks ( [ eng:call "flip" ; eng:assert ":Lamp :on true" ] ) .
        :Down a bdi:Plan ; bdi:addresses :Dim ; eng:tasks ( [ eng:call "flip" ; eng:assert ":Lamp :on false" ] ) .
        :on a owl:FunctionalProperty ."""
    actions = "import time\n@action\ndef pay(): time.sleep(1)\n@action\ndef flip(): time.sleep(0.6)"
    with served(write_agent(Path(), turtle, actions)) as server:
        server.tell("".join(f":{bill} a :Bill ." for bill in bills))
        eventually(lambda: server.values("?x :paid true"))
        assert server.values("?x a bdi:Desire ; eng:status 'in-doubt'") == []
        server.tell(":Bank :shut true .", "bank")
        server.http.post("/api/run")
        assert 0 < len(server.values("?x :paid true")) < len(bills)

        # Being interrupted must not hide that two goals undo each other.
        server.tell(":Lamp :on false .", "lamp")
        eventually(lambda: server.tell(":Clock :ticks true .", "clock") and "never come to rest" in server.log)
        flips = len(server.values("?x eng:called 'flip'"))
        for _ in range(3):
            again = server.http.post("/api/run").json()
            assert (again["desires"], again["ok"]) == ([], False)
        assert len(server.values("?x eng:called 'flip'")) == flips


def test_a_query_of_the_record_shows_a_large_load_that_came_just_before():
    with served() as server:
        for number in range(3):
            server.tell("".join(f":T{number}-{each} :n {each} ." for each in range(4000)), f"source-{number}")
            assert server.values(f":T{number}-3999 :n ?x") == ["3999"]
            assert len(server.values(f"GRAPH ?x {{ :T{number}-3999 :n ?n }} ?x a bdi:Belief")) == 1


def test_runaway_queries_hold_up_nobody_and_end_with_their_clients_or_the_server():
    if sys.platform != "linux":
        missing("needs Linux, which limits memory and lists processes")
    with served("--time-limit", "1000", "--memory-limit", "256") as server:
        server.tell(":a :b :c .")
        doubling = "".join(f" BIND(CONCAT(?s{n}, ?s{n}, ?s{n}, ?s{n}) AS ?s{n + 1})" for n in range(16))
        hungry = server.ask(f"SELECT (STRLEN(?s16) AS ?x) {{ BIND(STR(RAND()) AS ?s0) {doubling} }}")
        assert (hungry.status_code, "256 MB of memory" in hungry.text) == (503, True)
        with ExitStack() as clients:
            address = ("127.0.0.1", urlsplit(server.url).port)
            runaways = [clients.enter_context(socket.create_connection(address)) for _ in range(8)]
            with ThreadPoolExecutor(6) as pool:
                asked = pool.map(lambda number: server.values(f"BIND({number} AS ?x)"), range(60))
                for number, each in enumerate(runaways):
                    send_query(each, f"{RUNAWAY} # {number // 2}")
                assert list(asked) == [[str(number)] for number in range(60)]
            eventually(lambda: "R" in map(state_of, descendants(server.process.pid)))
            assert select.select(runaways, [], [], 0)[0] == []
        eventually(lambda: "R" not in map(state_of, descendants(server.process.pid)))
        assert server.values(":a :b ?x") == ["c"]

        front, *readers = descendants(server.process.pid)
        for reader in readers:
            with suppress(ProcessLookupError):
                os.kill(reader, signal.SIGKILL)
        eventually(lambda: server.ask("ASK { :a :b :c }").json().get("boolean"))

        with socket.create_connection(address) as client:
            send_query(client, RUNAWAY)
            assert server.values(":a :b ?x") == ["c"]
            children = descendants(server.process.pid)
            os.kill(front, signal.SIGKILL)
            assert server.process.wait(120) != 0
        eventually(lambda: all(state_of(child) in "Z" for child in children))
        assert "speaks HTTP has ended" in server.log


def test_after_a_kill_nothing_is_left_running_and_a_stranger_on_the_port_learns_nothing():
    with served(office(), "--now", NOW) as server:
        server.tell(":A :status :Disputed ; :secret 'a secret' .")
        server.values("?x :status ?s")
        address, children = json.loads(Path(".bdi/server.json").read_text()), descendants(server.process.pid)
        assert os.name == "nt" or Path(".bdi/server.json").stat().st_mode & 0o077 == 0
        server.process.kill()
        eventually(lambda: all(state_of(child) in "Z" for child in children))
    heard = []

    def pretend():
        with stranger.accept()[0] as connection, connection.makefile("rb") as lines:
            heard.append(lines.readline())
            connection.sendall(b'{"proof": "00", "challenge": "00"}\n')
            heard.append(lines.read())

    with socket.create_server(("127.0.0.1", address["port"])) as stranger, ThreadPoolExecutor() as pool:
        pretending = pool.submit(pretend)
        assert "No server" in refused("token")
        pretending.result()
        bdi("forget", "world", "--erase", "--now", NOW)
    assert (json.loads(heard[0]).keys(), heard[1]) == ({"what", "challenge"}, b"")
    assert address["key"].encode() not in heard[0]
    assert not any(b"a secret" in file.read_bytes() for file in Path(".bdi").rglob("*") if file.is_file())
    assert left_behind() == []
