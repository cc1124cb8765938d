"""Times what analytics and history add to a frame, and queries on a year of history.

python -m bench.analytics_cost DATA
"""

import argparse
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.analytics.periods import DAY_S, MINUTE_S, QUARTER_S
from headcount.capacity import run_trial
from headcount.inference.loading import load_model
from headcount.settings.camera import CameraSettings
from headcount.settings.server import DETAIL_DAYS
from headcount.store.sqlite.database import FILE_NAME, Database
from tests.rig.servers import free_port
from tests.rig.service import Service

CAMERAS = 100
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


def fill(folder, now_s):
    """Write what the cameras would have left, with a zone each, at the default retention."""
    with closing(Database(folder)) as database, database.transaction() as connection:
        series = [(f"cam{n}", shape) for n in range(CAMERAS) for shape in ("", "zone:queue")]
        connection.executemany("INSERT INTO series VALUES (NULL, ?, ?)", series)
        for step_s, days in ((MINUTE_S, DETAIL_DAYS), (QUARTER_S, 365)):
            connection.execute(
                "WITH RECURSIVE t(s) AS (SELECT :first UNION ALL SELECT s + :step FROM t"
                " WHERE s < :now) INSERT INTO history SELECT id, :step, s, :step - 0.1,"
                " :step * 3.3 + s % 97, 9 + s % 7, s % 11, s % 13, 5 * :step, 0"
                " FROM series CROSS JOIN t",
                {
                    "first": int(now_s - days * DAY_S) // step_s * step_s,
                    "step": step_s,
                    "now": now_s,
                },
            )


def query_times(folder):
    now_s = time.time()
    fill(folder / "data", now_s)
    yield f"{(folder / 'data' / FILE_NAME).stat().st_size / 1e6:.0f} MB for {CAMERAS} cameras"
    with Service(folder) as service:
        service.add("cam57", f"rtsp://127.0.0.1:{free_port()}/none")
        for step, days in QUERIES.items():
            query = {"step": step, "from": int(now_s - days * DAY_S), "timezone": "Europe/Berlin"}
            reply = service.http.get("/v1/cameras/cam57/history", params=query)
            filled = sum(period["mean"] is not None for period in reply.json()["items"])
            ms = 1000 * reply.elapsed.total_seconds()
            yield f"{days} days by the {step}: {filled} periods in {ms:.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has mall")
    print("analytics and history:", frame_cost(parser.parse_args().data / "mall" / "mall.mp4"))
    with TemporaryDirectory() as folder:
        print(*query_times(Path(folder)), sep="\n")


if __name__ == "__main__":
    main()
