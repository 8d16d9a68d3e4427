from urllib.parse import urlencode

from tests.server.office import office
from tests.server.serving import served


def test_the_editor_names_a_bad_value_above_the_rows(page):
    with served(office()) as server:
        server.tell(':A :cost 1 . :B :cost "<b>zwölf</b>" .').raise_for_status()
        page.set_extra_http_headers({"Authorization": f"Bearer {server.token}"})
        query = "SELECT ?x { ?x :cost ?c FILTER(?c < 2) }"
        page.goto(f"{server.url}/?{urlencode({'view': 'sparql', 'query': query})}")
        assert ':B :cost "<b>zwölf</b>"' in page.locator(".answer [role=alert]").inner_text()
        assert page.locator(".answer tbody").inner_text().strip() == ":A"
