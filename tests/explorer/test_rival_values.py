from pathlib import Path

from tests.cli.calling import bdi
from tests.server.serving import served
from tests.stories import PREFIXES, write_agent


def test_the_slider_notes_values_from_before_a_property_is_known_to_be_functional(page):
    from playwright.sync_api import expect

    for day in (1, 2):
        Path(f"{day}.ttl").write_text(f"{PREFIXES} :tank :level {day} .")
        bdi("run", write_agent(Path(), ""), f"{day}.ttl", "--now", f"2026-05-0{day}")
    with served(write_agent(Path(), ":level a owl:FunctionalProperty ."), "--now", "2026-05-03") as server:
        page.set_extra_http_headers({"Authorization": f"Bearer {server.token}"})
        page.goto(f"{server.url}/?thing=tank&view=timeline&at=2026-05-02T12:00:00Z")
        expect(page.locator(".values")).to_contain_text("one value at a time")
        page.locator("#time").press("Home")
        expect(page.locator(".values")).not_to_contain_text("one value at a time")
