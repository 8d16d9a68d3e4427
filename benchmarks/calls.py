"""Durable calls, beside LangGraph and DBOS: each of many parcels needs one call to a carrier.

All three keep their state in SQLite and call the same function. They take turns, each in a process of its own, and are
timed without their imports. Ours includes opening a new store, loading the parcels and closing it; the peers' set-up
is left out, and they are told what to call.
"""

import argparse
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import TypedDict

from bdi_engine import Agent, action
from benchmarks.measures import alone, expect, timed
from benchmarks.table import Row, beside, print_table

HEAD = """@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <https://example.org/post#> .
"""
SHIPPER = """:Depot a bdi:Agent .
:Dispatch a bdi:Goal ; eng:forEach "?parcel" ; eng:when "?parcel a :Parcel" ; eng:achieved "?parcel :label ?label" .
:ByCarrier a bdi:Plan ; bdi:addresses :Dispatch ; eng:context "?parcel :kilos ?kilos FILTER(?kilos < 100) {reads}" ;
    eng:tasks ( [ eng:call "book" ; eng:assert "?parcel :label ?label {writes}" ] ) .
:credit a owl:FunctionalProperty .
"""
PREPAID = {
    "reads": ":Depot :credit ?credit FILTER(?kilos <= ?credit) BIND(?credit - ?kilos AS ?left)",
    "writes": ". :Depot :credit ?left",
}


class Carrier:
    """The service. It writes down each parcel, and takes so long to answer."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def book(self, parcel: str) -> str:
        with open("booked.txt", "a", encoding="utf-8") as file:
            print(parcel, file=file)
        time.sleep(self.seconds)
        return f"label of {parcel}"


def ours(parcels: list[str], carrier: Carrier, at_once: int, prepaid: bool = False) -> float:
    Path("agent.ttl").write_text(HEAD + SHIPPER.format(**(PREPAID if prepaid else dict.fromkeys(PREPAID, ""))))
    facts = "".join(f"<{parcel}> a :Parcel ; :kilos {1 + n % 30} .\n" for n, parcel in enumerate(parcels))
    Path("world.ttl").write_text(f"{HEAD} :Depot :credit 1000000 .\n{facts}")

    @action(concurrency=at_once if at_once > 1 else None)
    def book(parcel: str) -> dict[str, str]:
        return {"label": carrier.book(parcel)}

    def job() -> None:
        with Agent("agent.ttl", store=".bdi", actions={"book": book}) as agent:
            agent.load("world.ttl")
            expect(agent.run().ok, "the run had problems")

    seconds = timed(job)
    with Agent(store=".bdi") as agent:
        [(left,)] = agent.query("SELECT ?left { :Depot :credit ?left }")
    expect(left == 1000000 - prepaid * sum(1 + n % 30 for n in range(len(parcels))), "the credit is wrong")
    return seconds


def ours_prepaid(parcels: list[str], carrier: Carrier, at_once: int) -> float:
    return ours(parcels, carrier, at_once, prepaid=True)


class Booking(TypedDict, total=False):
    parcel: str
    label: str


def langgraph(parcels: list[str], carrier: Carrier, at_once: int) -> float:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import StateGraph

    graph = StateGraph(Booking)
    graph.add_node("book", lambda booking: {"label": carrier.book(booking["parcel"])})
    graph.set_entry_point("book")
    flow = graph.compile(checkpointer=SqliteSaver(sqlite3.connect("peer.sqlite", check_same_thread=False)))

    def dispatch(parcel: str) -> None:
        flow.invoke({"parcel": parcel}, {"configurable": {"thread_id": parcel}}, durability="sync")

    return _all_of(dispatch, parcels, at_once)


def dbos(parcels: list[str], carrier: Carrier, at_once: int) -> float:
    from dbos import DBOS, SetWorkflowID

    DBOS(config={"name": "depot", "system_database_url": "sqlite:///peer.sqlite", "log_level": "ERROR"})

    @DBOS.step()
    def book(parcel: str) -> str:
        return carrier.book(parcel)

    @DBOS.workflow()
    def booking(parcel: str) -> str:
        return book(parcel)

    def dispatch(parcel: str) -> None:
        with SetWorkflowID(parcel):
            booking(parcel)

    DBOS.launch()
    try:
        return _all_of(dispatch, parcels, at_once)
    finally:
        DBOS.destroy()


def _all_of(dispatch: Callable[[str], None], parcels: list[str], at_once: int) -> float:
    with ThreadPoolExecutor(at_once) as pool:
        return timed(lambda: list(pool.map(dispatch, parcels)))


def seconds_for(engine: Callable[[list[str], Carrier, int], float], size: int, delay: float, at_once: int) -> float:
    parcels = [f"urn:parcel:{n:06}" for n in range(size)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        seconds = engine(parcels, Carrier(delay), at_once)
        expect(sorted(Path("booked.txt").read_text().split()) == parcels, "not every parcel was booked once")
        return seconds


def rows(rounds: int) -> Iterator[Row]:
    engines = {"ours": ours, "prepaid": ours_prepaid, "LangGraph": langgraph, "DBOS": dbos}
    for name, job in {
        "1,000 instant calls, one at a time": (1000, 0, 1),
        "1,000 instant calls, 32 at once": (1000, 0, 32),
        "640 calls of 0.1 s, 32 at once": (640, 0.1, 32),
    }.items():
        taken = [[alone(seconds_for, engine, *job) for engine in engines.values()] for _ in range(rounds)]
        seconds = dict(zip(engines, map(median, zip(*taken, strict=True)), strict=True))
        for peer in ("LangGraph", "DBOS"):
            yield beside(name, seconds["ours"], peer, seconds[peer])
        if limit := job[0] * job[1] / job[2]:
            yield beside(name, seconds["ours"], "the limit", limit)
        yield beside("the same, each debited from one account", seconds["prepaid"], "without", seconds["ours"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts")
    print_table(rows(parser.parse_args().rounds))
