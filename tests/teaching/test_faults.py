"""Whatever happens to a fine-tuning, the camera counts on with a whole model."""

import os
import resource

import psutil
import pytest

from tests.rig.service import Service
from tests.rig.waiting import eventually

ROUTE = "/v1/cameras/gate/teaching"
# At the lowest priority, the other tests would leave it no time.
FLAGS = "--teach-steps", "1", "--teach-nice", "1"
PATIENCE_S = 400


def training(service):
    return service.http.get(ROUTE).json()["training"]


def fine_tune(service):
    """Give the process that does it."""
    reply = service.http.post(f"{ROUTE}/training")
    assert reply.status_code == 202, reply.text
    children = psutil.Process(service.process.pid).children()
    return next(each for each in children if "headcount.teaching" in each.cmdline())


def ending(service):
    return eventually(lambda: (now := training(service))["state"] != "running" and now, PATIENCE_S)


def taught(service):
    return [
        each["name"] for each in service.http.get("/v1/models").json()["items"] if each["taught"]
    ]


def counter(service):
    return service.frames("gate")[0]["model"]


def fill_disk(pid, *, full=True):
    """The kernel then refuses each of the process's writes to a file."""
    _, hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0 if full else hard, hard))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mediamtx):
    """The data of a service whose camera has ten checked frames."""
    with Service(folder := tmp_path_factory.mktemp("teaching")) as service:
        service.add("gate", mediamtx.url("small"), reid=False, carry=False, max_side=128)
        service.http.post(f"{ROUTE}/picking")
        eventually(lambda: len(service.http.get(ROUTE).json()["frames"]) >= 10, 120)
        service.http.delete(f"{ROUTE}/picking")
        for frame in service.http.get(ROUTE).json()["frames"][:10]:
            service.http.put(f"{ROUTE}/frames/{frame['number']}", json={"heads": [[0.5, 0.4]]})
        # Fewer frames leave the core to the training.
        service.http.patch("/v1/cameras/gate", json={"fps": 1})
    return folder


def test_a_cancelled_or_killed_training_leaves_nothing_behind(folder, model):
    with Service(folder, *FLAGS) as service:
        trainer = fine_tune(service)
        assert trainer.nice() == min(os.nice(0) + 1, 19)
        assert service.http.post(f"{ROUTE}/training").status_code == 409
        service.http.delete(f"{ROUTE}/training")
        assert (training(service)["state"], trainer.is_running()) == ("cancelled", False)

        trainer = fine_tune(service)
        eventually(lambda: training(service)["stage"] == "exporting", PATIENCE_S)
        trainer.kill()
        assert "killed" in ending(service)["error"]
        assert (taught(service), counter(service)) == ([], model.name)
        assert not list(folder.rglob("work"))


def test_a_killed_service_takes_the_training_with_it_and_keeps_the_corrections(folder, model):
    with Service(folder, *FLAGS) as service:
        trainer = fine_tune(service)
        service.process.kill()
        eventually(lambda: not trainer.is_running() or trainer.status() == "zombie", 90)
    with Service(folder, *FLAGS) as service:
        teaching = service.http.get(ROUTE).json()
        assert "service stopped" in teaching["training"]["error"]
        assert sum(frame["checked"] for frame in teaching["frames"]) == 10
        assert (taught(service), counter(service)) == ([], model.name)


def test_a_disk_that_fills_up_at_any_step_leaves_a_whole_model_counting(folder, model):
    with Service(folder, *FLAGS) as service:
        pid = service.process.pid
        trainer = fine_tune(service)
        eventually(lambda: list(folder.rglob("work/*/*.jpg")), PATIENCE_S)
        fill_disk(trainer.pid)
        assert "cannot be written" in ending(service)["error"]

        fine_tune(service)
        fill_disk(pid)
        assert "no model can be stored" in ending(service)["error"]
        assert (taught(service), counter(service)) == ([], model.name)
        assert service.http.post(f"{ROUTE}/training").status_code == 507

        fill_disk(pid, full=False)
        fine_tune(service)
        assert taught(service) == []
        name = ending(service)["model"]
        assert service.http.patch("/v1/cameras/gate", json={"model": name}).status_code == 200
        service.process.kill()

    with Service(folder, *FLAGS) as service:
        assert counter(service) == name
        service.http.patch("/v1/cameras/gate", json={"model": None})
        eventually(lambda: counter(service) == model.name)
        service.http.delete(f"/v1/models/{name}")
