"""The same society on Ray. Each test runs in a network namespace that has nothing but loopback."""

import shutil
import subprocess
import sys

from tests.needs import ROOT, extra, missing
from tests.society.village import believed, found, once, village
from tests.stories import EXAMPLES

# The kernel counts every attempt to reach an address for which the namespace has no route.
NO_ROUTES = """awk '/^Ip:/ { for (i = 1; i <= NF; i++) if ($i == "OutNoRoutes") n = i; v = $n } END { print v }' """

BOTH_WAYS = """
import os, re
from bdi_engine.society import Society
from bdi_engine.testing import ScriptedModel
from tests.stories import NOW

def everything(society):
    found = {}
    for name in society.members:
        with society.agent(name) as member:
            messages = member.query("SELECT ?m ?text { ?m eng:message ?text }")
            world = sorted(line for line in member.export(format="ntriples").splitlines() if "receipt" not in line)
            found[name] = world, sorted(re.sub("urn:bdi:[0-9a-f]+:", "", row.m + row.text) for row in messages)
    return found

home = os.environ["HOME"]
here, there = (Society("market/society.ttl", stores=f"market/{name}", now=NOW) for name in ("here", "there"))
assert here.run().summary == there.run(ray=True, workers=2).summary
assert everything(here) == everything(there)
assert len(everything(there)["Buyer"][1]) == 18
assert os.environ["HOME"] == home

judges = Society("society.ttl", now=NOW, model=ScriptedModel(lambda prompt: "DoIt"), max_calls=2)
report = str(judges.run(ray=True, workers=4))
assert "The cap on calls to the model (2) is reached" in report
assert "Di could not take its turn. Its worker failed 3 times" in report
"""


def on_loopback(monkeypatch, *arguments):
    extra("ray", "ray")
    isolate = ["unshare", "--net", "--map-root-user"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*isolate, "true"]).returncode:
        missing("needs unshare and ip, and the right to make a network namespace")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    script = f'ip link set lo up && "$@" && {NO_ROUTES} /proc/net/snmp'
    command = [*isolate, "sh", "-c", script, "sh", sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == "0", "something tried to leave loopback"
    return done.stdout


def test_ray_gives_the_same_results_and_its_workers_share_the_limits_on_the_model(monkeypatch, tmp_path):
    for name in ("market", "payables"):
        shutil.copytree(EXAMPLES / name, name, ignore=shutil.ignore_patterns("stores", ".bdi"))
    judge = once('eng:call "look" ; eng:assert "?thing :home ?home"') + ':Do eng:guidance "Use sense." . :Case a :Job .'
    look = "import os\n@action\ndef look():\n    return {'home': os.environ['HOME']}"
    actions = dict.fromkeys(("Ann", "Bob", "Cy"), look)
    actions["Di"] = "import os\n@action(idempotent=True)\ndef crash():\n    os._exit(1)"
    found(actions=actions, Ann=judge, Bob=judge, Cy=judge, Di=once('eng:call "crash"') + ":Case a :Job .")
    monkeypatch.setenv("HOME", str(tmp_path))
    on_loopback(monkeypatch, "-c", BOTH_WAYS)
    homes = [home for name in village().members for home in believed(village(), name, ":Case :home ?x")]
    assert homes == [str(tmp_path)] * 2


def test_on_two_nodes_a_worker_that_is_killed_loses_no_message_and_repeats_no_call(monkeypatch):
    assert "'messages': 24, 'calls': 12" in on_loopback(monkeypatch, "-m", "benchmarks.society.killing", "4", "3")
