import io
import sys
import zipfile

import cv2
import numpy as np
import pytest

from headcount.jobs.runner import Jobs
from headcount.teaching.frames import FrameSet
from headcount.teaching.picking import picking
from headcount_models.data.labels import read_rgb
from headcount_models.data.layouts import read_pictures
from tests.rig import media
from tests.rig.painted import scene
from tests.rig.site import Site
from tests.rig.waiting import eventually

URL, ROUTE = "rtsp://127.0.0.1:9/unused", "/v1/cameras/gate/teaching"
pytestmark = pytest.mark.usefixtures("no_readers")


@pytest.fixture
def service(tmp_path, model):
    with Site(tmp_path).running(model, token="full", read_token="read") as service:
        yield service


@pytest.fixture(scope="module")
def walkers():
    return [each[150:342, 200:520] for each in media.sample_frames(30)[::6]]


def show(service, pictures):
    """The job takes each before the next comes, so that none is dropped."""
    (job,) = service.process.parts[Jobs].unfinished(picking)
    for number, picture in enumerate(pictures):
        service.show("gate", picture, number / 5)
        eventually(lambda: not job._frames)


def pick(service, pictures, **settings):
    """Give the numbers of the frames. The last picture waits for a successor, so it is not one."""
    service.add("gate", URL, frozen_after_s=0, **settings)
    assert service.http.post(f"{ROUTE}/picking").status_code == 202
    show(service, pictures)
    assert service.http.get(f"{ROUTE}/frames/0").status_code == 409
    service.http.delete(f"{ROUTE}/picking")
    return sorted(frame["number"] for frame in service.http.get(ROUTE).json()["frames"])


def decoded(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)


def test_corrected_frames_download_as_a_set_that_train_reads(service, walkers, tmp_path):
    mask = {"id": "poster", "points": [[0.5, 0], [0.6, 0], [0.6, 0.2], [0.5, 0.2]]}
    numbers = pick(service, walkers, crop=[0.5, 0, 1, 1], masks=[mask])
    assert len(numbers) == 4
    for number, heads in zip(numbers, ([[0.25, 0.5], [1, 1]], []), strict=False):
        saved = service.http.put(f"{ROUTE}/frames/{number}", json={"heads": heads}).json()
        assert (saved["checked"], saved["heads"]) == (True, heads)
    for wrong in ([[2, 0]], [[0]], [["x", 0]], None):
        assert service.http.put(f"{ROUTE}/frames/0", json={"heads": wrong}).status_code == 422
    assert service.http.put(f"{ROUTE}/frames/99", json={"heads": []}).status_code == 404
    assert service.http.post(f"{ROUTE}/picking").status_code == 409
    assert "at least 10 frames" in service.http.post(f"{ROUTE}/training").json()["detail"]

    download = service.http.get(f"{ROUTE}/labels.zip").content
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "labels")
    first, empty = read_pictures(tmp_path / "labels", "train")
    assert (first.labels.xy.tolist(), len(empty.labels.xy)) == ([[40, 96], [160, 192]], 0)
    picture = read_rgb(first.path).astype(int)
    assert abs(picture[:30, :24] - 114).max() < 8
    assert abs(picture - walkers[0][:, 160:])[48:].mean() < 6


def test_the_models_heads_are_offered_where_they_are_in_the_cropped_frame(service, walkers):
    numbers = pick(service, walkers, crop=[0.25, 0, 1, 1], threshold=0.1)
    for number, result in zip(numbers, service.results("gate"), strict=True):
        found = [[(head["x"] - 80) / 240, head["y"] / 192] for head in result["heads"]]
        assert found
        offered = service.http.get(f"{ROUTE}/frames/{number}").json()["heads"]
        np.testing.assert_allclose(offered, found, atol=0.001)


@pytest.mark.parametrize(
    ("settings", "factor"), [({}, 1.5), ({"crop": [0.25, 0, 1, 1]}, 1.5), ({"max_side": 320}, 1)]
)
def test_training_enlarges_small_frames_as_serving_does(service, walkers, settings, factor):
    pick(service, walkers, **settings)
    picked = FrameSet.of(service.process.parts[Jobs].context.pictures, "gate")
    assert picked.enlargement(picked.frames()) == factor


def test_frames_obey_the_token_and_the_cameras_privacy_and_go_with_it(service, walkers, tmp_path):
    pick(service, walkers[:2])
    http, picture, labels = service.http, f"{ROUTE}/frames/0/picture.jpg", f"{ROUTE}/labels.zip"
    http.put(f"{ROUTE}/frames/0", json={"heads": []})

    def sharpness():
        files = zipfile.ZipFile(io.BytesIO(http.get(labels).content))
        shown = decoded(http.get(picture).content), decoded(files.read("000000.jpg"))
        return np.array([abs(np.diff(each, axis=1)).mean() for each in shown])

    for route in ROUTE, picture, labels:
        assert http.get(route, headers={"Authorization": "Bearer read"}).status_code == 403
    sharp = sharpness()
    http.patch("/v1/cameras/gate", json={"privacy": "blur"})
    assert (sharpness() < sharp / 2).all()
    http.patch("/v1/cameras/gate", json={"privacy": "no_pictures"})
    refused = [http.get(picture), http.get(labels)]
    refused += [http.post(f"{ROUTE}/{work}") for work in ("picking", "training")]
    assert [reply.status_code for reply in refused] == [403] * 4
    assert list(tmp_path.rglob("*.jpg"))
    http.delete("/v1/cameras/gate")
    assert not list(tmp_path.rglob("*.jpg"))


def test_a_frame_that_loses_its_place_leaves_the_disk(service, tmp_path):
    service.add("gate", URL, reid=False, carry=False, max_side=64)
    service.http.post(f"{ROUTE}/picking", json={"frames": 30})
    show(service, [scene((x, y)) for y in range(30, 240, 60) for x in range(20, 320, 35)])
    service.http.delete(f"{ROUTE}/picking")
    frames = service.http.get(ROUTE).json()["frames"]
    assert (len(frames), sum(each["apart"] for each in frames)) == (30, 6)
    assert {int(path.stem) for path in tmp_path.rglob("*.jpg")} == {f["number"] for f in frames}


def test_picking_ends_at_its_time_or_with_the_cause(service, walkers):
    service.add("gate", URL)
    service.http.post(f"{ROUTE}/picking", json={"minutes": 0.001})
    eventually(lambda: service.http.get(ROUTE).json()["picking_s"] is None)
    service.http.delete(ROUTE)
    service.http.post(f"{ROUTE}/picking")
    service.process.pictures.max_bytes = 0
    service.show("gate", walkers[0], *np.arange(6) / 5)
    assert "--pictures-mb" in eventually(lambda: service.http.get(ROUTE).json()["picking_error"])


def test_without_the_teach_extra_it_says_how_to_get_it(service, walkers, monkeypatch):
    pick(service, walkers[:2])
    assert service.http.get(ROUTE).json()["cannot_train"] is None
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install '.[teach]'" in service.http.get(ROUTE).json()["cannot_train"]
    refusal = service.http.post(f"{ROUTE}/training")
    assert (refusal.status_code, "[teach]" in refusal.text) == (409, True)
