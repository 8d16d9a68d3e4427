"""A watched file that is renamed stays its source, and no door lets an empty one in."""

from pathlib import Path

from tests.server.serving import eventually, served
from tests.stories import NOW, PREFIXES, write_agent


def test_a_copy_is_taken_for_its_source_once_the_old_file_is_gone():
    agent = write_agent(Path(), "")
    Path("in").mkdir()
    Path("in/may.ttl").write_text(PREFIXES + ":a :n 1, 2, 3 .")
    with served(agent, "--now", NOW, "--watch", "in", "--settle", "0.1") as server:
        Path("in/june.ttl").write_text(PREFIXES + ":a :n 2, 3, 4 .")
        eventually(lambda: "mostly repeats" in server.log)
        Path("in/may.ttl").unlink()
        eventually(lambda: server.values(":a :n ?x") == ["2", "3", "4"])
        Path("in/june.ttl").write_text(PREFIXES)
        eventually(lambda: "june.ttl has no statements" in server.log)
        answer = server.http.post(
            "/api/load", params={"source": "in/may.ttl"}, content=PREFIXES, headers={"Content-Type": "text/turtle"}
        )
        assert (answer.status_code, "has no statements" in answer.text) == (400, True)
        assert server.values(":a :n ?x") == ["2", "3", "4"]
