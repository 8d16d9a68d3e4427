"""Personal tokens, and what their holders may do."""

from pathlib import Path

from tests.cli.calling import bdi, refused
from tests.server.office import calls, office
from tests.server.serving import eventually, files_with, served


def token(name, *options):
    return {"Authorization": f"Bearer {bdi('token', '--for', name, *options).out.strip()}"}


def test_people_sign_in_and_approve_under_their_own_names():
    file = office()
    file.write_text(file.read_text().replace("eng:needsApproval true", "eng:approvals 2"))
    assert "no store" in refused("token", "--for", "Ana")
    bdi("run", file)
    ana = token("Ana")  # before the server starts, so it lasts
    with served(file) as server:
        http, bo, reader = server.http, token("Bo", "--may", "administer"), token("Audit", "--may", "read")
        assert files_with(ana["Authorization"].split()[1].encode(), Path()) == []
        assert [line.split(",")[0] for line in bdi("token", "--list").out.splitlines()] == [
            "Ana may approve",
            "Audit may read",
            "Bo may administer",
        ]
        session = http.post("/api/session", json={"ticket": ana["Authorization"].split()[1]}).json()
        tab = {"Authorization": f"Bearer {session['token']}"}
        who = [http.get("/api/server", headers=one).json() for one in (tab, reader, {})]
        assert [(one["name"], one["right"], one["may_write"]) for one in who] == [
            ("Ana", "approve", True),
            ("Audit", "read", False),
            (None, "administer", True),
        ]

        server.tell(":A :status :Open ; :large true . :B :status :Open ; :large true .")
        assert [http.post("/api/run", headers=one).status_code for one in (reader, ana, tab, bo)] == [403] * 3 + [200]
        assert http.post("/api/load?source=x", headers=ana, content="").status_code == 403
        for route in ("approve", "approve-many", "reject", "decide", "retry", "resolve"):
            assert http.post(f"/api/{route}", headers=reader, json={"thing": "A"}).status_code == 403
        assert "own token" in http.post("/api/approve", json={"thing": "A", "by": "Bo"}).json()["error"]

        def mine(headers):
            found = http.get("/api/approvals?mine=true", headers=headers).json()["approvals"]
            return [{"thing": one["desire"], "fingerprint": one["fingerprint"]} for one in found]

        shown = mine(ana)
        assert (len(shown), mine(reader), mine({})) == (2, [], [])
        first = http.post("/api/approve-many", headers=tab, json={"approvals": shown, "by": "Bo"}).json()
        assert [(one["approved_by"], one["needed"]) for one in first["approved"]] == [(["Ana"], 1)] * 2
        assert mine(ana) == []
        assert http.post("/api/approve", headers=ana, json={"thing": "A", "by": "Cy"}).status_code == 400
        shown[1]["fingerprint"] = "another"
        second = http.post("/api/approve-many", headers=bo, json={"approvals": shown}).json()
        assert [one["thing"] for one in second["refused"]] == [shown[1]["thing"]]
        assert len(eventually(calls)) == 1
        assert server.values("[] eng:decider ?x") == ["Ana", "Ana", "Bo"]

        server.tell(":Lost :status :Open .", source="more")
        http.post("/api/run")
        http.post("/api/resolve", headers=ana, json={"thing": "Lost", "done": False, "again": True}).raise_for_status()
        eventually(lambda: calls().count("Lost") == 2)

        with http.stream("GET", "/api/events", headers=tab) as stream:
            assert next(lines := stream.iter_lines()) == ": listening"
            bdi("token", "--revoke", "ana")
            server.tell(":C :status :Open .", source="later")
            assert "later" not in "".join(lines)
        renewed = token("Bo")
        assert [http.get("/api/status", headers=one).status_code for one in (ana, tab, bo, renewed)] == [401] * 3 + [
            200
        ]
    assert "has no token" in refused("token", "--revoke", "Ana")
    assert "printable" in refused("token", "--for", " ")
