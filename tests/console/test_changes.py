"""What is typed, drawn and deleted in the console ends up as the user meant it."""

import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.rig.browser import (
    click_on_picture,
    draw,
    enter,
    field,
    lose_reply,
    open_settings,
    press,
    problem_at,
    save_settings,
    visit,
)
from tests.rig.servers import PASSWORD, USER, free_port

SQUARE = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8)]
QUEUE = {"id": "queue", "name": "Queue", "points": SQUARE}
DOOR = {"id": "door", "name": "Door", "points": SQUARE[:2]}
PAGE = "cameras/gate"
BERLIN = {"locale": "en-GB", "timezone_id": "Europe/Berlin"}


@pytest.fixture(scope="module")
def locked(mediamtx, small_clip):
    """The address of a stream that needs USER and PASSWORD."""
    with mediamtx.publishing("locked-ui", small_clip) as url:
        yield url


def add_alert(page, name):
    press(page, "New alert")
    enter(page, {"Alert name": name, "Over": "50"})
    press(page, "Add alert")
    expect(page.locator(".rule", has_text=name)).to_be_visible()


def names(items):
    return [each["name"] for each in items]


def test_two_tabs_keep_each_others_settings_and_alerts(service, gate, tab):
    gate()
    one, other = open_settings(tab(PAGE)), open_settings(tab(PAGE))
    field(other, "Camera name").fill("North")
    field(one, "Pictures").select_option("blur")
    save_settings(one)
    with other.expect_request(lambda request: request.method == "PATCH") as sent:
        save_settings(other)
    assert sent.value.post_data_json == {"name": "North"}
    expect(field(one, "Camera name")).to_have_value("North")
    add_alert(one, "First")
    add_alert(other, "Second")
    camera = service.camera("gate")
    assert (camera["privacy"], names(camera["alerts"])) == ("blur", ["First", "Second"])


def test_a_change_that_lands_during_a_save_is_not_undone(service, gate, tab):
    gate()
    page, rival = tab(PAGE), [{"alerts": [{"id": "rival", "name": "Rival", "above": 9}]}]

    def overtake(route):
        if route.request.method == "PATCH" and rival:
            service.http.patch("/v1/cameras/gate", json=rival.pop())
        route.continue_()

    page.route("**/v1/cameras/gate", overtake)
    add_alert(page, "Mine")
    assert names(service.camera("gate")["alerts"]) == ["Rival", "Mine"]


def test_a_field_that_two_people_change_shows_the_conflict(service, gate, tab):
    gate()
    page = open_settings(tab(PAGE))
    field(page, "Camera name").fill("Mine")
    service.http.patch("/v1/cameras/gate", json={"name": "Theirs"})
    press(page, "Save settings")
    expect(problem_at(page, "Camera name")).to_contain_text("Someone else changed this to “Theirs”")
    assert service.camera("gate")["name"] == "Theirs"
    save_settings(page)
    assert service.camera("gate")["name"] == "Mine"


def test_a_pasted_login_outlasts_an_edit_of_the_address(service, tab, locked):
    login = f"{quote(USER)}:{quote(PASSWORD, safe='')}@"
    page = tab("add")
    pasted = locked.replace("://", f"://{login}") + "-typo?key=secret"
    enter(page, {"Address": pasted, "Name": "Yard"})
    expect(field(page, "User")).to_have_value(USER)
    press(page, "Add")
    address = field(open_settings(page), "Address")
    expect(address).to_have_value(f"{locked}-typo?***")
    address.fill(f"{locked}/***/more")
    press(page, "Save settings")
    expect(problem_at(page, "Address")).to_contain_text("Type that part again")
    address.fill(f"{locked}?***")
    save_settings(page)
    service.wait_for(page.url.rpartition("/")[2], "online")


def test_what_is_made_anew_never_gets_the_id_of_what_was_deleted(service, tab):
    page, ids = tab(), []
    for name in "入口", "Выход":
        page.get_by_role("link", name="Add camera").click()
        enter(page, {"Name": name, "Address": f"rtsp://127.0.0.1:{free_port()}/live"})
        press(page, "Add")
        draw(page, "line", name, SQUARE[:2])
        (camera,) = service.http.get("/v1/cameras").json()["items"]
        ids += [camera["id"], camera["lines"][0]["id"]]
        press(open_settings(page), "Delete camera")
        press(page.get_by_role("dialog"), "Delete")
    assert len(set(ids)) == 4


def test_a_double_click_deletes_one_alert_or_shape_and_only_after_a_question(service, gate, tab):
    gate(zones=[QUEUE], alerts=[{"id": name, "name": name, "above": 50} for name in "ABC"])
    page = tab(PAGE)
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Delete", exact=True).first.dblclick()
    expect(dialog).to_contain_text("Delete the alert “A”?")
    assert len(service.camera("gate")["alerts"]) == 3
    dialog.get_by_role("button", name="Delete").dblclick()
    expect(page.locator(".rule")).to_have_count(2)

    press(page.locator(".entry"), "Edit")
    page.locator(".stage").get_by_role("button", name="Delete").dblclick()
    expect(dialog).to_contain_text("Delete the zone “Queue”?")
    press(dialog, "Cancel")
    camera = service.camera("gate")
    assert (names(camera["alerts"]), names(camera["zones"])) == (["B", "C"], ["Queue"])


def test_typing_outlasts_other_saves_and_is_not_left_unasked(gate, tab):
    gate()
    page = open_settings(tab(PAGE))
    dialog = page.get_by_role("dialog")
    field(page, "Camera name").fill("Half a na")
    press(page, "New alert")
    field(page, "Alert name").fill("Half an al")
    draw(page, "zone", "Queue", SQUARE)
    expect(field(page, "Where")).to_contain_text("Queue")

    press(page, "Draw line")
    click_on_picture(page, SQUARE[:1])
    for leave in (
        page.get_by_role("button", name="Draw mask"),
        page.get_by_role("link", name="Areas"),
    ):
        leave.click()
        press(dialog, "Cancel")
    expect(page).to_have_url(re.compile(f"{PAGE}$"))
    expect(page.locator(".stage")).to_contain_text("A new line")
    expect(field(page, "Camera name")).to_have_value("Half a na")
    expect(field(page, "Alert name")).to_have_value("Half an al")
    may_close = "dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert not page.evaluate(may_close)

    page.get_by_role("link", name="Areas").click()
    press(dialog, "Discard")
    expect(page.locator("h1")).to_have_text("Areas")
    assert page.evaluate(may_close)


def test_deleting_a_shape_names_the_areas_and_alerts_that_need_it(service, gate, tab):
    rule = {"id": "long", "name": "Long queue", "zone": "queue", "above": 5}
    gate(zones=[QUEUE], lines=[DOOR], alerts=[rule])
    doors = [{"camera": "gate", "line": "door"}]
    service.http.post("/v1/areas", json={"id": "a", "name": "Shop", "doors": doors})
    page = tab(PAGE)
    for shape, warning in ("Door", "The area “Shop” counts with it"), ("Queue", "“Long queue”"):
        press(page.locator(".entry", has_text=shape), "Edit")
        press(page.locator(".stage"), "Delete")
        expect(page.get_by_role("dialog")).to_contain_text(warning)
        press(page.get_by_role("dialog"), "Delete")
        expect(page.locator(".entry", has_text=shape)).to_have_count(0)
    assert service.camera("gate")["alerts"] == []
    page.get_by_role("link", name="Areas").click()
    expect(page.locator("a.card")).to_contain_text("“Gate: door” has been deleted")


def test_an_area_warns_of_counting_twice_and_can_be_edited_and_reset(service, gate, tab):
    gate(zones=[QUEUE], lines=[DOOR])
    page = tab("areas", **BERLIN)
    field(page, "Area name").fill("Hall")
    press(page, "Add area")
    expect(page.locator("form")).to_contain_text("Choose at least one door")
    field(page, "Whole picture").check()
    field(page, "Queue").check()
    expect(page.locator("form .notice")).to_contain_text("People count twice")
    press(page, "Add area")
    expect(page.locator("h1")).to_have_text("Hall")
    expect(page.locator("main")).to_contain_text("People count twice")

    add_alert(page, "Full")
    press(page, "Edit area")
    enter(page, {"Area name": "Shop", "Reset daily at": "04:00"})
    field(page, "Whole picture").uncheck()
    field(page, "Door").select_option("out")
    press(page, "Save area")
    expect(page.locator("h1")).to_have_text("Shop")
    expect(page.locator("main")).not_to_contain_text("People count twice")
    (area,) = service.http.get("/v1/areas").json()["items"]
    assert (area["reset_at"], names(area["alerts"])) == ("04:00", ["Full"])
    assert area["timezone"] == "Europe/Berlin"
    assert area["zones"] == [{"camera": "gate", "zone": "queue"}]
    assert area["doors"] == [{"camera": "gate", "line": "door", "reverse": True}]

    # The number inside is that of its zone, so none can be given.
    press(page, "Reset")
    expect(page.locator("main")).to_contain_text("The number inside stays")
    press(page, "Reset the count")
    expect(page.locator("main form")).to_have_count(0)
    press(page, "Edit area")
    field(page, "Queue").uncheck()
    press(page, "Save area")
    expect(page.locator("main form")).to_have_count(0)
    press(page, "Reset")
    field(page, "People inside now").fill("7")
    with page.expect_request("**/reset") as reset:
        press(page, "Reset the count")
    expect(field(page, "People inside now")).to_have_count(0)
    assert reset.value.post_data_json == {"count": 7}
    assert service.http.get(f"/v1/areas/{area['id']}").json()["since"] > area["since"]


def test_an_alert_is_edited_in_place_with_its_errors_at_their_fields(service, gate, tab):
    gate(zones=[QUEUE], alerts=[{"id": "full", "name": "Full", "above": 50, "clear_at": 30}])
    page = tab(PAGE)
    press(page.locator(".rule"), "Edit")
    field(page, "Over").fill("20")
    press(page, "Save alert")
    expect(problem_at(page, "Clears at")).to_contain_text("not over the one at which it fires")
    field(page, "Over").fill("40")
    field(page, "Measure").select_option("dwell")
    press(page, "Save alert")
    expect(problem_at(page, "Where")).to_contain_text("Choose a zone")
    field(page, "Where").select_option("queue")
    press(page, "Save alert")
    expect(page.locator(".rule")).to_contain_text("Over a stay of 40 s in Queue for 5 s")
    (rule,) = service.camera("gate")["alerts"]
    assert (rule["id"], rule["clear_at"]) == ("full", 30)


def test_an_alert_can_be_for_too_few_at_certain_times_and_for_a_wait(service, gate, tab):
    gate(zones=[QUEUE])
    page = tab(PAGE, **BERLIN)
    press(page, "New alert")
    enter(page, {"Over": "3", "Or under": "1"})
    page.get_by_text("Only at certain times").click()
    field(page, "From").fill("22:00")
    for day in "Sat", "Sun":
        field(page, day).uncheck()
    press(page, "Add alert")
    expect(problem_at(page, "Over")).to_contain_text("For both, make two alerts")
    expect(problem_at(page, "Hours")).to_have_text("Give both times, or neither.")
    enter(page, {"Over": "", "Until": "06:00"})
    press(page, "Add alert")
    expect(page.locator(".rule")).to_contain_text(
        re.compile(r"Under 1 person for 5\ss, from 22:00 to 06:00 on Mon, .* and Fri\.")
    )
    times = {"hours": "22:00-06:00", "timezone": "Europe/Berlin"}
    assert (times | {"below": 1}).items() <= service.camera("gate")["alerts"][0].items()

    press(page.locator(".rule"), "Edit")
    field(page, "Where").select_option("queue")
    field(page, "Measure").select_option("wait")
    enter(page, {"Over": "300", "Or under": ""})
    for day in "Sat", "Sun":
        field(page, day).check()
    press(page, "Save alert")
    expect(page.locator(".rule")).to_contain_text("Over a wait of 5 min in Queue")
    wanted = times | {"above": 300, "below": None, "weekdays": None}
    assert wanted.items() <= service.camera("gate")["alerts"][0].items()


def test_a_cameras_settings_can_be_set_and_are_refused_in_the_forms_words(service, gate, tab):
    gate()
    page = open_settings(tab(PAGE))
    enter(
        page, {"Threshold": "3", "Group": "a b", "Address": "camera.example", "Aspect ratio": "x"}
    )
    press(page, "Save settings")
    expect(problem_at(page, "Threshold")).to_have_text("Enter less than 1.")
    expect(problem_at(page, "Group")).to_contain_text("Use only Latin letters")
    expect(problem_at(page, "Address")).to_contain_text("Start the address with rtsp://")
    expect(problem_at(page, "Aspect ratio")).to_contain_text("16:9")
    url = service.camera("gate")["url"]
    enter(page, {"Threshold": "0.4", "Group": "", "Address": url, "Aspect ratio": "16:9"})
    field(page, "Turn the picture").select_option("270")
    field(page, "Tell people apart by their looks").uncheck()
    expect(field(page, "Economy")).to_be_checked()
    field(page, "Economy").uncheck()
    save_settings(page)
    wanted = {"threshold": 0.4, "aspect": "16:9", "rotate": 270, "reid": False, "economy": False}
    assert wanted.items() <= service.camera("gate").items()


def test_a_floor_a_crop_and_a_shortest_visit_are_set_and_drawn(service, gate, tab):
    gate(zones=[QUEUE])
    page = tab(PAGE)
    press(page, "Measure floor")
    click_on_picture(page, SQUARE)
    enter(page, {f"Metres, {n} to {n % 4 + 1}": m for n, m in enumerate("6868", 1)})
    field(page, "Metres, 3 to 4").fill("4")
    press(page, "Save")
    expect(problem_at(page, "Metres, 1 to 3, if no rectangle")).to_contain_text("no rectangle")
    enter(page, {"Metres, 3 to 4": "6", "Camera's height, m": "3.5"})
    press(page, "Save")
    page.wait_for_function("() => ['Floor', '6 m', '8 m'].every((text) => written.has(text))")

    press(page, "Crop")
    click_on_picture(page, [(0.9, 0.1), (0.3, 0.7)])
    press(page, "Save")
    expect(page.locator(".entry", has_text="Crop")).to_be_visible()
    press(page.locator(".entry", has_text="Queue"), "Edit")
    field(page, "Shortest visit, s").fill("2.5")
    press(page, "Save")
    expect(field(page, "Shortest visit, s")).to_have_count(0)
    camera = service.camera("gate")
    assert np.array(camera["crop"]) == pytest.approx([0.3, 0.1, 0.9, 0.7], abs=0.01)
    assert camera["floor"]["distances_m"] == [6, 8, 6, 8]
    assert camera["floor"]["camera_height_m"] == 3.5
    assert camera["zones"][0]["min_visit_s"] == 2.5


def save_twice(page, method, button, label):
    """The user loses the first reply, and even changes the name before trying again."""
    field(page, label).fill("First")
    lose_reply(page, method)
    press(page, button)
    expect(page.locator("main")).to_contain_text("The service does not answer")
    field(page, label).fill("Second")
    press(page, button)
    expect(page.get_by_role("button", name=button, exact=True)).to_have_count(0)


def test_saving_again_after_a_lost_reply_makes_one_camera_line_alert_and_area(service, tab):
    page = tab("add")
    field(page, "Address").fill(f"rtsp://127.0.0.1:{free_port()}/live")
    save_twice(page, "POST", "Add", "Name")
    press(page, "Draw line")
    click_on_picture(page, SQUARE[:2])
    save_twice(page, "PATCH", "Save", "Name")
    press(page, "New alert")
    field(page, "Over").fill("5")
    save_twice(page, "PATCH", "Add alert", "Alert name")
    visit(page, "areas")
    field(page, "Whole picture").check()
    save_twice(page, "POST", "Add area", "Area name")
    cameras, areas = (service.http.get(f"/v1/{of}").json()["items"] for of in ("cameras", "areas"))
    for made in cameras, areas, cameras[0]["lines"], cameras[0]["alerts"]:
        assert names(made) == ["Second"]


def test_an_id_that_is_in_use_is_refused_and_its_camera_is_left_alone(service, gate, tab):
    gate()
    page = tab("add")
    page.get_by_text("More settings").click()
    enter(page, {"Name": "Other", "Address": "rtsp://127.0.0.1:1/live", "Id": "gate"})
    press(page, "Add")
    expect(problem_at(page, "Id")).to_contain_text("This id is in use")
    expect(field(page, "Id")).to_be_focused()
    assert service.camera("gate")["name"] == "Gate"


def test_a_wrong_aspect_ratio_gets_an_example_that_works(service, gate, tab):
    gate()
    page = open_settings(tab(PAGE))
    field(page, "Aspect ratio").fill("wide")
    press(page, "Save settings")
    problem = problem_at(page, "Aspect ratio")
    expect(problem).to_contain_text("such as")
    example = problem.inner_text().partition("such as ")[2].removesuffix(".")
    field(page, "Aspect ratio").fill(example)
    save_settings(page)
    assert service.camera("gate")["aspect"] == example


def test_a_password_with_an_at_and_a_hash_connects_and_is_not_on_show(tab, locked):
    page = tab("add")
    field(page, "Address").fill("rtsp://admin:p@ss/1#@127.0.0.1:1/live")
    press(page, "Test connection")
    expect(problem_at(page, "Address")).to_contain_text("put it into User and Password")
    field(page, "Address").fill(locked.replace("://", f"://{USER}:{PASSWORD}@"))
    press(page, "Test connection")
    expect(page.get_by_text("Connected: 256×192.")).to_be_visible()
    for label, part in {"Address": locked, "User": USER, "Password": PASSWORD}.items():
        expect(field(page, label)).to_have_value(part)


@pytest.mark.parametrize(
    ("path", "shown"),
    [("h264Preview_01_main", "h264Preview_01_main"), ("live?token=Zq81", "live?***")],
)
def test_an_address_hides_only_what_may_be_secret(tab, path, shown):
    page = tab("add")
    enter(page, {"Name": "Yard", "Address": f"rtsp://127.0.0.1:1/{path}"})
    press(page, "Add")
    expect(field(open_settings(page), "Address")).to_have_value(f"rtsp://127.0.0.1:1/{shown}")


def test_a_changed_address_is_tested_with_the_stored_login_before_it_is_saved(service, tab, locked):
    before = service.add("gate", "rtsp://127.0.0.1:1/live", username=USER, password=PASSWORD)
    page = open_settings(tab(PAGE))
    field(page, "Address").fill(locked)
    press(page, "Test connection")
    expect(page.get_by_text("Connected: 256×192.")).to_be_visible()
    field(page, "Address").fill(locked.replace("127.0.0.1", "localhost"))
    press(page, "Test connection")
    expect(problem_at(page, "Password")).to_contain_text("Type the password again")
    press(page, "Use the stored login")
    expect(page.get_by_text("Connected: 256×192.")).to_be_visible()
    assert service.camera("gate")["url"] == before["url"]


def test_a_refused_certificate_can_be_trusted_from_its_error(service, tab, mediamtx):
    # The certificate names localhost, and not this address.
    url = mediamtx.url("small", "rtsps")
    page = tab("add")
    field(page, "Address").fill(url)
    press(page, "Test connection")
    expect(problem_at(page, "Address")).to_contain_text("certificate is not trusted")
    press(page, "Trust this camera")
    expect(page.get_by_text("Connected: 256×192.")).to_be_visible()

    service.add("gate", url, fps=1, max_side=64)
    page = tab(PAGE)
    press(page, "Trust this camera")
    press(page.get_by_role("dialog"), "Trust")
    expect(page.locator(".status")).to_have_text("online")
    assert service.camera("gate")["tls_verify"] is False


def points_of(service, kind):
    return np.array(service.camera("gate")[kind][0]["points"])


def save_shape(page):
    press(page, "Save")
    expect(page.locator(".stage form")).to_have_count(0)


def at(page, x, y):
    box = page.locator("canvas.picture").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def test_a_line_or_a_crop_that_is_drawn_anew_replaces_the_old(service, gate, tab):
    gate(lines=[DOOR], crop=[0.1, 0.1, 0.9, 0.9])
    page, line = tab(PAGE), [(0.4, 0.6), (0.6, 0.5)]
    press(page.locator(".entry", has_text="Door"), "Edit")
    click_on_picture(page, line)
    save_shape(page)
    assert points_of(service, "lines") == pytest.approx(np.array(line), abs=0.01)

    press(page, "Crop")
    page.mouse.move(*at(page, 0.3, 0.3))
    page.mouse.down()
    page.mouse.move(*at(page, 0.7, 0.8), steps=3)
    page.mouse.up()
    save_shape(page)
    assert service.camera("gate")["crop"] == pytest.approx([0.3, 0.3, 0.7, 0.8], abs=0.01)


@pytest.mark.parametrize(
    ("clicked", "last"), [(3, 3), (4, 3), (4, 0)], ids=["a new corner", "the last", "the first"]
)
def test_a_double_click_ends_a_zone_with_all_its_corners(service, gate, tab, clicked, last):
    gate()
    page = tab(PAGE)
    press(page, "Draw zone")
    click_on_picture(page, SQUARE[:clicked])
    page.mouse.dblclick(*at(page, *SQUARE[last]))
    save_shape(page)
    assert points_of(service, "zones") == pytest.approx(np.array(SQUARE), abs=0.01)


def test_a_double_click_on_a_saved_zone_adds_a_corner_or_takes_one_out(service, gate, tab):
    gate(zones=[QUEUE])
    page = tab(PAGE)
    press(page.locator(".entry"), "Edit")
    for place in (0.5, 0.1), SQUARE[2]:
        page.mouse.dblclick(*at(page, *place))
    save_shape(page)
    wanted = [SQUARE[0], (0.5, 0.1), SQUARE[1], SQUARE[3]]
    assert points_of(service, "zones") == pytest.approx(np.array(wanted), abs=0.01)


def type_keys(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_a_line_is_drawn_moved_and_deleted_by_keyboard_alone(service, gate, tab):
    gate()
    page = tab(PAGE)
    opener = page.get_by_role("button", name="Draw line")
    opener.press("Enter")
    expect(page.locator(".crosshair")).to_be_visible()
    type_keys(page, "Enter" + 5 * " ArrowRight" + " Enter n Enter ArrowUp Shift+ArrowUp Enter Tab")
    page.keyboard.type("Door\n")
    expect(opener).to_be_focused()
    assert points_of(service, "lines").tolist() == [[0.5, 0.478], [0.6, 0.5]]

    page.locator(".entry").get_by_role("button").press("Enter")
    page.locator(".stage").get_by_role("button", name="Delete").press("Enter")
    expect(page.get_by_role("dialog").get_by_role("button", name="Cancel")).to_be_focused()
    type_keys(page, "Tab Enter")
    expect(page.locator(".entry")).to_have_count(0)


def test_saved_and_unsaved_shapes_turn_with_the_picture(service, gate, tab):
    gate(lines=[DOOR])
    page = open_settings(tab(PAGE))
    press(page, "Draw zone")
    click_on_picture(page, SQUARE[:3])
    field(page, "Turn the picture").select_option("90")
    save_settings(page)
    save_shape(page)
    assert points_of(service, "lines") == pytest.approx(np.array(SQUARE[1:3]))
    assert points_of(service, "zones") == pytest.approx(np.array(SQUARE[1:]), abs=0.01)


def test_a_hidden_shape_and_a_rule_that_cannot_fire_are_refused_by_name(service, gate, tab):
    gate(lines=[DOOR])
    page = tab(PAGE)
    press(page, "Crop")
    click_on_picture(page, [(0.1, 0.5), (0.9, 0.9)])
    press(page, "Save")
    expect(page.locator(".stage form")).to_contain_text("The line “Door” cannot be seen")

    press(page, "New alert")
    page.get_by_text("Only at certain times").click()
    enter(page, {"Over": "3", "For seconds": "900", "From": "09:00", "Until": "09:10"})
    press(page, "Add alert")
    expect(problem_at(page, "For seconds")).to_contain_text("could never fire")
    camera = service.camera("gate")
    assert (camera["crop"], camera["alerts"]) == (None, [])


def test_the_page_says_why_a_floor_gives_no_density(service, gate, tab):
    # Its horizon crosses the zone.
    points = [(0.42, 0.4), (0.58, 0.4), (0.9, 0.9), (0.1, 0.9)]
    gate(floor={"points": points, "distances_m": [6, 10, 6, 10]})
    page = tab(PAGE)
    expect(page.locator(".entry")).to_contain_text("draw a zone too")
    draw(page, "zone", "Queue", SQUARE)
    why = "No density. The zone “Queue” reaches the horizon"
    expect(page.locator(".entry", has_text="Queue")).to_contain_text(why)
