"""What `/metrics` says of the store. A reader process runs `store_metrics`."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from heapq import nlargest
from typing import Any, NamedTuple

from bdi_engine.beliefs.cadence import quiet_sources
from bdi_engine.deliberation.cost import total_cost
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.wait_index import CALLING
from bdi_engine.explain.counts import Groups
from bdi_engine.explain.provenance import Provenance
from bdi_engine.journal.failed_loads import failed_loads
from bdi_engine.journal.listing import Listing, Selection
from bdi_engine.journal.sharing import refusals_of
from bdi_engine.rdf.terms import local_name
from bdi_engine.reader import Reader
from bdi_engine.record.vocabulary import Status

_MOST_SOURCES = 1000  # since each is a time series, and a watched folder can have a file for each invoice


class Metric(NamedTuple):
    """A gauge or, if its name ends in `_total`, a counter."""

    name: str  # without `bdi_`
    help: str
    values: float | Mapping[Any, float]  # by a tuple of its labels' values
    labels: tuple[str, ...] = ()


def store_metrics(reader: Reader) -> tuple[list[Metric], int]:
    """Return the metrics, and the number of the commit that they are of."""
    mind = reader._mind
    with mind.reading():
        desires, cost = mind.desires, total_cost(mind.record)
        sources = (one for one in mind.beliefs.sources.all() if one.last_loaded and not one.forgotten)
        loaded = {(source.name,): datetime.fromisoformat(source.last_loaded) for source in sources}
        latest = nlargest(_MOST_SOURCES, loaded, key=loaded.__getitem__)
        ages = {name: (mind.record.now - loaded[name]).total_seconds() for name in latest}
        tokens = {("prompt",): cost.prompt_tokens, ("completion",): cost.completion_tokens}
        problems = {
            ("refused",): len(refusals_of(mind.folder)) if mind.folder else 0,
            ("failed",): len(failed_loads(mind.folder)) if mind.folder else 0,
            ("quiet",): sum(1 for _ in quiet_sources(mind.journal, mind.record.now)),
        }
        return [
            *_of_desires(desires),
            *_of_calls(desires),
            Metric("model_calls_total", "Requests sent to a model.", cost.calls),
            Metric("model_tokens_total", "Tokens of those requests and their replies.", tokens, ("kind",)),
            Metric("model_seconds_total", "Time spent waiting for those replies.", cost.seconds),
            Metric("source_age_seconds", "Time since a source was last loaded.", ages, ("source",)),
            Metric("source_problems", "Watched files refused, last loads failed, sources quiet.", problems, ("kind",)),
        ], mind.journal.revision.number


def exposition(metrics: list[Metric]) -> tuple[bytes, str]:
    """Return metrics in Prometheus's text format, and its media type."""
    from prometheus_client import CollectorRegistry, generate_latest
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
    from prometheus_client.registry import Collector

    class Metrics(Collector):
        def collect(self) -> Iterator[CounterMetricFamily | GaugeMetricFamily]:
            for name, help, values, labels in metrics:
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                family = kind(f"bdi_{name}", help, labels=labels)
                for sample in values.items() if isinstance(values, Mapping) else [((), values)]:
                    family.add_metric(*sample)
                yield family

    (registry := CollectorRegistry()).register(Metrics())
    return generate_latest(registry), "text/plain; version=0.0.4; charset=utf-8"


def _of_desires(desires: Desires) -> Iterator[Metric]:
    journal, groups = desires.record.journal, Groups(desires, Provenance(desires).wording)
    totals = {(str(status),): desires.count(status) for status in Status}
    yield Metric("desires", "Desires by status.", totals, ("status",))
    obstacles = Counter[tuple[str, ...]]()
    for count in groups.merged():
        if count.obstacle:
            obstacles[local_name(count.goal_iri), count.status, count.obstacle] += count.desires
    yield Metric("obstacles", "Desires by what holds them up.", obstacles, ("goal", "status", "obstacle"))
    waits = dict[tuple[str, ...], float]()
    for status in (status for status in Status if not status.ended):
        listing = Listing(journal, Selection([key for key in groups.all if key[0] == status]))
        oldest = (journal.desires[iri].since for iri in listing.desires("since", reverse=False, offset=0, limit=1))
        waits[str(status),] = (desires.record.now - next(oldest, desires.record.now)).total_seconds()
    yield Metric("oldest_wait_seconds", "The longest that an open desire has had its status.", waits, ("status",))


def _of_calls(desires: Desires) -> Iterator[Metric]:
    """Each item of a batch counts as a call."""
    began: dict[tuple[str, ...], list[float]] = {(name,): [] for name in desires.record.header.get("actions", ())}
    for desire in map(desires.get, desires.wait_index.holders(CALLING)):
        if call := desire.frame and desire.frame.call:
            began.setdefault((desires.record.journal.actions[call.action].called or "",), []).append(call.began)
    now = time.time()
    counts, ages = (
        {name: len(each) for name, each in began.items()},
        {n: now - min([now, *t]) for n, t in began.items()},
    )
    yield Metric("calls_under_way", "Calls that have begun and not returned.", counts, ("action",))
    yield Metric("oldest_call_seconds", "The age of the oldest call under way.", ages, ("action",))
    yield Metric("calls_in_doubt", "Calls whose outcome is unknown.", desires.count(Status.IN_DOUBT))
