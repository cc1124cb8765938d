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

import psutil
from playwright.sync_api import expect, sync_playwright

from bench.under_load import configured
from tests.rig import media
from tests.rig.browser import chromium_command
from tests.rig.servers import free_port
from tests.rig.service import Service

CAMERAS, STEP_MINUTES, COST_S = 16, 5, 60


def cameras(folder, fps):
    frames = [each[150:342, 200:520] for each in media.sample_frames(40)[::4]]
    clip = media.write_video(folder / "clip.mp4", frames, fps=1)
    zones = [{"id": "left", "points": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]}]
    for n in range(CAMERAS):
        rule = {"id": "busy", "above": 1 + n % 4, "clear_at": 1 + n % 4, "for_s": 0}
        alerts = [rule | {"severity": ("info", "warning", "critical")[n % 3]}]
        settings = {"fps": fps, "max_side": 256, "zones": zones, "alerts": alerts}
        yield {"id": f"c{n}", "name": f"Platform {n + 1}", "url": str(clip), **settings}


@contextmanager
def serving(fps):
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with Service(folder, *configured(folder, [*cameras(folder, fps)])) as service:
            service.frames(f"c{CAMERAS - 1}", 2)
            yield service, folder


def cores(service):
    process = psutil.Process(service.process.pid)
    before = sum(process.cpu_times()[:2])
    time.sleep(COST_S)
    return (sum(process.cpu_times()[:2]) - before) / COST_S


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
    with serving(fps=0.1) as (service, folder):
        print(f"With no wall, the whole service takes {cores(service):.3f} cores", flush=True)
        with wall(service, folder):
            print(f"With the wall, it takes {cores(service):.3f} cores", flush=True)
    if minutes:
        with serving(fps=0.5) as (service, folder), wall(service, folder) as page:
            for minute in range(STEP_MINUTES, minutes + 1, STEP_MINUTES):
                time.sleep(60 * STEP_MINUTES)
                held_mb = page.memory_full_info().uss / 1e6
                print(f"Minute {minute}: the page alone holds {held_mb:.1f} MB", flush=True)
            print(service.http.get("/v1/events").json()["next"], "events were made")


if __name__ == "__main__":
    main()
