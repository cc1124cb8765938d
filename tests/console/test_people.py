import pytest
from playwright.sync_api import expect

from tests.rig.browser import console, enter, expect_accessible, field, press, problem_at, visit
from tests.rig.served import served
from tests.rig.site import Site
from tests.rig.users import PASSWORD, add_user


def sign_in_as(page, name, password=PASSWORD):
    enter(page.locator("#sign-in"), {"Name": name, "Password": password})
    press(page, "Sign in")


@pytest.fixture
def running(tmp_path, model, no_readers):
    return lambda **own: Site(tmp_path).running(model, **own)


def test_an_open_service_gets_its_first_admin_and_a_key_for_a_screen(browser, running):
    with running() as started, served(started) as service, console(browser, service) as page:
        page.get_by_role("link", name="People").click()
        expect(page.locator("main")).to_contain_text("Nobody has to sign in")
        press(page, "New user")
        enter(page, {"User name": "Anna Berg", "New password": PASSWORD})
        press(page, "Add user")
        expect(problem_at(page, "User name")).to_contain_text("Use only letters")
        field(page, "User name").fill("Anna")
        press(page, "Add user")
        sign_in_as(page, "anna", "not this one")
        expect(problem_at(page, "Password")).to_contain_text("is wrong")
        expect_accessible(page)
        sign_in_as(page, "anna")
        expect(page.locator("#session")).to_contain_text("anna · admin")
        assert page.evaluate("[document.cookie, sessionStorage.length]") == ["", 0]

        press(page, "New key")
        field(page, "Key name").fill("screen")
        press(page, "Make key")
        key = field(page, "The key screen").input_value()
        page.reload()
        page.get_by_role("link", name="Changes").click()
        expect(page.locator(".change").first).to_contain_text("anna added keys/screen")
        assert key not in page.content()

        press(page, "Sign out")
        expect(field(page, "Password")).to_be_visible()
        page.reload()
        press(page, "Use a key")
        field(page, "Token").fill(key)
        press(page, "Sign in")
        expect(page.locator("main")).to_contain_text("This page needs the role admin")
        expect(page.get_by_role("link", name="People")).to_have_count(0)


def test_controls_follow_the_role_and_a_deleted_user_is_signed_out(browser, running):
    with running(token="all") as started, served(started) as service:
        line = {"id": "in", "points": [[0, 0], [1, 1]]}
        service.add("door", "rtsp://127.0.0.1:1/live", lines=[line])
        hall = {"id": "hall", "doors": [{"camera": "door", "line": "in"}]}
        service.http.post("/v1/areas", json=hall)
        add_user(service, "ola", "viewer")
        with console(browser, service) as page:
            refused = []
            page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
            sign_in_as(page, "ola")
            expect(page.locator("#session")).to_contain_text("ola")
            for role, controls in ("viewer", set()), ("operator", {"Reset", "Record"}):
                service.http.patch("/v1/users/ola", json={"role": role})
                page.reload()
                found = set()
                for path, text in {
                    "areas/hall": "Counted at",
                    "cameras/door": "Last audit",
                    "audit/door": "There are none",
                }.items():
                    visit(page, path)
                    expect(page.locator("main")).to_contain_text(text)
                    found |= {*page.locator("main :is(button, summary):visible").all_inner_texts()}
                assert found - {"Zoom in", "Zoom out", "Download CSV"} == controls
            assert refused == []

            page.get_by_role("link", name="ola").click()
            again = {"New password": "a better one", "New password again": "a better one"}
            enter(page, {"Current password": PASSWORD, **again})
            press(page, "Change password")
            expect(page.locator("main")).to_contain_text("Saved.")
            service.http.delete("/v1/users/ola")
            expect(page.locator("#sign-in")).to_be_visible()
