"""A call that is under way, in the explorer."""

from pathlib import Path

from playwright.sync_api import expect

from tests.cli.calling import bdi
from tests.server.office import calls, office
from tests.server.serving import eventually, served


def test_the_age_of_a_call_goes_on_with_no_word_from_the_server(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hold-A").touch()
    with served(office()) as server:
        try:
            server.tell(":A :status :Open .").raise_for_status()
            eventually(calls)
            page.clock.install()
            page.goto(bdi("token", "--link").out.strip())
            section = page.locator("section.is-under-way")
            expect(section).to_contain_text('It called "pay" with bill = A.')
            expect(section.locator(".age")).to_be_visible()
            expect(section.get_by_role("button")).to_have_count(0)

            def is_a_day_old():
                page.clock.fast_forward(86_400_000)
                return "day" in section.locator(".age").inner_text()

            eventually(is_a_day_old)
            page.goto(f"{server.url.rstrip('/')}/?thing=A")  # afresh, since the leap may have put off its next redraw
            expect(page.locator(".card.end .age")).to_be_visible()
            expect(page.locator(".hue-call .badge")).to_have_text("under way")
        finally:
            Path("hold-A").unlink()
        expect(page.locator(".age")).to_have_count(0)
