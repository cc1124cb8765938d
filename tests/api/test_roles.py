import re
from pathlib import Path

from fastapi import FastAPI

from headcount.access.roles import ROLES
from headcount.api.roles import Rules, needs
from tests.rig.users import add_user, new_key, signed_in, visitor

TABLE = {
    (method, path): role
    for line in Path(__file__).with_name("roles.txt").read_text().splitlines()
    if line and not line.startswith("#")
    for role, method, path in [line.split()]
}
RANKS = ["anyone", *ROLES]


def routes_of(process):
    paths = process.http.get("/openapi.json").json()["paths"]
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


def expect_table(http, role, routes, headers=None):
    wrong = []
    for method, path in sorted(routes - {("DELETE", "/v1/session")}):
        reply = http.request(method, re.sub(r"\{\w+\}", "0", path), headers=headers)
        refusal = reply.status_code if reply.status_code in (401, 403) else None
        may = RANKS.index(role) >= RANKS.index(TABLE[method, path])
        if refusal != (None if may else 401 if role == "anyone" else 403):
            wrong.append((role, method, path, reply.status_code))
    assert not wrong


def test_each_route_answers_the_roles_of_the_table_and_no_other(site, model):
    with site.running(model, token="all", read_token="reads") as service:
        assert routes_of(service) == TABLE.keys(), "give each route a line in roles.txt"
        keys = [(role, new_key(service, role, role)) for role in ROLES]
        keys += [("figures", {"Authorization": "Bearer reads"}), ("anyone", {})]
        add_user(service, "ola", "operator")
        expect_table(signed_in(service, "ola"), "operator", {*TABLE})
        assert visitor(service).delete("/v1/session").status_code == 204
        for process in {service, service.worker}:
            with visitor(process) as http:
                for role, headers in keys:
                    expect_table(http, role, routes_of(process), headers)


def test_a_route_that_declares_nothing_is_for_admins():
    app = FastAPI()
    app.get("/new")(lambda: None)
    app.get("/{any}")(needs("figures")(lambda: None))
    assert [Rules(app.routes).of("GET", path).role for path in ("/new", "/old")] == [
        "admin",
        "figures",
    ]
