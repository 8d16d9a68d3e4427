"""The explorer in Chromium, on a real server. The tests share the server, and each brings its own things."""

import contextlib
import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.cli.calling import bdi
from tests.explorer.office import ACTIONS, AGENT, SUPPLIERS, invoice
from tests.server.serving import eventually, served
from tests.stories import NOW, write_agent

HOSTILE = "<img src=x onerror=alert(1)></script><b>&amp;"
FEES = """
:Charge a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :fee ?fee" .
:Debit a bdi:Plan ; bdi:addresses :Charge ; eng:tasks ( [ eng:assert ":Bank :balance ?rest" ] ) ;
    eng:context "?bill :fee ?fee . :Bank :balance ?balance BIND(?balance - ?fee AS ?rest)" .
"""
# The texts whose contrast with what lies behind them is below the 4.5 of WCAG AA.
FAINT = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => node ? (behind(node.parentElement), paint(getComputedStyle(node).backgroundColor)) : 0;
  return [...document.querySelectorAll("body :not(textarea, :disabled)")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((child) => child.data?.trim()))
    .filter((node) => Math.abs(Math.log(behind(node) / paint(getComputedStyle(node).color))) < Math.log(4.5))
    .map((node) => node.outerHTML.slice(0, 80));
}"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    with contextlib.chdir(folder), served(write_agent(folder, AGENT + FEES, ACTIONS), "--now", NOW) as server:
        server.folder = folder
        server.tell(SUPPLIERS, "suppliers")
        yield server


def tell(server, name, turtle, status=None, **options):
    server.tell(turtle, name, **options).raise_for_status()
    eventually(lambda: not status or status in server.values(f"?d eng:about :{name} ; eng:status ?x"))


def sign_in(page, server):
    link = bdi("token", "--link", "--store", str(server.folder / ".bdi")).out.strip()
    page.goto(link)
    expect(page.locator("#connection")).to_have_text("Live")
    assert "ticket" not in page.url


def visit(page, server, *, signed_in=True, **parameters):
    if signed_in and page.url == "about:blank":
        sign_in(page, server)
    page.goto(f"{server.url.rstrip('/')}/?{urlencode(parameters)}")


def entry(page, name):
    return page.locator(".entry", has=page.locator("summary", has_text=f"for {name} waits"))


def confirm(page, button, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in {"Your name": "auditor", **fields}.items():
        dialog.get_by_label(label).fill(text)
    dialog.get_by_role("button", name=button, exact=True).click()


def test_a_dispute_appears_by_itself_is_decided_and_can_be_traced(page, server):
    sign_in(page, server)
    tell(server, "D1", invoice("D1", 120, "Disputed") + ':Note1 :about :D1 ; rdfs:comment "All intact." .')
    waiting = entry(page, "D1")
    expect(waiting.locator(".chart")).to_contain_text("All intact.")
    waiting.locator("li.is-option", has_text="Accept charge").get_by_role("button").click()
    expect(page.get_by_role("dialog")).to_contain_text("All intact.")
    confirm(page, "Choose", Reason="The note says so.")
    expect(waiting).to_have_count(0)
    eventually(lambda: server.values(":D1 :status ?x") == ["Paid"])

    page.keyboard.press("/")
    page.keyboard.type("d1")
    page.keyboard.press("Enter")
    choice = page.locator(".row", has=page.locator(".hue-choice", has_text="auditor chose"))
    expect(choice.locator(".middle")).to_contain_text("The note says so.")
    expect(choice.locator(".hue-passed")).to_contain_text("Reject charge")
    source, desire = (page.locator(name).first.bounding_box() for name in (".left", ".hue-desire"))
    call, effects = (page.locator(name).first.bounding_box() for name in (".hue-call", ".card.hue-effect"))
    assert source["x"] < desire["x"] == call["x"] < effects["x"]
    assert desire["y"] < call["y"] == effects["y"]

    page.get_by_role("link", name="Workspace").click()
    expect(page.locator(".story")).to_have_count(0)
    steps = json.dumps(server.http.get("/api/explain", params={"thing": "D1"}).json())
    bar = page.locator(".bar").first
    share = bar.locator(".fill").bounding_box()["width"] / bar.bounding_box()["width"]
    scores = [json.JSONDecoder().raw_decode(part)[0] for part in steps.split('"activation": ')[1:]]
    assert share == pytest.approx(max(scores), abs=0.005)
    expect(bar.locator("line")).to_have_attribute("x1", "30.0%")

    page.go_back()
    page.locator(".left").get_by_role("link", name="Acme Paper").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme Paper")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme Paper")


def test_an_approval_covers_only_what_was_shown(page, server):
    tell(server, "A1", invoice("A1", 700), "unapproved")
    visit(page, server)
    entry(page, "A1").get_by_role("button", name="Approve").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("amount = 700")

    tell(server, "A1", invoice("A1", 7000))
    expect(entry(page, "A1")).to_contain_text("amount = 7000")
    confirm(page, "Approve")
    expect(dialog).to_contain_text("nothing was recorded")
    expect(dialog).to_contain_text("amount = 7000")
    assert server.values("?w eng:concerns/eng:about :A1 ; eng:verb ?x") == []

    def at_the_last_moment(route):
        tell(server, "A1", invoice("A1", 8000))
        eventually(lambda: "amount = 8000" in server.http.get("/api/status", params={"format": "text"}).text)
        route.continue_()

    page.route("**/api/approve", at_the_last_moment, times=1)
    confirm(page, "Approve")
    expect(dialog).to_contain_text("amount = 8000")
    assert server.values("?w eng:concerns/eng:about :A1 ; eng:verb ?x") == []
    confirm(page, "Approve")
    eventually(lambda: server.values(":A1 :status ?x") == ["Paid"])
    assert [line for line in (server.folder / "paid.txt").read_text().splitlines() if "A1" in line] == ["A1 8000"]


def test_a_plan_is_rejected_and_calls_in_doubt_are_resolved(page, server):
    tell(server, "X1", invoice("X1", 900), "unapproved")
    for name in ("B1", "B2"):
        tell(server, name, invoice(name, 40, supplier="Borealis"), "in-doubt")
    sign_in(page, server)
    entry(page, "X1").get_by_role("button", name="Reject").click()
    confirm(page, "Reject")
    page.locator(".entry", has_text="for B1 has").get_by_role("button", name="It happened").click()
    confirm(page, "Record as done", receipt="R-77")
    eventually(lambda: server.values(":B1 :receipt ?x") == ["R-77"])
    page.locator(".entry", has_text="for B2 has").get_by_role("button", name="It did not happen").click()
    confirm(page, "Record as not done")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert server.values("?w eng:concerns/eng:about :X1 ; eng:verb ?x") == ["reject"]
    assert server.values("?w eng:concerns/eng:about :B2 ; eng:verb ?x") == ["resolve"]
    assert server.values(":B2 :status ?x") == ["Open"]


def test_why_not_follows_the_world_and_keeps_what_was_unfolded(page, server):
    tell(server, "W1", invoice("W1", 10, "Held"))
    visit(page, server, thing="W1", view="why-not")
    expect(page.locator("main")).to_contain_text("W1 has status Held, not Open")
    page.locator("summary", has_text="From W1, loaded").first.click()
    tell(server, "label", ':W1 rdfs:label "Window cleaning" .')
    expect(page.get_by_role("heading", level=1)).to_have_text("Window cleaning")
    expect(page.locator(".facts:visible")).to_have_count(1)
    page.get_by_label("By what it believed at").fill("last week")
    page.keyboard.press("Enter")
    expect(page.locator("main .problem")).to_contain_text("last week")
    visit(page, server, thing="Nothing-9")
    expect(page.locator("main")).to_contain_text("knows nothing called Nothing-9")


def test_the_slider_moves_by_keyboard_and_its_place_is_in_the_link(page, server):
    for day, balance in ((1, 100), (5, 80), (3, 90)):
        tell(server, "bank", f":Till :balance {balance} .", **{"valid-from": f"2026-05-0{day}"})
    visit(page, server, thing="Till", view="timeline")
    value = page.locator(".values b")
    expect(value).to_have_text("80")
    page.get_by_role("slider").press("ArrowLeft")
    expect(value).to_have_text("90")
    page.reload()
    expect(page.locator("output")).to_contain_text("3 May 2026")
    page.get_by_role("slider").press("Home")
    expect(value).to_have_text("100")


def test_each_payment_of_one_run_has_its_own_stop_and_cause(page, server):
    tell(server, "Fee2", ":Bank :balance 1000.00 . :Fee1 :fee 250.00 . :Fee2 :fee 60.00 .", "achieved")
    visit(page, server, thing="Bank", view="timeline")
    for balance, difference, cause in (("690.00", "-60.00", "for Fee2"), ("750.00", "-250.00", "for Fee1")):
        page.reload()
        expect(page.locator(".values :is(b, .badge)")).to_have_text([balance, difference])
        expect(page.locator(".causes")).to_contain_text(cause)
        page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".causes")).to_contain_text("From Fee2, loaded")


def test_the_editor_asks_every_kind_of_query(page, server):
    tell(server, "Q1", invoice("Q1", 10), "achieved")
    visit(page, server, view="sparql")
    expect(page.locator("aside li")).to_have_count(18)
    page.locator("aside li button").nth(6).click()
    expect(page.locator(".answer td").first).to_contain_text("intention-")
    for query, answer in {
        "ASK { :Q1 :status :Paid }": "Yes",
        "CONSTRUCT WHERE { :Q1 :amount ?a }": ":Q1 :amount 10",
        "SELECT ?x {": "line 1",
        "SELECT ?x { ?x :none 1 }": "No rows",
        "SELECT ?x { ?x a :Invoce }": "no class :Invoce (did you mean :Invoice?)",
        "SELECT ?x { ?x :suplier/rdfs:label ?y }": "no property :suplier (did you mean :supplier?)",
        "SELECT ?amont { ?x :amount ?amount }": "Nothing gives ?amont a value (did you mean ?amount?)",
        "SELECT ?s { :Q1 :supplier ?s }": "Acme Paper",
    }.items():
        page.get_by_label("SPARQL query").fill(query)
        page.keyboard.press("Control+Enter")
        expect(page.locator(".answer")).to_contain_text(answer)
    page.reload()
    expect(page.locator(".answer td")).to_have_text("Acme Paper :Acme")
    tell(server, "Q1", invoice("Q1", 10, supplier="Borealis"))
    editor = page.get_by_label("SPARQL query")
    editor.fill("SELECT ?unfinished {")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as CSV").click()
    assert saving.value.path().read_text().splitlines() == ["\ufeffs,s label", "https://example.org/Acme,Acme Paper"]

    page.get_by_role("link", name="Acme Paper").click()
    page.get_by_role("link", name="SPARQL").click()
    expect(editor).to_have_value("SELECT ?unfinished {")
    page.locator("aside li button").first.click()
    page.get_by_role("button", name="Back to your unrun query").click()
    expect(editor).to_have_value("SELECT ?unfinished {")
    editor.fill("ASK { :Q1 :supplier :Borealis }")
    for time, verdict in (("15 May 2026 09:00 UTC", "Yes"), ("15 May 2026 08:59 UTC", "No")):
        page.get_by_label("True at").fill(time)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_have_text(verdict)


def test_search_takes_names_as_people_say_them_and_links_lead_on(page, server):
    tell(server, "ledger-may.ttl", "".join(invoice(f"INV-{number}", 1, "Held") for number in range(30, 50)))
    visit(page, server)
    for text, found in {"invoice 42": "INV-42", "ledger may": "ledger-may.ttl", "inv43": "INV-43"}.items():
        page.get_by_role("combobox").fill(text)
        expect(page.get_by_role("option").locator("strong")).to_have_text([found])
    page.get_by_role("combobox").fill("inv")
    expect(page.locator("#found")).to_contain_text("Only the first 12")
    page.get_by_role("option", name="INV-30").click()
    page.locator(".is-command").get_by_role("link", name="Why not").click()
    expect(page.locator("main")).to_contain_text("INV-30 has status Held, not Open")


def test_users_text_stays_text_and_all_can_be_read_on_a_phone(page, server, browser, tmp_path):
    text = HOSTILE + "w" * 90
    said = f':H1 rdfs:label "{text}" ; :note "{text}" ; :see <javascript:alert(1)> .'
    server.tell(invoice("H1", 10, "Disputed") + said, text)
    eventually(lambda: server.values("?d eng:about :H1 ; eng:status ?x") == ["undecided"])
    page.set_viewport_size({"width": 360, "height": 700})

    def check(page):
        expect(page.locator("body")).to_contain_text(HOSTILE)
        assert page.locator("img[src=x], a[href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    views = [{"thing": "H1", "view": view} for view in ("trace", "why-not", "timeline", "workspaces")]
    for parameters in ({}, {"view": "sparql", "query": "SELECT * { :H1 ?p ?o }"}, {"thing": HOSTILE}, *views):
        visit(page, server, **parameters)
        check(page)
        tabs = [tab.bounding_box() for tab in page.locator("nav a").all()]
        assert max(tab["x"] + tab["width"] for tab in tabs) <= 360
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(FAINT) == [], (parameters, scheme)
    visit(page, server, thing="Acme", view="timeline")
    page.get_by_role("combobox").fill("onerror")
    expect(page.get_by_role("option").first).to_contain_text(HOSTILE)

    visit(page, server, thing="H1")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the trace").click()
    saving.value.save_as(file := tmp_path / saving.value.suggested_filename)
    with browser.new_context(java_script_enabled=False, offline=True, viewport=page.viewport_size) as auditor:
        (mailed := auditor.new_page()).goto(file.as_uri())
        check(mailed)
        assert mailed.locator(".hue-desire").evaluate("box => getComputedStyle(box).borderRadius") == "8px"
        expect(mailed.locator(".facts:visible")).to_have_count(0)
        mailed.locator(".hue-desire summary").first.click()
        expect(mailed.locator(".facts:visible")).to_contain_text(":Settle")


def test_it_shows_nothing_without_the_token_and_then_signs_every_tab_in(page, server):
    visit(page, server, signed_in=False, thing="Acme")
    expect(page.locator("#connection")).to_have_text("Not signed in")
    (tab := page.context.new_page()).goto(page.url)
    expect(tab.get_by_label("Token")).to_be_visible()
    page.get_by_label("Token").fill("a guess")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("not this server's token")
    expect(page.locator("body")).not_to_contain_text("Acme")
    page.get_by_label("Token").fill(f" {server.token} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme Paper")
    expect(page.locator("#connection")).to_have_text("Live")
    assert server.token not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Acme Paper")
    tab.reload()
    expect(tab.locator("#who")).to_contain_text("the server's token")


def test_with_open_reads_it_asks_for_the_token_only_to_answer_and_a_dialog_outlasts_a_restart(page, tmp_path):
    def sign_in_here():
        dialog.get_by_label("Token").fill(server.token)
        page.keyboard.press("Enter")
        expect(dialog.get_by_label("Your name")).to_be_visible()

    agent, dialog = write_agent(tmp_path, AGENT, ACTIONS), page.get_by_role("dialog")
    with served(agent, "--open-reads") as server:
        visit(page, server, signed_in=False)
        expect(page.locator("main")).to_contain_text("No desires yet")
        tell(server, "A1", SUPPLIERS + invoice("A1", 700), "unapproved")
        entry(page, "A1").get_by_role("button", name="Approve").click()
        sign_in_here()
    expect(page.locator("#connection")).to_have_text("Not connected")
    confirm(page, "Approve", Reason="Checked.")
    expect(dialog).to_contain_text("may or may not be recorded")
    with served(agent, "--port", server.url.rpartition(":")[2]) as server:
        sign_in_here()
        expect(dialog.get_by_label("Reason")).to_have_value("Checked.")
        confirm(page, "Approve")
        eventually(lambda: server.values(":A1 :status ?x") == ["Paid"])
    page.get_by_role("link", name="SPARQL").click()
    expect(page.locator("main")).to_contain_text("The server does not answer")
