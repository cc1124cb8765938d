import pytest

from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.transfer.files import read_cameras
from headcount.transfer.plan import Held, Limits, plan

URL = "rtsp://127.0.0.1:9/stream"
GATE = CameraSettings(id="gate", url=f"{URL}?key=hunter", password="hunter", name="Gate", fps=2)
GUARDED = CameraSettings(
    id="gate",
    url=URL,
    privacy="blur",
    reid=False,
    tls_verify=False,
    masks=[{"id": "window", "points": [[0, 0], [0.2, 0], [0, 0.2]]}],
    lines=[{"id": "door", "points": [[0.2, 0.6], [0.4, 0.6]]}],
)
SHOP = AreaSettings(id="shop", doors=[{"camera": "gate", "line": "door"}])


@pytest.fixture
def planned(tmp_path):
    def run(suffix, *lines, read_only=False, held=(GATE,), **limits):
        path = tmp_path / f"cameras.{suffix}"
        path.write_text("\n".join(lines))
        held = [Held(each, read_only) for each in held]
        steps, problems = plan(read_cameras(path), held, Limits(**limits))
        assert "hunter" not in str(problems)
        return steps, [(problem.line, problem.field) for problem in problems]

    return run


@pytest.mark.parametrize(
    "file",
    [
        ("csv", "id,url,password,fps", f"gate,{URL}?***,,"),
        ("yaml", "cameras:", "- id: gate", f"  url: {URL}?***", "  password: ''", "  fps:"),
        ("yaml", "port: 1", "cameras:", "- {<<: {fps: null}, id: gate, password: null}"),
    ],
)
def test_absent_keeps_empty_restores_and_secrets_stay(planned, file):
    (step,), problems = planned(*file)
    assert not problems
    assert step.after.model_dump() == GATE.model_dump() | {"fps": 5}
    assert step.changed == ["fps"]


def test_new_secrets_replace_the_stored_ones(planned):
    (step,), _ = planned("csv", "id,url,password", f"gate,{URL},new")
    assert (step.after.url, step.after.password) == (URL, "new")


def test_every_error_of_a_csv_is_listed_by_line_and_field(planned):
    _, problems = planned(
        "csv",
        "id,url,fps,zones,colour,",
        f"good,{URL}",
        f"good,{URL},99,[",
        "local,/videos/hunter.mp4",
        f"masked,{URL}?***,fast",
        "gate,rtsp://127.0.0.2/***",
        f'shape,{URL},,"[{{""id"": ""z"",',
        '""points"": []}]"',
        f"wide,{URL},2,5,,,hunter",
        f'grouped,{URL},"1,500"',
        ",rtps://u:hunter@127.0.0.1",
        f"stray,{URL},,,,hunter",
    )
    assert problems == [
        (1, "colour"),
        *[(3, "zones"), (3, "id"), (3, "fps")],
        (4, "url"),
        *[(5, "url"), (5, "fps")],
        (6, "url"),
        (7, "zones.0.points"),
        (9, ""),
        (10, "fps"),
        *[(11, "id"), (11, "url")],
        (12, "column 6"),
    ]


def test_every_error_of_a_yaml_file_is_listed_by_line_and_field(planned):
    _, problems = planned(
        "yaml",
        "camera: x",
        "cameras:",
        "- id: a",
        "  fps: 99",
        f"- {{id: b, url: '{URL}', password:hunter}}",
        "- rtsp://u:hunter@127.0.0.1",
        f"- {{id: [c], url: '{URL}'}}",
        "- {}",
    )
    assert problems[:5] == [(1, "camera"), (3, "url"), (4, "fps"), (5, "password***"), (6, "")]
    assert problems[5:] == [(7, "id"), (8, "id"), (8, "url")]


def test_a_column_may_not_be_there_twice(planned):
    assert planned("csv", "id,fps,FPS", "gate,1,2")[1] == [(1, "fps")]


def test_a_read_only_camera_may_be_listed_but_not_changed(planned):
    assert planned("csv", "id,fps", "gate,2", read_only=True)[1] == []
    assert planned("csv", "id,fps", "gate,3", read_only=True)[1] == [(2, "id")]


def test_only_new_cameras_count_against_the_limit(planned):
    lines = "id,url", f"gate,{URL}", f"a,{URL}", f"b,{URL}", f"c,{URL}"
    assert planned("csv", *lines, max_cameras=4)[1] == []
    assert planned("csv", *lines, max_cameras=2)[1] == [(4, "")]


@pytest.mark.parametrize(
    "file",
    [
        ("csv", "id,privacy,masks,tls_verify,reid,lines", "gate,,,,,"),
        ("csv", "id,privacy,masks,tls_verify,reid,lines", "gate, , ,"),
        ("yaml", "cameras:", "- {id: gate, privacy: , masks: , tls_verify: , reid: '', lines: ~}"),
    ],
)
def test_an_empty_cell_weakens_no_protection_and_deletes_no_list(planned, file):
    for camera in (GUARDED, GUARDED.model_copy(update={"tls_verify": True})):
        (step,), problems = planned(*file, held=[camera])
        assert (step.changed, problems) == ([], [])


def test_they_are_given_up_on_request(planned):
    (step,), _ = planned("csv", "id,privacy,masks", "gate,off,[]", held=[GUARDED])
    assert (step.after.privacy, step.after.masks) == ("off", [])


def test_an_import_turns_shapes_and_hides_none(planned):
    (step,), _ = planned("csv", "id,rotate", "gate,90", held=[GUARDED])
    assert step.after.lines[0].points == ((0.4, 0.2), (0.4, 0.4))
    assert planned("csv", "id,crop", 'gate,"[0.5,0,1,1]"', held=[GUARDED])[1] == [(2, "lines.0")]


def test_areas_are_checked_against_the_cameras_as_the_import_leaves_them(planned):
    steps, problems = planned(
        "yaml",
        "areas:",
        "- {id: hall, zones: [{camera: new}]}",
        "- {id: back, doors: [{camera: gate, line: door}]}",
        "- {id: hall, zones: [{camera: nowhere}]}",
        "- {id: shop, reset_at: 4.00, doors: }",
        "cameras:",
        f"- {{id: new, url: '{URL}'}}",
        "- {id: gate, lines: []}",
        held=[GUARDED, SHOP],
    )
    assert problems == [(3, "doors.0.line"), (4, "id"), (4, "zones.0.camera")]
    assert (steps[0].name, steps[-1].name, steps[-1].changed) == ("new", "area shop", ["reset_at"])


def test_an_area_is_not_blamed_for_its_cameras_error(planned):
    lines = "areas: [{id: a, zones: [{camera: b}]}]", "cameras: [{id: b}]"
    assert planned("yaml", *lines)[1] == [(2, "url")]


def test_a_cell_that_its_rows_kind_has_no_use_for_is_an_error(planned):
    lines = "id,Kind,fps,reset_at", "shop,Area,2,", "gate,,,04:00", "a,room", "gate2,area"
    problems = planned("csv", *lines, held=[GUARDED, SHOP])[1]
    assert problems == [(2, "fps"), (3, "reset_at"), (4, "kind"), (5, "")]
    lines = "id,kind,name", "shop,area,Shop"
    assert planned("csv", *lines, held=[SHOP], read_only=True)[1] == [(2, "id")]
