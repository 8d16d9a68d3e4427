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
# The funds are a global, which spares them a join with all the bills. A function adds a fact without parsing text.
RULES = (
    "(defglobal ?*funds* = 0)",
    "(deffunction fund (?sum) (bind ?*funds* ?sum))",
    "(deffunction block (?payee) (assert (blocked ?payee)) TRUE)",
    "(deffunction bill (?name ?payee ?sum ?due) (assert (bill ?name ?payee ?sum ?due)) TRUE)",
    f"""(defrule settle (bill ?name ?payee ?sum&:(<= ?sum {CEILING}) TRUE) (not (blocked ?payee))
        => (if (<= ?sum ?*funds*) then (bind ?*funds* (- ?*funds* ?sum)) (assert (settled ?name))))""",
)


def seconds_in_clips(size: int) -> float:
    job, environment = Job(size), clips.Environment()
    for construct in RULES:
        environment.build(construct)
    fund, block, add = map(environment.find_function, ("fund", "block", "bill"))

    started = time.perf_counter()
    fund(job.opening)
    for supplier in job.blocked:
        block(supplier)
    for bill in reversed(job.bills):  # the newest fact fires first
        add(*bill)
    environment.run()
    seconds = time.perf_counter() - started

    job.check([fact[0] for fact in environment.find_template("settled").facts()], environment.eval("?*funds*"))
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
