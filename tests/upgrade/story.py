"""Makes the archive of a store: run `python -m tests.upgrade.story FORMAT` with a version that has that format.

Commit 9e54c5e has format 1, a5ef6bb format 2, and 97bf7c9 format 3.
"""

import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.acting.office import Office, plan

ARCHIVES = {number: Path(__file__).with_name(f"store-format-{number}.tar.xz") for number in (1, 2, 3)}
PAY = 'eng:call "pay" ; eng:assert "?x :state :Paid"'
AGENT = (
    plan(":Small", PAY, more='eng:context "?x :amount ?amount FILTER(?amount < 100)" ;')
    + plan(":Large", PAY, more='eng:needsApproval true ; eng:context "?x :amount ?amount FILTER(?amount >= 100)" ;')
    + plan(":Order", 'eng:call "book"', 'eng:waitFor "?x :ready true"', PAY, more='eng:context "?x a :Order" ;')
    + ':Report a bdi:Goal ; eng:forEach "?x" ; eng:when ":diary :due ?x" .'
    + plan(":Send", 'eng:call "ship"', goal=":Report")
)
WORLD = """
    :approved :state :Open ; :amount 100 .  :doubted :state :Open ; :amount 1 .
    :failed :state :Open ; a :Order ; :ready true .  :paid :state :Open ; :amount 2 .
    :paused :state :Open ; a :Order .  :rejected :state :Open ; :amount 200 .  :waiting :state :Open ; :amount 300 .
    [] :state :Open ; :amount 3 ; :number "N-1" .
    :diary :due "2026-05-15T10:00:00+02:00"^^xsd:dateTime .
"""

if __name__ == "__main__":
    with TemporaryDirectory() as scratch, tarfile.open(ARCHIVES[int(sys.argv[1])], "w:xz") as archive:
        office = Office(Path(scratch), AGENT)
        office.fail(pay=["break", "refuse"])
        office.run(WORLD.replace("[] :state :Open", "[] :state :Draft"))
        office.run(WORLD)
        office.say("approve", "approved", by="Kim")
        office.say("reject", "rejected", by="Kim")
        office.say("export", office.folder / "backup.trig", what="all")
        for log in (office.folder / "store").rglob("LOG*"):
            log.unlink()  # RocksDB's diary of the machine that made it
        for file in (*office.folder.glob("store*"), office.folder / "backup.trig"):
            archive.add(file, file.name)
