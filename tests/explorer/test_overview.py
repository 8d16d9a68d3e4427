"""The first page's counts and chart, and the lists that they lead to."""

import contextlib
from datetime import datetime

import openpyxl
import pytest
from playwright.sync_api import expect

from bdi_engine.server.explorer import lists
from tests.explain.test_overview import CHECKS, GOAL, plan
from tests.explorer.test_page import HOSTILE, sign_in
from tests.server.serving import served
from tests.stories import NOW, make_agent, tell, write_agent


def invoices(numbers, amount, supplier="Acme"):
    return " ".join(f":B{n} :status :Open ; :amount {amount} ; :supplier :{supplier} ." for n in numbers)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overview")
    with contextlib.chdir(folder), served(write_agent(folder, GOAL + plan(CHECKS)), "--now", NOW) as server:
        server.folder = folder
        server.tell(f':Account :balance 50 . :Crook :blocked true ; rdfs:label "{HOSTILE}" .', "books")
        server.tell(invoices(range(1, 61), 70) + invoices(range(61, 68), 5, "Crook") + invoices([68, 69], 5))
        server.http.post("/api/run").raise_for_status()
        yield server


def test_a_count_leads_to_a_list_that_pages_sorts_filters_and_saves(page, server, tmp_path):
    assert server.tell("broken", "books").status_code == 400
    sign_in(page, server)
    expect(page.locator(".is-failed-loads")).to_contain_text("books could not be loaded")
    expect(page.get_by_role("link", name="15 May 09:00: 2 achieved")).to_be_visible()
    page.get_by_role("link", name="60 amount is more than balance").click()
    names = page.locator("td.thing")
    expect(names).to_have_count(50)
    page.get_by_role("link", name="Thing", exact=True).click()
    expect(page.locator("th[aria-sort]")).to_have_text("Thing")
    page.get_by_role("link", name="Next").click()
    expect(names).to_have_text([f"B{n}" for n in range(51, 61)])
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save for Excel").click()
    saving.value.save_as(tmp_path / "saved.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "saved.xlsx").active.values)
    assert [row[0] for row in rows] == ["thing", *(f"B{n}" for n in range(1, 61))]

    page.get_by_label("Reason").select_option(label="Any reason")
    expect(page.locator("h1")).to_have_text("67 desires")
    page.get_by_label("Thing", exact=True).fill("b6")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["B6", *(f"B{n}" for n in range(60, 68))])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.goto(f"{server.url.rstrip('/')}/?thing=Crook")
    expect(page.locator(".held-up")).to_contain_text("It holds up 7 desires")
    page.get_by_role("link", name="List all 7").click()
    expect(page.locator("h1")).to_have_text(f"7 desires held up by {HOSTILE}")


def test_the_report_is_served(server):
    asked = {"status": "pending", "obstacle": "blocked", "from": "2026-05-15", "sort": "-thing", "limit": 2}
    assert [row["thing"] for row in server.http.get("/api/report", params=asked).json()] == ["B67", "B66"]
    assert server.http.get("/api/report?format=csv").content.startswith(b"\xef\xbb\xbfthing,goal")
    assert server.http.get("/api/report?state=open").status_code == 400
    assert server.http.get("/api/report", headers={"Authorization": ""}).status_code == 401


def test_the_chart_goes_by_the_local_calendar_across_a_change_of_the_clocks(tmp_path):
    with make_agent(tmp_path, GOAL + plan(CHECKS), now="2026-03-28T23:30", timezone="Europe/Rome") as agent:
        tell(agent, invoices([1, 2, 3], 70) + invoices([4], 5) + ":Account :balance 50 .")
        agent.run()
        agent.now = "2026-03-30T00:30"
        tell(agent, invoices([1, 2], 70) + invoices([3, 4], 5) + ":Account :balance 50 .")
        agent.run()
        agent.now = "2026-03-31T08:00"
        days, hours = (lists.overview(agent, unit)["periods"] for unit in (None, "hour"))
        assert [(day["name"], day["open"], day["achieved"]) for day in days[-5:]] == [
            ("27 Mar", 0, 0),
            ("28 Mar", 3, 1),
            ("29 Mar", 3, 0),
            ("30 Mar", 2, 1),
            ("31 Mar", 2, 0),
        ]
        [hour] = (hour for hour in hours if hour["achieved"])
        assert datetime.fromisoformat(hour["from"]).hour == 0
        for period in (days[-2], hour):
            assert [row["thing"] for row in agent.report(since=period["from"], until=period["to"])] == ["B3"]
