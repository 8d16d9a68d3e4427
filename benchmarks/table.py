"""Figures as the rows of a Markdown table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

Row = tuple[str, str, str, str]


def span(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def beside(name: str, ours: float, other: str, theirs: float) -> Row:
    return name, span(ours), f"{other}: {span(theirs)}", f"{ours / theirs:.2f}"


def memory(name: str, megabytes: float | None) -> Iterator[Row]:
    if megabytes:
        yield f"{name}, peak memory", f"{megabytes:,.0f} MB", "", ""


def print_rows(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([head, ["---"] * len(head)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def print_table(rows: Iterable[Row]) -> None:
    print_rows(["Measure", "bdi-engine", "Beside", "Ratio"], rows)
