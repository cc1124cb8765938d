"""Takes the README's picture of the console, on the bundled clip.

python -m scripts.screenshot docs/console.jpg [--minutes 10]
"""

import argparse
import math
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rig import media
from tests.rig.browser import chromium, console, press
from tests.rig.servers import MediaServer
from tests.rig.service import Service

_TRIES = 80
ROAD = [(0.3, 0.42), (0.62, 0.36), (0.9, 0.62), (0.62, 0.78)]
SETTINGS = {
    "name": "Campus crossing",
    "zones": [{"id": "crossing", "name": "Crossing", "anchor": "foot", "points": ROAD}],
    "lines": [
        {
            "id": "east",
            "name": "East path",
            "anchor": "foot",
            "points": [(0.72, 0.75), (0.86, 0.36)],
        }
    ],
    "alerts": [{"id": "crowded", "name": "Crowded", "zone": "crossing", "above": 12}],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="of history to wait for")
    options = parser.parse_args()
    with (
        TemporaryDirectory() as scratch,
        MediaServer(folder := Path(scratch)) as server,
        server.publishing(
            "clip", media.write_video(folder / "clip.mp4", media.sample_frames(200), fps=10)
        ) as url,
        Service(folder) as service,
        chromium() as browser,
    ):
        service.add("campus", url, **SETTINGS)
        time.sleep(60 * options.minutes)
        with console(browser, service, viewport={"width": 1200, "height": 800}) as page:
            page.get_by_role("link", name=SETTINGS["name"]).click()
            page.wait_for_selector("canvas[data-frame]")
            for _ in range(int(math.log2(60 / options.minutes))):
                press(page, "Zoom in")
            warning = page.get_by_text("overloaded")
            # The browser's own start may overload a small machine for a while.
            for _ in range(_TRIES):
                time.sleep(3)
                if not warning.count():
                    picture = page.screenshot(type="jpeg", full_page=True)
                    if not warning.count():
                        options.out.write_bytes(picture)
                        return
            sys.exit("The machine stays overloaded, so no picture was taken.")


if __name__ == "__main__":
    main()
