"""64 model-labelled judgements: eight trades, each with four cases for either of its two options.

One fact decides each case. It is written twice: as statements for the agent, and as a sentence for a plain prompt.
"""

import random
from dataclasses import dataclass

PREFIXES = """\
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix ex: <https://example.org/work#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


@dataclass(frozen=True)
class Option:
    name: str  # the plan's local name, with which a model answers
    label: str
    description: str


@dataclass(frozen=True)
class Trade:
    name: str
    goal: str
    guidance: str
    options: tuple[Option, Option]
    kind: str  # the subject's class
    party: str  # the class of the thing that each subject is linked to
    facts: dict[str, tuple[str, ...]]  # ordinary properties and their values, none of which bears on the choice
    remarks: tuple[str, ...]  # ordinary notes, for the crowd


@dataclass(frozen=True)
class Case:
    trade: Trade
    number: int
    right: Option
    statements: str  # the deciding fact, as Turtle
    sentence: str  # the same fact, in plain words

    @property
    def name(self) -> str:
        return f"{self.trade.name}-{self.number}"

    @property
    def subject(self) -> str:
        """The local name of the thing to be decided on."""
        return _subject(self.trade, self.number)

    @property
    def facts(self) -> str:
        """The subject's ordinary facts, as Turtle."""
        return _describe(self.trade, self.subject, _party(self.trade, self.number), "Open", random.Random(self.name))

    def options(self, *, swapped: bool = False) -> tuple[Option, Option]:
        first, second = self.trade.options
        return (second, first) if swapped else (first, second)

    def turtle(self, *, swapped: bool = False, crowd: int = 0) -> tuple[str, str]:
        """The agent and its world. The deciding fact stands at a seeded place among `crowd` ordinary things."""
        trade, dice = self.trade, random.Random(self.name)
        agent = f"""{PREFIXES}
ex:Assistant a bdi:Agent .
ex:{trade.goal} a bdi:Goal ; eng:forEach "?case" ; eng:when "?case a ex:{trade.kind} ; ex:status ex:Open" ;
    eng:guidance "{trade.guidance}" .
"""
        for place, option in enumerate(self.options(swapped=swapped)):
            agent += f"""\
ex:{option.name} a bdi:Plan ; bdi:addresses ex:{trade.goal} ; eng:priority {2 - place} ;
    rdfs:label "{option.label}" ; rdfs:comment "{option.description}" ;
    eng:tasks ( [ eng:retract "?case ex:status ex:Open" ; eng:assert "?case ex:status ex:Closed" ] ) .
"""
        things = [*self._crowd(crowd, dice), self.statements]
        dice.shuffle(things)
        party = f"ex:{_party(trade, self.number)} a ex:{trade.party} ."
        return agent, "\n".join([PREFIXES, party, *things, self.facts, ""])

    def _crowd(self, size: int, dice: random.Random) -> list[str]:
        """Parties, their closed cases, and notes on both. The subject and its party get their share."""
        if not size:
            return []
        trade, own = self.trade, _party(self.trade, self.number)
        others = [_party(trade, 10 + n) for n in range(size // 25)]
        parties, closed = [own, *others], [_subject(trade, 10 + n) for n in range(size // 2)]
        things = [f"ex:{party} a ex:{trade.party} ." for party in others]
        things += [_describe(trade, name, dice.choice(parties), "Closed", dice) for name in closed]
        for n in range(size - len(things)):
            about = self.subject if n < 3 else dice.choice(dice.choice([parties, closed]) or parties)
            things.append(f'ex:Note{100 + n} ex:about ex:{about} ; ex:text "{dice.choice(trade.remarks)}" .')
        return things


def _subject(trade: Trade, number: int) -> str:
    return f"{trade.kind}{400 + number}"


def _party(trade: Trade, number: int) -> str:
    return f"{trade.party}{20 + number}"


def _describe(trade: Trade, name: str, party: str, status: str, dice: random.Random) -> str:
    facts = "".join(f" ; ex:{key} {dice.choice(values)}" for key, values in trade.facts.items())
    return f"ex:{name} a ex:{trade.kind} ; ex:status ex:{status} ; ex:{trade.party.lower()} ex:{party}{facts} ."


Fact = tuple[str, str]  # Turtle and a sentence, in which IT is the subject and PARTY is its party


def note(about: str, text: str) -> Fact:
    return f'ex:Note99 ex:about ex:{about} ; ex:text "{text}" .', f"A note about {about} says: {text}"


def cases_of(trade: Trade, for_first: list[Fact], for_second: list[Fact]) -> list[Case]:
    labelled = [(trade.options[0], fact) for fact in for_first] + [(trade.options[1], fact) for fact in for_second]
    random.Random(trade.name).shuffle(labelled)  # so that a case's number says nothing of its answer
    return [
        Case(trade, n, right, *(t.replace("IT", _subject(trade, n)).replace("PARTY", _party(trade, n)) for t in fact))
        for n, (right, fact) in enumerate(labelled, 1)
    ]


def _payables() -> list[Case]:
    trade = Trade(
        "payables", "SettleInvoice",
        "Pay the invoice if the goods arrived in good condition. Dispute it if they were damaged or never came.",
        (Option("Pay", "Pay the invoice", "Send the supplier the full amount."),
         Option("Dispute", "Dispute the invoice", "Withhold the money and complain to the supplier.")),
        "Invoice", "Supplier",
        {"amount": ("240.00", "815.50", "1290.00"), "currency": ('"EUR"', '"GBP"'), "termsDays": ("14", "30")},
        ("Copy filed with the purchase order.", "Invoices now come by email.", "Goods are booked to the main office."),
    )  # fmt: skip
    return cases_of(trade, [
        note("IT", "All twelve boxes arrived in good condition."),
        note("IT", "The warehouse checked the delivery and found everything complete and intact."),
        ("ex:Delivery7 ex:invoice ex:IT ; ex:condition ex:Perfect .", "The delivery for IT was in perfect condition."),
        ('ex:IT ex:goodsCheck "received, all fine" .', "The goods check of IT reads: received, all fine."),
    ], [
        note("IT", "The goods arrived badly damaged."),
        note("IT", "Half of the plates were smashed when we opened the crate."),
        ("ex:Delivery7 ex:invoice ex:IT ; ex:status ex:LostInTransit .", "The delivery for IT was lost in transit."),
        ('ex:IT ex:goodsCheck "nothing was delivered" .', "The goods check of IT reads: nothing was delivered."),
    ])  # fmt: skip


def _maintenance() -> list[Case]:
    trade = Trade(
        "maintenance", "HandleTicket",
        "Send an engineer now if people are in danger. Book a routine visit if the problem is only cosmetic.",
        (Option("SendNow", "Send an engineer now", "Call out the emergency engineer."),
         Option("BookVisit", "Book a routine visit", "Add the job to next week's round.")),
        "Ticket", "Building",
        {"floor": ("1", "2", "5"), "channel": ("ex:Phone", "ex:Portal"), "reportedBy": ('"R. Okafor"', '"M. Lind"')},
        ("Keys are kept at reception.", "The engineer can park in the yard.", "The tenant prefers contact by email."),
    )  # fmt: skip
    return cases_of(trade, [
        note("IT", "There is a strong smell of gas and the tenants feel dizzy."),
        note("IT", "Bare live wires are sparking where children play."),
        ("ex:IT ex:fault ex:PeopleTrappedInLift .", "The fault in IT is that people are trapped in the lift."),
        ("ex:Alarm3 ex:ticket ex:IT ; ex:detected ex:Fire .", "An alarm linked to IT has detected fire."),
    ], [
        note("IT", "The paint in the hallway has faded a little."),
        note("IT", "A small scratch on the cupboard door, purely cosmetic."),
        ("ex:IT ex:fault ex:StainedCarpet .", "The fault in IT is a stained carpet."),
        ('ex:Photo3 ex:ticket ex:IT ; ex:shows "a scuff on the wall" .', "A photo for IT shows a scuff on the wall."),
    ])  # fmt: skip


def _catering() -> list[Case]:
    trade = Trade(
        "catering", "ChooseMeal",
        "Serve the vegetable curry to guests who do not eat meat. Serve the steak to guests who like meat.",
        (Option("ServeCurry", "Serve the vegetable curry", "A dish of vegetables and rice."),
         Option("ServeSteak", "Serve the steak", "A dish of grilled beef and potatoes.")),
        "Booking", "Guest",
        {"table": ("4", "9", "12"), "sitting": ('"18:30"', '"20:00"'), "bookedVia": ("ex:Phone", "ex:Website")},
        ("Would like a seat by the window.", "Serve water with the meal.", "The confirmation was sent by text."),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:diet ex:Vegetarian .", "The guest of IT, PARTY, is vegetarian."),
        ("ex:PARTY ex:diet ex:Vegan .", "The guest of IT, PARTY, is vegan."),
        note("IT", "The guest does not eat meat."),
        note("IT", "The guest asked for plant-based food only."),
    ], [
        ("ex:PARTY ex:favouriteFood ex:Beef .", "The favourite food of the guest of IT, PARTY, is beef."),
        ('ex:PARTY ex:preference "loves red meat" .', "The guest of IT, PARTY, loves red meat."),
        note("IT", "The guest likes meat very much."),
        note("IT", "The guest is looking forward to a rare sirloin."),
    ])  # fmt: skip


def _returns() -> list[Case]:
    trade = Trade(
        "returns", "SettleReturn",
        "Refund the customer if the product was faulty when sold. Decline if the customer broke it.",
        (Option("Refund", "Refund the customer", "Give the purchase price back."),
         Option("Decline", "Decline the return", "Send the product back with no money.")),
        "Return", "Customer",
        {"product": ("ex:Tablet", "ex:Camera", "ex:Speaker"), "price": ("89.00", "249.00"), "paidBy": ("ex:Card",)},
        ("A shipping label was emailed.", "The customer gets our newsletter.", "The product was sold online."),
    )  # fmt: skip
    return cases_of(trade, [
        note("IT", "It was already faulty when it came out of the sealed box."),
        note("IT", "Our technician found that the factory had left out a part."),
        ("ex:Inspection5 ex:of ex:IT ; ex:cause ex:FactoryDefect .", "The inspection of IT found a factory defect."),
        ("ex:IT ex:reason ex:DeadOnArrival .", "The reason for IT is that the product was dead on arrival."),
    ], [
        note("IT", "The customer admits that he broke it with a hammer."),
        note("IT", "It worked well until the customer dropped it in the bath."),
        ("ex:Inspection5 ex:of ex:IT ; ex:cause ex:CustomerMisuse .", "The inspection of IT found customer misuse."),
        ("ex:IT ex:reason ex:RunOverByOwner .", "The reason for IT is that the product was run over by its owner."),
    ])  # fmt: skip


def _freight() -> list[Case]:
    trade = Trade(
        "freight", "ChooseTruck",
        "Use the refrigerated truck for cargo that must stay cold. Use the ordinary truck for dry goods.",
        (Option("Refrigerated", "Use the refrigerated truck", "It keeps its load cold."),
         Option("Ordinary", "Use the ordinary truck", "It carries its load at room temperature.")),
        "Shipment", "Shipper",
        {"pallets": ("4", "10", "16"), "destination": ("ex:Lyon", "ex:Leeds", "ex:Graz"), "dock": ("2", "7")},
        ("The truck should use the north gate.", "Call an hour before pickup.", "The cargo papers are in the office."),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:IT ex:cargo ex:IceCream .", "The cargo of IT is ice cream."),
        ('ex:Line1 ex:partOf ex:IT ; ex:item "frozen fish" .', "IT contains frozen fish."),
        note("IT", "These vaccines must stay cold all the way."),
        note("IT", "Fresh milk, which spoils unless it is chilled."),
    ], [
        ("ex:IT ex:cargo ex:Bricks .", "The cargo of IT is bricks."),
        ('ex:Line1 ex:partOf ex:IT ; ex:item "wooden chairs" .', "IT contains wooden chairs."),
        note("IT", "Dry goods only: paper and envelopes."),
        note("IT", "Boxes of steel screws, fine at any temperature."),
    ])  # fmt: skip


def _helpdesk() -> list[Case]:
    trade = Trade(
        "helpdesk", "AnswerAccessRequest",
        "Grant access to people who work here now. Deny it to people who have left the company.",
        (Option("Grant", "Grant access", "Open the account for this person."),
         Option("Deny", "Deny access", "Keep the account locked.")),
        "Request", "Person",
        {"system": ("ex:Wiki", "ex:Calendar", "ex:FileShare"), "channel": ("ex:Email", "ex:Chat"), "queue": ("1", "2")},
        ("Prefers to be answered in English.", "The access form was attached.", "An automatic receipt was sent."),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:employment ex:CurrentEmployee .", "PARTY, who made IT, is a current employee."),
        ("ex:Contract8 ex:holder ex:PARTY ; ex:status ex:Active .", "PARTY, who made IT, has an active contract."),
        note("IT", "HR confirms that she works here full time."),
        note("IT", "He joined our sales team on Monday and is at his desk today."),
    ], [
        ("ex:PARTY ex:employment ex:FormerEmployee .", "PARTY, who made IT, is a former employee."),
        ("ex:Contract8 ex:holder ex:PARTY ; ex:status ex:Ended .", "PARTY, who made IT, had the contract ended."),
        note("IT", "HR confirms that she left the company in March."),
        note("IT", "He was fired last week and now works for a competitor."),
    ])  # fmt: skip


def _farming() -> list[Case]:
    trade = Trade(
        "farming", "DecideWatering",
        "Water the field if its soil is dry. Skip the watering if its soil is wet.",
        (Option("Water", "Water the field", "Run the sprinklers tonight."),
         Option("Skip", "Skip the watering", "Leave the sprinklers off.")),
        "Round", "Field",
        {"shift": ("ex:Evening", "ex:Night"), "operator": ('"J. Novak"', '"A. Reyes"'), "pump": ("1", "2", "3")},
        ("The gate has a new padlock.", "The water meter was read.", "The field map is in the tractor shed."),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:soil ex:VeryDry .", "The soil of PARTY, the field of IT, is very dry."),
        ('ex:Probe4 ex:in ex:PARTY ; ex:reads "bone dry" .', "A probe in PARTY, the field of IT, reads bone dry."),
        note("IT", "The soil is dry and the plants are wilting."),
        note("IT", "After weeks of drought the ground is dusty and cracked."),
    ], [
        ("ex:PARTY ex:soil ex:Waterlogged .", "The soil of PARTY, the field of IT, is waterlogged."),
        ('ex:Probe4 ex:in ex:PARTY ; ex:reads "very wet" .', "A probe in PARTY, the field of IT, reads very wet."),
        note("IT", "The soil is still wet from yesterday."),
        note("IT", "It rained heavily all night and puddles stand between the rows."),
    ])  # fmt: skip


def _library() -> list[Case]:
    trade = Trade(
        "library", "SortDonation",
        "Shelve a donated book if it is clean and complete. Recycle it if it is dirty or falling apart.",
        (Option("Shelve", "Shelve the book", "Add it to the lending collection."),
         Option("Recycle", "Recycle the book", "Put it in the paper bin.")),
        "Book", "Donor",
        {"genre": ("ex:Crime", "ex:Travel", "ex:History"), "pages": ("212", "348"), "language": ('"en"', '"fr"')},
        ("A thank-you card was sent.", "Donated at the front desk.", "The book sale is on Saturday."),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:IT ex:condition ex:LikeNew .", "The condition of IT is like new."),
        ('ex:Check2 ex:of ex:IT ; ex:finding "clean and complete" .', "A check found IT clean and complete."),
        note("IT", "Brand new and still in its wrapper."),
        note("IT", "A spotless copy with every page and a firm binding."),
    ], [
        ("ex:IT ex:condition ex:Mouldy .", "The condition of IT is mouldy."),
        ('ex:Check2 ex:of ex:IT ; ex:finding "falling apart" .', "A check found that IT is falling apart."),
        note("IT", "Dirty all over, with coffee stains on most pages."),
        note("IT", "The cover is torn off and the last fifty pages are missing."),
    ])  # fmt: skip


# Try changes to the prompt on `practice.py`, so that these can show whether a gain is real. The first half has been
# used for that too.
TUNING = [*_payables(), *_catering(), *_freight(), *_farming()]
ASIDE = [*_maintenance(), *_returns(), *_helpdesk(), *_library()]
CASES = [*TUNING, *ASIDE]
