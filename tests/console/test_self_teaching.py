from playwright.sync_api import expect

from tests.rig.browser import PHONE, console, expect_accessible, press, visit
from tests.rig.painted import square_finder
from tests.rig.served import served
from tests.rig.site import SetClock, Site
from tests.rig.teaching import CAMERA, Lessons, pair, watch


def test_one_button_teaches_the_camera_and_one_click_goes_back(
    browser, tmp_path, model, monkeypatch, no_readers
):
    Lessons(monkeypatch)
    clock = SetClock()
    running = Site(tmp_path).running(square_finder(model), clock, teacher_model="teacher")
    with running as started, served(started) as service:
        service.add("gate", "rtsp://127.0.0.1:9/unused", **CAMERA)
        with console(browser, service, "teach/gate", **PHONE) as page:
            press(page, "Let it teach itself")
            watch(service, clock, map(pair, range(22)))
            expect(page.get_by_text("By day, it is 67%, and likely")).to_be_visible()
            press(page, "Next difference")
            expect(page.get_by_text("Difference 2 of")).to_be_visible()
            expect(page.locator(".agreement .marks i")).to_have_count(1)
            expect(page.get_by_text("Frame 1 of")).to_contain_text("2 heads")
            expect(page.get_by_text("All in all, it is clearly better.")).to_be_visible()
            clock.wait(2)
            expect(page.locator(".taught .status")).to_have_text("in use")
            expect_accessible(page)

            press(page, "Go back")
            expect(page.get_by_text("is suggested here")).to_be_visible()
            assert service.camera("gate")["model"] is None
            service.http.patch("/v1/cameras/gate", json={"privacy": "blur"})
            expect(page.get_by_text("heads cannot be corrected by hand")).to_be_visible()
            expect(page.get_by_role("button", name="Save and next")).to_have_count(0)
            visit(page, "cameras/gate")
            expect(page.locator(".placement")).to_contain_text("Agreement with the teacher")
            visit(page, "events")
            expect(page.get_by_text("Self-teaching has adopted the model gate-")).to_be_visible()
