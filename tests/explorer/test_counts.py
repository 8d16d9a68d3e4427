"""On a store that is larger than any list, each count is true and each cut is marked."""

import asyncio
import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.explorer.office import ACTIONS, AGENT, SUPPLIERS, invoice
from tests.explorer.test_page import visit
from tests.server.serving import served
from tests.server.test_mcp import session
from tests.stories import NOW, write_agent

MANY = 620
URGENCY = ':Pay eng:urgency "?amount / 2000" .'
CHECK = """:Check a bdi:Goal ; eng:forEach "?till ?day" ; eng:when "?till :day ?day" ; eng:guidance "Judge." .
:Tick a bdi:Plan ; bdi:addresses :Check ; eng:tasks ( [ eng:assert "?till :checked ?day" ] ) ."""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    with (
        contextlib.chdir(folder),
        served(
            write_agent(
                folder,
                AGENT.replace(':Open" ; eng:ach', ':Open ; :amount ?amount" ; eng:ach') + URGENCY + CHECK,
                ACTIONS,
            ),
            "--now",
            NOW,
        ) as server,
    ):
        server.folder = folder
        till = f":Till a :A, :B, :C, :D, :E ; :day {', '.join(map(str, range(30)))} ."
        server.tell(SUPPLIERS + till + "".join(invoice(f"I{n}", 700 + n) for n in range(MANY))).raise_for_status()
        server.http.post("/api/run")
        yield server


def test_the_first_page_counts_what_it_leaves_out(page, server):
    visit(page, server)
    expect(page.locator(".queue.is-unapproved")).to_contain_text(f"and {MANY - 10} more")
    expect(page.locator(".queue.is-unapproved .entry").first).to_contain_text(f"for I{MANY - 1} ")
    visit(page, server, limit=500)
    expect(page.locator(".queue.is-unapproved")).to_contain_text(f"and {MANY - 500} more")
    expect(page.locator("main")).to_contain_text("Each count leads to its whole list")


def test_a_trace_counts_all_that_mentions_a_thing(page, server):
    visit(page, server, thing="Invoice")
    expect(page.locator("main")).to_contain_text(f"and {MANY - 40} more statements")


def test_a_search_says_when_more_things_fit(page, server):
    visit(page, server, view="sparql")
    page.get_by_role("combobox", name="Search").fill("i1")
    expect(page.locator("#found")).to_contain_text("Only the first 12")
    page.get_by_role("combobox", name="Search").fill("i61")
    expect(page.locator("#found li")).to_have_count(11)
    expect(page.locator("#found .remark")).to_have_count(0)


def test_a_question_is_answered_whole_and_a_limit_that_was_reached_is_marked(page, server):
    visit(page, server, view="sparql")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".answer")).to_contain_text("100 rows. That is the query's LIMIT")
    page.locator("aside li button").first.click()
    query = page.get_by_label("SPARQL query").input_value()
    count = len(server.ask(query).json()["results"]["bindings"])
    assert count > MANY
    expect(page.locator(".answer")).to_contain_text(f"The first 500 of {count:,} rows")


def test_a_busy_things_views_say_what_they_leave_out(page, server):
    visit(page, server, thing="Till", view="timeline")
    for mark in ("2 more types", "perhaps others", "12 more values not drawn", "some values are missing"):
        expect(page.locator("main")).to_contain_text(mark)
    visit(page, server, thing="Till", view="workspaces")
    expect(page.locator("main")).to_contain_text("leaves some desires or attempts out")


def test_mcp_counts_the_rows_that_it_really_shows(server):
    answers = []

    async def story():
        async with session("--store", server.folder / ".bdi") as call:
            answers.append(
                await call("query", sparql=f"SELECT * {{ ?i a :Invoice BIND('{'x' * 999}' AS ?x) }}", limit=999)
            )

    with ThreadPoolExecutor() as pool:  # the browser's driver has this thread's event loop
        pool.submit(asyncio.run, story()).result()
    count, _, *rows = answers[0].split("\n")
    assert count == f"{MANY} rows, of which the first {len(rows)} are shown."
    assert all(re.fullmatch(r':I\d+\t"x{999}"', row) for row in rows)
