"""The invoice job in python-agentspeak and in CLIPS. They read no file, write nothing to disk and keep no reasons."""

import io
import time

import agentspeak
import agentspeak.runtime
import agentspeak.stdlib
import clips

from benchmarks.invoices import CEILING, Job

_PAY = "<- -funds(Funds); +funds(Funds - Sum); +settled(Bill)."
PROGRAMS = {
    # One belief for each attribute, as in RDF.
    "natural": f"""
        +!settle(Bill) : due(Bill) & payee(Bill, Payee) & not blocked(Payee) & sum(Bill, Sum) & Sum <= {CEILING}
            & funds(Funds) & Sum <= Funds {_PAY}
        +!settle(Bill) <- true.""",
    # Each goal carries all that its plan needs, so that nothing is looked up.
    "tuned": f"""
        +!settle(Bill, Payee, Sum, true) : Sum <= {CEILING} & funds(Funds) & Sum <= Funds & not blocked(Payee) {_PAY}
        +!settle(Bill, Payee, Sum, Due) <- true.""",
}
# A turn keeps the invoices in order, and spares the balance a join with all of them.
RULES = (
    "(deftemplate bill (slot turn) (slot name) (slot payee) (slot sum) (slot due))",
    f"""(defrule settle ?turn <- (turn ?n) (bill (turn ?n) (name ?name) (payee ?payee) (sum ?sum) (due 1))
        (not (blocked ?payee)) ?account <- (funds ?funds&:(<= ?sum (min ?funds {CEILING})))
        => (retract ?turn ?account) (assert (funds (- ?funds ?sum)) (settled ?name) (turn (+ ?n 1))))""",
    """(defrule pass (declare (salience -1)) ?turn <- (turn ?n) (bill (turn ?n))
        => (retract ?turn) (assert (turn (+ ?n 1))))""",
)


def seconds_in_clips(size: int) -> float:
    job, environment = Job(size), clips.Environment()
    for construct in RULES:
        environment.build(construct)

    started = time.perf_counter()
    bills = (
        f'(bill (turn {turn}) (name "{bill.name}") (payee {bill.supplier}) (sum {bill.amount}) (due {bill.due:d}))'
        for turn, bill in enumerate(job.bills)
    )
    facts = (*bills, *(f"(blocked {supplier})" for supplier in job.blocked), f"(funds {job.opening}) (turn 0)")
    environment.load_facts("\n".join(facts))
    environment.run()
    seconds = time.perf_counter() - started

    paid, [funds] = ([fact[0] for fact in environment.find_template(name).facts()] for name in ("settled", "funds"))
    job.check(paid, funds)
    return seconds


def seconds_for(size: int, form: str) -> float:
    job, program = Job(size), io.StringIO(PROGRAMS[form])
    program.name = form
    environment = agentspeak.runtime.Environment()
    clerk = environment.build_agent(program, agentspeak.stdlib.actions)

    started = time.perf_counter()
    facts = [("funds", job.opening), *(("blocked", supplier) for supplier in job.blocked)]
    for bill in job.bills if form == "natural" else ():
        facts += [("payee", bill.name, bill.supplier), ("sum", bill.name, bill.amount)]
        facts += [("due", bill.name)] if bill.due else []
    for functor, *terms in facts:
        clerk.add_belief(agentspeak.Literal(functor, tuple(terms)), {})
    for bill in job.bills:
        goal = agentspeak.Literal("settle", bill[:1] if form == "natural" else tuple(bill))
        clerk.call(agentspeak.Trigger.addition, agentspeak.GoalType.achievement, goal, agentspeak.runtime.Intention())
        environment.run_agent(clerk)
    seconds = time.perf_counter() - started

    [funds] = clerk.beliefs["funds", 1]
    job.check([belief.args[0] for belief in clerk.beliefs["settled", 1]], int(funds.args[0]))
    return seconds
