"""A blank node that was acted on is followed from load to load, and a person is asked about a look-alike."""

import random
from pathlib import Path

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan
from tests.cli.calling import bdi, refused
from tests.server.serving import eventually, served
from tests.stories import NOW, PREFIXES

PAY = plan(":Pay", 'eng:call "pay" ; eng:assert "?x :state :Paid"', more='eng:context "?x :amount ?amount" ;')
KEY = ":Invoice owl:hasKey ( :number ) . "


def invoice(number, amount, more="", state=":Open"):
    return f'[ a :Invoice ; :number "I{number}" ; :amount {amount} ; :state {state} ; {more} ]'


def batch(day, *invoices, name="[]"):
    return f'{name} :exported "2026-05-{day}" ; :invoice {", ".join(invoices)} .'


ONE, TWO = invoice(1, 10), invoice(2, 20)


@pytest.mark.parametrize(
    "later",
    [
        batch(16, TWO, ONE),
        f"{ONE} . {TWO} .",
        f"[] :page [ :invoices ( {TWO} {ONE} ) ] .",
        batch(16, ONE, TWO, name=":export16"),
        batch(16, invoice(1, "10.00"), invoice(2, "2e1")),
        batch(16, invoice(1, 10, state=":Paid"), TWO),
    ],
)
@pytest.mark.parametrize("name", ["[]", ":export15"])
def test_what_changes_around_it_repeats_nothing(tmp_path, name, later):
    office = Office(tmp_path, PAY)
    office.run(batch(15, ONE, TWO, name=name))
    office.run(later, same=True if ":Paid" in later and name != "[]" else None)
    office.run(later + invoice(3, 30) + " .")
    assert len(office.calls) == 3
    assert office.values("?i :state :Paid ; :number ?x") == ["I1", "I2", "I3"]


@pytest.mark.parametrize("options", [{}, {"append": True}, {"source": "copy"}])
def test_it_is_known_after_an_absence_in_an_addition_and_from_another_source(tmp_path, options):
    office = Office(tmp_path, PAY)
    office.run(batch(15, ONE))
    office.run(batch(16, TWO), **options)
    office.run(batch(17, ONE, TWO), **options)
    assert len(office.calls) == 2


def test_it_is_known_after_its_source_was_erased(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(batch(15, ONE))
    office.run(batch(16, ONE))
    office.say("forget", "world", erase=True)
    office.run(batch(17, ONE))
    assert len(office.calls) == 1


def test_a_waiting_intention_goes_on(tmp_path):
    wait = 'eng:waitFor ":bank :is :open . ?account :iban ?iban" ; eng:call "pay"'
    book = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
    office = Office(tmp_path, plan(":Pay", book, wait, more='eng:context "?x :account ?account" ;'))
    said = invoice(1, 10, ":account [ :iban :Ours ]")
    office.run(batch(15, said))
    office.run(batch(16, said))
    office.run(batch(17, said) + ":bank :is :open .")
    assert [call.split()[0] for call in office.calls] == ["book", "pay"]


@pytest.mark.parametrize(
    "changed",
    [invoice(1, 12), invoice(1, 10, state=":Overdue"), invoice(1, 12, ":note 'corrected'"), invoice("-1", 10)],
)
@pytest.mark.parametrize("same", [True, False])
def test_a_person_is_asked_about_a_look_alike(tmp_path, changed, same):
    office = Office(tmp_path, PAY)
    office.run(batch(15, ONE, TWO))
    with pytest.raises(InputError, match=r'(?s)was \[.*amount 10 ; number "I1".*now \[.*--same.*--another'):
        office.run(batch(16, changed, TWO))
    assert office.values("?b :exported ?x") == ["2026-05-15"]
    office.run(batch(16, changed, TWO), same=same)
    office.run(batch(17, changed, TWO))
    assert len(office.calls) == 2 + (not same and ":Open" in changed)


def test_an_equal_part_of_another_thing_is_not_taken_for_the_same(tmp_path):
    office = Office(tmp_path, PAY)
    part = ":part [ :amount 10 ; :state :Open ] ."
    office.run(f":a {part}")
    office.run(f":a {part} :b {part}")
    with pytest.raises(InputError, match=r"(?s)of :a.*of :c"):
        office.run(f":b {part} :c {part}")
    office.run(f":b {part} :c {part}", same=False)
    assert len(office.calls) == 3


def test_nobody_is_asked_about_what_was_never_acted_on(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(batch(15, invoice(1, 10, state=":Draft")))
    office.run(batch(15, ONE))
    assert len(office.calls) == 1


@pytest.mark.parametrize("in_data", [False, True])
def test_a_key_settles_it_both_ways(tmp_path, in_data):
    office = Office(tmp_path, PAY + KEY * (not in_data))
    office.run(KEY * in_data + batch(15, ONE))
    office.run(KEY * in_data + batch(16, invoice(1, 12, ":note 'corrected'")))
    assert office.values("?i :state :Paid ; :amount ?x") == [12]
    office.run(KEY * in_data + batch(17, invoice(2, 12, ":note 'corrected'"), invoice(2, 12, ":note 'twice'")))
    office.run(KEY * in_data + batch(18, invoice(1, 14)))
    assert len(office.calls) == 2


def test_a_source_that_drops_some_and_lists_new_ones_is_never_questioned(tmp_path):
    office, chance, listed = Office(tmp_path, PAY), random.Random(1), []
    for day in range(10, 20):
        new = [invoice(number, number * 7, ":supplier :Acme") for number in range(day * 3, day * 3 + 3)]
        listed = chance.sample(listed, len(listed) // 2) + new
        office.run(batch(day, *chance.sample(listed, len(listed))))
    assert len(office.calls) == len(set(office.calls)) == 30


def test_a_watched_file_waits_for_the_answer_of_a_command(tmp_path):
    office, file = Office(tmp_path, PAY), Path("batch.ttl")
    file.write_text(PREFIXES + batch(15, ONE))
    with served(office.file, "--now", NOW, "--watch", file, "--settle", "0.1") as server:
        eventually(lambda: office.calls)
        file.write_text(PREFIXES + batch(16, invoice(1, 12), TWO))
        eventually(lambda: "--same" in server.log)
        assert "--another" in refused("load", file)
        bdi("load", file, "--same")
        eventually(lambda: server.values("?i :state :Paid ; :amount ?x") == ["12", "20"])
        assert server.tell(batch(17, invoice(1, 14)), "batch.ttl").status_code == 400
        assert server.tell(batch(17, invoice(1, 14)), "batch.ttl", same=True).status_code == 200
    assert len(office.calls) == 2


def test_a_numbered_node_is_known_in_an_export_of_another_name(tmp_path):
    office = Office(tmp_path, PAY)
    for day in (15, 16):
        office.run(batch(day, "[ :id 1 ; :amount 10 ; :state :Open ]"), source=f"export {day}")
    assert len(office.calls) == 1


def test_equal_lines_of_two_orders_are_two(tmp_path):
    office = Office(tmp_path, PAY)
    for number in (1, 2):
        office.run(f'[] :number "O-{number}" ; :line [ :item "A-4" ; :amount 10 ; :state :Open ] .', append=True)
    assert len(office.calls) == 2
