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
    office.run(later)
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
    [invoice(1, 12), invoice(1, 12, ":note 'corrected'"), invoice("-1", 10)],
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
    assert len(office.calls) == 2 + (not same)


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


@pytest.mark.parametrize("options", [{}, {"append": True}, {"source": "corrections"}])
@pytest.mark.parametrize("same", [True, False])
def test_a_correction_is_questioned_whenever_and_wherever_it_comes(tmp_path, options, same):
    office = Office(tmp_path, PAY + ":amount a owl:FunctionalProperty .")
    office.run(batch(15, ONE, name=":first"))
    office.run(batch(16, TWO), **options)
    corrected = batch(17, TWO, invoice("-001", 12, ":note 'corrected'"), name=":second")
    with pytest.raises(InputError, match=r'(?s)was .*now \[.*"I-001".*--same'):
        office.run(corrected, **options)
    office.run(corrected, same=same, **options)
    office.run(corrected.replace("05-17", "05-18"), **options)
    assert len(office.calls) == 3 - same


def test_a_node_without_a_number_is_questioned_if_half_of_it_stays(tmp_path):
    office, said = Office(tmp_path, PAY), "[ :state :Open ; :to :Acme ; :for '{}' ; :amount {} ; :due '2026-06-0{}' ] ."
    office.run(said.format("paper", 10, 1))
    with pytest.raises(InputError, match="--same"):
        office.run(said.format("paper", 12, 2))
    office.run(said.format("ink", 12, 2))
    assert len(office.calls) == 2


@pytest.mark.parametrize("options", [{}, {"append": True}])
def test_daily_exports_to_one_account_are_never_questioned(tmp_path, options):
    office = Office(tmp_path, PAY)
    for day in range(10, 14):
        listed = [invoice(day, 10, f":iban 'DE02' ; :day {day}")]
        listed += [invoice(day - 1, 10, f":iban 'DE02' ; :day {day - 1} ; :paid {day}", ":Settled")] * (day % 2)
        office.run(batch(day, *listed, name="[]" if options else f":export{day}"), **options)
    assert len(office.calls) == 4


def test_a_payment_that_quotes_a_number_is_not_the_invoice(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(batch(15, ONE))
    office.run('[ a :Payment ; :number "I1" ; :amount 10 ] . [ :number "I2" ] .', source="bank")
    assert office.values("?p a :Payment ; :number ?x FILTER NOT EXISTS { ?p :state ?any }") == ["I1"]


def test_giving_it_an_iri_is_refused(tmp_path):
    office, named = Office(tmp_path, PAY), f":one {ONE[1:-1]} ."
    office.run(batch(15, ONE))
    with pytest.raises(InputError, match=r"gives the IRI :one .*(?s:.*)--another"):
        office.run(named)
    office.run(named, same=False)
    assert len(office.calls) == 2


def test_one_answer_holds_for_a_crowd_of_look_alikes(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(batch(15, *(invoice(number, 10) for number in range(100, 130))))
    office.run(batch(16, *(invoice(number, 10) for number in range(200, 230))), same=True)
    assert len(office.calls) == 30
