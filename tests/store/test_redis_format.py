"""A fleet's migrations, the encryption of its logins, and a Redis that goes back in time."""

import base64
import hashlib
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet

from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Edit, StoreError
from headcount.store.redis import loss, migrations
from headcount.store.redis.client import Client
from headcount.store.redis.store import RedisStore
from headcount_models.errors import HeadcountError
from tests.rig.redis_keys import lasting_keys
from tests.rig.site import Site
from tests.rig.waiting import eventually

GATE = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/live", name="Gate", password="hunter2")
OPEN = CameraSettings(id="open", url="rtsp://127.0.0.1:1/live")
HALL = AreaSettings(id="hall", zones=[{"camera": "gate"}])


@pytest.fixture
def client(redis_url):
    return Client(redis_url, uuid.uuid4().hex)


@pytest.fixture
def join(redis_url, client, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    common = {"redis_url": redis_url, "redis_prefix": client.published.prefix, "secret_key": "one"}

    def joined(configures=True, **own):
        return RedisStore(ServerSettings(**common | own), configures=configures)

    return joined


def cameras(store):
    return [each.settings for each in store.catalogue.cameras().values()]


def save(store, *settings):
    store.catalogue.change(lambda: Edit(settings))


def snapshot(client):
    return {key: client.call("DUMP", key) for key in client.call("KEYS", client.key("*"))}


def go_back(client, keys):
    restores = [("RESTORE", key, 0, dump) for key, dump in keys.items()]
    client.write([("DEL", *snapshot(client)), *restores], None)


def announce_worker(client):
    client.call("HSET", client.key("workers"), "w", json.dumps({"seen_s": time.time()}))


def write_format_1(client, secret, *settings):
    key, salt = Fernet.generate_key(), b"salt"
    wrapper = hashlib.scrypt(secret.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32)
    wrapped = Fernet(base64.urlsafe_b64encode(wrapper)).encrypt(key)
    header = "version", 1, "salt", salt, "key", wrapped, "revision", "r"
    client.call("HSET", client.key("catalogue"), *header)
    for each in settings:
        table = client.key("areas" if each is HALL else "cameras")
        client.call("HSET", table, each.id, Fernet(key).encrypt(each.model_dump_json().encode()))


def test_a_later_format_is_refused_and_left_as_it_is(join, client, redis_url):
    save(running := join(), GATE)
    later = "version", migrations.FORMAT_VERSION + 1, "revision", "later"
    client.call("HSET", client.key("catalogue"), *later)
    before = lasting_keys(redis_url, client.key(""))
    for store in (running, join(cameras=[OPEN])):
        with pytest.raises(HeadcountError, match="later release"):
            save(store, OPEN)
    assert lasting_keys(redis_url, client.key("")) == before


@pytest.mark.parametrize("writes", range(4))
@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_a_migration_that_is_cut_off_is_finished_by_the_next(join, client, writes, reply_is_lost):
    write_format_1(client, "one", GATE, OPEN, HALL)
    write, left = (store := join()).client.write, iter(range(writes))

    def dying(*arguments):
        if next(left, None) is not None:
            return write(*arguments)
        if reply_is_lost:
            write(*arguments)
        raise StoreError

    store.client.write = dying
    with pytest.raises(StoreError):
        cameras(store)
    assert client.call("HGET", client.key("catalogue"), "version") == b"2"
    store = join()
    assert (cameras(store), list(store.catalogue.areas())) == ([GATE, OPEN], ["hall"])
    assert not client.call("EXISTS", client.key("migration"))


def test_processes_that_migrate_together_make_each_write_once(join, client, monkeypatch):
    def moving(client):
        for name in client.call("SMEMBERS", client.key("old")):
            yield [("SREM", client.key("old"), name), ("INCR", client.key("moved"))]

    steps = migrations._steps
    monkeypatch.setattr(migrations, "_steps", lambda *given: [*steps(*given), moving])
    write_format_1(client, "one", *(many := [GATE.model_copy(update={"id": n}) for n in "abcdef"]))
    client.call("SADD", client.key("old"), *range(200))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cameras, [join() for _ in range(4)])) == [many] * 4
    assert client.call("GET", client.key("moved")) == b"200"


def test_only_a_process_that_can_take_over_upgrades_a_running_fleet(join, client, redis_url):
    write_format_1(client, "one", GATE)
    announce_worker(client)
    before = lasting_keys(redis_url, client.key(""))
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        cameras(join(secret_key="wrong"))
    with pytest.raises(HeadcountError, match="upgrade its processes first"):
        cameras(join(configures=False))
    assert lasting_keys(redis_url, client.key("")) == before
    assert cameras(join()) == [GATE]


def test_a_key_that_came_from_the_token_no_longer_does(join, client):
    write_format_1(client, "token", GATE)
    for token in ("token", "changed", None):
        assert cameras(join(secret_key=None, token=token)) == [GATE]


def test_processes_without_a_secret_share_one_on_their_machine(join, tmp_path):
    save(join(secret_key=None, token="old"), GATE)
    assert cameras(join(secret_key=None, token="new")) == [GATE]
    assert [each.stat().st_mode & 0o777 for each in tmp_path.glob("config/*/*")] == [0o600]
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        join(secret_key=None, token="new", host="camera-server.example")


def test_the_secret_can_be_changed_and_a_wrong_one_stops_the_start(join, client):
    save(running := join(), GATE)
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        cameras(join(secret_key="two", configures=False))
    announce_worker(client)
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        cameras(join(secret_key="two"))
    cameras(join(secret_key="two", previous_secret_key="one"))
    assert cameras(running) == cameras(join(secret_key="two")) == [GATE]
    with pytest.raises(HeadcountError, match="HEADCOUNT_SECRET_KEY"):
        cameras(join())


@pytest.mark.parametrize(
    "secret",
    [
        {"username": "hunter2"},
        {"url": "rtsp://admin:hunter2@127.0.0.1:1/live"},
        {"url": "rtsp://127.0.0.1:1/live?token=hunter2"},
        {"url": "rtsp://127.0.0.1:1/user=admin_password=hunter2"},
        {"url": "rtsp://admin:1/hunter2@127.0.0.1:1/live"},
    ],
)
@pytest.mark.parametrize("migrated", [False, True])
def test_a_lost_secret_costs_only_logins_until_it_is_found(join, client, secret, migrated):
    camera = CameraSettings(**{"id": "gate", "url": OPEN.url, "privacy": "blur"} | secret)
    if migrated:
        write_format_1(client, "one", camera, OPEN, HALL)
    else:
        save(join(), camera, OPEN, HALL)
    assert cameras(join()) == [camera, OPEN]
    assert b"hunter2" not in client.call("HGET", client.key("cameras"), "gate")

    bare, untouched = cameras(lost := join(secret_key="two"))
    assert (untouched, bare.privacy, list(lost.catalogue.areas())) == (OPEN, "blur", ["hall"])
    assert lost.catalogue.unread_logins == {"gate"}
    save(lost, bare.model_copy(update={"name": "Renamed"}), GATE.model_copy(update={"id": "new"}))
    cameras(join(secret_key="two", previous_secret_key="one"))
    gate, new, _ = cameras(lost)
    assert (gate, new.password) == (camera.model_copy(update={"name": "Renamed"}), "hunter2")


def test_a_login_that_cannot_be_read_is_named_and_can_be_entered_again(redis_url, tmp_path, model):
    with (site := Site(tmp_path, redis_url)).store() as store:
        save(store, GATE)
    with site.running(model, secret_key="another") as service:
        assert "enter it again" in service.wait_for("gate", "offline")["error"]
        assert service.http.patch("/v1/cameras/gate", json={"password": "new"}).is_success
        eventually(lambda: service.running("gate").settings.password == "new")
        assert "enter it again" not in (service.camera("gate")["error"] or "")


def losses(store):
    return [event for event in store.events.recent() if event["type"] == "loss"]


def private(camera, privacy):
    return camera.model_copy(update={"privacy": privacy})


@pytest.mark.parametrize("restarted", [False, True])
def test_an_older_snapshot_is_a_loss_and_the_stricter_privacy_holds(join, client, restarted):
    save(store := join(), GATE, private(OPEN, "no_pictures"))
    older = snapshot(client)
    save(store, private(GATE, "blur"), OPEN)
    assert (store.lost_s(), losses(store)) == (None, [])
    go_back(client, older)

    for each in (join() if restarted else store, store, join()):
        assert cameras(each) == [private(GATE, "blur"), private(OPEN, "no_pictures")]
    (event,) = losses(store)
    assert "older snapshot" in event["text"]
    assert store.lost_s()
    assert store.totals.counters("gate")[0] > 1e9
    save(store, GATE)
    assert (cameras(join())[0], store.lost_s()) == (GATE, None)


def test_privacy_holds_when_a_new_machine_edits_the_snapshot_first(
    join, client, monkeypatch, tmp_path
):
    save(store := join(), GATE)
    older = snapshot(client)
    save(store, private(GATE, "no_pictures"))
    go_back(client, older)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    for _ in range(3):
        save(stranger := join(), OPEN)
    assert cameras(store) == cameras(stranger) == [private(GATE, "no_pictures"), OPEN]
    assert len(losses(store)) == 1


@pytest.mark.parametrize(("seconds", "reported"), [(1, 0), (5, 1)])
def test_a_snapshot_that_lacks_only_counts_is_a_loss_too(join, client, seconds, reported):
    save(store := join(), GATE)
    older = snapshot(client)
    for _ in range(seconds):
        client.call("DEL", client.key("lease", "heartbeat"))
        loss.beat(client)
    cameras(store)
    go_back(client, older)
    assert (cameras(store), len(losses(store))) == ([GATE], reported)
