"""The invoice job in python-agentspeak. It reads no file, writes nothing to disk and keeps no reasons."""

import io
import time

import agentspeak
import agentspeak.runtime
import agentspeak.stdlib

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
