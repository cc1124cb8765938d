import gc
import io
import itertools
import json
import weakref
import zipfile
from contextlib import ExitStack

import pytest

from headcount import analyze, app
from headcount.inference.loading import bundled_finders
from headcount.runtime.models import Models
from headcount.settings.camera import CameraSettings
from headcount.store.taught import Outcome
from tests.rig import media
from tests.rig.site import Site
from tests.rig.taught import renamed, taught
from tests.rig.waiting import eventually

URL = "rtsp://127.0.0.1:9/unused"
pytestmark = pytest.mark.usefixtures("no_readers")


@pytest.fixture(scope="module")
def counter():
    """Gives the name of the model with which a camera counts now."""
    picture, seconds = media.sample_frames(1)[0][150:278, 200:392], itertools.count()

    def counter(service, camera):
        running = service.running(camera)
        eventually(lambda: running._shared.models.choice(running.settings.model), 90)
        service.show(camera, picture, (now_s := next(seconds)), now_s + 0.2)
        return running._latest[0].result["model"]

    return counter


@pytest.mark.parametrize(
    ("frames", "audit", "verdict"),
    [
        ({}, {}, "same"),
        ({"missed": 0}, {}, "better"),
        ({"missed": 0, "mae": 2}, {}, "mixed"),
        ({"missed": 0}, {"false": 2}, "mixed"),
        ({}, {"missed": 2}, "worse"),
    ],
)
def test_the_verdict_on_a_taught_model_agrees_with_each_of_its_figures(frames, audit, verdict):
    old = {"model": "old", "mae": 1, "right": 1, "false": 1, "missed": 1}
    on_audit = {"recorded": "", "old": old, "new": old | audit}
    sizes = {"steps": 1, "trained_frames": 8, "apart_frames": 2}
    assert Outcome(old=old, new=old | frames, audit=on_audit, **sizes).verdict == verdict


def test_cameras_count_with_their_own_model_and_share_it(site, model, counter):
    with site.running(model) as service:
        service.process.registry.store.models.add(*taught("ours"))
        for camera, named in {"a": "ours", "b": "ours", "c": None, "d": model.name}.items():
            assert service.add(camera, URL, model=named, frozen_after_s=0)["model"] == named
        assert [counter(service, each) for each in "abcd"] == ["ours"] * 2 + [model.name] * 2
        a, b, c, d = (service.running(each)._pipeline._detector.model for each in "abcd")
        assert (a is b, c is d is model, a.reid is model.reid) == (True, True, True)

        listed = {each["name"]: each for each in service.http.get("/v1/models").json()["items"]}
        assert list(listed) == [*bundled_finders(), "ours"]
        assert (listed["ours"]["cameras"], listed[model.name]["taught"]) == (["a", "b"], None)
        assert (listed["ours"]["verdict"], listed[model.name]["verdict"]) == ("same", None)
        assert service.http.delete("/v1/models/ours").status_code == 409
        files = zipfile.ZipFile(io.BytesIO(service.http.get("/v1/models/ours/model.zip").content))
        assert json.loads(files.read("model.json"))["name"] == "ours"

        memory = weakref.ref(a.backend)
        del a, b
        for camera in "ab":
            service.http.patch(f"/v1/cameras/{camera}", json={"model": None})
            eventually(lambda camera=camera: counter(service, camera) == model.name)
        eventually(lambda: gc.collect() >= 0 and memory() is None)
        assert service.http.delete("/v1/models/ours").status_code == 204
        eventually(lambda: not (site.given["data_dir"] / "taught-models" / "ours").exists())


def test_a_copy_stays_while_its_model_is_only_absent_from_the_store(site, model, tmp_path):
    (copy := tmp_path / "copies" / "ours").mkdir(parents=True)
    with site.store() as store:
        models = Models(model, "default", store.models, copy.parent, lambda: 0)
        models.sweep()
        assert copy.exists()
        store.models.delete("ours")
        models.sweep()
        assert not copy.exists()


def test_over_http_a_model_is_a_known_name_and_never_a_path(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = renamed("here", tmp_path / "here")
    with Site(tmp_path).running(model) as service:
        service.add("gate", URL)
        for named in (str(folder), "./here", "here", "..", "~", "here\n", "", "mmf-compact-1"):
            body = {"id": "new", "url": URL, "model": named}
            added = service.http.post("/v1/cameras", json=body)
            changed = service.http.patch("/v1/cameras/gate", json={"model": named})
            for reply in added, changed:
                assert reply.status_code == 422, named
                assert reply.json()["detail"][0]["loc"][:2] == ["body", "model"]


def test_a_config_file_may_name_a_folder(tmp_path, model, counter):
    folder = str(renamed("here", tmp_path / "here"))
    camera = CameraSettings(id="gate", url=URL, model=folder)
    with Site(tmp_path).running(model, cameras=[camera]) as service:
        assert counter(service, "gate") == "here"
    pictures = [media.sample_frames(1)[0][:64, :64]]
    assert next(analyze(pictures, config={"model": folder}, device="cpu"))["model"] == "here"


def test_a_damaged_model_is_reported_and_the_services_counts_until_it_is_whole(
    site, model, counter, monkeypatch
):
    monkeypatch.setattr("headcount.runtime.models._RETRY_S", 0.2)
    record, archive = taught("ours")
    with site.running(model) as service:
        (models := service.process.registry.store.models).add(record, archive[:-1000])
        service.add("gate", URL, model="ours", frozen_after_s=0)
        assert counter(service, "gate") == model.name
        assert "damaged" in eventually(lambda: service.camera("gate")["model_error"])
        models.add(record, archive)
        eventually(lambda: service.camera("gate")["model_error"] is None, 90)
        assert counter(service, "gate") == "ours"


def test_a_taught_model_follows_its_camera_to_another_worker(tmp_path, redis_url, model, counter):
    site = Site(tmp_path, redis_url)
    with site.running(model) as service, ExitStack() as stack:
        service.process.registry.store.models.add(*taught("ours"))
        service.add("gate", URL, model="ours")
        assert counter(service, "gate") == "ours"
        elsewhere = site.settings(role="worker", data_dir=tmp_path / "another machine")
        other = stack.enter_context(app.build(elsewhere, model))
        service.worker.process.winding_down.close()
        service.worker.process = other
        assert counter(service, "gate") == "ours"
