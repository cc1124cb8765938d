import json
import math
import os
import time
from types import SimpleNamespace

import pytest

from headcount.store.pictures import MAX_SETS, GoneError, NoRoomError, PictureStore
from headcount_models.errors import HeadcountError

DAY_S = 86_400


@pytest.fixture
def store(tmp_path):
    return PictureStore(tmp_path / "pictures", days=7, max_bytes=10_000)


def test_nothing_is_on_disk_until_someone_stores_pictures(store, tmp_path):
    store.expire(time.time())
    assert (store.sets(), store.used_bytes(), list(tmp_path.iterdir())) == ([], 0, [])
    store.create("door", "recording", 1.0)
    assert (tmp_path / "pictures").stat().st_mode & 0o077 == 0


def test_pictures_expire_and_figures_stay_until_their_camera_is_deleted(store):
    old, new = (store.create("door", "recording", day * DAY_S) for day in (1, 2))
    figures = store.create("door", "audit", None)
    store.expire(None)
    assert store.sets() == [new, old, figures]
    store.expire(8 * DAY_S)
    assert store.sets() == [new, figures]
    store.note_privacy({})
    store.delete_camera("door", deleted_s=time.time() - 60)
    assert store.sets() == [new, figures]
    store.delete_camera("door")
    assert not list(new.folder.parent.iterdir())


def test_the_cap_holds_for_all_who_share_the_folder_and_a_deletion_makes_room(store, tmp_path):
    other = PictureStore(tmp_path / "pictures", days=7, max_bytes=10_000)
    first, second = store.create("door", "recording", 1.0), other.create("gate", "frames", 1.0)
    first.write("0.jpg", bytes(6000))
    with pytest.raises(NoRoomError, match="--pictures-mb"):
        second.write("0.jpg", bytes(6000))
    second.write_record("labels", {"kept": "x" * 6000})
    assert second.read("0.jpg") is None
    assert second.record("labels")["kept"]
    second.delete()
    first.append("log", bytes(3000))


def test_pictures_leave_the_end_of_the_disk_to_the_database(store, monkeypatch):
    album = store.create("door", "recording", 1.0)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=100 << 20))
    with pytest.raises(NoRoomError, match="disk"):
        album.write("0.jpg", b"picture")


def test_a_deleted_album_cannot_be_written_back_to_life(store):
    album = store.create("door", "recording", 1.0)
    album.delete()
    for use in (album.write, album.append, lambda name, _: album.read(name)):
        with pytest.raises(GoneError):
            use("0.jpg", b"picture")
    assert not list(album.folder.parent.iterdir())


def test_an_album_is_found_only_under_its_own_camera(store):
    album = store.create("door", "recording", 1.0)
    assert store.get("door", album.id) == album
    for wrong in (("gate", album.id), ("door", ".."), ("door", album.id, "frames")):
        with pytest.raises(GoneError):
            store.get(*wrong)


def test_what_a_crash_left_is_cleared_but_not_a_later_format_or_other_files(store):
    folder = store.create("door", "recording", 1.0).folder.parent
    for name in ("a" * 16, "b" * 16 + ".deleted", "c" * 16, "holiday"):
        (folder / name).mkdir()
    (folder / ("c" * 16) / "album.json").write_text(json.dumps({"version": 2}))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    store.expire(time.time())
    assert {path.name for path in folder.iterdir()} == {"c" * 16, "holiday"}


def test_a_tally_whose_manifest_is_damaged_stays_until_it_expires(store):
    (folder := store.create("door", "recording", 1.0).folder).joinpath("album.json").write_text("")
    store.expire(time.time() + 6 * DAY_S)
    assert folder.exists()
    store.kept_before_s = math.inf
    store.expire(time.time() + 8 * DAY_S)
    assert folder.exists()
    store.kept_before_s = -math.inf
    store.expire(time.time() + 8 * DAY_S)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("settings", "holds"),
    [
        (["blur", "off"], "off"),
        (["blur", None, "off"], "blur"),
        (["no_pictures", None, None, "blur", "off"], "no_pictures"),
        (["blur", None, "blur", "off"], "off"),
        (["off", None, "blur"], "blur"),
    ],
)
def test_only_a_camera_that_is_there_can_weaken_its_privacy(store, settings, holds):
    frames = store.create("door", "frames", 1.0)
    for privacy in settings:
        store.note_privacy({"door": privacy} if privacy else {})
    assert frames.privacy(settings[-1]) == holds


def test_records_are_restored_without_pictures_and_replace_nothing(store, tmp_path):
    recording = store.create("door", "recording", 1.0)
    recording.write("000000.jpg", b"picture")
    recording.write_record("tally", {"crossings": 1})
    records = list(store.records())
    (other := PictureStore(tmp_path / "other", days=7, max_bytes=0)).restore(records)
    restored = other.get("door", recording.id)
    assert (restored.record("tally"), restored.read("000000.jpg")) == ({"crossings": 1}, None)
    restored.write_record("tally", {"crossings": 2})
    other.restore(records)
    assert restored.record("tally") == {"crossings": 2}
    with pytest.raises(HeadcountError, match="wrong name"):
        other.restore([("../album.json", b"")])


def test_a_camera_has_only_so_many_albums(store):
    for _ in range(MAX_SETS):
        store.create("door", "frames", 1.0)
    with pytest.raises(NoRoomError, match="delete one"):
        store.create("door", "frames", 1.0)
