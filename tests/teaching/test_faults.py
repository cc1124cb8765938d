"""Whatever happens to a fine-tuning, the camera counts on with a whole model."""

import os
import resource
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from headcount.jobs.status import Status
from headcount.render.pictures import jpeg
from headcount.render.stored import frame_name
from headcount.settings.camera import CameraSettings
from headcount.store.pictures import PictureStore
from headcount.store.protocols import Edit
from headcount.store.taught import Outcome
from headcount.teaching.messages import Report
from tests.rig import media
from tests.rig.fleet import Fleet
from tests.rig.service import Service
from tests.rig.site import Site
from tests.rig.taught import renamed, taught
from tests.rig.waiting import eventually

ROUTE = "/v1/cameras/gate/teaching"
# At the lowest priority, the other tests would leave it no time.
FLAGS = "--teach-steps", "1", "--teach-nice", "0"
PATIENCE_S = 400
LIGHT = {"reid": False, "carry": False, "max_side": 128}


def training(service):
    return service.http.get(ROUTE).json()["training"]


def fine_tune(service):
    """Give the process that does it."""
    reply = service.http.post(f"{ROUTE}/training")
    assert reply.status_code == 202, reply.text
    children = psutil.Process(service.process.pid).children()
    return next(each for each in children if "headcount.teaching" in each.cmdline())


def wait(condition):
    """Asking less often leaves the core to the training."""
    eventually(lambda: time.sleep(0.3) or condition(), PATIENCE_S)


def ending(service):
    wait(lambda: training(service)["state"] != "running")
    return training(service)


def assert_unchanged(service):
    models = service.http.get("/v1/models").json()["items"]
    assert [each["name"] for each in models if each["taught"]] == ["ours"]
    assert service.frames("gate")[0]["model"] == "ours"


def fill_disk(pid, *, full=True):
    """The kernel then refuses each of the process's writes to a file."""
    _, hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0 if full else hard, hard))


def check_ten_frames(service, url):
    service.add("gate", url, **LIGHT)
    service.wait_for("gate", "online", 120)
    assert service.http.post(f"{ROUTE}/picking").status_code == 202
    wait(lambda: len(service.http.get(ROUTE).json()["frames"]) >= 16)
    service.http.delete(f"{ROUTE}/picking")
    for frame in service.http.get(ROUTE).json()["frames"][:10]:
        service.http.put(f"{ROUTE}/frames/{frame['number']}", json={"heads": [[0.5, 0.4]]})
    # Fewer frames leave the core to the training.
    service.http.patch("/v1/cameras/gate", json={"fps": 1})


def prepare(folder, url):
    """Give a site whose camera counts with a taught model, and has ten checked frames."""
    camera = CameraSettings(id="gate", url=url, model="ours", fps=1, **LIGHT)
    with (site := Site(folder)).store() as store:
        store.models.add(*taught("ours"))
        store.catalogue.change(lambda: Edit([camera]))
    pictures = PictureStore(folder / "data" / "pictures", days=7, max_bytes=1 << 20)
    files, picked = pictures.create("gate", "teaching", time.time()), {}
    for number, picture in enumerate(media.sample_frames(10)):
        files.write(frame_name(number), jpeg(picture[150:246, 200:328]))
        files.write_record(f"heads-{number}", {"heads": [[0.5, 0.4]]})
        picked[number] = {"time": None, "heads": [], "sizes": []}
    files.write_record(
        "lesson", {"crop": [0, 0, 1, 1], "masks": [], "max_side": 128, "frames": picked}
    )
    return site


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mediamtx):
    prepare(folder := tmp_path_factory.mktemp("teaching"), mediamtx.url("small"))
    return folder


def test_the_training_stands_back_can_be_cancelled_and_dies_with_the_service(folder):
    with Service(folder, "--teach-nice", "1") as service:
        trainer = fine_tune(service)
        assert trainer.nice() == min(os.nice(0) + 1, 19)
        assert service.http.post(f"{ROUTE}/training").status_code == 409
        service.http.delete(f"{ROUTE}/training")
        assert (training(service)["state"], trainer.is_running()) == ("cancelled", False)

        trainer = fine_tune(service)
        service.process.kill()
        eventually(lambda: not trainer.is_running() or trainer.status() == "zombie", PATIENCE_S)
    with Service(folder) as service:
        teaching = service.http.get(ROUTE).json()
        assert "service stopped" in teaching["training"]["error"]
        assert sum(frame["checked"] for frame in teaching["frames"]) == 10
        assert_unchanged(service)


def test_a_killed_training_or_a_full_disk_leaves_the_camera_its_model(folder):
    with Service(folder, *FLAGS) as service:
        trainer = fine_tune(service)
        # It now has a model folder with weights, and no graphs yet.
        wait(lambda: training(service)["stage"] == "exporting")
        trainer.kill()
        assert "killed" in ending(service)["error"]
        assert_unchanged(service)
        assert not list(folder.rglob("work"))

        fill_disk(fine_tune(service).pid)
        assert "cannot be written" in ending(service)["error"]
        assert_unchanged(service)

        trainer = fine_tune(service)
        # Unlike a full disk, the limit would not let a write that is under way be rolled back.
        with closing(sqlite3.connect(folder / "data" / "headcount.db", timeout=30)) as database:
            database.execute("BEGIN IMMEDIATE")
            fill_disk(service.process.pid)
        trainer.kill()
        assert "killed" in ending(service)["error"]
        assert_unchanged(service)
        assert service.http.post(f"{ROUTE}/training").status_code == 507
        fill_disk(service.process.pid, full=False)
        fine_tune(service)


def test_a_teacher_that_cannot_be_fetched_is_named_and_the_camera_counts_on(tmp_path, mediamtx):
    prepare(tmp_path, mediamtx.url("small"))
    (frames,) = (tmp_path / "data" / "pictures").iterdir()
    (frames / "job-picking.json").write_text(Status(state="done").model_dump_json())
    env = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    with Service(tmp_path, *FLAGS, "--teacher-model", "teacher", env=env) as service:
        wait(lambda: (service.http.get(ROUTE).json()["labelling"] or {}).get("error"))
        assert "Hugging Face hub" in service.http.get(ROUTE).json()["labelling"]["error"]
        assert_unchanged(service)


def test_a_model_that_finds_no_room_in_the_store_is_not_half_kept(
    tmp_path, model, no_readers, monkeypatch
):
    def at_once(request, *_):
        renamed(request.name, request.work / "model")
        yield Report(outcome=Outcome.model_validate(taught("new")[0].model_dump()))

    monkeypatch.setattr("headcount.teaching.training.reports_of", at_once)
    with prepare(tmp_path, "rtsp://127.0.0.1:9/unused").running(model) as service:
        store = service.process.registry.store
        with store.database.transaction() as database:
            (pages,) = database.execute("PRAGMA page_count").fetchone()
            database.execute(f"PRAGMA max_page_count = {pages + 100}")
        assert service.http.post(f"{ROUTE}/training").status_code == 202
        assert "no model can be stored" in ending(service)["error"]
        assert (list(store.models.listed()), service.camera("gate")["model"]) == (["ours"], "ours")
        assert not list(tmp_path.rglob("work"))


def test_what_one_worker_taught_counts_on_the_next(tmp_path, mediamtx):
    with Fleet(tmp_path, flags=(*FLAGS, "--pictures-dir", tmp_path / "pictures")) as fleet:
        teacher, api = fleet.start(apis=1, workers=1), fleet.api
        check_ten_frames(api, mediamtx.url("small"))
        assert api.http.post(f"{ROUTE}/training").status_code == 202
        done = ending(api)
        assert done["state"] == "done", done
        assert api.http.patch("/v1/cameras/gate", json={"model": done["model"]}).is_success

        teacher.process.terminate()
        assert teacher.process.wait(60) == 0
        fleet.start(workers=1).wait_for_log(f"model {done['model']} is loaded")
        wait(lambda: api.camera("gate")["status"] == "online")
        assert api.frames("gate")[0]["model"] == done["model"]
        teaching = api.http.get(ROUTE).json()
        assert (teaching["training"], sum(f["checked"] for f in teaching["frames"])) == (done, 10)
        assert "Traceback" not in fleet.logs()
