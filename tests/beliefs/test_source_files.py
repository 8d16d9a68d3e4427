"""A file is found to be the source that it is, and an empty one ends nothing."""

import gzip
from pathlib import Path

import pytest
import rdflib

from bdi_engine import Agent, InputError
from tests.stories import NOW, PREFIXES, tell, values


def write(name, numbers):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(PREFIXES + "".join(f":i{n} :amount {n} .\n" for n in numbers))
    return name


def amounts(agent):
    return values(agent, "?i :amount ?x")


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """It has loaded in/world.ttl, with the amounts 0 to 4."""
    monkeypatch.chdir(tmp_path)
    with Agent(store="store", now=NOW) as agent:
        agent.load(write("in/world.ttl", range(5)))
        yield agent


@pytest.mark.parametrize("data", [b"", PREFIXES.encode(), b"# nothing\n", gzip.compress(b"", mtime=0)])
def test_an_emptied_file_is_refused_until_its_source_is_forgotten(agent, data):
    Path("in/world.ttl").write_bytes(data)
    with pytest.raises(InputError, match=r"no statements.*bdi forget in/world.ttl"):
        agent.load(write("other.ttl", [9]), "in/world.ttl")
    with pytest.raises(InputError, match="no statements"):
        agent.load(data, source="in/world.ttl")
    agent.load("in/world.ttl", append=True)
    assert amounts(agent) == [0, 1, 2, 3, 4]
    agent.forget("in/world.ttl")
    agent.load("in/world.ttl")
    assert amounts(agent) == []


def test_an_empty_graph_or_text_is_refused_too(agent):
    with pytest.raises(InputError, match="no statements"):
        agent.load(rdflib.Graph(), source="in/world.ttl")
    with pytest.raises(InputError, match="no statements"):
        agent.load(text='{"@graph": []}', source="in/world.ttl", input_format="jsonld")
    assert str(tell(agent, "", "new")[0]) == "new: no news"


def test_one_emptied_file_among_those_of_a_source_is_refused(agent):
    agent.load(write("a.ttl", [7]), write("b.ttl", [8]), write("c.ttl", []), source="erp")
    agent.load(write("a.ttl", [6]), "b.ttl", "c.ttl", source="erp")
    with pytest.raises(InputError, match=r"b.ttl has no statements.*leave that file out"):
        agent.load("a.ttl", write("b.ttl", []), "c.ttl", source="erp")


@pytest.mark.parametrize("kind", ["symbolic", "hard", "folder"])
def test_a_link_is_the_same_source_whatever_it_now_says(agent, kind):
    link = Path("out/world.ttl" if kind == "folder" else "link.ttl")
    if kind == "hard":
        link.hardlink_to("in/world.ttl")
    else:
        (link.parent if kind == "folder" else link).symlink_to("in" if kind == "folder" else "in/world.ttl")
    write("in/world.ttl", [7])
    agent.load(link)
    assert amounts(agent) == [7]
    agent.load(link, write("in/world.ttl", [8]))
    assert (amounts(agent), len(agent.sources())) == ([8], 1)
    agent.forget(link)
    assert amounts(agent) == []


def test_a_file_that_was_first_reached_by_a_link(agent):
    Path("latest.ttl").symlink_to(write("may.ttl", [7]))
    agent.load("latest.ttl")
    agent.load(write("may.ttl", [8]))
    Path("latest.ttl").unlink()
    Path("latest.ttl").symlink_to(write("june.ttl", [9]))
    agent.load("latest.ttl")
    assert amounts(agent) == [0, 1, 2, 3, 4, 9]


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4, 5], [1, 2], list(range(1, 30))])
def test_a_renamed_file_is_taken_for_its_source_from_then_on(agent, numbers):
    Path("in/world.ttl").unlink()
    (loaded,) = agent.load(write("ledger.ttl", numbers))
    assert (amounts(agent), str(loaded).split(":")[0]) == (numbers, "in/world.ttl (read from ledger.ttl)")
    agent.load(write("ledger.ttl", [70]))
    assert amounts(agent) == [70]
    with pytest.raises(InputError, match=r"now read from ledger.ttl"):
        agent.load(write("in/world.ttl", [80]))


@pytest.mark.parametrize(("source", "right"), [("in/world.ttl", [9]), ("copy.ttl", [0, 1, 2, 3, 4, 9])])
def test_a_copy_is_refused_until_its_source_is_named_once(agent, source, right):
    with pytest.raises(InputError, match=r"--source=in/world.ttl .* --source=copy.ttl"):
        agent.load(write("copy.ttl", range(1, 6)))
    agent.load("copy.ttl", source=source)
    agent.load(write("copy.ttl", [9]))
    assert amounts(agent) == right


def test_a_file_that_was_split_loses_nothing(agent):
    Path("in/world.ttl").unlink()
    loaded = agent.load(write("a.ttl", [0]), write("b.ttl", [1, 2, 3]))
    assert (amounts(agent), [each.source for each in loaded]) == ([0, 1, 2, 3], ["a.ttl", "in/world.ttl"])


def test_a_part_never_takes_the_place_of_the_whole(agent):
    agent.load(write("big.ttl", range(100, 200)))
    Path("big.ttl").unlink()
    with pytest.raises(InputError, match="small part"):
        agent.load(write("note.ttl", [100]))
    agent.load(write("a.ttl", [7]), write("b.ttl", [8]), source="erp")
    with pytest.raises(InputError, match="one of the files of the source erp"):
        agent.load("a.ttl")


def test_a_file_that_shares_little_is_a_source_of_its_own(agent):
    Path("in/world.ttl").unlink()
    agent.load(write("other.ttl", [4, 5, 6]))
    assert (amounts(agent), len(agent.sources())) == ([0, 1, 2, 3, 4, 5, 6], 2)
