import time

import cv2
import numpy as np
import pytest

from headcount.render.stored import store_frame, stored_frame
from tests.rig import media
from tests.rig.site import SetClock
from tests.rig.waiting import eventually

NOWHERE = "rtsp://127.0.0.1:1/live"
PICTURES = "/v1/cameras/door/pictures"
WHOLE = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
pytestmark = pytest.mark.usefixtures("no_readers")


def picture():
    return cv2.resize(media.sample_frames(1)[0], (256, 192), interpolation=cv2.INTER_AREA)


def stored(service, **settings):
    """Add the camera, and store one frame of it."""
    service.add("door", NOWHERE, **settings)
    service.show("door", picture(), 0, 0.2)
    process, analysed = service.worker.process, service.running("door").fresh()
    album = process.pictures.create("door", "frames", time.time())
    assert store_frame(album, 0, analysed, process.analyser.listed("door")) == (256, 192)
    return album


def detail(image):
    if isinstance(image, bytes):
        image = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
    return cv2.Laplacian(image, cv2.CV_32F).std()


def test_stored_pictures_need_the_write_token_and_obey_the_privacy_of_now(site, model, tmp_path):
    with site.running(model, pictures_dir=tmp_path, token="all", read_token="reads") as service:
        album, http = stored(service), service.worker.http
        frame, reader = f"{PICTURES}/{album.id}/0.jpg", {"Authorization": "Bearer reads"}
        for client in (http, service.http):
            assert {client.get(p, headers=reader).status_code for p in (frame, PICTURES)} == {403}
        sharp = http.get(frame)
        assert sharp.headers["Cache-Control"] == "no-store"
        service.http.patch("/v1/cameras/door", json={"privacy": "blur"})
        assert detail(http.get(frame).content) < detail(sharp.content) / 4
        service.http.patch("/v1/cameras/door", json={"privacy": "no_pictures"})
        assert http.get(frame).status_code == 403
        assert [each["id"] for each in http.get(PICTURES).json()["items"]] == [album.id]
        assert http.delete(PICTURES).status_code == 204
        assert not album.folder.exists()


def test_what_was_stored_under_blur_is_shown_blurred_for_good(site, model, tmp_path):
    with site.running(model, pictures_dir=tmp_path) as service:
        album = stored(service, privacy="blur", masks=[WHOLE])
        service.http.patch("/v1/cameras/door", json={"privacy": "off"})
        shown = service.worker.http.get(f"{PICTURES}/{album.id}/0.jpg").content
        assert detail(shown) < detail(stored_frame(album, 0)) / 4


def test_pictures_go_with_their_camera_and_with_time(site, model, tmp_path):
    clock = SetClock()
    with site.running(model, clock, pictures_dir=tmp_path, pictures_days=2) as service:
        album = stored(service)
        service.http.delete("/v1/cameras/door")
        assert not album.folder.exists()
        service.add("door", NOWHERE)
        album = service.worker.process.pictures.create("door", "frames", clock.now_s - 2 * 86_400)
        eventually(lambda: not album.folder.exists())


def test_pictures_of_an_absent_camera_stay_and_keep_its_privacy(site, model, tmp_path):
    door = {"id": "door", "url": NOWHERE, "privacy": "no_pictures"}
    with site.running(model, pictures_dir=tmp_path, cameras=[door]) as service:
        frames = service.worker.process.pictures.create("door", "frames", time.time())
        frames.write("000000.jpg", b"sharp")
        eventually(lambda: frames.record("privacy"))
    with site.running(model, pictures_dir=tmp_path, cameras=[]) as service:
        http, frame = service.worker.http, f"{PICTURES}/{frames.id}/0.jpg"
        eventually(lambda: frames.record("privacy")["absent"])
        assert [each["id"] for each in http.get(PICTURES).json()["items"]] == [frames.id]
        assert http.get(frame).status_code == 404
        service.add("door", NOWHERE)
        assert (http.get(frame).status_code, frames.read("000000.jpg")) == (403, b"sharp")

        gone = service.worker.process.pictures.create("gone", "frames", time.time())
        deleting = [http.delete("/v1/cameras/gone/pictures").status_code for _ in range(2)]
        assert (deleting, gone.folder.exists()) == ([204, 404], False)

        service.process.pictures = None if site.is_fleet else service.process.pictures
        service.http.delete("/v1/cameras/door")
        eventually(lambda: not frames.folder.exists())


def test_a_fleet_stores_no_pictures_without_a_shared_folder(site, model):
    with site.running(model) as service:
        service.add("door", NOWHERE)
        reply = service.worker.http.get(PICTURES)
        assert reply.status_code == (409 if site.is_fleet else 200)
        assert ("--pictures-dir" in reply.text) == site.is_fleet
