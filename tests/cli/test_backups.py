import sqlite3
from contextlib import closing

import pytest
import redis

from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit
from tests.rig import media
from tests.rig.servers import free_port, redis_server
from tests.rig.site import Site
from tests.rig.taught import taught
from tests.rig.waiting import eventually

URL = "rtsp://127.0.0.1:1/"
ZONE = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
GATE, DOOR = (CameraSettings(id=name, url=URL, password="hunter2") for name in ("gate", "door"))


def add(site, camera):
    with site.store() as store:
        store.catalogue.change(lambda: Edit([camera]))


def stored(site):
    with site.store() as store:
        return [each.settings for each in store.catalogue.cameras().values()]


def test_a_running_service_is_backed_up_and_comes_back_whole(
    site, model, no_readers, command, tmp_path
):
    people, file = media.sample_frames(1)[0][120:360, 220:540], tmp_path / "site.backup"
    routes = "areas/hall", "cameras/gate/history?step=day", "cameras/gate/heatmap"

    def figures():
        return [service.http.get(f"/v1/{route}").json() for route in routes]

    with site.running(model) as service:
        service.add("gate", URL, zones=[ZONE], password="hunter2")
        service.http.post("/v1/areas", json={"id": "hall", "zones": [{"camera": "gate"}]})
        service.show("gate", people, *(n / 5 for n in range(11)))
        eventually(
            lambda: sum(day["observed_s"] for day in service.history("gate", step="day")) == 2
        )
        event = eventually(lambda: service.http.get("/v1/events").json()["items"])[0]
        zone, before = service.results("gate")[-1]["zones"]["all"], figures()
        assert command("backup", file, *site.flags).stdout == f"{file}: saved, with 1 camera\n"

        refused = command("restore", file, *site.flags)
        assert ("workers first" if site.is_fleet else "is in use") in refused.stderr
        service.show("gate", people, 2.2, 2.4)
        newest = service.results("gate")[-1]["frame"]
        service.add("later", URL)
        service.http.delete("/v1/areas/hall")
    assert file.stat().st_mode & 0o077 == 0

    done = command("restore", file, *site.flags)
    assert done.stdout.startswith(f"{file}: restored, with 1 camera\n")
    with site.running(model) as service:
        assert [each["id"] for each in service.http.get("/v1/cameras").json()["items"]] == ["gate"]
        assert service.running("gate").settings.password == "hunter2"
        area, *history = figures()
        assert (area["since"], history) == (before[0]["since"], before[1:])
        assert event in service.http.get("/v1/events").json()["items"]
        service.show("gate", people, 0, 0.2)
        result = service.results("gate")[-1]
        assert result["frame"] > newest
        assert result["zones"]["all"]["in"] == zone["in"] > 0

    replaced = done.stdout.split(" is kept in ")[1].strip()
    assert command("restore", replaced, *site.flags).stdout.count("with 2 cameras")


def test_a_taught_model_comes_back_and_counts(site, model, no_readers, command, tmp_path):
    file, (record, archive) = tmp_path / "site.backup", taught("ours")
    add(site, GATE.model_copy(update={"model": "ours"}))
    with site.store() as store:
        store.models.add(record, archive)
    assert not command("backup", file, *site.flags).failed
    with site.store() as store:
        store.models.delete("ours")
        store.models.add(record.model_copy(update={"name": "later"}), b"")
    assert not command("restore", file, *site.flags).failed

    with site.running(model) as service:
        models = service.process.registry.store.models
        assert (models.listed(), models.archive("ours")) == ({"ours": record}, archive)
        eventually(lambda: service.running("gate")._shared.models.choice("ours"), 90)
        service.show("gate", media.sample_frames(1)[0][150:278, 200:392], 0, 0.2)
        assert service.results("gate")[-1]["model"] == "ours"


def test_a_fleet_restored_into_a_redis_with_appendonly_survives_its_restart(
    command, tmp_path, redis_url
):
    old, port, file = Site(tmp_path, redis_url), free_port(), tmp_path / "fleet.backup"
    add(old, GATE)
    command("backup", file, *old.flags)
    flags = "--appendonly", "yes", "--appendfsync", "always"
    with redis_server(tmp_path, port, *flags) as url:
        new = Site(tmp_path, url)
        with new.store() as api:
            assert not api.catalogue.cameras()
            assert not command("restore", file, *new.flags).failed
            assert api.catalogue.cameras()["gate"].settings == GATE
    with redis_server(tmp_path, port, *flags) as url, redis.Redis.from_url(url) as client:
        eventually(lambda: not client.info("persistence")["loading"])
        assert stored(new) == [GATE]


def test_a_file_that_is_no_sound_backup_replaces_nothing(site, command, tmp_path):
    file = tmp_path / "site.backup"
    add(site, GATE)
    command("backup", file, *site.flags)
    add(site, DOOR)
    whole = file.read_bytes()

    def changed(script):
        file.write_bytes(whole)
        with closing(sqlite3.connect(file)) as database:
            database.executescript(script)
        return file.read_bytes()

    spoil = "UPDATE keys SET dump = x'00'" if site.is_fleet else "DROP TABLE counters"
    for content, cause in [
        (b"", "is not a file that"),
        (b"id,url\n", "is not a file that"),
        (whole[: len(whole) // 2], "damaged or cut short"),
        (changed("PRAGMA user_version = 99"), "later release"),
        (changed(spoil), "damaged" if site.is_fleet else "some other program"),
    ]:
        file.write_bytes(content)
        assert cause in command("restore", file, *site.flags).stderr
        assert stored(site) == [DOOR, GATE]


def test_a_mistyped_place_or_file_overwrites_nothing(site, command, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "check --" in command("backup", tmp_path / "new", *site.flags).stderr
    add(site, GATE)
    assert "is not a backup" in command("backup", notes, *site.flags).stderr
    assert (notes.read_text(), (tmp_path / "new").exists()) == ("mine", False)


def test_a_backup_of_the_other_kind_of_store_is_explained(command, tmp_path, redis_url):
    single, fleet, file = Site(tmp_path), Site(tmp_path, redis_url), tmp_path / "backup"
    for source, target, advice in [(single, fleet, "migrate"), (fleet, single, "--redis-url")]:
        add(source, GATE)
        command("backup", file, *source.flags)
        assert advice in command("restore", file, *target.flags).stderr


@pytest.mark.slow
def test_a_fleet_that_was_lost_does_not_overwrite_its_backup(command, tmp_path, redis_url):
    site, file = Site(tmp_path, redis_url), tmp_path / "backup"
    add(site, GATE)
    command("backup", file, *site.flags)
    with site.store() as store:
        store.client.call("DEL", *store.client.call("KEYS", store.client.key("*")))
    assert stored(site) == []
    assert "has lost the fleet" in command("backup", file, *site.flags).stderr
    command("restore", file, *site.flags)
    assert stored(site) == [GATE]
