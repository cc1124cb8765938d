"""Drives real Chromium on the console."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=20_000)
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
# Keeps each text that is drawn on a canvas in `written`, and each colour filled in `filled`.
WATCH_CANVASES = """
    Object.assign(window, {written: new Set(), filled: new Set()});
    const pen = CanvasRenderingContext2D.prototype, {fillText, fillRect} = pen;
    pen.fillText = function (...all) { written.add(all[0]); fillText.apply(this, all); };
    pen.fillRect = function (...all) { filled.add(this.fillStyle); fillRect.apply(this, all); };
"""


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
def console(browser, service, path="", *, token=None, script=None, **options):
    """Give a page. It must ask no other host, and raise no error and no dialog."""
    faults = []

    def is_own(url):
        return service.address in url or url.startswith("data:")

    with browser.new_context(**options) as context:
        if script:
            context.add_init_script(script)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda each: is_own(each.url) or faults.append(each.url))
        page.goto(f"{service.url}/#/{path}")
        if token:
            sign_in(page, token)
        yield page
    assert faults == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def field(within, label):
    return within.get_by_label(label, exact=True)


def enter(within, values):
    for label, text in values.items():
        field(within, label).fill(text)


def problem_at(page, label):
    return page.locator(".field", has=field(page, label)).locator(".problem")


def sign_in(page, token):
    field(page, "Token").fill(token)
    press(page, "Sign in")


def open_settings(page):
    page.get_by_text("Settings", exact=True).click()
    return page


def save_settings(page):
    press(page, "Save settings")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()


def click_on_picture(page, points):
    """The points are in fractions of the picture."""
    canvas = page.locator("canvas.picture")
    box = canvas.bounding_box()
    for x, y in points:
        canvas.click(position={"x": x * box["width"], "y": y * box["height"]})


def draw(page, kind, name, points):
    press(page, f"Draw {kind}")
    click_on_picture(page, points)
    field(page, "Name").fill(name)
    press(page, "Save")
    expect(page.locator(".entry", has_text=name)).to_be_visible()


def record(page, minutes):
    """On a camera's page: start a recording."""
    page.get_by_role("link", name="Audit the count").click()
    field(page, "Minutes").fill(str(minutes))
    press(page, "Record")
    expect(page.locator(".entry").first).to_contain_text("Recording:")


def tally(page, keys):
    """From the list of recordings: press each key at its frame of the newest, and see the score."""
    page.get_by_role("link", name="Tally", exact=True).first.click()
    page.wait_for_selector("canvas[data-frame]")
    for frame, key in (keys | {field(page, "Time").get_attribute("max"): None}).items():
        field(page, "Time").fill(str(frame))
        page.wait_for_selector(f'canvas[data-frame="{frame}"]')
        if key:
            page.keyboard.press(key)
    press(page, "Show the score")
    expect(page.locator(".score")).to_be_visible()


def score_row(page, name):
    return page.locator(".scores tr", has=page.get_by_role("rowheader", name=name)).locator("td")
