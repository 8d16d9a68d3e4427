import shutil
import tarfile
from pathlib import Path

import pytest

from bdi_engine import Agent
from tests.upgrade.make_stores import END, Site


class Unpacked:
    """One version's archive. No store in it is ever opened: tests get copies."""

    def __init__(self, version, folder):
        self.version, self.folder = version, folder
        with tarfile.open(Path(__file__).with_name(f"stores-{version}.tar.xz")) as archive:
            archive.extractall(folder, filter="data")

    def site(self, name, parent):
        site = Site(shutil.copytree(self.folder / name, parent / name))
        site.fail({})
        return site

    def restored_site(self, name, parent):
        """The same, with each store replaced by its restored backup. Call logs stay."""
        site = self.site(name, parent)
        for backup in (self.folder / "answers" / name).rglob("backup.trig"):
            shutil.rmtree(store := parent / backup.parent.relative_to(self.folder / "answers"))
            with Agent(store=store, now=END) as agent:
                agent.restore(backup)
        return site

    def answer(self, store, file):
        return (self.folder / "answers" / store / file).read_text(encoding="utf-8")


@pytest.fixture(scope="session", params=["0.1.0", "0.2.0"])
def old(request, tmp_path_factory):
    return Unpacked(request.param, tmp_path_factory.mktemp("unpacked"))


@pytest.fixture(params=["opened", "restored"])
def site(request, old, tmp_path):
    """Gives a site by its name, ready to go on: with its stores as they were left, or restored from their backups."""

    def get(name):
        if request.param == "opened":
            return old.site(name, tmp_path)
        found = old.restored_site(name, tmp_path)
        if old.version == "0.1.0" and name != "village":  # only members had a call log
            with found.open() as agent:
                agent.resume()
        return found

    return get
