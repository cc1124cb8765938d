"""Times summaries, the ranking of 100 areas, and the import of a million receipts.

python -m bench.summaries
"""

import argparse
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from bench.analytics_cost import CAMERAS, fill, pace
from headcount.bundled import SAMPLE_CLIP
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S
from headcount.store.sqlite.database import Database
from tests.rig.service import Service

RECEIPTS, TRIES, IDLE_S = 1_000_000, 3, 4
TODAY = datetime.now(UTC).date()
HOURS = {"mon-fri": "09:30-18:30", "sat": "10:00-16:00"}


def areas():
    """Each has two doors, and opens at half past, which takes longer than whole hours."""
    for n in range(CAMERAS):
        doors = [{"camera": f"cam{(n + each) % CAMERAS}", "line": "down"} for each in (0, 1)]
        yield {"id": f"shop{n}", "doors": doors, "opening_hours": HOURS}


def write_history(folder):
    """The cameras are left out, as trying to reach 100 of them would hide the queries' time."""
    fill(folder, time.time(), {QUARTER_S: 366, HOUR_S: 366})
    with closing(Database(folder)) as database, database.transaction() as connection:
        connection.execute("DELETE FROM cameras")
        # The line's history stands in for each area's own.
        connection.execute(
            "UPDATE series SET shape = 'area:shop' || substr(camera, 4), camera = ''"
            " WHERE shape = ''"
        )
        rows = [(each["id"], json.dumps(each)) for each in areas()]
        connection.executemany("INSERT INTO areas VALUES (?, ?)", rows)


def write_receipts(path):
    rng, first = np.random.default_rng(0), datetime.now(UTC) - timedelta(365)
    with path.open("w") as file:
        file.write("Receipt;Till;Date and time;Cashier;Items;Total\n")
        for number, after_s in enumerate(
            np.sort(rng.integers(365 * DAY_S, size=RECEIPTS)).tolist()
        ):
            moment, cents = first + timedelta(seconds=after_s), number * 7919 % 30_000
            amount = f"{cents // 100},{cents % 100:02} €"
            file.write(f"R{number:08};{number % 4};{moment:%d.%m.%Y %H:%M:%S};Ann;3;{amount}\n")


def cpu_s(service):
    return sum(psutil.Process(service.process.pid).cpu_times()[:4])


def timed(service, route, days, compare=None):
    query = {"from": TODAY - timedelta(days), "to": TODAY} | (
        {"compare": compare} if compare else {}
    )
    # The service also watches its 100 areas all the while, which is taken off the CPU time.
    used_s = cpu_s(service)
    time.sleep(IDLE_S)
    times_s, idle_share = [], (cpu_s(service) - used_s) / IDLE_S
    for _ in range(TRIES):
        # A query that follows a long one at once has to wait for its turn.
        time.sleep(5 if times_s and times_s[-1][0] > 0.5 else 1)
        used_s, reply = cpu_s(service), service.http.get(route, params=query).raise_for_status()
        assert (found := reply.json()).get("items", [found])[-1]["in"] > 0
        wall_s = reply.elapsed.total_seconds()
        times_s.append((wall_s, cpu_s(service) - used_s - idle_share * wall_s))
    wall_s, used_s = map(median, zip(*times_s, strict=True))
    print(
        f"{route}, {days} days, compare={compare}: {wall_s:.2f} s, CPU {used_s:.2f} s", flush=True
    )
    time.sleep(5 * (wall_s > 0.5))


def memory_mb(service):
    total, parent = 0, psutil.Process(service.process.pid)
    for process in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def send(service, path):
    with path.open("rb") as file, ThreadPoolExecutor(1) as sender:
        used_s, before_mb, began_s = cpu_s(service), memory_mb(service), time.monotonic()
        route, peak_mb = "/v1/areas/shop57/sales", 0
        sending = sender.submit(service.http.post, route, files={"file": file}, timeout=600)
        while wait([sending], 0.05).not_done:
            peak_mb = max(peak_mb, memory_mb(service))
    assert sending.result().json()["transactions"] == RECEIPTS
    print(
        f"{RECEIPTS:,} receipts in {path.stat().st_size / 1e6:.0f} MB:"
        f" {time.monotonic() - began_s:.1f} s,"
        f" CPU {cpu_s(service) - used_s:.1f} s, and {peak_mb - before_mb:.0f} MB more memory",
        flush=True,
    )


def send_too_much(service):
    host, port = service.address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        began_s = time.monotonic()
        connection.sendall(
            b"POST /v1/areas/shop57/sales HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 200000000\r\n\r\n"
        )
        status = connection.recv(100).split()[1].decode()
        print(f"200 MB: status {status} after {1000 * (time.monotonic() - began_s):.0f} ms")


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with TemporaryDirectory() as scratch:
        write_history((folder := Path(scratch)) / "data")
        write_receipts(receipts := folder / "receipts.csv")
        zone = "--timezone", "Europe/Berlin"
        with Service(folder, *zone) as service:
            send(service, receipts)
            send_too_much(service)
            timed(service, "/v1/areas/shop57/summary", 365)
            for days in (7, 31):
                timed(service, "/v1/ranking", days, "previous")
        live = {"id": "live", "url": str(SAMPLE_CLIP), "max_side": 256}
        (config := folder / "live.yaml").write_text(json.dumps({"cameras": [live]}))
        with Service(folder, *zone, "--config", config) as service:
            service.frames("live")
            print(f"a live camera alone: {pace(service, lambda: time.sleep(1)):.2f} FPS")
            print(f"beside imports: {pace(service, lambda: send(service, receipts)):.2f} FPS")


if __name__ == "__main__":
    main()
