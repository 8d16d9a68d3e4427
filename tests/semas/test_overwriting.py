"""A translation replaces an earlier one, and nothing that a person wrote."""

from pathlib import Path

import pytest

from bdi_engine.errors import InputError
from bdi_engine.semas import from_semas, to_semas
from tests.stories import EXAMPLES

RULES, MEANINGS = (EXAMPLES / "semas" / name for name in ("clerk.semas", "meanings.semas"))


def test_an_edited_agent_file_is_kept():
    from_semas(RULES, output="clerk.ttl")
    from_semas(RULES, MEANINGS, output="clerk.ttl")
    file = Path("clerk.ttl")
    edited = file.read_text(encoding="utf-8") + ":pay_by_transfer eng:needsApproval true .\n"
    assert "HOURS" in edited
    file.write_text(edited, encoding="utf-8")
    with pytest.raises(InputError, match="would be lost"):
        from_semas(RULES, output="clerk.ttl")
    assert file.read_text(encoding="utf-8") == edited


def test_rules_that_a_person_wrote_are_kept():
    Path("mine.semas").write_bytes(RULES.read_bytes())
    from_semas("mine.semas", output="clerk.ttl")
    with pytest.raises(InputError, match="would be lost"):
        to_semas("clerk.ttl", "mine.semas")
    to_semas("clerk.ttl", "again.semas")
    assert "pay_by_transfer" in from_semas("again.semas").text
