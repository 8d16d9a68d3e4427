"""Traders in one process, on disk."""

import resource
import time
from pathlib import Path

from bdi_engine.society import Society
from benchmarks.measures import expect
from benchmarks.society.market import DECISIONS_PER_TRADE, MESSAGES_PER_TRADE, NOW, Market

_CHECKED = 100  # stores that are opened again afterwards


def trade(folder: Path, traders: int, trades: int, memory: int, open_files: int) -> str:
    """From reading the society file to the last store being closed, making the stores included."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
    market = Market(folder, traders, trades)
    began, used = time.perf_counter(), time.process_time()
    society = Society(market.file, now=NOW, memory=memory)
    report = society.run()
    seconds, cpu = time.perf_counter() - began, time.process_time() - used
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    disk = sum(file.stat().st_size for file in society.stores.rglob("*")) / 2**20
    decisions = sum(member.ended["achieved"] for member in report.members.values())
    expect(report.ok and decisions == market.orders * DECISIONS_PER_TRADE, f"{report}")
    expect(report.delivered == market.orders * MESSAGES_PER_TRADE, f"{report}")
    market.check(society, every=max(traders // _CHECKED, 1))
    return (
        f"| {traders:,} | {decisions:,} | {report.delivered:,} | {seconds:.1f} s | {decisions / seconds:,.0f} "
        f"| {seconds / traders * 1000:.0f} ms | {cpu / traders * 1000:.0f} ms | {megabytes:,.0f} MB | {disk:,.0f} MB |"
    )
