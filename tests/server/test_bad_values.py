"""Every door says that an answer may be incomplete."""

import asyncio

from tests.server.office import office
from tests.server.serving import served
from tests.server.test_mcp import session
from tests.stories import PREFIXES

WORLD = ':A :cost 1 . :B :cost "zwölf"^^xsd:decimal .'
PATTERN = "{ ?x :cost ?c FILTER(?c < 2) }"


def test_http_has_a_header_for_every_format():
    with served(office()) as server:
        server.tell(WORLD).raise_for_status()
        answer = server.ask(f"SELECT ?x {PATTERN}").json()
        assert (len(answer["results"]["bindings"]), ':B :cost "zwölf"' in answer["warning"]) == (1, True)
        for form in ("SELECT ?x", "CONSTRUCT { ?x a :Cheap }"):
            assert server.ask(f"{form} {PATTERN}").headers["Warning"].startswith('199 bdi-engine "The answer may be')
        assert "Warning" not in server.ask("ASK { ?x :cost 1 }").headers
        assert "BadValueWarning" not in server.log


def test_mcp_says_it_first():
    async def story():
        async with session(office()) as call:
            await call("load", text=PREFIXES + WORLD, source="erp")
            return await call("query", sparql=f"SELECT ?x {PATTERN}")

    warning, *rows = asyncio.run(story()).splitlines()
    assert (':B :cost "zwölf"' in warning, rows) == (True, ["1 row.", "x", ":A"])
