"""A dialog shows all that a person's answer covers, and the answer holds for nothing else."""

import contextlib
import re

import pytest
from playwright.sync_api import expect

from bdi_engine.live.visiting import VisitingAgent
from tests.cli.calling import bdi
from tests.explorer.test_page import confirm, tell, visit
from tests.server.serving import eventually, served
from tests.server.test_answers import ACTIONS, AGENT
from tests.stories import NOW, write_agent

LINES = " ; ".join(f":line{n}/:costs ?cost{n}" for n in range(25))
ORDER = f""":Buy a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
:Place a bdi:Plan ; bdi:addresses :Buy ; eng:needsApproval true ; eng:tasks ( [ eng:assert "?order a :Placed" ] ) ;
    eng:context "?order :terms ?terms ; {LINES}" ."""
MORE = """
:Repay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Loan" .
:Wire a bdi:Plan ; bdi:addresses :Repay ; eng:approvals 2 ; eng:approver "?bill :signer ?approver" ;
    eng:context "?bill :sum ?sum ; :currency ?currency" ; eng:tasks ( [ eng:call "pay" ] ) .
:Refund a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Credit" .
:Return a bdi:Plan ; bdi:addresses :Refund ; eng:tasks ( [ eng:call "pay" ] ) .
"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialogs")
    with contextlib.chdir(folder), served(write_agent(folder, AGENT + ORDER + MORE, ACTIONS), "--now", NOW) as server:
        server.folder = folder
        yield server


def words(server, name):
    return server.values(f"?w eng:concerns/eng:about :{name} ; eng:verb ?x")


def calls(server, name):
    server.http.post("/api/run")
    return (server.folder / "calls").read_text().split().count(name)


def press(page, server, name, button):
    visit(page, server)
    found = page.locator(".entry", has=page.locator("summary", has_text=f"for {name} "))
    found.locator("details").first.evaluate("details => details.open = true")
    found.get_by_role("button", name=button).first.click()
    expect(page.get_by_label("Your name")).to_be_visible()
    return page.get_by_role("dialog")


def test_an_approval_shows_every_value_however_many_or_long(page, server):
    lines = "".join(f":O1 :line{n} :L{n} . :L{n} :costs {9000 + n} ." for n in range(25))
    tell(server, "O1", f':O1 a :Order ; :terms "{"Net thirty days. " * 40}Pay Mallory." . {lines}', "unapproved")
    shown = press(page, server, "O1", "Approve").inner_text()
    assert all(value in shown for value in ["Pay Mallory.", *map(str, range(9000, 9025))])


@pytest.mark.parametrize(("name", "button"), [("R1", "Reject"), ("C1", "Choose")])
def test_a_word_on_what_has_changed_is_refused_and_can_be_given_anew(page, server, name, button):
    kind, status = {"R1": ("Bill", "unapproved"), "C1": ("Claim", "undecided")}[name]
    tell(server, name, f':{name} a :{kind} ; :iban "DE11" .', status)
    dialog = press(page, server, name, button)
    expect(dialog).to_contain_text("DE11")
    tell(server, name, f':{name} a :{kind} ; :iban "DE22" .')
    server.http.post("/api/run")
    confirm(page, button)
    expect(dialog).to_contain_text("nothing was recorded")
    expect(dialog).to_contain_text("DE22")
    assert words(server, name) == []
    confirm(page, button)
    eventually(lambda: words(server, name))


def test_the_second_person_is_told_who_answered_first(page, server):
    tell(server, "B1", ':B1 a :Bill ; :iban "DE11" .', "unapproved")
    dialog = press(page, server, "B1", "Approve")
    server.http.post("/api/reject", json={"thing": "B1", "by": "Ada"}).raise_for_status()
    expect(dialog.get_by_role("alert")).to_contain_text("no longer waits for your answer. Ada rejected")
    expect(dialog.get_by_role("button", name="Approve")).to_have_count(0)
    assert words(server, "B1") == ["reject"]


def test_a_receipt_stays_text(page, server):
    tell(server, "Lost", ':Lost a :Bill ; :iban "DE11" .', "unapproved")
    server.http.post("/api/approve", json={"thing": "Lost"})
    press(page, server, "Lost", "It happened")
    confirm(page, "Record as done", receipt="12e3")
    eventually(lambda: server.ask('ASK { :Lost :receipt "12e3" }').json()["boolean"])


def test_a_second_call_is_named_as_one_and_two_people_do_not_make_a_third(page, server):
    tell(server, "D1", ":D1 a :Debt .", "unconfirmed")
    dialog = press(page, server, "D1", "Act a second time")
    expect(dialog.get_by_role("heading")).to_have_text("Do this a second time?")
    server.http.post("/api/retry", json={"thing": "D1", "again": True}).raise_for_status()
    assert calls(server, "D1") == 2
    expect(dialog).to_contain_text("asked for another try")
    expect(dialog.get_by_role("button")).to_have_text("Close")
    press(page, server, "D1", "Act a second time")
    confirm(page, "Act a second time")
    eventually(lambda: calls(server, "D1") == 3)


def test_an_answer_on_its_way_cannot_seem_to_be_cancelled(page, server):
    tell(server, "W1", ':W1 a :Bill ; :iban "DE11" .', "unapproved")
    dialog = press(page, server, "W1", "Approve")
    with VisitingAgent(store=server.folder / ".bdi", hold=True) as command:
        command.load(text="<urn:a> <urn:b> 1 .", source="busy")  # the server now waits for its turn
        confirm(page, "Approve")
        expect(dialog).to_contain_text("can no longer be cancelled")
        expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        expect(dialog).to_be_visible()
    expect(page.locator("#notices")).to_contain_text("The agent acts on this now")
    assert calls(server, "W1") == 1


def test_after_a_lost_reply_it_finds_out_what_was_recorded(page, server):
    tell(server, "L1", ':L1 a :Bill ; :iban "DE11" .', "unapproved")
    dialog = press(page, server, "L1", "Approve")
    page.route("**/api/approve", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    confirm(page, "Approve")
    expect(dialog).to_contain_text("not recorded so far")
    page.route("**/api/approve", lambda route: (route.fetch(), route.abort()), times=1)
    confirm(page, "Approve")
    expect(page.locator("#notices")).to_contain_text("It is recorded: auditor approved")
    assert (words(server, "L1"), calls(server, "L1")) == (["approve"], 1)


def test_a_dialog_closes_on_back_and_offers_nothing_for_what_is_settled(page, server):
    tell(server, "S1", ':S1 a :Bill ; :iban "DE11" .', "unapproved")
    visit(page, server, thing="S1", view="why-not")
    page.get_by_role("link", name="Trace").click()
    page.locator(".story").get_by_role("button", name="Approve").click()
    page.go_back()
    expect(dialog := page.get_by_role("dialog")).to_have_count(0)
    page.go_forward()
    page.locator(".story").get_by_role("button", name="Approve").click()
    expect(dialog.get_by_role("button", name="Approve")).to_be_visible()
    tell(server, "bank", ":S1 :cleared true .")
    expect(dialog).to_contain_text("was achieved")
    expect(dialog.get_by_role("button")).to_have_text("Close")


def test_focus_goes_on_to_the_next_approval(page, server):
    tell(server, "F2", ':F1 a :Bill ; :iban "DE1" . :F2 a :Bill ; :iban "DE2" .', "unapproved")
    press(page, server, "F1", "Approve")
    confirm(page, "Approve")
    expect(page.locator(".entry", has_text="for F2 ").get_by_role("button", name="Approve")).to_be_focused()


def test_a_call_that_did_not_happen_is_made_again_or_fails_and_is_retried(page, server):
    tell(server, "R2-Lost", ":R2-Lost a :Credit .", "in-doubt")
    press(page, server, "R2-Lost", "It did not happen").get_by_label("Make the call again").check()
    confirm(page, "Call again")
    eventually(lambda: calls(server, "R2-Lost") == 2)
    press(page, server, "R2-Lost", "It did not happen")
    confirm(page, "Record as not done")
    eventually(lambda: server.values("?d eng:about :R2-Lost ; eng:status ?x") == ["failed"])
    assert calls(server, "R2-Lost") == 2
    press(page, server, "R2-Lost", "Try again")
    confirm(page, "Try again")
    eventually(lambda: calls(server, "R2-Lost") == 3)


def test_two_people_each_give_sixty_approvals_in_three_clicks(page, server):
    def loan(number, amount):
        return f':N{number} a :Loan ; :sum {amount} ; :currency "{"EUR" if number else "USD"}" ; :signer "Ana", "Bo" .'

    def sign_in_as(name):
        page.get_by_label("Token").fill(bdi("token", "--for", name, "--store", str(server.folder / ".bdi")).out)
        page.keyboard.press("Enter")
        expect(page.locator("#who")).to_contain_text(name)

    others = "".join(loan(number, "100.10") for number in range(1, 60))
    tell(server, "N1", loan(0, 5) + others)
    server.http.post("/api/run")
    dialog = page.get_by_role("dialog")
    visit(page, server, thing="N1")
    page.get_by_role("button", name="Approve").click()
    expect(dialog).to_contain_text("takes your personal token")
    sign_in_as("Cy")
    expect(dialog).to_contain_text("Cy is not among those who may answer")
    expect(dialog.get_by_role("button")).to_have_text("Close")
    page.keyboard.press("Escape")

    for name, rest in (("Ana", "Somebody else must also approve 60"), ("Bo", "1 refused")):
        page.get_by_role("button", name="Sign out").click()
        sign_in_as(name)
        page.get_by_role("link", name="Approvals").click()
        expect(page.locator("section", has_text="Repay").locator("tbody tr")).to_have_count(60)
        for other in page.locator("section", has_not_text="Repay").get_by_label("All of").all():
            other.uncheck()  # what other tests have left
        page.get_by_role("button", name="Approve 60").click()
        expect(dialog.locator(".amounts b")).to_have_text(["5,905.90 EUR", "5 USD"])
        if name == "Bo":
            expect(page.locator("tr", has_text="N59")).to_contain_text("Ana approved")
            tell(server, "N1", loan(0, 5000) + others)
            expect(page.locator("tr", has_text="5000").get_by_role("checkbox")).not_to_be_checked()
        dialog.get_by_role("button", name="Approve 60").click()
        expect(page.locator("body")).to_contain_text(rest)
    expect(dialog.get_by_role("listitem")).to_have_text(re.compile("N0: .* nothing was recorded"))
    assert [calls(server, name) for name in ("N0", "N1", "N59")] == [0, 1, 1]
    assert server.values("?w eng:concerns/eng:about :N59 ; eng:decider ?x") == ["Ana", "Bo"]
