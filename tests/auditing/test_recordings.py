from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from headcount.auditing.counting import with_lines
from headcount.auditing.recordings import recordings_of
from headcount.settings.shapes import Line
from tests.rig.painted import COARSE, DOOR, WALKS, scene, square_finder
from tests.rig.site import SetClock, Site
from tests.rig.waiting import eventually

NOWHERE, CAMERA = "rtsp://127.0.0.1:1/live", "/v1/cameras/door"
TALLY = [{"time": 1.6, "direction": "in"}, {"time": 5, "direction": "out"}]
pytestmark = pytest.mark.usefixtures("no_readers")


class Door:
    """The camera `door` of a running service, at 5 frames a second."""

    def __init__(self, service, clock):
        self.service, self.http, self.clock, self.pts_s = service, service.worker.http, clock, 50.0

    def add(self, **settings):
        self.service.add("door", NOWHERE, **COARSE | settings)
        self.service.running("door")
        return self

    def record(self, **order):
        reply = self.http.post(f"{CAMERA}/recordings", json=order)
        assert reply.status_code == 201, reply.text
        self.path = f"{CAMERA}/recordings/{reply.json()['id']}"
        return reply.json()

    def play(self, places):
        for place in places:
            self.pts_s += 0.2
            self.service.show("door", scene(place), self.pts_s)

    def tallied(self):
        self.record()
        self.play(WALKS)
        assert self.http.post(f"{self.path}/stop").json()["state"] == "done"
        assert self.http.put(f"{self.path}/tally", json={"crossings": TALLY}).is_success
        return self

    def get(self, part=""):
        return self.http.get(self.path + part).json()

    def ended(self):
        return eventually(lambda: (now := self.get())["state"] in ("done", "failed") and now)

    def tried(self, **changes):
        assert self.http.post(f"{self.path}/trial", json=changes).status_code == 202
        return eventually(lambda: (trial := self.get("/trial"))["state"] != "running" and trial)

    def later(self, seconds):
        return datetime.fromtimestamp(self.clock.now_s + seconds, UTC).isoformat()


@pytest.fixture
def start(tmp_path, model):
    """Gives a running single process. Each further call restarts it."""
    site, clock, running = Site(tmp_path), SetClock(), []

    def restart(finder="squares", **own):
        if running:
            running.pop().__exit__(None, None, None)
        running.append(site.running(replace(square_finder(model), name=finder), clock, **own))
        return Door(running[0].__enter__(), clock)

    yield restart
    running.pop().__exit__(None, None, None)


def counts(score):
    return score["right"], score["false"], score["missed"]


def test_a_recording_is_scored_by_what_the_camera_counted(site, model, tmp_path):
    with site.running(square_finder(model), pictures_dir=tmp_path) as service:
        door = Door(service, None).add(password="sesame")
        assert door.http.get(f"{CAMERA}/audit").status_code == 404
        score = door.tallied().get("/score")
        assert counts(score) == (1, 2, 1)
        kinds = [(each["kind"], each["direction"]) for each in score["disagreements"]]
        assert kinds == [("missed", "out"), ("false", "in"), ("false", "out")]
        assert door.get("/frames")["times"] == [round(n / 5, 1) for n in range(len(WALKS) - 1)]
        (frame,) = door.get("/heads?time=1.6&within=0")["items"]
        assert [(head["x"], head["y"]) for head in frame["heads"]] == [(80, 120)]
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("*/*.json*"))
        assert b"sesame" not in stored
        assert b"rtsp" not in stored


def test_staff_and_u_turns_are_audited_as_the_crossings_that_they_are(start):
    zone = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    line = DOOR | {"min_stay_s": 60, "staff_zones": ["all"]}
    door = start().add(zones=[zone], lines=[line]).tallied()
    assert counts(door.get("/score")) == (1, 2, 1)
    assert counts(door.tried(max_side=320)["score"]) == (2, 2, 0)


def test_other_settings_are_tried_on_the_same_recording(start):
    door = start().add().tallied()
    lower = [DOOR | {"points": [[0.05, 0.7], [0.95, 0.7]]}]
    moved = door.tried(lines=lower)
    assert (moved["reanalysed"], counts(moved["score"])) == (False, (1, 0, 1))
    both = door.tried(lines=lower, max_side=320)
    assert (both["reanalysed"], counts(both["score"])) == (True, (2, 0, 0))
    assert both["changes"].keys() == {"lines", "max_side"}
    assert door.tried(economy=False)["score"] == door.get("/score")
    assert door.service.camera("door")["max_side"] == 160
    assert "no bundled or taught model" in door.tried(model="unknown")["error"]
    door.http.delete(f"{door.path}/trial")
    assert door.http.get(f"{door.path}/trial").status_code == 404

    (recording,) = recordings_of(door.service.process.pictures)
    recounted = with_lines(recording, [Line(**DOOR | {"id": "same"})])
    assert [each._replace(line="door") for each in recounted] == recording.counted()
    for field, value in {
        "rotate": 90,
        "fps": 10,
        "lines": [],
        "threshold": 2,
        "model": "./x",
    }.items():
        reply = door.http.post(f"{door.path}/trial", json={field: value})
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", field])


def test_both_sides_of_a_trial_are_counted_on_the_stored_frames(start, tmp_path):
    door = start().add().tallied()
    # What the camera counted live is no longer what its stored frames give.
    rows = next(tmp_path.rglob("frames.jsonl"))
    rows.write_text(rows.read_text().replace('[["door","out"]]', "[]"))
    trial = door.tried(economy=False)
    assert trial["score"] == trial["baseline"] != door.get("/score")
    assert door.tried(lines=[DOOR])["baseline"] == door.get("/score")

    door.http.patch(CAMERA, json={"threshold": 0.9})
    trial = door.tried(max_side=320)
    assert (sorted(trial["camera_differs"]), list(trial["changes"])) == (
        ["max_side", "threshold"],
        ["max_side"],
    )
    door.http.patch(
        CAMERA, json={name: trial["settings"][name] for name in trial["camera_differs"]}
    )
    assert door.get("/trial")["camera_differs"] == []


def test_only_what_was_watched_and_tallied_is_scored(start):
    lower = {"id": "lower", "points": [[0.05, 0.7], [0.95, 0.7]]}
    door = start().add(lines=[DOOR, lower])
    door.record()
    door.play(WALKS)
    door.http.post(f"{door.path}/stop")

    def put(**tally):
        crossings = [each | {"line": "door"} for each in TALLY]
        return door.http.put(f"{door.path}/tally", json={"crossings": crossings} | tally)

    def scored(**tally):
        assert put(**tally).is_success
        return counts(score := door.get("/score")), score["partial"], list(score["lines"])

    assert scored(lines=["door", "lower"]) == ((1, 3, 1), False, ["door", "lower"])
    assert scored() == ((1, 2, 1), True, ["door"])
    assert scored(watched=[[4, 6], [0, 1], [0.5, 1.6]]) == ((1, 0, 1), True, ["door"])
    assert door.http.get(f"{CAMERA}/audit").json()["scored_s"] == 3.6
    assert {put(lines=["gate"]).status_code, put(watched=[[2, 1]]).status_code} == {422}


def test_a_trial_knows_that_the_camera_is_meant_to_move(start):
    door = start().add(moved_after_s=0).tallied()
    assert door.tried()["settings"]["moved_after_s"] == 0
    door.http.patch(CAMERA, json={"moved_after_s": 6})
    assert door.http.get(f"{CAMERA}/audit").json()["changed_settings"] == ["moved_after_s"]


def test_of_two_windows_that_tally_the_second_is_told(start):
    door = start().add().tallied()
    route = f"{door.path}/tally"
    seen = {"If-Match": door.http.get(route).headers["ETag"]}
    first, second = (
        door.http.put(route, json={"crossings": [each]}, headers=seen) for each in TALLY
    )
    assert (first.status_code, second.status_code, door.get("/tally")) == (200, 412, first.json())
    assert first.headers["ETag"] == door.http.get(route).headers["ETag"]


def test_the_last_audit_follows_the_tally_and_the_address_and_can_be_printed(start):
    door = start().add(name="<b>Front</b>", password="sesame").tallied()
    page = door.http.get(f"{CAMERA}/audit.html").text
    for text in (
        "&lt;b&gt;Front",
        "squares",
        "F1 is 0.40",
        "0.01 and 0.89",
        "max_side<dd>160",
        "UTC",
    ):
        assert text in page
    assert not any(text in page for text in ("<img", "sesame", "rtsp", "changed since"))

    door.http.put(f"{door.path}/tally", json={"crossings": TALLY[:1], "finished": False})
    door.http.patch(CAMERA, json={"url": "rtsp://127.0.0.1:2/live"})
    audit = door.http.get(f"{CAMERA}/audit").json()
    assert (counts(audit), audit["finished"], audit["changed_settings"]) == (
        (1, 2, 0),
        False,
        ["url"],
    )
    assert "may count otherwise now: url" in door.http.get(f"{CAMERA}/audit.html").text


def test_a_recording_without_lines_is_not_scored_and_says_why(start):
    door = start().add()
    door.record()
    door.http.patch(CAMERA, json={"lines": []})
    door.play(WALKS[:2])
    assert (door.ended()["state"], door.get()["error"][:6]) == ("failed", "lines:")
    door.http.patch(CAMERA, json={"lines": [DOOR]})
    door.tallied()
    files = door.service.process.pictures.get("door", door.get()["id"])
    files.write_record("begun", {"settings": {}, "model": "squares"})
    for reply in (
        door.http.get(f"{door.path}/score"),
        door.http.put(f"{door.path}/tally", json={"crossings": TALLY}),
    ):
        assert (reply.status_code, "has none" in reply.text) == (409, True)


def test_recordings_and_trials_without_a_job_record_open_whole(start):
    door = start().add().tallied()
    pictures, before, now_s = door.service.process.pictures, door.get(), door.clock.now_s
    files = pictures.get("door", before["id"])
    (files.folder / "job-recording.json").unlink()
    files.write_record("plan", {"end_s": now_s + 900})
    files.write_record("ended", {"cause": "the disk"})
    tried = {"changes": {"max_side": 320}, "reanalysed": True, "progress": 1.0, "error": None}
    files.write_record("trial", tried | {"crossings": [[1.6, "door", "in"]]})
    assert door.get() == before | {"error": "the disk"}
    trial = door.get("/trial")
    assert (counts(trial["score"]), trial["baseline"]) == ((1, 0, 1), None)
    assert tried.items() <= trial.items()

    (planned := pictures.create("door", "recording", now_s + 60)).write_record(
        "plan", {"end_s": now_s + 90}
    )
    door.path = f"{CAMERA}/recordings/{planned.id}"
    assert door.get()["state"] == "waiting"
    door.clock.wait(60)
    eventually(lambda: door.play(WALKS[:1]) or door.get()["frames"])


def test_a_turned_camera_is_not_turned_twice_in_a_trial(start):
    door = start().add(rotate=180).tallied()
    assert door.tried(economy=False)["score"] == door.get("/score")
    assert door.get("/score")["in"]["counted"] == 1


def test_the_last_audit_outlasts_its_pictures_and_tells_what_has_changed(start):
    door = start(token="all", read_token="reads").add().tallied()
    reader = {"Authorization": "Bearer reads"}
    assert door.http.get(door.path, headers=reader).status_code == 403

    def audit():
        return door.http.get(f"{CAMERA}/audit", headers=reader).json()

    named = {"name": "Door", "privacy": "blur", "lines": [DOOR | {"name": "Front"}]}
    door.http.patch(CAMERA, json=named)
    assert (counts(audit()), audit()["changed_settings"]) == ((1, 2, 1), [])
    assert (audit()["recording"], audit()["model_changed"]) == (door.get()["id"], False)
    door.http.patch(CAMERA, json={"max_side": 640})
    door.http.delete(f"{CAMERA}/pictures")
    assert (audit()["changed_settings"], audit()["recording"]) == (["max_side"], None)
    door = start(token="all", read_token="reads", finder="others")
    assert audit()["model_changed"]


def test_a_tally_may_be_unfinished_or_cover_a_part_and_a_bad_one_loses_nothing(start):
    door = start().add().tallied()

    def put(**tally):
        return door.http.put(f"{door.path}/tally", json={"crossings": TALLY} | tally)

    put(finished=False)
    assert (door.get()["tally"], door.http.get(f"{door.path}/score").status_code) == ("begun", 409)
    put(until=3)
    assert counts(door.get("/score")) == (1, 0, 0)
    for wrong in ({"time": 99}, {"time": -1}, {"line": "gate"}, {"direction": "up"}):
        reply = put(crossings=[TALLY[0], TALLY[1] | wrong])
        assert reply.json()["detail"][0]["loc"] == ["body", "crossings", 1, *wrong]
    assert door.get("/tally")["until"] == 3


def test_a_set_time_outlasts_a_restart_and_only_its_frames_are_stored(start):
    door = start().add()
    planned = door.record(start=door.later(600), seconds=60)
    door.play(WALKS[:3])
    clash = door.http.post(f"{CAMERA}/recordings", json={})
    assert (planned["state"], clash.status_code) == ("waiting", 409)
    path, door = door.path, start()
    door.path = path
    door.clock.wait(601)
    eventually(lambda: door.play(WALKS[:1]) or door.get()["frames"])
    door.clock.wait(60)
    frames = door.ended()["frames"]
    door.play(WALKS[:3])
    assert (door.get()["frames"], door.get()["error"]) == (frames, None)


def test_a_restart_ends_a_recording_with_the_rows_that_are_whole(start, tmp_path):
    door = start().add()
    door.record()
    door.play(WALKS[:6])
    eventually(lambda: door.get()["frames"] == 5)
    with next(tmp_path.rglob("frames.jsonl")).open("a") as file:
        file.write("[1.0,0")
    path, door = door.path, start()
    door.path = path
    door.clock.wait(2)
    ended = door.ended()
    assert (ended["state"], ended["frames"], "restarted" in ended["error"]) == ("done", 5, True)


def test_a_lost_connection_is_a_gap_and_a_camera_that_stays_away_fails(start):
    door = start().add()
    door.record()
    door.play(WALKS[:3])
    door.service.running("door")._connection.on_failure("lost")
    door.clock.wait(20)
    door.pts_s = 0
    door.play(WALKS[:3])
    door.http.post(f"{door.path}/stop")
    assert (door.get("/frames")["times"], door.get()["missing_s"]) == ([0, 0.2, 20.2, 20.4], 20)
    door.record(seconds=5)
    door.clock.wait(6)
    assert (door.ended()["state"], "no pictures" in door.get()["error"]) == ("failed", True)


@pytest.mark.parametrize("cause", ["settings", "privacy", "disk"])
def test_a_recording_ends_early_with_its_cause_and_the_camera_counts_on(start, monkeypatch, cause):
    door = start().add()
    door.record()
    door.play(WALKS[:4])
    eventually(lambda: door.get()["frames"] == 3)
    if cause == "disk":
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    else:
        changes = {"max_side": 640} if cause == "settings" else {"privacy": "no_pictures"}
        door.http.patch(CAMERA, json=changes)
    door.play(WALKS[4:17])
    assert (door.ended()["frames"], cause in door.get()["error"]) == (3, True)
    assert door.service.results("door")[-1]["lines"]["door"]["in"] == 1


def test_a_recording_that_is_deleted_under_way_leaves_nothing(start, tmp_path):
    door = start().add()
    door.record()
    door.play(WALKS[:3])
    assert door.http.delete(door.path).status_code == 204
    door.play(WALKS[3:6])
    assert door.http.get(door.path).status_code == 404
    eventually(lambda: not list(tmp_path.rglob("*.jpg")))
    door.record()
    door.play(WALKS[6:9])
    assert door.http.post(f"{door.path}/stop").json()["frames"] == 3


def test_a_recording_is_refused_with_the_reason(start):
    door = start(pictures_mb=0).add()

    def refusal(**order):
        return door.http.post(f"{CAMERA}/recordings", json=order).status_code

    times = door.later(-3600), door.later(40 * 86_400), door.later(60)[:19]
    assert {refusal(seconds=901), *(refusal(start=each) for each in times)} == {422}
    assert refusal() == 507
    door.http.patch(CAMERA, json={"lines": []})
    assert refusal() == 409
    door.http.patch(CAMERA, json={"privacy": "no_pictures"})
    assert refusal() == 403
