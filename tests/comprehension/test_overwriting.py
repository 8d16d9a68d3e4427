"""Reading a text loses neither an earlier text's facts nor a file."""

from pathlib import Path

import pytest

from bdi_engine.errors import InputError
from tests.comprehension.mailroom import GOOD, MAIL, PHONE, mailroom, says, values


def test_another_mail_saved_under_the_same_name_does_not_end_the_first():
    agent, _ = mailroom(GOOD, GOOD, says(PHONE), says(PHONE))
    file = Path("mail.eml")
    for ending in (b"", b"\nWith regards.\n"):  # a correction of the same mail is taken
        file.write_bytes(MAIL.read_bytes() + ending)
        agent.accept(agent.read(file))
    file.write_text("From: Acme Paper\n\nOur new phone number is 555-0199", encoding="utf-8")
    with pytest.raises(InputError, match=r"would end what that said of INV-50\. To keep both"):
        agent.read(file)
    agent.accept(agent.read(file, source="second mail"))
    assert "INV-50" in values(agent, "?x a ex:Invoice")


def test_a_reading_is_saved_over_another_but_over_nothing_else():
    reading = mailroom(GOOD)[0].read(MAIL)
    reading.save("reading.json")
    reading.save("reading.json")
    Path("world.ttl").write_text("<a:b> <a:c> 1 .", encoding="utf-8")
    with pytest.raises(InputError, match="is not an earlier result"):
        reading.save("world.ttl")
