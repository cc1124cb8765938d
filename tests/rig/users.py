"""Users and keys of a service that runs within the test's process."""

from fastapi.testclient import TestClient

PASSWORD = "staple gun at dawn"


def visitor(service, address="127.0.0.1", **headers):
    """Give a client with no token, and with cookies of its own."""
    return TestClient(service.http.app, "http://localhost", headers=headers, client=(address, 1))


def add_user(service, name, role="admin", password=PASSWORD):
    reply = service.http.post("/v1/users", json={"id": name, "role": role, "password": password})
    assert reply.status_code == 201, reply.text


def sign_in(http, name, password=PASSWORD):
    return http.post("/v1/session", json={"id": name, "password": password})


def signed_in(service, name):
    http = visitor(service)
    assert sign_in(http, name).is_success
    return http


def new_key(service, name, role):
    """Give the header that carries it."""
    reply = service.http.post("/v1/keys", json={"id": name, "role": role})
    return {"Authorization": f"Bearer {reply.json()['key']}"}
