import shutil

import pytest

from tests.needs import missing

# Without these Chromium calls its maker's servers.
OFFLINE = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or missing("needs chromium on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE.split(), "--disable-sync"])


@pytest.fixture
def page(browser):
    """Fails the test on an error in a script, a breach of the content policy, or a request to another address."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        own = ("http://127.0.0.1:", "blob:http://127.0.0.1:", "file:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
