"""The bank, the supplier and the box office of the concurrent simulation, and the agent that deals with them.

Each call blocks until the simulation ends it. It takes effect when it is booked, which may be long before that.
"""

import threading
from collections import Counter
from dataclasses import dataclass, field

from bdi_engine import ActionFailed
from tests.stories import short

PATIENCE = 120  # real seconds for another thread to do its part
LIMIT, RETRIES = 100, 2  # of every action, in simulated seconds; of those that have retries
LANES = {"pay": 6, "refund": 2, "order": 4, "seat": 3, "notify": 2}  # the others share one lane, of one call
UNDOES = {"refund": "pay", "unorder": "order", "unseat": "seat"}

ACTIONS = f"""
from tests.acting.counterparty import Counterparty

def make(name, **options):
    def function(x: str, idempotency_key: str, pool: str = "", amount: int = 1):
        Counterparty.current.serve(name, x, pool, amount, idempotency_key)
    return action(function, concurrency={LANES}.get(name), timeout={LIMIT}, **options)

pay, refund, seat = (make(name, retries={RETRIES}) for name in ("pay", "refund", "seat"))
order, unorder, unseat, confirm = map(make, ["order", "unorder", "unseat", "confirm"])
notify = make("notify", idempotent=True)
"""
FUNDS = """?x :amount ?amount ; :pool ?pool . ?pool :balance ?balance
    FILTER(?amount <= ?balance) BIND(?balance - ?amount AS ?rest)"""
BUDGET = """?x :amount ?amount ; :pool ?pool . ?pool :budget ?budget
    OPTIONAL { SELECT ?pool (SUM(?cost) AS ?spent) { ?other :pool ?pool ; :costs ?cost } GROUP BY ?pool }
    FILTER(COALESCE(?spent, 0) + ?amount <= ?budget)"""
AGENT = f"""
:state a owl:FunctionalProperty . :balance a owl:FunctionalProperty . :amount a owl:FunctionalProperty .

# A debit is one call. The bank's statement lists these bills, so the agent can tell which payments it includes.
:Debit a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :debit ; :state :Open ; :urgency ?u" ; eng:urgency "?u" ;
    eng:achieved "?x :state :Paid" .
:Transfer a bdi:Plan ; bdi:addresses :Debit ; eng:context '''{FUNDS}''' ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?pool :balance ?rest . ?x :state :Paid" ] ) .

:Handle a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open ; :urgency ?u FILTER NOT EXISTS {{ ?x a :debit }}" ;
    eng:urgency "?u" ; eng:achieved "?x :settled true" .
:Small a bdi:Plan ; bdi:addresses :Handle ; eng:context '''?x a :prepaid . {FUNDS} FILTER(?amount < 100)''' ;
    eng:tasks ( :Pay :Inform ) .
:Large a bdi:Plan ; bdi:addresses :Handle ; eng:context '''?x a :prepaid . {FUNDS} FILTER(?amount >= 100)''' ;
    eng:needsApproval true ; eng:tasks ( :Pay :Inform ) .
:OnDelivery a bdi:Plan ; bdi:addresses :Handle ; eng:context '''?x a :postpaid . {FUNDS}''' ;
    eng:tasks ( :Await :Pay :Confirm ) .
:Buy a bdi:Plan ; bdi:addresses :Handle ; eng:context '''?x a :purchase . {BUDGET}''' ; eng:tasks ( :Order :Confirm ) .
:BuyLater a bdi:Plan ; bdi:addresses :Handle ; eng:context '''?x a :quote . {BUDGET}''' ;
    eng:tasks ( :Await :Order :Inform ) .
:Place a bdi:Plan ; bdi:addresses :Handle ; eng:orderBy "?pool" ; eng:tasks ( :Seat :Confirm ) ;
    eng:context "?x a :guest . ?pool a :Chair FILTER NOT EXISTS {{ ?other :sits ?pool }}" .
:PlaceLater a bdi:Plan ; bdi:addresses :Handle ; eng:orderBy "?pool" ; eng:tasks ( :Await :Seat :Confirm ) ;
    eng:context "?x a :latecomer . ?pool a :Chair FILTER NOT EXISTS {{ ?other :sits ?pool }}" .

:Await a bdi:Task ; eng:waitFor "?x :arrived true" .
:Pay a bdi:Task ; eng:call "pay" ; eng:assert "?pool :balance ?rest" ; eng:undo [ eng:call "refund" ;
    eng:requires "?pool :balance ?now BIND(?now + ?amount AS ?back)" ; eng:assert "?pool :balance ?back" ] .
:Order a bdi:Task ; eng:call "order" ; eng:assert "?x :costs ?amount" ;
    eng:undo [ eng:call "unorder" ; eng:retract "?x :costs ?amount" ] .
:Seat a bdi:Task ; eng:call "seat" ; eng:assert "?x :sits ?pool" ;
    eng:undo [ eng:call "unseat" ; eng:retract "?x :sits ?pool" ] .
:Confirm a bdi:Task ; eng:call "confirm" ; eng:mayRemain true ; eng:assert "?x :settled true" .
:Inform a bdi:Task ; eng:subgoal :Informed ; eng:assert "?x :settled true" .
:Informed a bdi:Goal ; eng:forEach "?x" .
:Write a bdi:Plan ; bdi:addresses :Informed ; eng:tasks ( :Await [ eng:call "notify" ; eng:mayRemain true ] ) .
"""


@dataclass(eq=False)
class Call:
    action: str
    thing: str
    pool: str  # an account, a budget or a chair
    amount: int
    key: str
    began: float
    is_booked: bool = False
    is_void: bool = False  # a person has made sure that it will never be booked
    is_abandoned: bool = False
    error: BaseException | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    def __str__(self):
        return f"{self.action} {self.thing} {self.pool} {self.amount}"

    @property
    def takes(self):
        return self.action in UNDOES.values()


class Counterparty:
    """Keeps the books, and checks each call against them when it comes in."""

    current = None

    def __init__(self, clock, funds):
        self.funds = Counter(funds)  # what is left in each pool
        self.taken = {}  # by thing, the call that has taken something for it and has not been undone
        self.open, self.calls = [], []
        self._clock, self._arrivals, self._arrived = clock, [], threading.Semaphore(0)

    def serve(self, action, thing, pool, amount, key):
        call = Call(action, short(thing), short(pool), amount, key, self._clock.time())
        self._arrivals.append(call)
        self._arrived.release()
        call.ended.wait()
        if call.error:
            raise call.error

    def receive(self, count):
        """Wait for so many new calls, and return them in an order that does not depend on their threads."""
        for _ in range(count):
            assert self._arrived.acquire(timeout=PATIENCE), "a call was started, and never reached its action"
        arrivals, self._arrivals = sorted(self._arrivals, key=str), []
        self.open += arrivals
        return arrivals

    def check(self, call):
        earlier = [other for other in self.calls if other.key == call.key]
        self.calls.append(call)
        lane = [other for other in self.under_way if other.action == call.action or not self._has_lane(call, other)]
        assert len(lane) <= LANES.get(call.action, 1), f"{call} exceeds its concurrency"
        if call.action == "notify":
            return
        assert all(isinstance(other.error, ActionFailed) for other in earlier), f"{call} is made twice"
        assert len(earlier) <= RETRIES * (call.action in ("pay", "refund", "seat")), f"{call} is retried too often"
        rivals = [other for other in self.unbooked if other.thing == call.thing and other.action != "notify"]
        assert rivals == [call], f"{call} is made while another call for the same thing is open"
        if call.takes:
            assert call.thing not in self.taken, f"{call} is made twice"
            promised = sum(other.amount for other in self.unbooked if other.takes and other.pool == call.pool)
            assert promised <= self.funds[call.pool], f"{call} overdraws"
        elif call.action in UNDOES:
            undone = self.taken.get(call.thing)
            assert undone, f"{call} has nothing to undo"
            assert (undone.pool, undone.amount) == (call.pool, call.amount), f"{call} does not undo {undone}"
        else:
            assert call.thing in self.taken, f"{call} confirms nothing"

    @staticmethod
    def _has_lane(*calls):
        return any(call.action in LANES for call in calls)

    @property
    def under_way(self):
        """The open calls that the agent has not given up."""
        return [call for call in self.open if not call.is_abandoned and self._clock.time() < call.began + LIMIT]

    @property
    def unbooked(self):
        return [call for call in self.open if not (call.is_booked or call.is_void)]

    def book(self, call):
        if call not in self.unbooked:
            return
        call.is_booked = True
        if call.takes:
            self.funds[call.pool] -= call.amount
            self.taken[call.thing] = call
        elif call.action in UNDOES:
            self.funds[call.pool] += call.amount
            del self.taken[call.thing]

    def end(self, call, error=None):
        self.open.remove(call)
        call.error = error
        call.ended.set()

    def has_booked(self, key):
        """Answer a person's enquiry. A call that is not booked by then never will be."""
        for call in self.unbooked:
            call.is_void |= call.key == key
        return any(call.is_booked for call in self.calls if call.key == key)
