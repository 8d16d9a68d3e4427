import pytest

from tests.acting.switchboard import Switchboard


@pytest.fixture
def board(tmp_path):
    """Opens a `Switchboard`. At the end its record must be valid."""
    opened = []
    yield lambda *arguments, **options: opened.append(Switchboard(tmp_path, *arguments, **options)) or opened[-1]
    for each in opened:
        assert each.agent.validate().record_ok
        each.close()
