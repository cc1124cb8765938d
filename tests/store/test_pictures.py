import json
import os
import time
from types import SimpleNamespace

import pytest

from headcount.store.pictures import MAX_ALBUMS, GoneError, NoRoomError, PictureStore

DAY_S = 86_400


@pytest.fixture
def store(tmp_path):
    return PictureStore(tmp_path / "pictures", days=7, max_bytes=10_000)


def test_nothing_is_on_disk_until_someone_stores_pictures(store, tmp_path):
    store.expire(lambda: {"door"}, time.time())
    assert (store.albums(), store.used_bytes(), list(tmp_path.iterdir())) == ([], 0, [])
    store.create("door", "recording", 1.0)
    assert (tmp_path / "pictures").stat().st_mode & 0o077 == 0


def test_pictures_expire_and_figures_stay_as_long_as_their_camera(store):
    old, new = (store.create("door", "recording", day * DAY_S) for day in (1, 2))
    figures = store.create("door", "audit", None)
    store.expire(lambda: {"door"}, None)
    assert store.albums() == [new, old, figures]
    store.expire(lambda: {"door"}, 8 * DAY_S)
    assert store.albums() == [new, figures]
    store.expire(set, 8 * DAY_S)
    assert not list(new.folder.parent.iterdir())


def test_the_cap_holds_for_all_who_share_the_folder_and_a_deletion_makes_room(store, tmp_path):
    other = PictureStore(tmp_path / "pictures", days=7, max_bytes=10_000)
    first, second = store.create("door", "recording", 1.0), other.create("gate", "frames", 1.0)
    first.write("0.jpg", bytes(6000))
    with pytest.raises(NoRoomError, match="--pictures-mb"):
        second.write("0.jpg", bytes(6000))
    second.note("labels", {"kept": "x" * 6000})
    assert second.read("0.jpg") is None
    assert second.noted("labels")["kept"]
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
    assert store.album("door", album.id) == album
    for wrong in (("gate", album.id), ("door", ".."), ("door", album.id, "frames")):
        with pytest.raises(GoneError):
            store.album(*wrong)


def test_what_a_crash_left_is_cleared_but_not_a_later_format_or_other_files(store):
    folder = store.create("door", "recording", 1.0).folder.parent
    for name in ("a" * 16, "b" * 16 + ".deleted", "c" * 16, "holiday"):
        (folder / name).mkdir()
    (folder / ("c" * 16) / "album.json").write_text(json.dumps({"version": 2}))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    store.expire(set, time.time())
    assert {path.name for path in folder.iterdir()} == {"c" * 16, "holiday"}


def test_a_camera_has_only_so_many_albums(store):
    for _ in range(MAX_ALBUMS):
        store.create("door", "frames", 1.0)
    with pytest.raises(NoRoomError, match="delete one"):
        store.create("door", "frames", 1.0)
