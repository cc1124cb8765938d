import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import redis

from headcount.events import new_event
from headcount.settings.camera import CameraSettings
from headcount.store import backup_file
from headcount.store.protocols import Edit
from tests.rig import media
from tests.rig.painted import COARSE, WALKS, scene, square_finder
from tests.rig.redis_keys import lasting_keys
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


def test_a_restore_leaves_what_others_have_seen(site, command, tmp_path):
    def note(text):
        with site.store() as store:
            store.outputs.write(dict.fromkeys(names, text))

    names = "counted:gate", "report:boss:shop:week", "warehouse:shop"
    add(site, GATE)
    note("old")
    command("backup", file := tmp_path / "site.backup", *site.flags)
    note("new")
    assert not command("restore", file, *site.flags).failed
    with site.store() as store:
        assert [store.outputs.read()[name] for name in names] == ["new", "new", "old"]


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


def lose(site):
    """Empty the store, and the memory that this machine has of it."""
    if site.is_fleet:
        with redis.Redis.from_url(site.given["redis_url"]) as client:
            client.delete(*client.keys(f"{site.given['redis_prefix']}:*"))
    shutil.rmtree(site.given["data_dir"], ignore_errors=True)
    shutil.rmtree(Path(os.environ["XDG_STATE_HOME"]) / "headcount", ignore_errors=True)


def numbers(site, camera="gate"):
    """Take a frame's, a track's, a person's and an event's number."""
    with site.store() as store:
        ledger, event = store.ledger(camera), store.events.next_id()
        taken = next(ledger.frames), next(ledger.tracks), next(store.totals.person_ids("g")), event
        ledger.save({})
        store.events.append([new_event(event, "status", 0, camera=camera)], {}, {})
    return np.array(taken)


@pytest.mark.parametrize("comes_back", ["empty", "with a camera"])
def test_a_store_that_came_back_empty_does_not_replace_the_backup(
    site, command, tmp_path, comes_back
):
    file = tmp_path / "site.backup"
    for camera in (GATE, DOOR):
        add(site, camera)
        numbers(site)
        assert not command("backup", file, *site.flags).failed
    good = file.read_bytes()
    lose(site)
    assert stored(site) == []
    if comes_back == "with a camera":
        add(site, GATE)
    assert "is kept, because the store" in command("backup", file, *site.flags).stderr
    assert file.read_bytes() == good
    assert not command("backup", tmp_path / "another", *site.flags).failed
    command("restore", tmp_path / "another", *site.flags)
    command("restore", file, *site.flags)
    assert not command("backup", file, *site.flags).failed
    assert stored(site) == [DOOR, GATE]


def test_no_number_comes_twice_however_restores_are_undone(site, command, tmp_path):
    add(site, GATE)
    numbers(site)
    command("backup", file := tmp_path / "site.backup", *site.flags)
    if not site.is_fleet:
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE counters SET written = written - 86400")
    last = {camera: numbers(site, camera) for camera in ("gate", "later")}
    for _ in range(3):
        file = command("restore", file, *site.flags).stdout.split(" is kept in ")[1].strip()
        for camera, before in last.items():
            last[camera] = numbers(site, camera)
            assert (last[camera] > before).all()


def test_a_restore_is_no_loss_to_a_process_that_runs(command, tmp_path, redis_url):
    add(site := Site(tmp_path, redis_url), GATE)
    command("backup", file := tmp_path / "backup", *site.flags)
    with site.store() as api:
        api.catalogue.change(lambda: Edit([DOOR, GATE.model_copy(update={"privacy": "blur"})]))
        api.client.call("SET", api.client.key("brief"), 1, "EX", 999)
        kept = command("restore", file, *site.flags).stdout.split(" is kept in ")[1].strip()
        assert [each.settings for each in api.catalogue.cameras().values()] == [GATE]
        assert (api.lost_s(), api.events.recent()) == (None, [])
        command("restore", kept, *site.flags)
        ttls = api.client.run([("TTL", api.client.key(name)) for name in ("brief", "cameras")])
        assert (900 < ttls[0] <= 999, ttls[1]) == (True, -1)


@pytest.fixture
def large_backup(command, tmp_path):
    """Give a fleet with `door` alone, its Redis, and a backup of 4 MB that has `gate` alone."""
    with redis_server(tmp_path) as url, redis.Redis.from_url(url) as client:
        add(large := Site(tmp_path, url), GATE)
        with large.store() as store:
            store.client.run([("SET", store.client.key(n), os.urandom(8000)) for n in range(500)])
        command("backup", file := tmp_path / "large.backup", *large.flags)
        client.flushall()
        add(site := Site(tmp_path, url), DOOR)
        client.set(f"{site.given['redis_prefix']}:fleet:counts", "precious")
        yield site, client, file


@pytest.mark.parametrize(
    ("policy", "cause"),
    [("noeviction", "out of memory"), ("allkeys-lru", "evict"), ("volatile-lru", "")],
)
def test_a_redis_that_is_too_small_keeps_what_it_has(large_backup, command, policy, cause):
    site, client, file = large_backup
    before = lasting_keys(site.given["redis_url"])
    client.config_set("maxmemory", client.info("memory")["used_memory"] + (3 << 20))
    client.config_set("maxmemory-policy", policy)
    refusal = command("restore", file, *site.flags).stderr
    assert (cause in refusal, "the fleet is as it was" in refusal) == (True, True)
    assert lasting_keys(site.given["redis_url"]) == before
    client.config_set("maxmemory", 0)
    assert not command("restore", file, *site.flags).failed
    assert (stored(site), client.keys("*counts"), client.keys("*restoring*")) == ([GATE], [], [])


def test_a_redis_that_is_slow_is_waited_for(large_backup, command):
    site, client, file = large_backup
    client.client_pause(2200, all=False)
    assert not command("restore", file, *site.flags).failed
    assert stored(site) == [GATE]


KILLED_AT = """
import os, signal, sys
from pathlib import Path
from headcount.store import backup_file
die = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
os.fsync = die
with backup_file.writing(Path(sys.argv[1])) as backup:
    backup_file.add_annotations(backup, [("large", bytes(9 << 20))])
    if sys.argv[2] == "writing":
        die()
"""


@pytest.mark.parametrize("moment", ["writing", "syncing"])
def test_a_backup_that_is_killed_leaves_nothing(tmp_path, moment):
    (file := tmp_path / "site.backup").write_bytes(b"earlier")
    assert subprocess.run([sys.executable, "-c", KILLED_AT, file, moment]).returncode == -9
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], b"earlier")


def test_a_file_system_without_nameless_files_is_swept_by_the_next_backup(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    monkeypatch.setattr(backup_file, "_CHUNK_BYTES", 1000)
    file, files = tmp_path / "site[1].backup", [("a", os.urandom(30_000))]
    (tmp_path / f".{file.name}.0badf00d.draft").touch()
    with backup_file.writing(file) as backup:
        backup_file.add_annotations(backup, files)
    with backup_file.reading(file) as backup:
        assert list(backup_file.annotations(backup)) == files
    assert (list(tmp_path.iterdir()), file.stat().st_mode & 0o077) == ([file], 0)


def test_tallies_corrections_and_audits_come_back_without_their_pictures(
    site, model, no_readers, command, tmp_path
):
    camera, file, pictures = "/v1/cameras/door", tmp_path / "site.backup", tmp_path / "shared"
    finder, tally = square_finder(model), [{"time": 1.6, "direction": "in"}]

    def work():
        routes = f"{recording}/tally", f"{recording}/score", f"{camera}/audit", frame
        return [http.get(route).raise_for_status().json() for route in routes]

    with site.running(finder, pictures_dir=pictures) as service:
        http = service.worker.http
        service.add("door", URL, **COARSE)
        service.running("door")
        recording = f"{camera}/recordings/{http.post(f'{camera}/recordings', json={}).json()['id']}"
        http.post(f"{camera}/teaching/picking")
        for number, place in enumerate(WALKS):
            service.show("door", scene(place), number / 5)
        http.post(f"{recording}/stop")
        number = eventually(
            lambda: (
                http.delete(f"{camera}/teaching/picking")
                and http.get(f"{camera}/teaching").json()["frames"]
            )
        )[0]["number"]
        http.put(frame := f"{camera}/teaching/frames/{number}", json={"heads": [[0.25, 0.5]]})
        http.put(f"{recording}/tally", json={"crossings": tally})
        before = work()
        assert not command("backup", file, *site.flags).failed
    assert b"\xff\xd8\xff\xe0" not in file.read_bytes()

    lose(site)
    shutil.rmtree(pictures)
    if site.is_fleet:
        assert "give the workers' --pictures-dir" in command("restore", file, *site.flags).stderr
    assert not command("restore", file, *site.flags, "--pictures-dir", pictures).failed
    with site.running(finder, pictures_dir=pictures) as service:
        http = service.worker.http
        service.running("door")
        assert work() == before
        picture = f"{camera}/pictures/{recording.rpartition('/')[2]}/0.jpg"
        assert http.get(picture).status_code == 404
        assert http.get(f"{camera}/teaching/labels.zip").status_code < 500
    shutil.rmtree(pictures)
    assert "holds no tallies" in command("backup", tmp_path / "other", *site.flags).stdout
    good = file.read_bytes()
    assert "their folder is not there" in command("backup", file, *site.flags).stderr
    assert file.read_bytes() == good
