"""Makes `stores-VERSION.tar.xz`: stores of format 1, their backups, and what that version answered about them.

Run it by its path, with the version that is to make them, in an environment that has all extras:

    git archive 9e54c5e | tar -x -C OLD      # 0.1.0; commit b87b550 is 0.2.0
    PYTHONPATH=OLD python tests/upgrade/make_stores.py

It uses only the API that both versions have. Each site is a folder with agent files, stores and a list of calls.
"""

import json
import lzma
import os
import shutil
import tarfile
import tomllib
from contextlib import closing, suppress
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

import bdi_engine
from bdi_engine import Agent
from bdi_engine.society import Society
from bdi_engine.testing import ScriptedModel

HERE = Path(__file__).absolute().parent
START, LATER, END = "2026-05-15T09:00:00Z", "2026-05-16T09:00:00Z", "2026-05-17T09:00:00Z"
STORES = ("office/store", "desk/store", "books/store", "village/stores/Buyer", "village/stores/Seller")
PREFIXES = """\
@prefix : <https://example.org/> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
ACTIONS = """\
import json
from pathlib import Path

from bdi_engine import ActionFailed, action

HERE = Path(__file__).parent

def make(name, idempotent=False):
    def function(x: str, idempotency_key: str, street: str = ""):
        call = f"{name} {x.rpartition('/')[2]} {street}".strip()
        with open(HERE / "calls.jsonl", "a") as calls:
            print(json.dumps([call, idempotency_key]), file=calls)
        if fault := json.loads((HERE / "faults.json").read_text()).get(call):
            raise {"refuse": ActionFailed("no"), "break": ConnectionError("dead"), "stop": KeyboardInterrupt()}[fault]
        return {"receipt": "R-1"}
    return action(function, idempotent=True) if idempotent else action(function)

pay, book, unbook, ship, pack, sign, label = map(make, ["pay", "book", "unbook", "ship", "pack", "sign", "label"])
sync = make("sync", idempotent=True)
"""


class Site:
    """A folder of agents whose actions write down each call. Every step opens the store anew."""

    def __init__(self, folder, now=END):
        self.folder, self.now, self.model = folder, now, None
        self._earlier = len(self.log)

    def write(self, name, turtle):
        (self.folder / name).write_text(PREFIXES + turtle, encoding="utf-8")
        return self.folder / name

    def define(self, turtle, name="Agent"):
        self.write(f"{name.lower()}.ttl", f":{name} a bdi:Agent ; eng:actions <actions.py> .\n{turtle}")

    def fail(self, faults):
        """From now on, each of these calls will `refuse`, `break` or `stop` the process."""
        (self.folder / "faults.json").write_text(json.dumps(faults), encoding="utf-8")

    def open(self):
        return Agent(self.folder / "agent.ttl", store=self.folder / "store", now=self.now, model=self.model)

    def society(self):
        return Society(self.folder / "society.ttl", now=self.now)

    @property
    def log(self):
        """Every call that was ever made here, with its key."""
        return [tuple(json.loads(line)) for line in (self.folder / "calls.jsonl").read_bytes().splitlines()]

    @property
    def new_calls(self):
        return sorted(call for call, _ in self.log[self._earlier :])


def new_site(folder):
    folder.mkdir()
    (folder / "actions.py").write_text(ACTIONS, encoding="utf-8")
    (folder / "calls.jsonl").touch()
    site = Site(folder, START)
    site.fail({})
    return site


def tell(agent, turtle, source, **options):
    return agent.load(text=PREFIXES + turtle, source=source, **options)


def goal(name, when, more=""):
    return f'{name} a bdi:Goal ; eng:forEach "?x" ; {more} eng:when """{when}""" .\n'


def plan(name, goal, *tasks, more=""):
    return f"{name} a bdi:Plan ; bdi:addresses {goal} ; {more} eng:tasks ( {' '.join(f'[ {t} ]' for t in tasks)} ) .\n"


def job(name, when, *tasks, more=""):
    """A goal with one plan."""
    return goal(name, when, more) + plan(f"{name}Plan", name, *tasks)


def functional(*names):
    return "".join(f"{name} a owl:FunctionalProperty .\n" for name in names)


PAY = 'eng:call "pay" ; eng:assert "?x :state :Paid"'
BOOK = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
SHIP = 'eng:call "ship"'


# The office: intentions paused in every way, a person's answers, timers, rules and versions.

LARGE = "?x :amount ?a FILTER(?a >= 100) OPTIONAL { ?x :street ?street }"
RENT = 'eng:subgoal :Rent ; eng:undo [ eng:waitFor "?x :swept true" ; eng:call "unbook" ]'
OFFICE = (
    functional(":state", ":amount", ":level", ":cash", ":street")
    + goal(":Pay", "?x :state :Open")
    + plan(":Small", ":Pay", PAY, more='eng:context "?x :amount ?a FILTER(?a < 100)" ;')
    + plan(":Large", ":Pay", PAY, more=f'eng:needsApproval true ; eng:context "{LARGE}" ;')
    + job(":Order", "?x a :Order", BOOK, 'eng:waitFor "?x :ready true" ; eng:timeout "P7D"^^xsd:duration', SHIP)
    + job(":Export", "?x a :Export", BOOK, f"eng:needsApproval true ; {SHIP}")
    + job(":Trip", "?x a :Trip", BOOK, "eng:subgoal :Visa", SHIP)
    + ':Visa a bdi:Goal ; eng:forEach "?x" .'
    + plan(":VisaPlan", ":Visa", 'eng:waitFor "?x :consul ?c . ?c :open true" ; eng:call "sign"')
    + job(
        ":Loan",
        "?x a :Loan",
        BOOK,
        'eng:call "pack" ; eng:undo [ eng:waitFor "?x :returned true" ; eng:call "sign" ]',
        SHIP,
    )
    + job(":Party", "?x a :Hall", RENT, 'eng:requires "?x :permit true"')
    + job(":Lecture", "?x :lecture true", RENT, SHIP)
    + ':Rent a bdi:Goal ; eng:forEach "?x" .'
    + plan(":RentPlan", ":Rent", 'eng:call "book"')
    + goal(":Tip", "?x :tip ?t")
    + plan(
        ":FromTill",
        ":Tip",
        'eng:call "pay" ; eng:assert ":till :cash ?rest"',
        more='eng:context "?x :tip ?t . :till :cash ?c BIND(?c - ?t AS ?rest)" ;',
    )
    + job(":Sync", "?x a :Mirror", 'eng:call "sync"')
    + job(":Refill", "?x :level :Low", 'eng:call "pack"', more="eng:repeats true ;")
    + job(":Remind", "?x :due ?due FILTER(?due <= NOW())", SHIP, more='eng:deadline "?due" ; eng:urgency 0.9 ;')
    + job(":Greet", "?x :openUntil ?end FILTER(NOW() < ?end)", 'eng:call "sign"', more="eng:repeats true ;")
    + job(":Note", ":diary :day ?x", SHIP)
    + job(":Confirm", "?x a :Wish", 'eng:call "book"', more='eng:achieved "?x :granted true" ;')
    + job(":Lift", "?x a :Heavy", 'eng:call "pack"')
    + job(":Toss", "?x a :Crate FILTER NOT EXISTS { ?x a :Heavy }", SHIP)
    + ':Weigh a eng:Rule ; eng:when "?x :weight ?w FILTER(?w > 10)" ; eng:then "?x a :Heavy" .'
    + ":Rush rdfs:subClassOf :Order .\n"
    + goal(":Choose", "?x a :Choice", 'eng:guidance "Take the better way." ;')
    + plan(":ByAir", ":Choose", SHIP)
    + plan(":BySea", ":Choose", 'eng:call "pack"')
)
OFFICE_WORLD = """
    :paid :state :Open ; :amount 2.50 .  :doubted :state :Open ; :amount 1 .  :resolved :state :Open ; :amount 4 .
    :failed :state :Open ; :amount 5 .  :retried :state :Open ; :amount 6 .  :overtaken :state :Open ; :amount 7 .
    :approved :state :Open ; :amount 100 .  :rejected :state :Open ; :amount 200 .
    :waiting :state :Open ; :amount 300 .  :outdated :state :Open ; :amount 400 ; :street "Here" .
    :torn :state :Open ; :amount 8, 9 .  :odd :state :Open ; :amount "many" .
    :paused a :Order .  :slow a :Rush .  :export a :Export .  :trip a :Trip ; :consul :Rome .
    :returning a :Loan .  :stuck a :Export .  :mirror a :Mirror .  :wish a :Wish .  :legacy a :Legacy .
    :reminder :due "2026-05-19T12:00:00+02:00"^^xsd:dateTime .  :shop :openUntil "2026-05-20T00:00:00Z"^^xsd:dateTime .
    :diary :day "2026-05-15T10:00:00+02:00"^^xsd:dateTime .  :decided a :Choice .  :undecided a :Choice .
    :hall a :Hall .  :till :cash 20 .  :cook :tip 5 .
    :anvil :weight 050 .  :vague a :Crate ; :weight "some" .  :garbled :weight "1,5"^^xsd:decimal .
    :forms :number +7, 1.0E2, 3.10 ; :flag "1"^^xsd:boolean ; :word "Grüße\\n\\"x\\""@de-AT ; :byte "07"^^xsd:byte .
"""


def office(site):
    legacy = job(":Legacy", "?x a :Legacy", 'eng:waitFor "?x :ready true"', 'eng:call "label"')
    site.define(OFFICE + legacy + ":Firm :rate 1.50 ; :motto 'Old' .")
    faults = {"pay failed": "refuse", "ship returning": "refuse", "unbook stuck": "break", "sync mirror": "break"}
    faults |= {"pay doubted": "break", "pay cook": "break"}
    site.fail(faults | {"pay resolved": "break", "pay overtaken": "break", "pay retried": "refuse"})
    with site.open() as agent:
        tell(agent, OFFICE_WORLD, "world")
        tell(agent, ":tank :level :Low .", "gauge")
        tell(agent, ":future :state :Open ; :amount 10 .", "plans", valid_from="2026-05-18T09:00:00Z")
        tell(agent, ":passing a :Order .", "offers", valid_until="2026-05-21T09:00:00Z")
        agent.run()
        tell(agent, ":overtaken :state :Cancelled .", "post")
        tell(agent, ":tank :level :Full .", "gauge")
        agent.run()
        agent.resolve("resolved", done=True, results={"receipt": "R-9"}, by="Kim")
        agent.resolve("overtaken", done=True, by="Kim")
        agent.reject("rejected", by="Kim", reason="Too dear.")
        agent.reject("stuck", by="Kim")
        agent.run()

    # The second version has no :Legacy, another last step for orders, and other background.
    site.now = LATER
    site.define(OFFICE.replace(f"duration ] [ {SHIP}", 'duration ] [ eng:call "label"') + ":Firm :rate 1.750 .")
    site.fail(faults | {"pay interrupted": "stop"})
    with site.open() as agent:
        tell(agent, ":tank :level :Low .", "gauge")
        tell(agent, ":newer a :Order .  :hall :lecture true .  :porter :tip 3 .", "post", append=True)
        tell(agent, OFFICE_WORLD, "world")
        tell(agent, ":late :state :Open ; :amount 13 .", "bills")
        agent.run()
        tell(agent, ":interrupted :state :Open ; :amount 11 .", "post", append=True)
        with suppress(KeyboardInterrupt):
            agent.run()

    site.now = END
    with site.open() as agent:
        agent.approve("approved", by="Kim", reason="Checked.")
        agent.approve("outdated", by="Kim")
        agent.retry("retried", by="Kim")
        agent.decide("decided", "BySea", by="Kim", reason="No hurry.")
        tell(agent, ":unseen :state :Open ; :amount 12 .", "post", append=True)
        tell(agent, ":newer :ready true .", "yard")


# The desk: a model's judgements, commitments, letters, a hub, habits, a reading and a conversation.

DESK = (
    functional(":state", ":stage", ":phone")
    + """
    :Agent eng:persona "You settle claims." .
    :Customer a owl:Class .  :phone rdfs:domain :Customer ; rdfs:range xsd:string .
    :Accept eng:mayPromise :RefundPlan .
    :Yes a eng:LetterForm ; eng:reportsOn :Accept ; eng:wording "We accept {?x}." .
    :No a eng:LetterForm ; eng:reportsOn :Refuse ; eng:wording "We refuse {?x}." ; eng:letterFolder "refusals" .
    :Pack eng:requires "FILTER NOT EXISTS { ?x :stage ?s }" ; eng:call "pack" ; eng:assert "?x :stage :Packed" .
    :Label eng:requires "?x :stage :Packed" ; eng:open "?street" ; eng:call "label" ; eng:assert "?x :stage :Sent" .
    :Sign eng:call "sign" ; eng:mayRemain true ; eng:assert "?x :signed true" .
    """
    + goal(":Settle", "?x :state :Disputed", 'eng:guidance "Be fair." ; eng:repeats true ;')
    + plan(":Accept", ":Settle", 'eng:assert "?x :state :Accepted"')
    + plan(":Refuse", ":Settle", 'eng:assert "?x :state :Refused"')
    + goal(":Hire", "?x a :Applicant", 'eng:guidance "Wait for a reference." ;')
    + plan(":Offer", ":Hire", 'eng:call "book"')
    + job(":Ring", "?x a :Bell", SHIP)
    + job(":Refund", "?x :state :Accepted ; :funded true", PAY)
    + goal(":Send", "?x a :Parcel", 'eng:achieved "?x :stage :Sent" ; eng:mayUse :Pack, :Label ;')
    + goal(":Post", "?x a :Card", 'eng:achieved "?x :stage :Sent" ; eng:mayUse :Pack, :Label ;')
    + goal(":Wrap", "?x a :Gift", 'eng:achieved "?x :stage :Packed" ; eng:mayUse :Pack ;')
    + goal(":Vet", "?x a :Form", 'eng:achieved "?x :signed true" ; eng:mayUse :Sign ; eng:guidance "Up to 500." ;')
)
MEMO = "They claim some things twice."
PHONE = {"passage": "number is 555-0199", "subject": ":Acme", "property": ":phone", "value": "555-0199"}
NOTE = "Acme writes: our number is 555-0199."


def clerk(prompt):
    """Answers in place of a model."""
    if "Offer" in prompt.choices:
        return "Offer" if "Glowing" in prompt.text else "wait"
    if "Accept" in prompt.choices:
        if "Groundless" in prompt.text:
            return {"choice": "Refuse", "cites": prompt.beliefs[:1]}
        return {"choice": "Accept", "speech": "Agreed.", "commitments": ["RefundPlan"], "cites": prompt.beliefs[:1]}
    if "Label" in prompt.choices:
        street = next(name for name in ("Mill Lane", "Hill Street", "Dock Road") if name in prompt.text)
        return {"choice": "Label", "arguments": {"street": street}}
    return prompt.choices[0]


def desk(site):
    from bdi_engine.conversation import converse

    site.define(DESK)
    site.model = ScriptedModel(clerk)
    site.write("refusals", "")  # a file in the folder's place, so those letters stay unwritten
    ledger = "".join(f":old{n} a :Claim ; :of :Acme . :Shelf :holds :old{n} ." for n in range(66))
    with site.open() as agent:
        tell(agent, f'{ledger} :memo :of :Acme ; :text "{MEMO}" . :Acme a :Customer ; rdfs:label "Acme" .', "ledger")
        tell(agent, ":fair :state :Disputed ; :of :Acme .", "claims")
        tell(agent, ':parcel1 a :Parcel ; :street "Mill Lane" .  :form1 a :Form ; :sum 20 .  :gift1 a :Gift .', "in")
        tell(agent, ':card1 a :Card ; :street "Dock Road" ; :sender "Dock Road" .', "in", append=True)
        agent.run()
        tell(agent, ':unfair :state :Disputed ; :note "Groundless" .', "claims", append=True)
        tell(agent, ':parcel2 a :Parcel ; :street "Hill Street" .  :form2 a :Form ; :sum 400 .', "in", append=True)
        tell(agent, ':card2 a :Card ; :street "Mill Lane" ; :sender "Quay" .', "in", append=True)
        agent.run()
        agent.forget_habit(next(habit.name for habit in agent.habits() if list(habit.steps) == ["Pack"]))
        for day in range(6):  # the same decision again and again is a trend
            tell(agent, f":applicant a :Applicant ; :reminders {day} .", "applications")
            agent.run()

    site.now, site.model = LATER, ScriptedModel({"statements": [PHONE]}, name="reader")
    with site.open() as agent:
        agent.accept(agent.read(text=NOTE, source="note"), by="Kim")
    site.write("guest.ttl", ':Guest a bdi:Agent ; eng:persona "You listen." .')
    speaker = ScriptedModel(lambda prompt: {"speech": "Acme has many claims.", "cites": prompt.beliefs[:1]})
    with site.open() as agent, Agent(site.folder / "guest.ttl", now=site.now) as guest:
        converse([agent, guest], "The claims of Acme", mode="collaborate", model=speaker)

    site.now, site.model = END, ScriptedModel()  # out of reach, so the questions stay open
    with site.open() as agent:
        tell(agent, ":gift2 a :Gift .  :gift3 a :Gift .  :asked :state :Disputed .", "in", append=True)
        agent.run()
        agent.step()
    site.model = None
    site.fail({"ship bell": "stop"})
    with site.open() as agent, suppress(KeyboardInterrupt):  # before the run has seen that the question changed
        tell(agent, ':bell a :Bell .  :applicant :reference "Glowing" .', "in", append=True)
        tell(agent, "@prefix wx: <https://weather.example/> .  wx:sky wx:is wx:Grey .", "weather")
        agent.run()


# The books: files, blank nodes, amounts, a renamed goal, and what was pushed, forgotten, erased and pruned.

DEBIT = 'eng:call "pay" ; eng:assert "?x :state :Paid . :account :balance ?rest"'
FUNDS = 'eng:context "?x :amount ?a . :account :balance ?b FILTER(?b >= ?a) BIND(?b - ?a AS ?rest)" ;'
BOOKS = (
    functional(":state", ":balance", ":level")
    + goal(":Pay", "?x :state :Open")
    + plan(":Transfer", ":Pay", DEBIT, more=FUNDS)
    + job(":Ship", "?x a :Box", SHIP)
    + goal(":Welcome", "?x a :Patient ; :stage ?s")
    + plan(
        ":WelcomePlan",
        ":Welcome",
        'eng:call "sign" ; eng:assert "?x :state :Welcomed ; :badge ?badge"',
        more="""eng:context "?x :name ?n ; :ward ?w BIND(CONCAT(?w, '-badge') AS ?badge)" ;""",
    )
)
SECRET = "Zebulon Quist"
PATIENT = f':patient a :Patient ; :stage 1 ; :name "{SECRET}" ; :state :New .'
BOXES = '<#box> a :Box .  [] a :Box ; :number "N-1" ; :size [ :height 2 ] .'
ACCOUNTS = ":account :balance 1000.00 .  :rent :state :Open ; :amount 900 ."


def books(site, version):
    site.define(BOOKS)
    with site.open() as agent:
        agent.load(site.write("boxes.ttl", BOXES))
        tell(agent, ":account :balance 1050.00 .  :fee :state :Open ; :amount 50 .", "accounts")
        tell(agent, PATIENT, "clinic")
        tell(agent, ':patient :ward "East Wing" .', "wards")
        tell(agent, ":rumour :says 'Sold' .", "gossip")
        tell(agent, ":sensor :level 1 .", "sensor")
        agent.load(site.write("rates.ttl", ":euro :rate 1.10 ."), source="rates")
        for number in range(34):  # so many beliefs about one thing are indexed by statement
            tell(agent, f":meter :read {number} .", "meter", append=True)
        agent.run()
        agent.now = "2026-05-15T10:00:00Z"
        tell(agent, ":sensor :level 2 .", "sensor")
        agent.now = LATER
        tell(agent, ":sensor :level 3 .", "sensor")
        agent.forget("clinic", erase=True)
        agent.prune("2026-05-15T12:00:00Z")
        with closing(run_path(HERE.parent / "remote/servers.py")["Oxigraph"]()) as remote:
            agent.push(remote.url, update_endpoint=f"{remote.root}/update", overrule=True)
        tell(agent, ACCOUNTS, "accounts")
        agent.run()
        agent.now = site.now = END
        agent.forget("gossip")
        tell(agent, ACCOUNTS, "accounts")
    if version != "0.1.0":  # which can neither rename nor split a goal
        split = job(":Courier", "?x a :Box ; :number ?n", SHIP, more="eng:formerly :Ship ;")
        renamed = BOOKS.replace(":Ship", ":Dispatch").replace("a :Box", "a :Box FILTER NOT EXISTS { ?x :number ?n }")
        site.define(f"{renamed} {split} :Dispatch eng:formerly :Ship .")
        (site.folder / "boxes.ttl").rename(site.folder / "crates.ttl")
        with site.open() as agent:
            agent.load(site.folder / "crates.ttl")
            agent.run()
    with (site.folder / "agent.ttl").open("a", encoding="utf-8") as file:
        file.write(job(":Convert", "?x :rate ?rate", 'eng:call "book"'))
    with site.open() as agent:  # which takes in the new goal, and leaves the whole world to be looked at
        tell(agent, ":sensor :level 4 .", "sensor")


# The village: messages delivered and not, a promise, a question, and a member that was put back from an older copy.

BUYER = (
    """
    :Sellers a eng:Channel ; eng:from :Seller ; eng:hears "?x :state :Delivered", "?x :price ?price" .
    """
    + job(":Dues", "?x a :Fee", 'eng:call "pay"')
    + job(
        ":Buy",
        "?x a :Need",
        'eng:to :Seller ; eng:ask "?x :price ?price" ; eng:as "?question"',
        'eng:waitFor "?question eng:reply ?reply" ; eng:to :Seller ; eng:request "?x :state :Delivered"',
        'eng:waitFor "?x :state :Delivered" ; eng:call "pay"',
    )
)
SELLER = (
    ':Buyers a eng:Channel ; eng:from :Buyer ; eng:answers "?x :price ?p" ; eng:takesRequest "?x :state :Delivered" .'
    + job(
        ":Fill",
        "?request a eng:Request ; rdf:subject ?x",
        'eng:to :Buyer ; eng:promise "?x :state :Delivered"',
        'eng:waitFor "?x :ready true" ; eng:call "ship"',
        'eng:to :Buyer ; eng:tell "?x :state :Delivered" ; eng:assert "?x :state :Delivered"',
    )
    + job(":Stock", "?x a :Box", 'eng:call "pack"')
    + job(":Sync", "?x a :Mirror", 'eng:call "sync"')
)


def village(site, version):
    site.define(BUYER, "Buyer")
    site.define(SELLER, "Seller")
    members = ":Buyer eng:agentFile <buyer.ttl> .  :Seller eng:agentFile <seller.ttl> ."
    site.write("society.ttl", f":Village a eng:Society .  {members}")

    def give(name, turtle):
        with site.society().agent(name) as member:
            tell(member, turtle, "world", append=True)

    give("Buyer", ":ink a :Need .  :paper a :Need .  :toner a :Need .")
    give("Seller", ":ink :price 3 ; :ready true .  :paper :price 4.50 .  :toner :price 60 .")
    site.society().run()

    store, older = site.folder / "stores/Seller", site.folder / "older"
    shutil.copytree(store, older)
    give("Seller", ":box1 a :Box .  :box2 a :Box .  :mirror a :Mirror .")
    site.fail({"sync mirror": "refuse"})
    site.society().run()
    site.fail({})
    shutil.rmtree(store)
    older.rename(store)
    give("Seller", ":box1 a :Box .")
    site.society().run()

    site.now = END
    give("Seller", ":paper :ready true .")
    with site.society().agent("Seller") as seller:
        seller.run()  # outside the society, so its message waits

    if version != "0.1.0":  # which lets a copy without a call log act
        shutil.copytree(store := site.folder / "stores/Buyer", older)
        shutil.rmtree(store)
        older.rename(store)
        store.with_suffix(".calls").unlink()
        give("Buyer", ":dues a :Fee .")
        with site.society().agent("Buyer") as buyer:
            buyer.run()


def answers(agent):
    """What a store says of itself, as text by file name."""
    sources = [[source.name, source.loads] for source in agent.sources()]
    habits = [[habit.name, list(habit.steps), habit.reliability] for habit in agent.habits()]
    return {
        "record.nq": agent.export(what="record", format="nquads"),
        "world.nq": agent.export(format="nquads"),
        "inferred.nq": agent.export(format="nquads", inferred=True),
        "effects.nq": agent.export(what="effects", format="nquads"),
        "past.nq": agent.export(format="nquads", at="2026-05-16T18:00:00Z"),
        "known.nq": agent.export(format="nquads", known_at="2026-05-16T18:00:00Z"),
        "status.json": agent.status(limit=100).render("json"),
        "lists.json": json.dumps({"sources": sorted(sources), "habits": habits}),
    }


def _without_owner(entry):
    if entry.name.rpartition("/")[2].startswith(("LOG", "__pycache__")):  # RocksDB's LOG describes the machine
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def main():
    project = Path(bdi_engine.__file__).parent.with_name("pyproject.toml")
    version = tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
    with TemporaryDirectory(prefix="bdi-") as scratch:
        root = Path(scratch)
        os.chdir(root)
        office(new_site(root / "office"))
        desk(new_site(root / "desk"))
        books(new_site(root / "books"), version)
        village(new_site(root / "village"), version)
        for name in STORES:
            (kept := root / "answers" / name).mkdir(parents=True)
            # A copy is asked, so that the store stays as its last writer left it.
            shutil.copytree(root / name, copy := root / name.replace("store", "copy", 1))
            with Agent(store=copy, now=END) as agent:
                agent.export(kept / "backup.trig", what="all")
                for file, text in answers(agent).items():
                    (kept / file).write_text(text, encoding="utf-8")
            shutil.rmtree(copy if copy.name == "copy" else copy.parent)
        with tarfile.open(HERE / f"stores-{version}.tar.xz", "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
            for folder in sorted(root.iterdir()):
                archive.add(folder, folder.name, filter=_without_owner)
        os.chdir(HERE)


if __name__ == "__main__":
    main()
