"""Measure the engine beside its peers, check every answer, and print the figures as a Markdown table."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import measures, peer
from benchmarks.measures import alone
from benchmarks.table import Row, beside, memory, print_table, span


class Benchmarks:
    def __init__(self, scratch: Path, data: Path | None, rounds: int) -> None:
        self.scratch, self.data, self.rounds = scratch, data, rounds
        self.curves: dict[str, dict[int, float]] = {}
        self.hours: list[float] = []

    def folder(self, name: object = "job") -> Path:
        shutil.rmtree(self.scratch / str(name), ignore_errors=True)
        return self.scratch / str(name)

    def on_disk(self, size: int) -> tuple[float, float, float]:
        """Medians of `bdi run`, of that with a first query, and of the tuned peer. Ours and the peer take turns."""
        rounds = []
        for _ in range(self.rounds):
            run = alone(measures.whole_run, self.folder(), size)
            rounds.append((run.seconds, run.seconds + run.first_query, alone(peer.seconds_for, size, "tuned")))
        ours, queried, tuned = map(median, zip(*rounds, strict=True))
        self.curves.setdefault("bdi run, on disk", {})[size] = ours
        self.curves.setdefault("tuned peer", {})[size] = tuned
        return ours, queried, tuned

    def disk(self) -> Iterator[Row]:
        ours, queried, tuned = self.on_disk(10_000)
        yield beside("10,000 invoices, `bdi run` on disk", ours, "tuned peer", tuned)
        yield beside("the same, with a first query of the record added", queried, "tuned peer", tuned)

    def invoices(self) -> Iterator[Row]:
        if "tuned peer" not in self.curves:
            yield from self.disk()
        self.on_disk(2_000)
        self.curves["API, in memory"] = {
            size: median(alone(measures.run_in_memory, self.folder(), size) for _ in range(self.rounds))
            for size in (2_000, 10_000)
        }
        self.curves["natural peer"] = {size: alone(peer.seconds_for, size, "natural") for size in (1_000, 2_000)}
        names = "bdi run, on disk", "API, in memory", "tuned peer", "natural peer"
        disk, in_memory, tuned, natural = (self.curves[name] for name in names)
        yield beside("10,000 invoices, API in memory", in_memory[10_000], "tuned peer", tuned[10_000])
        in_clips = median(alone(peer.seconds_in_clips, 10_000) for _ in range(self.rounds))
        yield beside("10,000 invoices, API in memory", in_memory[10_000], "CLIPS", in_clips)
        yield beside("2,000 invoices, `bdi run` on disk", disk[2_000], "natural peer", natural[2_000])

    def batches(self) -> Iterator[Row]:
        rounds = [
            (alone(measures.whole_run, self.folder(), 10_000)[0], *alone(measures.batched_run, self.folder(), 10_000))
            for _ in range(self.rounds)
        ]
        plain, batched = (median(each[n] for each in rounds) for n in (0, 1))
        yield beside("10,000 invoices, paid in batches of 500", batched, "with no call", plain)
        yield from memory("the same", rounds[-1][2])
        seconds, megabytes = alone(measures.batched_run, self.folder(), 40_000)
        yield beside("40,000 invoices, paid in batches of 500", seconds, "10,000", batched)
        yield from memory("the same", megabytes)

    def large(self) -> Iterator[Row]:
        small = alone(measures.whole_run, self.folder(), 10_000).seconds
        seconds, megabytes, _ = alone(measures.whole_run, folder := self.folder("large"), 100_000)
        self.curves.setdefault("bdi run, on disk", {10_000: small})[100_000] = seconds
        yield beside("100,000 invoices, `bdi run` on disk", seconds, "10,000", self.curves["bdi run, on disk"][10_000])
        yield from memory("the same", megabytes)
        for name, time in alone(measures.commands_at_rest, folder, 100_000).items():
            yield f"`bdi {name}` on that store{', with nothing new' if name == 'run' else ''}", span(time), "", ""
        for name, (ours, theirs) in alone(measures.queries, folder).items():
            yield beside(f"query on that store: {name}", ours, "plain Oxigraph", theirs)

    def change(self) -> Iterator[Row]:
        for place, on_disk in (("in memory", False), ("on disk", True)):
            small, large = (alone(measures.one_more_invoice, self.folder(), n, on_disk) for n in (1_000, 100_000))
            yield beside(f"one new invoice among 100,000, {place}", large, "among 1,000", small)

    def loading(self) -> Iterator[Row]:
        times = alone(measures.loading, self.folder(), 1_000_000)
        yield beside("`bdi load` of a million triples", times["first"], "`bulk_load`", times["oxigraph"])
        yield beside("the same file again", times["again"], "first load", times["first"])
        yield beside("the same file with one more line", times["changed"], "parsing it", times["parse"])

    def building(self) -> Iterator[Row]:
        self.hours = alone(measures.building_day, self.folder(), 200, 24)
        yield beside("a minute's readings of 200 zones, hour 24", self.hours[-1], "hour 1", self.hours[0])

    def real(self) -> Iterator[Row]:
        if self.data is None:
            return
        seconds, megabytes = alone(measures.humidity, self.folder(), self.data / "Toilet_Humidity.ttl")
        yield "humidity agent on 87,020 triples, `bdi run`", span(seconds), "", ""
        yield from memory("the same", megabytes)
        files = self.data / "Brick.ttl", self.data / "soda_brick.ttl"
        whole, one_more = alone(measures.inference, self.folder(), *files)
        yield beside("Brick with Soda Hall, loaded and inferred", whole, "owlrl", alone(measures.owlrl_closure, *files))
        yield beside("the same", whole, "`reasonable`", alone(measures.reasonable_closure, *files))
        yield "one more sensor there", span(one_more), "", ""

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 3.4), layout="constrained")
        left, right = figure.subplots(1, 2)
        for name, points in self.curves.items():
            left.loglog(*zip(*sorted(points.items()), strict=True), marker="o", label=name)
        left.set(title="The invoice job", xlabel="invoices", ylabel="seconds")
        left.legend()
        right.plot(range(1, len(self.hours) + 1), [1000 * seconds for seconds in self.hours], marker="o")
        right.set(title="A minute's readings of 200 zones", xlabel="hour of the day", ylabel="ms", ylim=(0, None))
        figure.savefig(path, dpi=100)


def main() -> None:
    parts = ["disk", "invoices", "batches", "large", "change", "loading", "building", "real"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=5, help="how often to time the invoice job, for the median")
    parser.add_argument("--data", type=Path, help="a folder with Brick.ttl, soda_brick.ttl and Toilet_Humidity.ttl")
    parser.add_argument("--plot", type=Path, help="where to save the plot")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks = Benchmarks(Path(scratch), options.data and options.data.resolve(), options.rounds)
        print_table(row for part in parts if part in options.only for row in getattr(benchmarks, part)())
        if options.plot:
            benchmarks.plot(options.plot)


if __name__ == "__main__":
    main()
