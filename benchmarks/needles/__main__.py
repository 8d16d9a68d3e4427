"""Does the deciding belief reach the prompt, and at what cost?    python -m benchmarks.needles"""

import argparse
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.needles.kinds import OUT_OF_REACH, WITHIN_REACH, Kind
from benchmarks.needles.trial import Results, Trial
from benchmarks.table import print_rows

_GOAL = 0.99


def measure(size: int, cases: int, seed: int, *, on_disk: bool) -> Results:
    kinds = [*WITHIN_REACH * cases, *OUT_OF_REACH]
    random.Random(seed).shuffle(kinds)
    with TemporaryDirectory() as folder:
        trial = Trial(Path(folder), size, on_disk=on_disk, seed=seed)
        for kind in kinds:
            trial.play(kind)
        trial.agent.close()
    return trial.results


def outcomes(runs: Iterable[Results], method: str, kinds: Sequence[Kind]) -> list[bool]:
    return [hit for results in runs for kind in kinds for hit in getattr(results, method)[kind.title]]


def hit_rates(by_size: dict[int, list[Results]], title: str, kinds: Sequence[Kind]) -> None:
    everyone = [results for runs in by_size.values() for results in runs]
    columns = [*((runs, "found") for runs in by_size.values()), (everyone, "among_newest"), (everyone, "in_everything")]

    def row(name: str, some: Sequence[Kind]) -> list[str]:
        found = [outcomes(runs, method, some) for runs, method in columns]
        return [name, *(f"{sum(hits)}/{len(hits)}" for hits in found)]

    head = [title, *(f"Gate, {size:,}" for size in by_size), "Newest 7", "Everything"]
    print_rows(head, [*(row(kind.title, [kind]) for kind in kinds), row("All", kinds)])


def costs(size: int, store: str, results: Results) -> list[str]:
    times = [1000 * seconds for kind in results.seconds.values() for seconds in kind]
    tokens = (median(results.tokens), max(results.tokens), median(results.newest_tokens), results.everything_tokens)
    spread = (median(times), quantiles(times, n=20)[-1], max(times))
    indexing = f"{sum(results.indexing) / sum(results.loading):.0%}"
    return [f"{size:,}", store, *(f"{time:.1f}" for time in spread), indexing, *(f"{count:,.0f}" for count in tokens)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000], help="beliefs")
    parser.add_argument("--stores", nargs="+", choices=["memory", "disk"], default=["memory", "disk"])
    parser.add_argument("--cases", type=int, default=4, help="of each kind within reach, for each size and store")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    by_size: dict[int, list[Results]] = {size: [] for size in options.sizes}
    rows = []
    for size, runs in by_size.items():
        for store in options.stores:
            print(f"{size:,} beliefs, {store}", file=sys.stderr)
            runs.append(measure(size, options.cases, options.seed + (store == "disk"), on_disk=store == "disk"))
            rows.append(costs(size, store, runs[-1]))
    hit_rates(by_size, "Needle", WITHIN_REACH)
    hit_rates(by_size, "Harder needle", OUT_OF_REACH)
    times = ["Gate, median ms", "95th percentile", "Slowest", "Index, share of loading"]
    print_rows(["Beliefs", "Store", *times, "Prompt, median tokens", "Largest", "Newest 7", "Everything"], rows)
    for size, runs in by_size.items():
        if not all(outcomes(runs, "in_everything", [*WITHIN_REACH, *OUT_OF_REACH])):
            raise SystemExit(f"Wrong answer: at {size:,} beliefs, a needle was not in the world.")
        if sum(hits := outcomes(runs, "found", WITHIN_REACH)) < _GOAL * len(hits):
            raise SystemExit(f"At {size:,} beliefs, fewer than {_GOAL:.0%} of the needles reached the prompt.")


if __name__ == "__main__":
    main()
