"""Stand-ins for your diagnostics and your pager. They write to log files in the working directory."""

import random
import threading
import time

from bdi_engine import action


def log(file: str, *words: str) -> None:
    with open(file, "a", encoding="utf-8") as stream:
        stream.write(f"{time.time():.3f} {' '.join(words)}\n")


# A diagnostic only reads, so one that a crash cuts off may simply run again.
@action(concurrency=200, timeout=25, idempotent=True)
def diagnose(service: str, symptom: str) -> dict[str, str]:
    log("diagnostics.log", "began", service, symptom)
    if symptom == "frozen":
        threading.Event().wait()  # for ever
    time.sleep(random.uniform(2, 20))
    log("diagnostics.log", "ended", service, symptom)
    return {"finding": f"{symptom} since the last release of {service}"}


# Give the key to your pager as its deduplication key. A page that a crash cuts off is sent again with the same one.
@action(concurrency=20, timeout=10, retries=5, idempotent=True)
def page(incident: str, service: str, idempotency_key: str) -> None:
    log("pages.log", incident, service, idempotency_key)
