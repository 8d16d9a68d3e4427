"""Tunes the garbage collector for work that makes many objects which all stay."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 1_000_000


@contextmanager
def reduced_gc() -> Iterator[None]:
    """Make garbage collection rare. The engine makes few cycles, and by default it would take a quarter of a run."""
    thresholds = gc.get_threshold()
    if not 0 < thresholds[0] < _YOUNG_OBJECTS:
        yield
        return
    gc.set_threshold(_YOUNG_OBJECTS, *thresholds[1:])
    try:
        yield
    finally:
        if gc.get_count()[0] > _YOUNG_OBJECTS // 20 and not gc.get_freeze_count():
            gc.freeze()  # and back, which makes them old at once, in place of walking them in each generation
            gc.unfreeze()
        gc.set_threshold(*thresholds)
