"""The job: traders that share one agent file. Each orders from its neighbours, fills their orders and books its own."""

from pathlib import Path

from benchmarks.measures import expect

NOW = "2026-05-15T09:00:00Z"
DECISIONS_PER_TRADE, MESSAGES_PER_TRADE = 3, 2
_NEIGHBOURS = (1, 2, 7, 31, 59)  # places further round the ring
_PREFIXES = """\
@prefix : <https://example.org/market#> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
_TRADER = '''
:Trader a bdi:Agent .
:stock a owl:FunctionalProperty .
:spent a owl:FunctionalProperty .

:Orders a eng:Channel ; eng:from eng:Anyone ; eng:hears "?order :orderedBy ?sender ; :quantity ?quantity" .
:Bills a eng:Channel ; eng:from eng:Anyone ; eng:hears "?order :cost ?cost" ; eng:provided "?order :seller ?sender" .

:Buy a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :needs ?quantity" .
:Order a bdi:Plan ; bdi:addresses :Buy ;
    eng:context "?order :needs ?quantity ; :seller ?seller . ?me a eng:Self" ;
    eng:tasks ( [ eng:to "?seller" ; eng:tell "?order :orderedBy ?me ; :quantity ?quantity" ] ) .

:Sell a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :orderedBy ?buyer" .
:Fill a bdi:Plan ; bdi:addresses :Sell ;
    eng:context """
        ?order :orderedBy ?buyer ; :quantity ?quantity . :Shop :stock ?stock ; :price ?price .
        FILTER(?quantity <= ?stock) BIND(?stock - ?quantity AS ?left) BIND(?quantity * ?price AS ?cost)""" ;
    eng:tasks ( SHIP [ eng:to "?buyer" ; eng:tell "?order :cost ?cost" ; eng:assert ":Shop :stock ?left" ] ) .

:Account a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :cost ?cost" .
:Book a bdi:Plan ; bdi:addresses :Account ;
    eng:context "?order :cost ?cost . :Shop :spent ?spent BIND(?spent + ?cost AS ?total)" ;
    eng:tasks ( [ eng:assert ":Shop :spent ?total" ] ) .
'''
_ACTIONS = """\
import os
import time

from bdi_engine import action


@action
def ship(order: str) -> None:
    with open(os.path.join(os.path.dirname(__file__), "shipped.txt"), "a", encoding="utf-8") as log:
        log.write(f"{order} {os.getpid()}\\n")
    time.sleep(0.02)  # so that a kill is likely to fall within a call
"""
_STOCK = 1_000_000


class Market:
    """With `calls`, filling an order also calls an action, which notes the order and its process in a file."""

    def __init__(self, folder: Path, traders: int, trades: int, *, calls: bool = False) -> None:
        self.file, self.traders, self._trades, self._log = (
            folder / "society.ttl",
            traders,
            trades,
            folder / "shipped.txt",
        )
        self.orders = traders * trades
        (folder / "worlds").mkdir(parents=True)
        agent = _TRADER.replace("SHIP", '[ eng:call "ship" ]' * calls) + ":Trader eng:actions <actions.py> ." * calls
        files = {"trader.ttl": agent, "society.ttl": ":Market a eng:Society .\n"}
        for number in range(traders):
            files["society.ttl"] += f":T{number} eng:agentFile <trader.ttl> ; eng:loads <worlds/{number}.ttl> .\n"
            files[f"worlds/{number}.ttl"] = f":Shop :stock {_STOCK} ; :price {_price(number)} ; :spent 0 .\n" + "".join(
                f":O{number}-{place} :needs {quantity} ; :seller :T{seller} .\n"
                for place, (seller, quantity) in enumerate(self._needs(number))
            )
        for name, turtle in files.items():
            (folder / name).write_text(_PREFIXES + turtle, encoding="utf-8")
        (folder / "actions.py").write_text(_ACTIONS, encoding="utf-8")

    def shipped(self) -> list[tuple[str, int]]:
        """Each call's order and process."""
        lines = self._log.read_text(encoding="utf-8").split("\n")[:-1] if self._log.exists() else []
        return [(line.split()[0], int(line.split()[1])) for line in lines]

    def check(self, society, every: int = 1) -> None:
        """A message that was lost, or took effect twice, would leave some trader's stock or spending wrong."""
        sold = [0] * self.traders
        for seller, quantity in (need for number in range(self.traders) for need in self._needs(number)):
            sold[seller] += quantity
        for number in range(0, self.traders, every):
            spent = sum(quantity * _price(seller) for seller, quantity in self._needs(number))
            with society.agent(f"T{number}") as trader:
                found = [
                    (row.stock, row.spent) for row in trader.query("SELECT * { :Shop :stock ?stock ; :spent ?spent }")
                ]
            expect(found == [(_STOCK - sold[number], spent)], f"T{number} has the stock and spending {found}")

    def finish(self, society) -> int:
        """Settle the calls that a kill left in doubt, as a person would, and check the end. Returns how many."""
        made, doubts = {order for order, _ in self.shipped()}, 0
        for name in (name for name, member in society.run().members.items() if "in-doubt" in member.open):
            with society.agent(name) as trader:
                for row in list(trader.query('SELECT ?order { [] eng:status "in-doubt" ; eng:about ?order }')):
                    trader.resolve(row.order, done=row.order in made)
                    if row.order not in made:
                        trader.run()
                        trader.retry(row.order)
                    doubts += 1
        expect(not doubts or society.run().ok, "the society was to come to rest")
        self.check(society)
        calls = [order for order, _ in self.shipped()]
        expect(len(calls) == len(set(calls)) == self.orders, "every order was to be shipped, and none twice")
        return doubts

    def _needs(self, number: int) -> list[tuple[int, int]]:
        sellers = ((number + _NEIGHBOURS[place % len(_NEIGHBOURS)]) % self.traders for place in range(self._trades))
        return [(seller, 1 + (number + place) % 9) for place, seller in enumerate(sellers)]


def _price(number: int) -> int:
    return 3 + number % 5
