"""The service under a path of a reverse proxy."""

import pytest
from playwright.sync_api import expect

from tests.rig.web_camera import under_path

pytestmark = pytest.mark.slow


def test_the_console_and_the_reference_work_under_a_path(browser, service, mediamtx):
    service.add("cam", mediamtx.url("small"), name="Front door", max_side=64)
    asked = []
    with under_path("/headcount", service) as url, browser.new_page() as page:
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        expect(page.get_by_text("Front door")).to_be_visible()
        page.goto(f"{url}docs")
        page.get_by_text("/healthz", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"{url}healthz") as reply:
            page.get_by_role("button", name="Execute").click()
        assert reply.value.ok
    assert [each for each in asked if each.startswith("http") and url not in each] == []
