"""Times what analytics and history add to a frame, and queries and reports on a year of history.

python -m bench.analytics_cost DATA
python -m bench.analytics_cost       (only the report, on a month of history)
"""

import argparse
import json
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from headcount.bundled import SAMPLE_CLIP
from headcount.capacity import run_trial
from headcount.history.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S
from headcount.history.stays import Stay, merged
from headcount.inference.loading import load_model
from headcount.settings.camera import CameraSettings
from headcount.settings.server import DETAIL_DAYS
from headcount.store.records import packed_stays
from headcount.store.sqlite.database import FILE_NAME, Database
from tests.rig.servers import free_port
from tests.rig.service import Service

CAMERAS = 100
PACE_S = 20
A_YEAR = {MINUTE_S: DETAIL_DAYS, QUARTER_S: 365, HOUR_S: 365}
A_MONTH = {QUARTER_S: 32, HOUR_S: 32}
QUERIES = {"day": 365, "hour": 365, "minute": 7}
FLOOR = [(0.3, 0.3), (0.7, 0.3), (0.9, 0.9), (0.1, 0.9)]
SHAPES = {
    "zones": [
        {"id": "floor", "points": FLOOR, "anchor": "foot"},
        {"id": "far", "points": [(0, 0), (1, 0), (1, 0.4), (0, 0.4)]},
    ],
    "lines": [
        {"id": "across", "points": [(0, 0.5), (1, 0.5)], "anchor": "foot"},
        {"id": "down", "points": [(0.5, 0), (0.5, 1)]},
    ],
    "floor": {"points": FLOOR, "distances_m": [6, 10, 6, 10]},
    "alerts": [{"id": "full", "zone": "floor", "measure": "density", "above": 2}],
}


def frame_cost(video):
    """The video plays as one live camera, with two zones and two lines."""
    camera = CameraSettings(id="mall", url=str(video), **SHAPES)
    stages = run_trial(load_model(device="cpu", live=True), camera, None, 30, 1).stages_ms
    added_ms = stages.pop("analytics")
    rest_ms = sum(stages.values()) - stages["decode"]
    return f"{added_ms:.2f} ms on {rest_ms:.1f} ms a frame, or {added_ms / rest_ms:.1%}"


def fill(folder, now_s, kept_days):
    """Write what the cameras would have left at the default retention, with a zone and a line each.

    Ten visits of different lengths end in each zone in each quarter of an hour of the last month.
    """
    with closing(Database(folder)) as database, database.transaction() as connection:
        shapes = "", "zone:far", "line:down"
        series = [(f"cam{n}", shape) for n in range(CAMERAS) for shape in shapes]
        connection.executemany("INSERT INTO series VALUES (NULL, ?, ?)", series)
        for step_s, days in kept_days.items():
            first = int(now_s - days * DAY_S) // step_s * step_s
            connection.execute(
                "WITH RECURSIVE t(s) AS (SELECT :first UNION ALL SELECT s + :step FROM t"
                " WHERE s < :now) INSERT INTO history SELECT id, :step, s, :step - 0.1,"
                " :step * 3.3 + s % 97, 9 + s % 7, s % 11, s % 13, 5 * :step, 0, 0"
                " FROM series CROSS JOIN t",
                {"first": first, "step": step_s, "now": now_s},
            )
        rng, zones = np.random.default_rng(0), range(2, len(series), len(shapes))
        for step_s in (QUARTER_S, HOUR_S):
            starts = range(int(now_s - 32 * DAY_S) // step_s * step_s, int(now_s), step_s)
            lengths_s = rng.lognormal(4, 1, (len(starts), 10 * step_s // QUARTER_S))
            stays = [merged(map(Stay, each)) for each in lengths_s]
            blobs = list(zip(starts, map(packed_stays, starts, stays), strict=True))
            rows = ((zone, step_s, *each) for zone in zones for each in blobs)
            connection.executemany("INSERT INTO stays VALUES (?, ?, ?, ?)", rows)
        for n in range(CAMERAS):
            own = {"zones": SHAPES["zones"][1:], "lines": SHAPES["lines"][1:]}
            camera = CameraSettings(id=f"cam{n}", url=f"rtsp://127.0.0.1:{free_port()}/", **own)
            connection.execute(
                "INSERT INTO cameras VALUES (?, ?)", (camera.id, camera.model_dump_json())
            )


def query_times(folder, kept_days):
    now_s = time.time()
    fill(folder / "data", now_s, kept_days)
    yield f"{(folder / 'data' / FILE_NAME).stat().st_size / 1e6:.0f} MB for {CAMERAS} cameras"
    month = {"step": "hour", "from": int(now_s - 31 * DAY_S)}
    with Service(folder) as service:
        for step, days in QUERIES.items() if kept_days is A_YEAR else ():
            query = {"step": step, "from": int(now_s - days * DAY_S), "timezone": "Europe/Berlin"}
            reply = service.http.get("/v1/cameras/cam57/history", params=query)
            filled = sum(period["mean"] is not None for period in reply.json()["items"])
            ms = 1000 * reply.elapsed.total_seconds()
            yield f"{days} days by the {step}: {filled} periods in {ms:.0f} ms"
        yield from report_times(service, month, "Europe/Berlin", ("json", "csv"))
        yield from report_times(service, month, "Asia/Kolkata", ("json",))
    # In another time zone, it first sums all its hours anew.
    with Service(folder, "--timezone", "Asia/Kolkata", start_s=600) as service:
        yield "with Asia/Kolkata as the service's own time zone:"
        yield from report_times(service, month, "Asia/Kolkata", ("json",))
    live = {"id": "live", "url": str(SAMPLE_CLIP), "max_side": 256}
    (folder / "live.yaml").write_text(json.dumps({"cameras": [live]}))
    with Service(folder, "--config", folder / "live.yaml", "--timezone", "Asia/Kolkata") as service:
        service.frames("live")
        yield f"a live camera alone: {pace(service, lambda: time.sleep(1)):.2f} FPS"
        beside_fps = pace(service, lambda: report(service, month))
        yield f"beside one report after another: {beside_fps:.2f} FPS"


def report(service, query):
    return service.http.get("/v1/report", params=query, timeout=300).raise_for_status()


def report_times(service, month, zone, forms):
    def cpu_s():
        return sum(psutil.Process(service.process.pid).cpu_times()[:2])

    for form in forms:
        # A query that follows a long one at once has to wait for its turn.
        time.sleep(5)
        used_s, reply = cpu_s(), report(service, month | {"timezone": zone, "format": form})
        yield (
            f"a month's report by the hour, {form}, {zone}: {len(reply.content) / 1e6:.0f} MB in"
            f" {reply.elapsed.total_seconds():.2f} s, while the service and its"
            f" unreachable cameras computed for {cpu_s() - used_s:.2f} s"
        )


def pace(service, work):
    """Give the live camera's frames a second."""

    def frames():
        return service.http.get("/v1/cameras/live/frames").json()["next"]

    first, started_s = frames(), time.monotonic()
    while time.monotonic() < started_s + PACE_S:
        work()
    return (frames() - first) / (time.monotonic() - started_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="has mall")
    if data := parser.parse_args().data:
        print("analytics and history:", frame_cost(data / "mall" / "mall.mp4"))
    with TemporaryDirectory() as folder:
        for line in query_times(Path(folder), A_YEAR if data else A_MONTH):
            print(line, flush=True)


if __name__ == "__main__":
    main()
