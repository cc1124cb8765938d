"""Measures what a wall of 16 cameras costs the service, and whether the page's memory stays level.

python -m bench.wall [--minutes M]

The cameras are small and slow, so that their own cost hides little. Their alerts fire and clear
all the time. The browser runs with no debugger attached, as one would hold on to the replies.
"""

import argparse
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

from bench.under_load import configured
from tests.rig import media
from tests.rig.browser import chromium_command
from tests.rig.servers import free_port
from tests.rig.service import Service

CAMERAS, STEP_MINUTES, TURNS, TURN_S = 16, 5, 15, 6


def cameras(folder):
    frames = [each[150:342, 200:520] for each in media.sample_frames(40)[::4]]
    clip = media.write_video(folder / "clip.mp4", frames, fps=1)
    zones = [{"id": "left", "points": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]}]
    for n in range(CAMERAS):
        rule = {"id": "busy", "above": 1 + n % 4, "clear_at": 1 + n % 4, "for_s": 0}
        alerts = [rule | {"severity": ("info", "warning", "critical")[n % 3]}]
        settings = {"fps": 0.5, "max_side": 256, "zones": zones, "alerts": alerts}
        yield {"id": f"c{n}", "name": f"Platform {n + 1}", "url": str(clip), **settings}


def cores(process):
    before = sum(process.cpu_times()[:2])
    time.sleep(TURN_S)
    return (sum(process.cpu_times()[:2]) - before) / TURN_S


def cost(process, page):
    """The page is frozen in every other turn, as the cameras' own cost drifts with the load."""
    turns = []
    for _ in range(TURNS):
        with_wall = cores(process)
        page.suspend()
        turns.append((with_wall, cores(process)))
        page.resume()
    (with_wall, without), error = np.mean(turns, 0), np.diff(turns).std(ddof=1) / TURNS**0.5
    return f"{with_wall - without:.3f} ± {error:.3f} cores, on top of the cameras' {without:.3f}"


@contextmanager
def wall(service, folder):
    """Give the page's process. At the end, the page must still be live."""
    port = free_port()
    flags = f"--remote-debugging-port={port}", f"--user-data-dir={folder / 'profile'}"
    kiosk = "--autoplay-policy=no-user-gesture-required", "--window-size=1920,1080"
    command = [*chromium_command(), "--headless", "--no-sandbox", *flags, *kiosk]
    browser = psutil.Popen([*command, f"{service.url}/#/wall"], stderr=subprocess.DEVNULL)
    try:
        time.sleep(20)
        pages = (p for p in browser.children(True) if "--type=renderer" in " ".join(p.cmdline()))
        yield max(pages, key=lambda each: each.cpu_times().user)
        with sync_playwright() as playwright:
            attached = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
            (page,) = attached.contexts[0].pages
            expect(page.locator(".wall-tile:not([data-state=blind])")).to_have_count(CAMERAS)
            expect(page.get_by_role("button", name="Mute")).to_be_visible()
    finally:
        for each in (*browser.children(True), browser):
            each.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes = parser.parse_args().minutes
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with Service(folder, *configured(folder, [*cameras(folder)])) as service:
            service.frames(f"c{CAMERAS - 1}", 10)
            with wall(service, folder) as page:
                for minute in range(STEP_MINUTES, minutes + 1, STEP_MINUTES):
                    time.sleep(60 * STEP_MINUTES)
                    held_mb = page.memory_full_info().uss / 1e6
                    print(f"Minute {minute}: the page alone holds {held_mb:.1f} MB", flush=True)
                print("The wall costs", cost(psutil.Process(service.process.pid), page))
            print(service.http.get("/v1/events").json()["next"], "events were made")


if __name__ == "__main__":
    main()
