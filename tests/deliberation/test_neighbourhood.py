"""Finding the things near another, and the index that spares reading them all."""

import random
import re

import pytest

from bdi_engine import Agent
from bdi_engine.attention.neighbourhood import NeighbourSearch
from bdi_engine.attention.topic import Topic
from bdi_engine.attention.watch_keys import affected_keys
from bdi_engine.beliefs.hub_index import HUB_SIZE, Kind, profiles_of
from bdi_engine.journal.database import Database
from bdi_engine.rdf.terms import RDF, Namespace, local_name
from tests.stories import NOW, make_agent, tell

EX = Namespace("https://example.org/")
JUDGE = ':G a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :status :Disputed" ; eng:guidance "Judge." . '
JUDGE += ':P a bdi:Plan ; bdi:addresses :G ; eng:tasks ( [ eng:assert "?x :done true" ] ) .'
MEMO = ':memo a :Memo ; :supplier :acme ; :text "Mind." .'


def invoices(numbers, status=":Paid"):
    return "".join(f":i{n} a :Invoice ; :supplier :acme ; :amount {n} ; :status {status} .\n" for n in numbers)


def search(agent):
    return NeighbourSearch(agent._mind.beliefs.hub_index, Topic(), agent.now)


def around(agent, thing):
    with agent._mind.reading():
        return search(agent).around([thing])


def near(agent, thing=EX.i7):
    return [local_name(one.thing) for one in around(agent, thing).neighbours]


@pytest.fixture
def agent(tmp_path):
    with make_agent(tmp_path, JUDGE) as agent:
        yield agent


def test_it_reaches_three_links_in_either_direction_and_not_through_literals(agent):
    tell(agent, ':a :p :b . :c :r :b ; :s :f . :f :t :far . :d :p :a ; :q :e . :a :size "5" . :twin :size "5" .')
    assert (sorted(near(agent, EX.a)), around(agent, EX.a).cut) == (list("abcdef"), False)


def test_one_memo_is_found_among_any_number_of_invoices_at_the_same_cost(tmp_path, monkeypatch):
    """Each look is the first of a new process, and all that comes out of the store is counted."""
    select, reads = Database.select, []

    def counting(*arguments):
        for row in select(*arguments):
            reads[-1] += 1
            yield row

    for count in (300, 3000):
        with make_agent(tmp_path, JUDGE, store=tmp_path / str(count)) as agent:
            tell(agent, invoices(range(count // 2)) + MEMO + invoices(range(count // 2, count)))
        with make_agent(tmp_path, JUDGE, store=tmp_path / str(count)) as agent, monkeypatch.context() as patch:
            agent.sources()
            reads.append(0)
            patch.setattr(Database, "select", counting)
            found = around(agent, EX.i7)
        assert {one.thing for one in found.neighbours[:2]} == {EX.i7, EX.memo}
        assert max(group.profile.size for group in found.groups) == count
    assert 0 < reads[1] < 1.2 * reads[0] < 300


@pytest.mark.parametrize(("reach", "earlier", "later", "is_found"), [
    (320, 0, 18, True), (64, 0, 40, True), (64, 80, 2, True), (64, 0, 80, False),
])  # fmt: skip
def test_a_hub_is_searched_for_a_common_word_as_far_as_the_reach(agent, monkeypatch, reach, earlier, later, is_found):
    monkeypatch.setattr("bdi_engine.attention.searching._REACH", reach)
    tell(agent, "".join(f':early{n} :text "Leak" .' for n in range(earlier)), "early")
    sites = "".join(f":i{n} :site :Yard{n} ." for n in range(400))
    tell(agent, invoices(range(400)) + sites.replace("Yard200", "Leak") + ":acme a :Supplier .")
    tell(agent, "".join(f':late{n} :text "Leak" .' for n in range(later)), "late")
    with agent._mind.reading():
        found = NeighbourSearch(agent._mind.beliefs.hub_index, Topic(["leak"]), agent.now).around([EX.i7])
    assert (EX.i200 in [one.thing for one in found.neighbours]) == is_found


def test_a_world_that_was_loaded_before_there_was_an_agent_is_indexed_too(tmp_path):
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        tell(agent, MEMO + invoices(range(200)))
        assert "crowd" not in agent.export(what="all")
    with make_agent(tmp_path, JUDGE, store=tmp_path / "store") as agent:
        agent.run()
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        tell(agent, ":i99 :held true .", "later")
        assert {"memo", "i99"} <= set(near(agent))


def test_what_was_common_and_has_become_rare_stands_out_again(agent):
    tell(agent, invoices(range(100)) + invoices(range(100, 200), ":Open"))
    assert "i150" not in near(agent)
    tell(agent, invoices(set(range(200)) - {150}) + invoices([150], ":Open"))
    assert "i150" in near(agent)


def test_the_latest_readings_are_found_by_their_own_times_whatever_the_order_of_the_file(agent):
    days = random.Random(1).sample(range(1000, 1300), 300)
    tell(agent, "".join(f':r{n} :of :sensor ; :at "{n}-01-01T00:00:00Z"^^xsd:dateTime .' for n in days))
    assert near(agent, EX.sensor)[:2] == ["sensor", "r1299"]


def test_a_date_that_comes_later_makes_a_thing_the_latest_until_it_is_erased(agent):
    tell(agent, "".join(f':r{n} :of :sensor ; :at "2020-01-01"^^xsd:date .' for n in range(100)))
    tell(agent, ':r99 :at "2028-01-01"^^xsd:date . :r50 :at "2027-01-01"^^xsd:date .', "later")
    assert set(near(agent, EX.sensor)[:3]) == {"sensor", "r99", "r50"}
    seconds = "1830297600"  # 2028, as the index has it
    assert seconds in agent.export(what="all")
    agent.forget("later", erase=True)
    assert seconds not in agent.export(what="all")


def test_the_least_common_of_many_common_values_does_not_stand_out(agent):
    writers = [writer for writer in range(8) for _ in range(5 if writer else 4)]
    tell(agent, "".join(f":n{n} a :Note ; :on :desk ; :by :w{writer} ." for n, writer in enumerate(writers)))
    notes = [one for one in around(agent, EX.desk).neighbours if EX.by in one.look]
    assert (len(notes), max(odd for one in notes for odd in (0, *one.oddities.values()))) == (39, 0)


def test_a_stock_phrase_is_less_relevant_than_other_prose(agent):
    texts = [*["Asked for a new receipt"] * 20, "Slipped beside the loading ramp"]
    tell(agent, "".join(f':n{n} a :Note ; :on :desk ; :text "{text}" .' for n, text in enumerate(texts)))
    relevance = {one.thing: one.relevance for one in around(agent, EX.desk).neighbours}
    assert relevance[EX.n0] < relevance[EX.n20]


def counts(hub):
    return {
        (classes, predicate): (profile.size, column.having.count, column.lacking.count)
        for classes, profile in hub.items()
        for predicate, column in profile.columns.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_index_says_what_reading_every_member_would(agent, seed):
    dice, world = random.Random(seed), {}
    kinds = [Kind(EX.acme, EX.supplier, True), Kind(EX.box, EX.holds, False)]
    crowded = 0
    for _ in range(25):
        share = dice.choice([0.03, 0.5, 1])
        for n in dice.sample(range(150), dice.choice([1, 5, 40, 150])):
            extra = dice.choices(["", "; :flag true", "; a :Memo", "; :note [ :on 1 ]"], [50, 1, 3, 1])[0]
            status = dice.choices(["Paid", "Open", "Void"], [20, 20 * share, 1])[0]
            linked = f":i{n} :supplier :acme . :box :holds :i{n} ." if dice.random() < share else ""
            world[n] = f":i{n} :status :{status} {extra} . {linked}"
        tell(agent, "\n".join(world.values()))
        with agent._mind.reading():
            hub_index = agent._mind.beliefs.hub_index
            members = list(agent._mind.record.world.subjects(EX.supplier, EX.acme))
            read = profiles_of(hub_index.looks(members))
            for kind in kinds:
                if not (hub := hub_index.hub(kind)):
                    assert len(members) <= HUB_SIZE
                    continue
                crowded += 1
                assert counts(hub) == counts(read)
                assert sorted(hub_index.having([kind.token], 1000)) == sorted(members)
            memos = list(agent._mind.record.world.subjects(RDF.type, EX.Memo))
            assert sum(one.size for one in (hub_index.hub(Kind(EX.Memo, RDF.type, True)) or {}).values()) == len(memos)
    assert crowded


@pytest.mark.parametrize(
    ("news", "matters"),
    [
        (invoices([900]).replace("amount 900", "amount 90"), False),
        (":other :concerns :globex .", False),
        (MEMO, True),
        (":other :concerns :acme .", True),
        (":i99 :held true .", True),
        (":acme :blocked true .", True),
        (":note :about :i7 .", True),
    ],
)
def test_only_a_change_that_could_alter_a_look_stirs_what_it_watched(agent, news, matters):
    tell(agent, invoices(range(200)))
    mind = agent._mind
    with mind.reading():
        surroundings, before = search(agent), set(mind.record.world.match(None, None, None))
        surroundings.around([EX.i7])
    tell(agent, news, "news")
    with mind.reading():
        changed = set(mind.record.world.match(None, None, None)) - before
        stirred = affected_keys(mind.beliefs.hub_index, changed, agent.now.timestamp())
    assert bool(stirred & surroundings.watched) == matters


def test_a_crowd_that_has_gone_hides_nothing(agent):
    tell(agent, "".join(f":i7 :line :l{n} ." for n in range(100)))
    tell(agent, ":i7 :line :l1 .")
    tell(agent, ":i7 :order :o1 .", "later")
    assert near(agent)[0] == "i7"
    assert sorted(near(agent)) == ["i7", "l1", "o1"]


def test_the_index_survives_a_restore_and_keeps_nothing_of_an_erased_source(agent, tmp_path):
    tell(agent, invoices(range(100)) + MEMO)
    tell(agent, ':whisper a :Rumour ; :supplier :acme ; :hearsay "x" . :i50 :status :Suspect .', "gossip")
    assert {"whisper", "i50"} <= set(near(agent))
    agent.forget("gossip", erase=True)
    agent.export(tmp_path / "backup.trig", what="all")
    assert not re.search("whisper|Rumour|hearsay|Suspect", (tmp_path / "backup.trig").read_text())
    with Agent(now=NOW) as restored:
        restored.restore(tmp_path / "backup.trig")
        assert near(restored) == near(agent)
        assert "memo" in near(restored)
        assert "i50" not in near(restored)


def test_erasing_a_source_that_says_false_hides_no_other_link_of_a_crowded_thing(agent):
    tell(agent, invoices(range(100)) + ":complaint :against :acme .")
    assert "complaint" in (before := near(agent))
    tell(agent, ":Zoe :married false .", "private")
    agent.forget("private", erase=True)
    assert near(agent) == before


def test_a_few_memos_that_replace_many_are_all_found(agent):
    tell(agent, invoices(range(100)))
    for numbers in (range(30), range(30, 35)):
        tell(agent, "".join(MEMO.replace(":memo", f":memo{n}") for n in numbers), "mail")
    assert {f"memo{n}" for n in range(30, 35)} <= set(near(agent))
