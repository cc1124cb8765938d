from playwright.sync_api import expect

from tests.rig.browser import PHONE, enter, expect_accessible, field, press, problem_at
from tests.rig.onvif_camera import Profile, onvif_camera
from tests.rig.servers import PASSWORD, USER


def test_a_host_and_a_login_are_enough_to_add_a_camera(service, tab, walkers, mediamtx):
    small = mediamtx.url("small")
    profiles = [Profile("<b>Sub</b>", small, (256, 192)), Profile("Main", walkers, (320, 192))]
    with onvif_camera(profiles) as camera:
        page = tab("add", **PHONE)
        enter(page, {"Name": "Yard", "Address": "127.0.0.1:x", "User": USER, "Password": "wrong"})
        press(page, "Find streams")
        expect(problem_at(page, "Address")).to_contain_text("This must be like 192.168.1.20")
        field(page, "Address").fill(camera.host)
        press(page, "Find streams")
        expect(problem_at(page, "Password")).to_contain_text("separate users for ONVIF")
        field(page, "Password").fill(PASSWORD)
        press(page, "Add")
        expect(page.get_by_role("radio", name="Suggested")).to_be_checked(timeout=60_000)
        expect_accessible(page)
        page.get_by_role("radio", name="Main · 320×192").check()
        expect(field(page, "Address")).to_have_value(walkers)
        asked = len(camera.asked)
        press(page, "Find streams")
        expect(page.locator("main")).to_contain_text("Check the chosen stream")
        assert len(camera.asked) > asked
        page.get_by_role("radio", name="<b>Sub</b>").check()
        press(page, "Add")
        page.wait_for_selector("canvas[data-frame]")
    (added,) = service.http.get("/v1/cameras").json()["items"]
    assert (added["url"], added["username"]) == (small, USER)
