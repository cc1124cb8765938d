"""Measures counting during 20 long history queries.

python -m bench.under_load
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, MINUTE_S
from headcount.history.rollup import Rollup, Series
from headcount.store.sqlite.store import SqliteStore
from tests.rig import media
from tests.rig.fleet_faults import memory_mb
from tests.rig.service import Service

QUERIES, DAYS = 20, 34


def configured(folder, cameras):
    (path := folder / "headcount.yaml").write_text(yaml.safe_dump({"cameras": cameras}))
    return "--config", path


def long_queries(folder):
    first = int(time.time() - DAYS * DAY_S) // MINUTE_S * MINUTE_S
    starts = range(first, first + DAYS * DAY_S, MINUTE_S)
    with closing(SqliteStore(folder / "data")) as store:
        store.history.add(
            HistoryBatch({(Series("a"), s): Rollup(60, 200, 9, 3, 2) for s in starts})
        )
    clip = media.write_video(folder / "clip.mp4", media.sample_at_25_fps(4, (256, 192)))
    flags = configured(folder, [{"id": "a", "url": str(clip)}])
    with Service(folder, *flags) as service, ThreadPoolExecutor(QUERIES) as clients:

        def during(futures):
            began_s, frames = time.monotonic(), service.metric("headcount_frames_total")
            peak_mb = memory_mb(service)
            while wait(futures, 0.1).not_done:
                peak_mb = max(peak_mb, memory_mb(service))
            fps = (service.metric("headcount_frames_total") - frames) / (time.monotonic() - began_s)
            return f"{fps:.1f} FPS and at most {peak_mb:.0f} MB"

        def query():
            return service.http.get("/v1/cameras/a/history", params={"from": first}).status_code

        service.frames("a", 15)
        print("With no query:", during([clients.submit(time.sleep, 10)]))
        replies = [clients.submit(query) for _ in range(QUERIES)]
        print(f"With {QUERIES} queries of {DAYS} days by the minute:", during(replies))
        print("  their statuses:", dict(Counter(each.result() for each in replies)), flush=True)


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with TemporaryDirectory() as folder:
        long_queries(Path(folder))


if __name__ == "__main__":
    main()
