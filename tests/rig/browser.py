"""Drives real Chromium on the console."""

import re
import shutil
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
# With no GPU, imitating one only costs time.
_PLAIN = ["--disable-gpu", "--disable-software-rasterizer"]
# The shell is the same engine without a window around it, and takes far less computing.
_PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser"
_AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
expect.set_options(timeout=20_000)
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
# Keeps each text that is drawn on a canvas in `written`, and each colour filled in `filled`.
_WATCH_CANVASES = """
    Object.assign(window, {written: new Set(), filled: new Set()});
    const pen = CanvasRenderingContext2D.prototype, {fillText, fillRect} = pen;
    pen.fillText = function (...all) { written.add(all[0]); fillText.apply(this, all); };
    pen.fillRect = function (...all) { filled.add(this.fillStyle); fillRect.apply(this, all); };
"""
# Leaves a page for one that asks nothing of the service, and that no test opens.
_PARK = """() => {
    document.querySelector("dialog")?.close();
    for (const form of document.forms) delete form.dataset.unsaved;
    localStorage.clear();
    scrollTo(0, 0);
    location.hash = "#/add?parked";
    return new Promise((parked) => addEventListener("hashchange", () => setTimeout(parked)));
}"""
_VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations.flatMap(
    ({id, nodes}) => nodes.map((node) => `${id}: ${node.target}: ${node.failureSummary}`)
)"""


def chromium_command():
    path = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    assert path, "chromium is missing; run `make browser`"
    return [path, *_QUIET, *_PLAIN]


@contextmanager
def chromium():
    path, *flags = chromium_command()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=flags) as browser,
    ):
        yield browser


@contextmanager
def console(browser, service, path="", *, token=None, script=None, now=None, **options):
    """Give a page. It must ask no other host, and raise no error and no dialog.

    With `now`, the browser's clock starts there, and `page.clock` moves it.
    """

    def is_own(url):
        return service.address in url or url.startswith("data:")

    with browser.new_context(**options) as context:
        if now:
            context.clock.install(time=now)
        for each in filter(None, (_WATCH_CANVASES, script)):
            context.add_init_script(each)
        page = context.new_page()
        faults = page.faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda each: is_own(each.url) or faults.append(each.url))
        page.goto(f"{service.url}/#/{path}")
        if token:
            sign_in(page, token)
        yield page
    assert not faults, faults


class Tabs(ExitStack):
    """Consoles that tests share, as loading one costs more than most tests do.

    A page of the console keeps nothing once it is left, so each test starts afresh.
    """

    def __init__(self, browser):
        super().__init__()
        self._browser, self._free = browser, defaultdict(list)

    @contextmanager
    def lent(self, service, path="", **options):
        """Takes the arguments of `console`."""
        free = self._free[service.url, repr(options)]
        if free:
            page = free.pop()
            page.evaluate("written.clear(), filled.clear()")
            visit(page, path)
        else:
            page = self.enter_context(console(self._browser, service, path, **options))
        yield page
        page.unroute_all(behavior="ignoreErrors")
        page.evaluate(_PARK)
        faults, page.faults[:] = [*page.faults], []
        assert not faults, faults
        free.append(page)


def visit(page, path):
    page.goto(f"{page.url.partition('#')[0]}#/{path}")


def expect_accessible(page):
    """The page as it is now must pass axe-core's checks, and fit its width."""
    assert _AXE.exists(), "axe-core is missing; run `make node_modules`"
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text() + ";null")
    violations = page.evaluate(_VIOLATIONS)
    assert not violations, "\n".join([page.url, *violations])
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url


def lose_reply(page, method):
    """The next request of this method reaches the service, but its reply does not come back."""
    waiting = [method]

    def forward(route):
        if route.request.method in waiting:
            waiting.clear()
            route.fetch()
            route.abort()
        else:
            route.fallback()

    page.route(re.compile(r"/v1/(cameras|areas)(/[^/]+)?$"), forward)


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
    """From the list of recordings: play the newest, press each key at its frame, and score it."""
    page.get_by_role("link", name="Tally", exact=True).first.click()
    page.wait_for_selector("canvas[data-frame]")
    field(page, "Speed").select_option("16")
    press(page, "Play")
    expect(page.locator("main")).to_contain_text("You have come to the end")
    for frame, key in keys.items():
        field(page, "Time").fill(str(frame))
        page.wait_for_selector(f'canvas[data-frame="{frame}"]')
        page.keyboard.press(key)
    press(page, "Show the score")
    expect(page.locator(".score")).to_be_visible()


def score_row(page, name):
    return page.locator(".scores tr", has=page.get_by_role("rowheader", name=name)).locator("td")
