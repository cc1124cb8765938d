"""Redis behind a password, TLS and Sentinel."""

from contextlib import ExitStack

import pytest
import trustme

from headcount.store.protocols import StoreError
from headcount.store.redis.client import Client
from headcount.store.redis.connecting import connect
from headcount_models.errors import HeadcountError
from tests.rig.fleet import Fleet
from tests.rig.servers import free_port, redis_server, sentinel
from tests.rig.service import headcount
from tests.rig.waiting import eventually


def test_a_password_and_tls(tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    flags = "--tls-port", port, "--tls-cert-file", "tls.pem", "--tls-key-file", "tls.pem"
    flags += "--tls-auth-clients", "no", "--requirepass", "p@ss"
    url, trust = f"rediss://:p%40ss@127.0.0.1:{port}/2", f"?ssl_ca_certs={tmp_path}/ca.pem"
    with redis_server(tmp_path, None, *flags):
        assert Client(url + trust, "p").call("PING")
        with pytest.raises(StoreError, match="certificate is not trusted"):
            Client(url, "p").call("PING")
        wrong = {"HEADCOUNT_REDIS_URL": url.replace("p%40ss", "guess") + trust}
        run = headcount("serve", "--role", "api", "--port", 0, env=wrong | {"HEADCOUNT_TOKEN": "t"})
        assert run.stderr.strip() == "error: Redis refuses the password"


def test_a_fleet_follows_a_failover(tmp_path, mediamtx):
    ports, locked = (free_port(), free_port()), ("--requirepass", "pw", "--masterauth", "pw")
    watching = (
        f"requirepass own\nsentinel monitor main 127.0.0.1 {ports[0]} 1\n"
        "sentinel auth-pass main pw\nsentinel down-after-milliseconds main 1500\n"
    )
    (second := tmp_path / "replica").mkdir()
    with ExitStack() as first, ExitStack() as rest:
        first.enter_context(
            redis_server(tmp_path, ports[0], *locked, "--repl-diskless-sync-delay", 0)
        )
        rest.enter_context(
            redis_server(second, ports[1], *locked, "--replicaof", "127.0.0.1", ports[0])
        )
        master = connect(f"redis://:pw@127.0.0.1:{ports[0]}")
        eventually(lambda: master.info().get("slave0", {}).get("state") == "online")
        address = rest.enter_context(sentinel(tmp_path, watching))
        url = f"redis+sentinel://:pw@127.0.0.1:{free_port()},{address}/main/1?sentinel_password=own"
        fleet = rest.enter_context(Fleet(tmp_path, url))
        fleet.start(apis=1, workers=1)
        fleet.api.add("gate", mediamtx.url("small"))
        before = fleet.api.frames("gate")[0]["frame"]
        first.close()
        eventually(lambda: fleet.api.http.get("/readyz").is_success, 60)
        assert fleet.api.frames("gate")[0]["frame"] > before
        assert connect(f"redis://:pw@127.0.0.1:{ports[1]}/1").exists("headcount:fleet:cameras")


@pytest.mark.parametrize(
    "url", ["redis+sentinel://:hunter2@host", "redis+sentinel://:hun/ter2@h/m"]
)
def test_a_mistyped_url_is_explained_and_not_quoted(url):
    with pytest.raises(HeadcountError, match="must be like") as caught:
        connect(url)
    assert "ter2" not in str(caught.value)
