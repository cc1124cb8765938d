"""What the first release stored opens whole."""

import io
import os
import subprocess
import tarfile

import pytest

from tests.rig import fleet_faults as faults
from tests.rig.fleet import SECRET, TOKEN, Fleet
from tests.rig.media import ROOT
from tests.rig.service import Service
from tests.rig.site import Site
from tests.rig.waiting import eventually

COMMIT, PACKAGES = "ee88a62", ("service", "models", "export")
SHAPES = {
    "lines": faults.LINES,
    "zones": [{"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}],
    "alerts": [{"id": "anyone", "above": 0, "for_s": 0, "clear_at": 0}],
    "password": "hunter2",
}
HALL = {"id": "hall", "doors": [{"camera": "a", "line": line["id"]} for line in faults.LINES]}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Give the environment in which `headcount` is the released one."""
    archive = subprocess.run(["git", "archive", COMMIT, *PACKAGES], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout lacks the first release's commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder := tmp_path_factory.mktemp("released"))
    return {"PYTHONPATH": os.pathsep.join(str(folder / name) for name in PACKAGES)}


def hall(service):
    area = service.http.get("/v1/areas/hall").json()
    return area["in"], area["out"], area["since"]


def fill(service, url):
    """Count until the camera has crossings, and unplug it. Give its last result."""
    service.add("a", url, **SHAPES)
    assert service.http.post("/v1/areas", json=HALL).is_success
    eventually(lambda: any(hall(service)[:2]), 120)
    service.http.patch("/v1/cameras/a", json={"url": "rtsp://127.0.0.1:1/"})
    service.wait_for("a", "offline")
    eventually(lambda: service.metric("headcount_alert_firing", camera="a", alert="offline"))
    return service.http.get("/v1/cameras/a/frames").json()["items"][-1]


def stored(service):
    def get(route):
        return service.http.get(f"/v1/{route}").json()

    days = [get(f"cameras/a/history?step=day{shape}") for shape in ("", "&zone=all", "&line=x5")]
    figures = "observed_s", "mean", "peak", "in", "out"
    return {
        "history": [
            [p[name] for name in figures] for d in days for p in d["items"] if p["observed_s"]
        ],
        "heat": get("cameras/a/heatmap"),
        "hall": hall(service),
        "alerts": get("alerts")["items"],
        "events": get("events?type=alert")["items"],
    }


def check_reports(service):
    rows = [
        row for row in service.http.get("/v1/report?step=week").json()["items"] if row["observed_s"]
    ]
    assert {row[f"{name}_dwell_s"] for row in rows for name in ("mean", "median", "p90")} == {None}
    assert sum(row["in"] + row["out"] for row in rows if row["area"]) >= sum(hall(service)[:2]) > 0
    assert service.http.get("/v1/cameras/a/crossings").json()["items"] == []


def check_goes_on(service, url, last):
    check_reports(service)
    assert service.running("a").settings.password == "hunter2"
    service.http.patch("/v1/cameras/a", json={"url": url})
    faults.check_stream([last, *(after := service.frames("a", 3))])
    assert after[0]["frame"] < last["frame"] + 100
    assert min(faults.tracks(after), default=1e9) > max(faults.tracks([last]), default=0)


def test_its_data_folder_opens_whole(released, tmp_path, mediamtx, model):
    with Service(tmp_path, env=released) as old:
        last = fill(old, mediamtx.url("small"))
        before = stored(old)
        assert "coverage" not in old.http.get("/v1/cameras/a/history").text
    assert len(before["history"]) >= 3
    with Site(tmp_path).running(model) as service:
        assert stored(service) == before
        check_goes_on(service, mediamtx.url("small"), last)


def test_its_redis_opens_whole(released, tmp_path, mediamtx, model):
    url = mediamtx.url("small")
    with Fleet(tmp_path, env=released) as old:
        old.start(apis=1, workers=1)
        last, site = fill(old.api, url), Site(tmp_path, old.redis_url)
        site.given |= {"redis_prefix": "headcount", "secret_key": SECRET}
        old.workers[0].process.terminate()
        old.workers[0].process.wait(60)
        before = stored(old.api)
        assert len(before["history"]) >= 3

        with site.running(model, token=TOKEN) as new:
            assert stored(new) == before
            check_goes_on(new, url, last)
        assert "Traceback" not in old.logs()
