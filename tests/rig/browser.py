"""Drives real Chromium on the console."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "chromium is missing; run `make browser`"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def console(browser, service, **options):
    """Give a page. It must ask no other host, and raise no error and no dialog."""
    faults = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda each: service.address in each.url or faults.append(each.url))
        page.goto(service.url)
        yield page
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def draw(page, kind, name, points):
    """Click the points, which are in fractions of the picture, and save."""
    press(page, f"Draw {kind}")
    canvas = page.locator("canvas.picture")
    box = canvas.bounding_box()
    for x, y in points:
        canvas.click(position={"x": x * box["width"], "y": y * box["height"]})
    page.get_by_label("Name", exact=True).fill(name)
    press(page, "Save")
    expect(page.locator(".entry", has_text=name)).to_be_visible()
