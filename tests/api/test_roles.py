import re
from pathlib import Path

from headcount.access.roles import ROLES

TABLE = {
    (method, path): role
    for line in Path(__file__).with_name("roles.txt").read_text().splitlines()
    if line and not line.startswith("#")
    for role, method, path in [line.split()]
}


def test_each_route_answers_the_roles_of_the_table_and_no_other(site, model):
    with site.running(model, token="admin", read_token="figures") as service:
        paths = service.http.get("/openapi.json").json()["paths"]
        routes = {(method.upper(), path) for path, methods in paths.items() for method in methods}
        assert routes == TABLE.keys(), "give each route a line in roles.txt"
        ranks = ["anyone", *ROLES]
        for (method, path), least in TABLE.items():
            for role in ("anyone", "figures", "admin"):
                login = {"Authorization": f"Bearer {role}"}
                reply = service.http.request(method, re.sub(r"\{\w+\}", "0", path), headers=login)
                refusal = reply.status_code if reply.status_code in (401, 403) else None
                wanted = 401 if role == "anyone" else 403
                may = ranks.index(role) >= ranks.index(least)
                assert refusal == (None if may else wanted), (method, path, role)
