"""A dialog shows all that a person's answer covers, and the answer holds for nothing else."""

import contextlib

import pytest
from playwright.sync_api import expect

from tests.explorer.test_page import confirm, tell, visit
from tests.server.serving import eventually, served
from tests.server.test_answers import ACTIONS, AGENT
from tests.stories import NOW, write_agent

LINES = " ; ".join(f":line{n}/:costs ?cost{n}" for n in range(25))
ORDER = f""":Buy a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
:Place a bdi:Plan ; bdi:addresses :Buy ; eng:needsApproval true ; eng:tasks ( [ eng:assert "?order a :Placed" ] ) ;
    eng:context "?order :terms ?terms ; {LINES}" ."""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialogs")
    with contextlib.chdir(folder), served(write_agent(folder, AGENT + ORDER, ACTIONS), "--now", NOW) as server:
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
    confirm(page, "Approve")
    expect(dialog.get_by_role("alert")).to_contain_text("Ada said 'reject")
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
    dialog = press(page, server, "D1", "Call a second time")
    expect(dialog.get_by_role("heading")).to_have_text("Make this call a second time?")
    server.http.post("/api/retry", json={"thing": "D1", "again": True}).raise_for_status()
    assert calls(server, "D1") == 2
    confirm(page, "Call a second time")
    expect(dialog).to_contain_text("nothing was recorded")
    assert calls(server, "D1") == 2
    confirm(page, "Call a second time")
    eventually(lambda: calls(server, "D1") == 3)
