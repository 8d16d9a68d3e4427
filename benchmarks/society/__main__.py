"""Agents by the thousand, on disk, and a Ray worker killed midway. Checks every answer, and prints Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measures import alone
from benchmarks.society.killing import kill_a_worker
from benchmarks.society.trading import trade


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--trades", type=int, default=15, help="orders that each agent places")
    parser.add_argument("--memory-each", type=float, default=3.3, help="MB for open stores, for each agent")
    parser.add_argument("--open-files", type=int, default=16_384, help="at most what `ulimit -Hn` allows")
    parser.add_argument("--no-ray", action="store_true", help="leave out the cluster")
    options = parser.parse_args()
    print("| Agents | Decisions | Messages | Time | Decisions a second | Time each | CPU each | Memory | Disk |")
    print("|---:" * 9 + "|", flush=True)
    for traders in options.agents:
        with tempfile.TemporaryDirectory(dir=".") as scratch:  # the system's own may be in memory
            memory = round(traders * options.memory_each)  # so that the same share of stores is open at every size
            print(alone(trade, Path(scratch), traders, options.trades, memory, options.open_files), flush=True)
    if not options.no_ray:
        with tempfile.TemporaryDirectory(dir=".") as scratch:
            counts = alone(kill_a_worker, Path(scratch).absolute(), 20, 5)
        print("\n| Ray, a worker killed | Messages, each received once | Calls, each made once | Left in doubt |")
        print(f"|---|---:|---:|---:|\n| 20 agents | {counts['messages']} | {counts['calls']} | {counts['in doubt']} |")


if __name__ == "__main__":
    main()
