"""`@action(batch=)`: one call for many desires."""

import time
from dataclasses import dataclass
from decimal import Decimal
from typing import NotRequired, TypedDict

import pydantic
import pytest

from bdi_engine import ActionFailed, Agent, DefinitionError, InputError, action
from bdi_engine.testing import ScriptedModel
from tests.acting.office import plan
from tests.acting.switchboard import BASICS
from tests.acting.test_reservations import DEBIT, FUNDS, PAY, WAIT
from tests.stories import NOW, short, statuses, tell, values, write_agent


class Payment(TypedDict):
    x: str
    amount: Decimal
    currency: NotRequired[str]


class Receipt(TypedDict):
    receipt: str


BOOK = f'{PAY} ; eng:assert ":Bank :balance ?rest . ?x :receipt ?receipt ; :entry [ :of ?x ]"'
CONTEXT = f'eng:context "{FUNDS} OPTIONAL {{ ?x :currency ?currency }}" ;'


class Bank:
    """Its action notes each batch as its things' names, and gives `answers` in turn, or else a receipt for each."""

    def __init__(self, folder, *tasks, more="", others="", model=None, **policy):
        self.batches, self.keys, self.answers = [], [], []

        @action(**{"batch": 3, **policy})
        def pay(items: list[Payment], idempotency_key: str) -> list[Receipt | ActionFailed] | None:
            self.batches.append("".join(short(item["x"]) for item in items))
            self.keys.append(idempotency_key)
            answer = self.answers.pop(0) if self.answers else [{"receipt": short(item["x"])} for item in items]
            if isinstance(answer, Exception):
                raise answer
            return answer

        file = write_agent(folder, BASICS + plan(":P", *(tasks or [BOOK]), more=CONTEXT + more) + others)
        actions = {"pay": pay, **({"check": lambda x: None} if "check" in str(tasks) else {})}
        self.open = lambda: Agent(file, store=folder / "store", now=NOW, actions=actions, model=model)

    def run(self, names="", more="", balance=None, **options):
        with self.open() as agent:
            if balance is not None or not agent.sources():
                tell(agent, f":Bank :balance {balance or 1000} .", source="bank")
            if names or more:
                bills = " ".join(f":{name} :state :Open ; :amount 10 ." for name in names)
                tell(agent, bills + more, source="bills", append=True)
            report = agent.run(**options)
            assert agent.validate().record_ok
            self.left, self.receipts = values(agent, ":Bank :balance ?x")[0], values(agent, "[] :receipt ?x")
            return report

    def say(self, verb, *arguments, **options):
        with self.open() as agent:
            return statuses(agent, *arguments) if verb == "statuses" else getattr(agent, verb)(*arguments, **options)


@pytest.mark.parametrize("concurrency", [None, 1, 4])
def test_they_go_together_in_their_order_up_to_the_size(tmp_path, concurrency):
    bank = Bank(tmp_path, concurrency=concurrency)
    report = bank.run("abcdefgh", ":h :urgency 1 .", balance=70)
    assert (sorted(bank.batches), bank.left, bank.receipts) == (["cde", "f", "hab"], 0, [*"abcdefh"])
    assert "3 calls made, for 7 items." in report.summary
    assert len(bank.say("query", "SELECT DISTINCT ?entry { [] :entry ?entry }")) == 7


def test_a_trace_names_the_batch_and_no_other_item(tmp_path):
    bank = Bank(tmp_path)
    bank.run(["first", "second"])
    story = str(bank.say("explain", "first"))
    assert f"an item of a batch of 2, whose key is {bank.keys[0]}" in story
    assert "second" not in story


def test_a_dry_run_calls_nothing(tmp_path):
    bank = Bank(tmp_path, batch_wait=999)
    assert ("2 calls would be made, for 4 items" in bank.run("abcd", dry_run=True).summary, bank.batches) == (True, [])


def test_each_item_has_its_own_answer_and_a_refused_one_joins_a_later_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.FIRST_RETRY_SECONDS", 0)
    bank = Bank(tmp_path, retries=1)
    bank.answers = [[ActionFailed("closed"), {"receipt": "b"}, ActionFailed("closed")], [ActionFailed("no"), None]]
    bank.run("abc")
    assert (bank.batches, bank.left, bank.say("statuses", ":a")) == (["abc", "ac"], 980, ["failed"])


@pytest.mark.parametrize("before", ['eng:call "check"', WAIT, "eng:subgoal :Sub"])
@pytest.mark.parametrize("concurrency", [None, 2])
def test_it_waits_for_those_that_are_on_their_way(tmp_path, before, concurrency):
    inner = ':Sub a bdi:Goal ; eng:forEach "?x" . ' + plan(":I", 'eng:assert "?x :seen true"', goal=":Sub")
    bank = Bank(tmp_path, before, BOOK, others=inner * ("Sub" in before), concurrency=concurrency)
    bank.run("abcde", " ".join(f":{name} :ok true ." for name in "abcde"))
    assert (sorted(bank.batches), bank.left) == (["abc", "de"], 950)


def test_judged_desires_go_together(tmp_path):
    bank = Bank(tmp_path, others=':Handle eng:guidance "Pay." .', model=ScriptedModel(lambda prompt: "P"))
    bank.run("ab")
    assert bank.batches == ["ab"]


def test_each_keeps_its_own_approval(tmp_path):
    bank = Bank(tmp_path, more="eng:needsApproval true ;")
    bank.run("abc")
    for name in "ac":
        bank.say("approve", name)
    bank.run()
    assert bank.batches == ["ac"]


@pytest.mark.parametrize("concurrency", [None, 2])
def test_a_batch_agrees_in_its_batch_by(tmp_path, concurrency):
    bank = Bank(tmp_path, batch_by="currency", concurrency=concurrency)
    bank.run("abcdefg", " ".join(f':{name} :currency "{"EUR" if name in "aceg" else "USD"}" .' for name in "abcdeg"))
    assert sorted(bank.batches) == ["ace", "bd", "f", "g"]


def test_a_batch_waits_across_restarts_unless_it_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda real=time.time: real() + ahead)
    bank, ahead = Bank(tmp_path, batch_wait=3600), 0
    bank.run("a")
    assert 'waits for the next batch of "pay"' in str(bank.say("status"))
    ahead = 3000
    bank.run("b")
    assert bank.batches == []
    ahead = 3601
    bank.run()
    bank.run("cdef")
    assert bank.batches == ["ab", "cde"]


@pytest.mark.parametrize("answer", [OSError("line dead"), [None], {"receipt": "R"}])
def test_doubt_covers_the_batch_and_is_resolved_by_item_or_at_once(tmp_path, answer):
    bank = Bank(tmp_path)
    bank.answers = [answer]
    bank.run("abc")
    assert f"bdi resolve {bank.keys[0]} --done" in str(bank.say("status"))
    bank.say("resolve", "b", done=False)
    assert "2 of the 3 items" in str(bank.say("resolve", bank.keys[0], done=True))
    bank.run()
    assert (bank.batches, bank.left, bank.say("statuses", ":b")) == (["abc"], 980, ["failed"])
    with pytest.raises(InputError, match="No item"):
        bank.say("resolve", bank.keys[0], done=True)


@pytest.mark.parametrize("resolved", [False, True])
def test_an_idempotent_batch_is_repeated_only_whole(tmp_path, monkeypatch, resolved):
    monkeypatch.setattr("bdi_engine.intentions.calls.BACKOFF_SECONDS", (0,))
    bank = Bank(tmp_path, idempotent=True)
    bank.answers = [OSError(), OSError()]
    bank.run("ab")
    if resolved:
        bank.say("resolve", "b", done=True)
    bank.run("c")
    assert bank.batches == ["ab", "ab", *["ab"] * (not resolved), "c"]
    assert (len(set(bank.keys[:-1])), bank.left) == (1, 980 if resolved else 970)


def test_a_restored_store_puts_no_item_into_another_batch(tmp_path):
    bank = Bank(tmp_path, idempotent=True)
    bank.run("z")
    bank.say("export", "backup.nq", what="all")
    bank.run("ab")
    (tmp_path / "store").rename("lost")
    with Agent(store=tmp_path / "store", now=NOW) as empty:
        empty.restore("backup.nq")
    bank.run("bc")
    assert (bank.batches, bank.say("statuses", ":b")) == (["z", "ab", "c"], ["in-doubt"])


@dataclass
class AsData:
    amount: Decimal
    note: str = "none"


class AsModel(pydantic.BaseModel):
    amount: Decimal = pydantic.Field(gt=0, alias="Amount")
    note: str = "none"


@pytest.mark.parametrize(("kind", "amounts"), [(AsData, [10, -1]), (AsModel, [10])])
def test_an_item_may_be_a_dataclass_or_a_model_which_fails_alone(tmp_path, kind, amounts):
    seen = []

    @action(batch=9)
    def pay(items: list[kind]):
        seen.extend((type(item), item.amount, item.note) for item in items)

    with Agent(
        write_agent(tmp_path, BASICS + plan(":P", f"{PAY} ; {DEBIT}", more=CONTEXT)), actions={"pay": pay}
    ) as agent:
        tell(agent, ":Bank :balance 99 . :a :state :Open ; :amount 10 . :b :state :Open ; :amount -1 .")
        agent.run()
    assert seen == [(kind, amount, "none") for amount in amounts]


ITEM = "from typing import TypedDict\nclass P(TypedDict):\n    x: str\n"


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("@action(batch=2)\ndef pay(x: str): ...", "takes one list"),
        ("@action(batch=2)\ndef pay(items: list[str]): ...", "takes one list"),
        (f"{ITEM}@action(batch=2, batch_by='y')\ndef pay(items: list[P]): ...", "batch_by names y"),
        (f"{ITEM}    iban: str\n@action(batch=2)\ndef pay(items: list[P]): ...", "iban"),
        (f"{ITEM}@action(batch=2)\ndef pay(items: list[P]) -> list[P]: ...", "receipt"),
        ("@action(batch_wait=1)\ndef pay(): ...", "batch must be"),
    ],
)
def test_mistakes_are_faults_of_the_definition(tmp_path, code, told):
    with pytest.raises(DefinitionError, match=told):
        Agent(write_agent(tmp_path, BASICS + plan(":P", BOOK, more=CONTEXT), code))


def test_a_plain_function_can_replace_it(tmp_path):
    seen, code = [], f"{ITEM}@action(batch=2)\ndef pay(items: list[P]): ..."
    with Agent(
        write_agent(tmp_path, BASICS + plan(":P", PAY), code), actions={"pay": lambda items: seen.append(items)}
    ) as agent:
        tell(agent, ":a :state :Open . :b :state :Open .")
        agent.run()
    assert [[short(item["x"]) for item in items] for items in seen] == [["a", "b"]]
