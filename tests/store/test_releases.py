"""What each release stored and backed up opens whole, and its processes then write nothing."""

import io
import os
import shutil
import subprocess
import tarfile
from types import SimpleNamespace

import pytest

from tests.rig import fleet_faults as faults
from tests.rig.fleet import SECRET, TOKEN, Fleet
from tests.rig.media import ROOT
from tests.rig.redis_keys import lasting_keys
from tests.rig.service import Service, headcount
from tests.rig.site import Site
from tests.rig.waiting import eventually

FIRST, PACKAGES = "ee88a62", ("service", "models", "export")
SHAPES = {
    "lines": faults.LINES,
    "zones": [{"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}],
    "alerts": [{"id": "anyone", "above": 0, "for_s": 0, "clear_at": 0}],
    "password": "hunter2",
}
SUCCESSORS = {"gnanet-compact-1": "gnanet-compact-3", "gnanet-light-1": "gnanet-light-2"}
HALL = {"id": "hall", "doors": [{"camera": "a", "line": line["id"]} for line in faults.LINES]}


@pytest.fixture(scope="module", params=[FIRST, "d873928"])
def released(request, tmp_path_factory):
    """Its `env` is the environment in which `headcount` is the released one."""
    command = ["git", "archive", request.param, *PACKAGES]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout lacks the release's commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder := tmp_path_factory.mktemp("released"))
    env = {"PYTHONPATH": os.pathsep.join(str(folder / name) for name in PACKAGES)}
    return SimpleNamespace(env=env, is_first=request.param == FIRST)


def hall(service):
    area = service.http.get("/v1/areas/hall").json()
    return area["in"], area["out"], area["since"]


def fill(service, url, released):
    """Count until the camera has crossings, and unplug it. Give its last result."""
    service.add("a", url, **SHAPES)
    if not released.is_first:
        for retired in SUCCESSORS:
            service.add(retired, "rtsp://127.0.0.1:1/", model=retired)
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
        "alerts": [each for each in get("alerts")["items"] if each["camera"] == "a"],
        "events": [each for each in get("events?type=alert")["items"] if each["camera"] == "a"],
        "crossings": [{"track": None} | c for c in get("cameras/a/crossings").get("items", [])],
    }


def check_reports(service, released):
    for retired, successor in SUCCESSORS.items():
        model = service.http.get(f"/v1/cameras/{retired}").json().get("model")
        assert model == (None if released.is_first else successor)
    rows = [
        row for row in service.http.get("/v1/report?step=week").json()["items"] if row["observed_s"]
    ]
    assert sum(row["in"] + row["out"] for row in rows if row["area"]) >= sum(hall(service)[:2]) > 0
    assert bool(service.http.get("/v1/cameras/a/crossings").json()["items"]) != released.is_first
    if released.is_first:
        dwell = {row[f"{name}_dwell_s"] for row in rows for name in ("mean", "median", "p90")}
        assert dwell == {None}


def check_goes_on(service, url, last):
    assert service.running("a").settings.password == "hunter2"
    service.http.patch("/v1/cameras/a", json={"url": url})
    faults.check_stream([last, *(after := service.frames("a", 3))])
    assert after[0]["frame"] < last["frame"] + 100
    assert min(faults.tracks(after), default=1e9) > max(faults.tracks([last]), default=0)


def check_backup(file, site, before, model, command):
    assert not command("restore", file, *site.flags).failed
    with site.running(model) as service:
        assert stored(service) == before
        assert service.running("a").settings.password == "hunter2"


def test_its_data_folder_and_backup_open_whole(released, tmp_path, mediamtx, model, command):
    file = tmp_path / "backup"
    with Service(tmp_path, env=released.env) as old:
        last = fill(old, mediamtx.url("small"), released)
        before = stored(old)
        assert ("coverage" in old.http.get("/v1/cameras/a/history").text) != released.is_first
    assert len(before["history"]) >= 3
    if released.is_first:
        shutil.copy(tmp_path / "data/headcount.db", file)
    else:
        headcount("backup", file, "--data-dir", tmp_path / "data", env=released.env)
    check_backup(file, Site(tmp_path / "restored"), before, model, command)
    with Site(tmp_path).running(model) as service:
        assert stored(service) == before
        check_reports(service, released)
        check_goes_on(service, mediamtx.url("small"), last)


def test_its_redis_and_backup_open_whole_and_it_then_writes_nothing(
    released, tmp_path, mediamtx, model, command
):
    url, file = mediamtx.url("small"), tmp_path / "backup"
    with Fleet(tmp_path, env=released.env) as old:
        worker = old.start(apis=1, workers=1)
        site, restored = Site(tmp_path, old.redis_url), Site(tmp_path, old.redis_url)
        site.given |= {"redis_prefix": "headcount", "secret_key": SECRET}
        restored.given |= {"secret_key": SECRET}
        last = fill(old.api, url, released)
        # Giving the camera up writes its history.
        worker.process.terminate()
        worker.process.wait(60)
        before = stored(old.api)
        assert len(before["history"]) >= 3
        if released.is_first:
            command("backup", file, *site.flags)
        else:
            headcount("backup", file, *site.flags, env=released.env)
        check_backup(file, restored, before, model, command)

        old.api.add("b", url, lines=faults.LINES, group="floor")
        worker = old.start(workers=1)
        old.api.frames("b")
        with site.store() as store:
            assert {*store.catalogue.cameras()} - {*SUCCESSORS} == {"a", "b"}
        upgraded = lasting_keys(old.redis_url)
        worker.wait_for_log("later release")
        for reply in (
            old.api.http.post("/v1/cameras", json={"id": "c", "url": url}),
            old.api.http.post("/v1/areas/hall/reset"),
            old.api.http.delete("/v1/cameras/a"),
            old.api.http.get("/readyz"),
        ):
            assert (reply.is_error, "later release" in reply.text) == (True, True)
        worker.process.terminate()
        worker.process.wait(60)
        assert lasting_keys(old.redis_url) == upgraded

        with site.running(model, token=TOKEN) as new:
            assert stored(new) == before
            check_reports(new, released)
            check_goes_on(new, url, last)
            assert new.frames("b")
            assert new.metric("headcount_damaged_records") == 0
        for name in "ab":
            faults.check_stream(old.published(name))
        assert "Traceback" not in old.logs()
