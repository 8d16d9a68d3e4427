"""`--watch` never takes a file that is half written, broken or gone for the end of what it said."""

import shutil
import sys
from pathlib import Path

from tests.server.office import calls, office
from tests.server.serving import eventually, served
from tests.stories import NOW, PREFIXES


def write(name, turtle):
    Path(name).write_text(PREFIXES + turtle)


def test_watched_files_and_folders():
    agent = office(Path("in"))
    write("in/bills.ttl", ":A :status :Open . :B :status :Open .")
    write("large.ttl", ":B :large true .")
    write("in/.draft.ttl", ":Hidden :status :Open .")
    Path("in/notes.txt").write_text("not RDF")
    with served(agent, "--now", NOW, "--watch", "in", "--watch", "large.ttl", "--settle", "0.1") as server:

        def known():
            return server.values("?x :known true")

        def has_looked_again():
            """A change made now is loaded no sooner than an earlier one would have been."""
            looks.append(f"look{len(looks)}")
            write("in/look.ttl", f":{looks[-1]} :is :last .")
            return eventually(lambda: server.values("?x :is :last") == looks[-1:])

        looks = []
        server.http.post("/api/run")
        assert calls() == ["A"]
        assert [source["name"] for source in server.http.get("/api/sources").json()] == ["in/bills.ttl", "large.ttl"]

        Path("in/more").mkdir()
        write("in/more/facts.ttl", ":a :known true . :b :known true .")
        eventually(lambda: known() == ["a", "b"])

        if sys.platform == "linux":
            with Path("in/more/facts.ttl").open("w") as file:
                print(PREFIXES, ":a :known true .", " " * 100, file=file, flush=True)
                assert has_looked_again()
                assert known() == ["a", "b"]
                print(":b :known true . :c :known true .", file=file)
            eventually(lambda: known() == ["a", "b", "c"])
        before = known()

        write("in/more/facts.ttl", ":a :known")
        eventually(lambda: "facts.ttl, line 8" in server.log)
        Path("in/more/facts.ttl").write_text("")
        eventually(lambda: "facts.ttl has no statements" in server.log)
        shutil.rmtree("in/more")
        eventually(lambda: "facts.ttl is gone" in server.log)
        assert has_looked_again()
        assert (known(), server.log.count("Problem:")) == (before, 3)

        Path("in/more").mkdir()
        write("draft", ":z :known true .")
        Path("draft").replace("in/more/facts.ttl")
        eventually(lambda: known() == ["z"])
        write("large.ttl", ":B :large false .")
        eventually(lambda: server.values("?x :large true") == [])


def test_files_that_change_together_are_one_load_and_a_bad_one_keeps_no_other_out():
    agent = office(Path("in"))
    write("in/bank.ttl", ":A :status :Refused .")
    write("in/broken.ttl", ":C :status")
    write("in/erp.ttl", ":A :status :Open . :B :status :Open .")
    with served(agent, "--now", NOW, "--watch", "in", "--settle", "0.1") as server:
        server.http.post("/api/run")
        assert (calls(), server.values(":A :status ?x")) == (["B"], ["Open", "Refused"])
        assert server.log.count("Problem:") == 1
        (desire,) = server.values("?x eng:about :B ; a bdi:Desire")
    write("in/forged.ttl", f"<{desire}> eng:status 'pending' .")
    write("in/broken.ttl", ":C :status :Open .")
    with served(agent, "--now", NOW, "--watch", "in", "--settle", "0.1") as server:
        server.http.post("/api/run")
        assert calls() == ["B", "C"]
        assert "forged.ttl" in server.log.partition("Problem:")[2].splitlines()[0]
