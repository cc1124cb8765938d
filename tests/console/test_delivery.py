"""From the console's forms, through a fleet's worker, to a real mail server."""

import pytest
from playwright.sync_api import expect

from tests.rig.browser import (
    PHONE,
    console,
    enter,
    expect_accessible,
    field,
    lose_reply,
    press,
    visit,
)
from tests.rig.fleet import TOKEN, Fleet
from tests.rig.mail import MailServer


@pytest.fixture
def mailing(tmp_path):
    with MailServer(tmp_path) as smtp:
        urls = f"boss={smtp.url()} typo={smtp.url(password='wrong')}"
        env = {"HEADCOUNT_DESTINATIONS": urls, "SSL_CERT_FILE": str(smtp.authority)}
        with Fleet(tmp_path, env=env) as fleet:
            fleet.start(apis=1, workers=1)
            service = fleet.api
            service.add("gate", "rtsp://127.0.0.1:1/")
            service.http.post("/v1/areas", json={"id": "shop", "zones": [{"camera": "gate"}]})
            yield service, smtp
            assert urls.partition("shop:")[2][:12] not in fleet.logs()


def test_reports_and_alerts_are_set_up_and_tried_on_a_phone(browser, mailing):
    service, smtp = mailing
    with console(browser, service, "areas/shop", token=TOKEN, **PHONE) as page:
        press(page, "New report")
        press(page, "Add report")
        expect(page.locator("form")).to_contain_text("Choose at least one.")
        field(page, "boss").check()
        expect_accessible(page)
        lose_reply(page, "PATCH")
        press(page, "Add report")
        expect(page.locator("form > .problem")).not_to_be_empty()
        press(page, "Add report")
        expect(page.locator("form")).to_have_count(0)
        press(report := page.locator(".sent-report"), "Edit")
        enter(page, {"Send at": "06:30"})
        press(page, "Save report")
        expect(report).to_contain_text("6:30")
        press(report, "Send now")
        expect(page.locator("main")).to_contain_text("The last week's report was sent.")

        press(page, "New alert")
        enter(page, {"Over": "5"})
        field(page, "boss").check()
        press(page, "Add alert")
        expect(page.locator(".rule")).to_contain_text("Sent to boss.")
        area = service.http.get("/v1/areas/shop").json()
        assert area["reports"] == [{"every": "week", "notify": ["boss"], "at": "06:30"}]
        assert area["alerts"][0]["notify"] == ["boss"]
        press(report, "Delete")
        press(page.get_by_role("dialog"), "Delete")
        expect(report).to_have_count(0)

        visit(page, "events")
        for name, outcome in ("boss", "The test was sent."), ("typo", "it refuses the login"):
            press(row := page.locator(".rows .row", has_text=name), "Send a test")
            expect(row).to_contain_text(outcome)
        expect_accessible(page)
    assert [each[:5] for each in smtp.subjects] == ["shop,", "A tes"]
