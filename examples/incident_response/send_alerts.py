"""Sends 50 alerts a second about 20 services, for 10 seconds: python send_alerts.py [URL]"""

import json
import random
import sys
import time
from datetime import UTC, datetime
from urllib.request import Request, urlopen
from uuid import uuid4

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
began = time.monotonic()
for number in range(500):
    alert = {
        "id": uuid4().hex[:12],
        "service": f"service-{random.randrange(20)}",
        "symptom": random.choice(["errors", "latency", "memory"]) if number else "frozen",
        "at": datetime.now(UTC).isoformat(),
    }
    urlopen(Request(f"{url}/alerts", json.dumps(alert).encode(), {"Content-Type": "application/json"})).close()
    time.sleep(max(0, began + (number + 1) / 50 - time.monotonic()))
