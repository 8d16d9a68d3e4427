"""Loading from a real Oxigraph server and pushing back, in a small world and a large one.

python -m benchmarks.remote [INVOICES ...]
"""

import argparse
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.remote.servers import EVERYTHING, Oxigraph, Proxy, capping
from tests.remote.test_pushing import CLERK, invoice
from tests.stories import make_agent, tell

CAP = 10_000


def measure(invoices: int) -> list[str]:
    with TemporaryDirectory() as folder, closing(Oxigraph()) as remote, closing(Proxy(remote.root)) as proxy:

        def timed(work, *arguments, **options):
            proxy.requests.clear()
            start = time.perf_counter()
            result = work(proxy.url, *arguments, **options)
            cells.append(f"{time.perf_counter() - start:.2f} s ({len(proxy.requests):,})")
            return result

        cells = [f"{invoices:,}"]
        remote.insert(f":Account :balance {invoices + 1} . " + " ".join(invoice(f"n{n}", 1) for n in range(invoices)))
        with make_agent(Path(folder), CLERK, store=Path(folder) / "store") as agent:
            assert timed(agent.load_from, EVERYTHING).begun == 3 * invoices + 1
            proxy.fault = capping(CAP)
            again = timed(agent.load_from, EVERYTHING)
            assert (again.begun, again.ended) == (0, 0)
            proxy.fault = None
            agent.run()
            assert timed(agent.push).tasks == invoices
            tell(agent, invoice("last", 1))
            agent.run()
            assert timed(agent.push).tasks == 1
        assert remote.values("?invoice :status ?x") == ["Paid"] * (invoices + 1)
        assert remote.values(":Account :balance ?x") == ["0"]
        return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("invoices", type=int, nargs="*", default=[100, 10_000])
    sizes = parser.parse_args().invoices
    print(f"| Invoices | Load | Load again, capped at {CAP:,} rows | Push all | Push one more |\n|---|---|---|---|---|")
    for size in sizes:
        print(f"| {' | '.join(measure(size))} |", flush=True)
