"""The benchmark checks its own answers. Here it runs small, with a service in a real model's place."""

from benchmarks.habits.__main__ import main
from tests.deliberation.service import Service


def test_the_shop_is_explored_once_and_mended_once(monkeypatch, capsys):
    service = Service()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("SHOP_URL", "")
    monkeypatch.setattr("sys.argv", ["habits", "--jobs", "4", "--model", "stand-in", "--url", service.url, "--guided"])
    try:
        main()
    finally:
        service.close()
    printed = capsys.readouterr().out
    assert "| Jobs done right | 4 | 4 |" in printed
    assert "fewer calls in all from job: 2." in printed
    assert "the steps are scripted" in printed
