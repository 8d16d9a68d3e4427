"""What a command imports before it can begin."""

import subprocess
import sys

from benchmarks.invoices import NOW, Job


def test_a_plain_run_does_without_the_slow_imports(tmp_path):
    Job(20).write(tmp_path)
    script = "import sys; from bdi_engine.cli import main; main(); print(*sys.modules)"
    command = [
        sys.executable,
        "-c",
        script,
        "run",
        "agent.ttl",
        "world.ttl",
        "--store",
        "store",
        "--now",
        NOW,
        "--append",
    ]
    said = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "achieved" in said
    assert {"pydantic", "rdflib", "openai", "rich"}.isdisjoint(said.split())
