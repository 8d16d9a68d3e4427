"""Two Ray nodes on loopback, and a worker that is killed midway. Run it in a process of its own."""

import os
import signal
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from pathlib import Path

from bdi_engine.society import Society
from bdi_engine.society.cluster import LOOPBACK, loopback_settings
from benchmarks.measures import expect
from benchmarks.society.market import MESSAGES_PER_TRADE, NOW, Market


def kill_a_worker(folder: Path, traders: int, trades: int) -> dict[str, int]:
    market = Market(folder, traders, trades, calls=True)
    society, killed, over = Society(market.file, now=NOW), [], threading.Event()

    def kill_midway() -> None:
        while not over.wait(0.005):
            if len(shipped := market.shipped()) >= market.orders // 2:
                killed.append(shipped[-1][1])
                os.kill(killed[0], signal.SIGKILL)
                return

    with loopback_settings(), redirect_stdout(sys.stderr):
        import ray
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "node_ip_address": LOOPBACK, "object_store_memory": 100 << 20}
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            cluster.add_node(**node)
            threading.Thread(target=kill_midway).start()
            report = society.run(ray_address=cluster.address)
            ray.init(address=cluster.address, _node_ip_address=LOOPBACK, logging_level="error")
            actors = ray._private.state.actors().values()
            nodes = {actor["Address"]["NodeID"] for actor in actors}
        finally:
            over.set()
            ray.shutdown()
            cluster.shutdown()

    expect(killed and len(nodes) == 2, "a worker was to be killed, on a cluster whose two nodes both had workers")
    expect(report.undelivered == 0, "every message was to be delivered in the same run")
    doubts = market.finish(society)
    received = 0
    for name in society.members:
        with society.agent(name) as trader:
            received += len(list(trader.query("SELECT ?m { ?m a eng:ReceivedMessage }")))
    expect(received == market.orders * MESSAGES_PER_TRADE, "every message was to arrive once")
    return {"messages": received, "calls": len(market.shipped()), "in doubt": doubts}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(kill_a_worker(Path(scratch), *map(int, sys.argv[1:])))
