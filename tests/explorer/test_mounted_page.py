"""The explorer in Chromium, under a prefix in a user's app."""

from playwright.sync_api import expect

from tests.live.service import service
from tests.server.office import calls
from tests.server.serving import TOKEN, eventually


def test_one_signs_in_sees_news_and_approves_without_leaving_the_prefix(page):
    with service() as server:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(server.url)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#connection")).to_have_text("Live")
        server.tell(":A :status :Open ; :large true .")
        page.get_by_role("button", name="Approve").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Your name").fill("Ada")
        dialog.get_by_role("button", name="Approve").click()
        eventually(lambda: calls() == ["A"])
        page.goto(f"{server.url}/?thing=A")
        expect(page.locator("#view")).to_contain_text("Ada")
        assert [url for url in asked if not url.startswith(server.url)] == []
