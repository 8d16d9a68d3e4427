"""Two goals whose plans need the same booking."""

from tests.acting.office import Office, plan

USE = 'eng:subgoal :Sub ; eng:undo [ eng:call "unbook" ]'
BOOK, PAY, SHIP = (f'eng:call "{name}"' for name in ("book", "pay", "ship"))
READY = 'eng:waitFor "?x :ready true"'
OPEN, OTHER = ":a :state :Open .", ":a :other true ."


def office_with(folder, sub, handle, other, more=""):
    goals = ':Sub a bdi:Goal ; eng:forEach "?x" . :Other a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :other true" .'
    plans = plan(":S", *sub, goal=":Sub") + plan(":H", *handle) + plan(":O", *other, goal=":Other")
    return Office(folder, goals + plans + more)


def test_a_booking_is_not_undone_under_a_desire_that_was_waiting_for_it(tmp_path):
    office = office_with(tmp_path, [READY, BOOK], [USE, PAY], [USE, SHIP])
    office.fail(pay=["refuse"])
    office.run(OPEN + OTHER)
    office.run(":a :ready true .", source="yard")
    assert office.calls == ["book a", "pay a", "ship a"]


def test_a_desire_waits_for_an_undo_in_doubt_and_then_books_anew(tmp_path):
    office = office_with(tmp_path, [BOOK], [USE, PAY], [USE, SHIP])
    office.fail(pay=["refuse"], unbook=["break"])
    office.run(OPEN)
    office.run(OPEN + OTHER)
    office.say("resolve", "a", done=True)
    office.run()
    assert office.calls == ["book a", "pay a", "unbook a", "book a", "ship a"]


def test_a_retried_undo_leaves_a_booking_that_another_has_come_to_rely_on(tmp_path):
    office = office_with(tmp_path, [BOOK], [USE, READY], [USE, READY])
    office.fail(unbook=["refuse"])
    for world in (OPEN, "", OTHER):
        office.run(world)
    office.say("retry", "a")
    office.run()
    assert office.calls == ["book a", "unbook a"]
    office.run("")
    assert office.calls == ["book a", "unbook a", "unbook a"]


def test_a_desire_with_no_undo_lets_go_too(tmp_path):
    office = office_with(tmp_path, [BOOK], [USE, READY], ["eng:subgoal :Sub", READY])
    for world in (OPEN + OTHER, OPEN, ""):
        office.run(world)
    assert office.calls == ["book a", "unbook a"]


def test_a_booking_that_was_in_doubt_when_its_desire_was_dropped_is_undone(tmp_path):
    office = office_with(tmp_path, [BOOK], [USE, PAY], [SHIP])
    office.fail(book=["break"])
    office.run(OPEN)
    office.run("")
    office.say("resolve", "a", done=True)
    office.run()
    assert office.calls == ["book a", "unbook a"]


def test_a_subgoal_that_one_desire_gives_up_goes_on_for_another_that_joins_it(tmp_path):
    office = office_with(tmp_path, [BOOK, PAY], [USE], [USE, SHIP])
    office.fail(book=["break"])
    for world in (OPEN, "", OTHER):
        office.run(world)
    office.say("resolve", "a", done=True)
    assert office.run().ok
    assert office.calls == ["book a", "pay a", "ship a"]


def test_a_goal_that_is_wanted_in_its_own_right_is_not_undone_by_a_task_that_used_it(tmp_path):
    office = office_with(tmp_path, [BOOK], [USE, PAY], [SHIP], ':Sub eng:when "?x a :Guest" .')
    office.fail(pay=["refuse"])
    office.run(":a a :Guest .")
    office.run(":a a :Guest ." + OPEN)
    assert office.calls == ["book a", "pay a"]


def test_a_retry_is_not_overtaken_by_a_repeat(tmp_path):
    office = Office(tmp_path, ":Handle eng:repeats true ." + plan(":H", BOOK, PAY))
    office.fail(pay=["refuse"])
    office.run(OPEN)
    office.load("")
    office.load(OPEN)
    office.say("retry", "a")
    office.run()
    assert office.calls == ["book a", "pay a", "pay a"]
