"""An agent that orders from the cheapest supplier and waits for the delivery. Its world says how calls go."""

from tests.stories import make_agent

ACTIONS = """
@action
def order(supplier: str, price: int, mood: str):
    if mood == "refuses":
        raise ActionFailed("sold out")
    if mood == "hangs":
        raise TimeoutError("no reply")
    return {"number": "PO-7"}

@action
def cancel(number: str):
    pass
"""
AGENT = """
:budget a owl:FunctionalProperty . :state a owl:FunctionalProperty . :price a owl:FunctionalProperty .
:Buy a bdi:Goal ; rdfs:label "Buy what is requested" ; eng:forEach "?request" ;
    eng:when "?request a :Request ; :state :Open" ; eng:achieved "?request :state :Closed" .
:BuyCheapest a bdi:Plan ; bdi:addresses :Buy ; eng:orderBy "?price" ; eng:needsApproval APPROVAL ;
    eng:context '''?request :item ?item . ?supplier :sells ?item ; :price ?price ; :mood ?mood .
        :Office :budget ?budget . FILTER(?price <= ?budget) BIND(?budget - ?price AS ?left)''' ;
    eng:tasks ( [ eng:subgoal :Vet ] :Reserve :Order :AwaitDelivery ) .
:Reserve a bdi:Task ; eng:assert ":Office :budget ?left" ; eng:undo [ eng:assert ":Office :budget ?budget" ] .
:Order a bdi:Task ; eng:call "order" ; eng:assert "?request :orderNumber ?number" ; eng:undo :CancelOrder .
:CancelOrder a bdi:Task ; eng:call "cancel" ; eng:retract "?request :orderNumber ?number" .
:AwaitDelivery a bdi:Task ; eng:waitFor "?delivery :delivers ?request" ; eng:timeout "P2D"^^xsd:duration ;
    eng:assert "?request :state :Closed" .
:Vet a bdi:Goal ; rdfs:label "Vet the supplier" ; eng:forEach "?supplier" ; eng:achieved "?supplier :vetted true" .
:LookUp a bdi:Plan ; bdi:addresses :Vet ; eng:tasks ( [ eng:assert "?supplier :vetted true" ] ) .
"""


def buyer(folder, *, approval=False, **options):
    return make_agent(folder, AGENT.replace("APPROVAL", str(approval).lower()), ACTIONS, **options)


def market(cheap="obliges", dear="obliges", state=":Open"):
    return f"""
    :Office :budget 100 . :R1 a :Request ; :state {state} ; :item :Toner .
    :Cheap :sells :Toner ; :price 30 ; :mood "{cheap}" . :Dear :sells :Toner ; :price 45 ; :mood "{dear}" .
    """
