import re

import pytest
from playwright.sync_api import expect

from tests.rig.browser import (
    PHONE,
    console,
    enter,
    expect_accessible,
    field,
    open_settings,
    press,
    sign_in,
    visit,
)
from tests.rig.service import Service

TOKEN, READ_TOKEN = "sésame", "only-looking"
LONG, MARK_UP = "x" * 90, "<img src=x onerror=alert(1)>"
POINTS = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9)]
ONLY_READING = {"Zoom in", "Zoom out", "Download CSV", "Report", "CSV of all, by day", "Print"}
ONLY_READING |= {"Sound on", "Mute", "Choose", "Full screen"}
ONLY_READING |= {"CSV by hour", "Earlier", "Day", "Week", "Month", "Later"}
PAGES = {
    "": "1 of 1 online",
    "cameras/gate": "inside",
    "areas": "inside",
    "areas/hall": "Counted at",
    "reports": "Busiest hour",
    "events": "online",
    "events/1": "online",
    "wall": "Wall",
}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, walkers):
    folder, env = tmp_path_factory.mktemp("guarded"), {"HEADCOUNT_READ_TOKEN": READ_TOKEN}
    with Service(folder, token=TOKEN, env=env) as service:
        alerts = [{"id": "full", "name": LONG, "above": 99}]
        zone, line = ({"id": "one", "name": LONG, "points": POINTS[:n]} for n in (3, 2))
        service.add("gate", walkers, name=LONG, fps=2, zones=[zone], lines=[line], alerts=alerts)
        doors = [{"camera": "gate", "line": "one"}]
        area = {"id": "hall", "name": LONG, "doors": doors, "alerts": alerts}
        assert service.http.post("/v1/areas", json=area).is_success
        yield service


def show(page, path, text):
    visit(page, path)
    expect(page.locator("main")).to_contain_text(text)


def test_signing_out_forgets_the_token_in_every_tab(browser, guarded):
    with console(browser, guarded, "cameras/gate", token="wrong") as page:
        expect(page.locator("#sign-in")).to_contain_text("That token was refused")
        expect_accessible(page)
        sign_in(page, TOKEN)
        other = page.context.new_page()
        other.goto(page.url)
        sign_in(other, TOKEN)
        other.wait_for_selector("canvas[data-frame]")
        press(page, "Sign out")
        for each in page, other:
            expect(field(each, "Token")).to_be_visible()
            expect(each.locator("canvas.picture")).to_be_hidden()
            assert each.evaluate("sessionStorage.length") == 0


def test_typing_outlasts_a_token_that_stops_working(guarded, tab_on):
    page = tab_on(guarded, "cameras/gate", token=TOKEN)
    field(open_settings(page), "Camera name").fill("Half a na")
    page.evaluate("sessionStorage.setItem('headcount-token', 'outdated')")
    sign_in(page, TOKEN)
    expect(field(page, "Camera name")).to_be_visible()
    expect(field(page, "Camera name")).to_have_value("Half a na")


def test_the_read_token_sees_figures_but_no_picture_and_no_control_that_changes(browser, guarded):
    with console(browser, guarded, token=READ_TOKEN) as page:
        refused = []
        page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
        expect(page.locator("header")).to_contain_text("Read only")
        for path, text in (PAGES | {"add": "needs the role admin"}).items():
            show(page, path, text)
            controls = page.locator("main :is(button, .button, summary):visible").all_inner_texts()
            assert set(controls) <= ONLY_READING, path
        for path in "", "cameras/gate":
            show(page, path, "Your role shows no pictures")
            expect(page.locator(".count")).to_have_text(re.compile(r"\d"))
        assert refused == []


def test_the_apis_reference_opens_and_calls_with_the_token(guarded, tab_on):
    page = tab_on(guarded, token=TOKEN)
    page.wait_for_selector("a.card")
    page.get_by_role("link", name="API").click()
    page.get_by_text("List Cameras").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text(LONG)
    assert "Bearer" not in page.locator(".curl-command").inner_text()


# Between them, the two cover both layouts and both sets of colours.
@pytest.mark.parametrize("screen", [PHONE, {"color_scheme": "dark"}], ids=["phone", "dark desk"])
def test_every_page_and_form_fits_and_is_accessible(guarded, tab_on, screen):
    forms = {
        "cameras/gate": ["Settings", "New alert", "Only at certain times", "Measure floor"],
        "areas": ["New area"],
        "areas/hall": ["Edit area", "Reset", "New alert"],
        "add": ["More settings"],
        "wall": ["Choose"],
        "people": ["New user", "New key"],
    }
    others = {"add": "Add camera", "audit/gate": "A new recording", "teach/gate": "Pick frames"}
    others |= {"people": "There are none", "changes": "added cameras/gate", "account": "Current"}
    page = tab_on(guarded, token=TOKEN, **screen)
    for path, text in (PAGES | others | {"api": "List Cameras"}).items():
        show(page, path, text)
        for opener in forms.get(path, []):
            found = page.get_by_text(opener, exact=True)
            found.tap() if screen is PHONE else found.press("Enter")
        expect_accessible(page)


def test_a_phone_sets_an_alert_and_sees_it_fire(guarded, tab_on):
    page = tab_on(guarded, "cameras/gate", token=TOKEN, **PHONE)
    with page.expect_response(re.compile("heatmap")):
        field(page, "Heat map of the last day").tap()
    page.get_by_text("New alert").tap()
    enter(page, {"Alert name": MARK_UP, "Over": "0", "For seconds": "0"})
    press(page, "Add alert")
    expect(page.locator("#alerts")).to_contain_text(MARK_UP)
    page.get_by_role("link", name="Events", exact=True).tap()
    expect(page.locator("main")).to_contain_text(MARK_UP)
    expect_accessible(page)
