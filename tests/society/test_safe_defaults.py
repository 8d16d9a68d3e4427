"""One sender does not overwrite another, and a renamed member does not act again."""

from pathlib import Path

import pytest

from bdi_engine.errors import InputError
from tests.cli.calling import AT_NOW, bdi
from tests.society.village import believed, found, give, once, status, village

TELLS = once(
    'eng:to :Buyer ; eng:tell "?about :price ?price"',
    when="?thing :says ?x",
    context="?thing :about ?about ; :says ?price",
)
CHANNEL = ':price a owl:FunctionalProperty . :Offers a eng:Channel ; eng:hears "?x :price ?price" ; eng:from '


def says(society, name, about, price):
    give(society, name, f":job{price} :about {about} ; :says {price} .")
    society.run()
    return believed(society, "Buyer", f"{about} :price ?x")


@pytest.mark.parametrize("senders", [":Ann, :Bob", "eng:Anyone"])
def test_a_sender_changes_its_own_value_and_not_that_of_another(senders):
    society = found(Ann=TELLS, Bob=TELLS, Buyer=f"{CHANNEL} {senders} .")
    give(society, "Buyer", ":offer :price 1 .")
    assert says(society, "Ann", ":offer", 10) == [10]
    assert says(society, "Bob", ":offer", 99) == [10]
    assert "would replace a value of another sender" in " ".join(status(society, "Buyer").split())
    assert says(society, "Ann", ":offer", 11) == [11]


def test_nor_what_is_on_file_about_another():
    society = found(Ann=TELLS, Bob=TELLS, Buyer=f"{CHANNEL} :Ann, :Bob .")
    give(society, "Buyer", ":Ann :price 1 .")
    assert [says(society, name, ":Ann", price) for name, price in (("Bob", 2), ("Ann", 3))] == [[1], [3]]


@pytest.mark.parametrize(
    "rest",
    [
        ':Ann, :Bob ; eng:provided "FILTER(?price > 0)" .',
        ':Ann . :Others a eng:Channel ; eng:from :Bob ; eng:hears "?x :price ?price" .',
    ],
    ids=["a condition", "a channel each"],
)
def test_unless_the_agent_file_says_so(rest):
    society = found(Ann=TELLS, Bob=TELLS, Buyer=CHANNEL + rest)
    assert [says(society, name, ":offer", price) for name, price in (("Ann", 10), ("Bob", 99))] == [[10], [99]]


def test_a_renamed_member_does_not_make_its_calls_again():
    actions = "@action\ndef pay(thing):\n    with open('paid', 'a') as paid: print(thing, file=paid)"
    Path("jobs.ttl").write_text("<https://example.org/j> a <https://example.org/Job> .", encoding="utf-8")
    found("; eng:loads <jobs.ttl>", {"Clerk": actions}, Clerk=once('eng:call "pay"')).run()
    file = Path("society.ttl")
    file.write_text(file.read_text(encoding="utf-8").replace(":Clerk ", ":Payer "), encoding="utf-8")
    with pytest.raises(InputError, match="Payer has no store yet, and Clerk, which has made calls"):
        village().run()
    assert len(Path("paid").read_text(encoding="utf-8").split()) == 1
    Path("stores/Clerk.calls").rename("Clerk.calls")
    assert village().run().members["Payer"].calls == 1


def test_a_refused_version_exits_with_2_if_no_member_could_act():
    Path("jobs.ttl").write_text("<https://example.org/j> a <https://example.org/Job> .", encoding="utf-8")
    found("; eng:loads <jobs.ttl>", {"Clerk": "@action\ndef pay(thing): pass"}, Clerk=once('eng:call "pay"')).run()
    file = Path("Clerk/agent.ttl")
    file.write_text(file.read_text(encoding="utf-8").replace(":Do ", ":Pay "), encoding="utf-8")
    report = bdi("society", "society.ttl", *AT_NOW, expect=2).out
    assert "eng:formerly" in report
    assert "--store stores/Clerk" in report
