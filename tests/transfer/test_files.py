import csv
import json
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount import HeadcountError
from headcount.settings.area import AreaSettings
from headcount.settings.camera import NetworkCamera
from headcount.settings.server import ServerSettings
from headcount.transfer.files import MAX_MB, read_cameras, write_cameras
from headcount.transfer.plan import Held, Limits, plan

URL = "rtsp://127.0.0.1:9/stream"
SQUARE = [[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]]
AWKWARD = [
    "0123",
    "'=1",
    "''",
    "null",
    "~",
    "<<",
    "TRUE",
    " a ",
    '"',
    '\'"a"',
    "#1",
    "a\r\nb",
    "id",
]

texts = st.none() | st.sampled_from(AWKWARD) | st.text("'\"=+,;\t 1a\x85") | st.text(max_size=20)
ids = st.from_regex(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,8}", fullmatch=True)
zones = st.fixed_dictionaries({"id": ids, "name": texts, "points": st.just(SQUARE)})
cameras = st.builds(
    NetworkCamera,
    id=ids,
    url=st.sampled_from(
        ["http://u:p%40@127.0.0.1/a,b;c", "https://127.0.0.1/v?token=x", "rtmp://127.0.0.1/a/b@c"]
    ),
    name=texts,
    username=texts,
    password=texts,
    fps=st.floats(0, 60),
    max_side=st.integers(64, 4096),
    threshold=st.none() | st.floats(0.05, 0.99),
    frozen_after_s=st.floats(0, 86_400),
    moved_after_s=st.floats(0, 86_400),
    rotate=st.sampled_from([0, 90, 180, 270]),
    aspect=st.sampled_from([None, "16:9", "2.35:1"]),
    crop=st.none() | st.just((0, 0.25, 1 / 3, 1)),
    zones=st.lists(zones, max_size=2, unique_by=lambda zone: zone["id"]),
    floor=st.none() | st.just({"points": SQUARE, "distances_m": [2, 3, 2, 3]}),
    alerts=st.sampled_from([[], [{"id": "full", "above": 1e-7}]]),
    privacy=st.sampled_from(["off", "blur"]),
    carry=st.booleans(),
    group=st.none() | ids,
)


def imported(path, held=()):
    held = [Held(each, False) for each in held]
    steps, problems = plan(read_cameras(path), held, Limits())
    assert not problems
    return [step.after.model_dump() for step in steps]


@pytest.mark.parametrize("suffix", ["csv", "yaml"])
@given(listed=st.lists(cameras, min_size=1, max_size=3, unique_by=lambda camera: camera.id))
def test_export_then_import_gives_equal_cameras(tmp_path_factory, suffix, listed):
    path, expected = (
        tmp_path_factory.getbasetemp() / f"c.{suffix}",
        [c.model_dump() for c in listed],
    )
    write_cameras(path, listed, with_secrets=True)
    assert imported(path) == expected

    drift = {"name": "other", "fps": 1, "threshold": 0.5, "crop": (0, 0, 1, 1), "group": "other"}
    write_cameras(path, listed, with_secrets=False)
    assert imported(path, [camera.model_copy(update=drift) for camera in listed]) == expected


@pytest.mark.parametrize("suffix", ["csv", "yaml"])
def test_secrets_are_written_only_on_request_and_then_for_the_owner(tmp_path, suffix):
    path, url = tmp_path / f"c.{suffix}", "rtsp://u:hunter1@127.0.0.1/live?key=hunter2"
    listed = [NetworkCamera(id="a", url=url, password="hunter3")]
    write_cameras(path, listed, with_secrets=False)
    assert "hunter" not in path.read_text()
    path.chmod(0o644)
    write_cameras(path, listed, with_secrets=True)
    assert path.read_text().count("hunter") == 3
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_exported_yaml_is_a_config_file(tmp_path):
    camera = NetworkCamera(id="007", url=URL, password="0123")
    write_cameras(tmp_path / "c.yml", [camera], with_secrets=True)
    assert ServerSettings.load(tmp_path / "c.yml").cameras[0].model_dump() == camera.model_dump()


@pytest.mark.parametrize("suffix", ["csv", "yaml"])
@given(name=texts)
def test_areas_travel_with_their_cameras(tmp_path_factory, suffix, name):
    shapes = {
        "zones": [{"id": "z", "points": SQUARE}],
        "lines": [{"id": "l", "points": SQUARE[:2]}],
    }
    listed = [
        NetworkCamera(id="shop", url=URL, **shapes),
        AreaSettings(id="shop", name=name, zones=[{"camera": "shop", "zone": "z"}]),
        AreaSettings(
            id="007",
            doors=[{"camera": "shop", "line": "l", "reverse": True}],
            reset_at="04:00",
            timezone="Europe/Berlin",
            alerts=[{"id": "full", "above": 80, "hours": "09:00-17:00"}],
        ),
    ]
    path = tmp_path_factory.getbasetemp() / f"areas.{suffix}"
    write_cameras(path, listed, with_secrets=False)
    assert imported(path) == [each.model_dump() for each in listed]


@pytest.mark.parametrize("text", ["=1+1", "+49", "-x", "@a", "007", "1e5", "true", "Mar 3", "\t=1"])
def test_text_stays_text_in_a_spreadsheet(tmp_path, text):
    path = tmp_path / "c.csv"
    write_cameras(path, [NetworkCamera(id="a", url=URL, name=text)], with_secrets=False)
    (row,) = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert (row["id"], row["name"][0]) == ("a", "'")


@pytest.mark.parametrize(
    "text",
    [
        "id,url,max_side,fps,tls_verify,transport\na,{},640,2.5,true,udp\n",
        "\ufeffID;URL;Max Side (px);FPS;TLS verify;Transport\r\na;{};640;2,5;TRUE;UDP\r\n",
        "id\turl\tmax-side\tfps\ttls_verify\ttransport\t\na\t{}\t640.0\t2,5\tyes\tudp\t",
        'By, id\n,,\nid, url, maxSide, fps, tls_verify, transport\n\na, {}, 640,"2,5",1,udp',
        "sep=;\nid;url;max_side;fps;tls_verify;transport;name\n# b\na;{};640;2.5;Y;udp\n;;;\n",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "c.CSV").write_bytes(text.format(URL).encode())
    camera = NetworkCamera(id="a", url=URL, max_side=640, fps=2.5, tls_verify=True, transport="udp")
    assert imported(tmp_path / "c.CSV") == [camera.model_dump()]


def test_typed_text_is_taken_as_it_is(tmp_path):
    (tmp_path / "c.csv").write_text(f"name,id,url,password\n#1 gate,a,{URL},'tis\n")
    (camera,) = imported(tmp_path / "c.csv")
    assert (camera["name"], camera["password"]) == ("#1 gate", "'tis")


def test_a_cell_may_hold_the_most_outlines_that_a_camera_can_have(tmp_path):
    arc = [[x / 101, (x / 101) ** 2] for x in range(100)]
    camera = NetworkCamera(
        id="a", url=URL, zones=[{"id": f"z{n}", "points": arc} for n in range(64)]
    )
    write_cameras(tmp_path / "c.csv", [camera], with_secrets=False)
    assert imported(tmp_path / "c.csv") == [camera.model_dump()]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.xlsx", b"", "must end in .csv"),
        ("c.csv", b"", "no header with the column id"),
        ("c.csv", b"a,rtsp://u:hunter@127.0.0.1/\n", "no header with the column id"),
        ("c.csv", "id,name\na,Tür".encode("cp1252"), "UTF-8"),
        ("c.csv", "id,name\na,b".encode("utf-16"), "UTF-8"),
        ("c.csv", b'id,password\na,"hunter\nb,x\n', "line 2 has a stray or unclosed quote"),
        ("c.yaml", b"- id: a", "a list under `cameras:`"),
        ("c.yaml", b"version: 2\ncameras: []", "version: 1"),
        ("c.yaml", b"cameras:\n- password: @hunter", "line 2: not valid YAML"),
        ("c.yaml", b"cameras:\n- password: !!int hunter", "not valid YAML"),
        ("c.yaml", b"cameras:\n- id: a\n  ID: b", "line 3: this key is given twice"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HeadcountError, match=cause) as raised:
        read_cameras(tmp_path / name)
    assert "hunter" not in str(raised.value)


def test_the_limit_is_over_a_config_files_and_is_enforced(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text(f"cameras: [{json.dumps({'id': 'a', 'url': URL})}]\n#{'.' * 2**20}")
    assert len(imported(path)) == 1
    with path.open("ab") as file:
        file.truncate((MAX_MB << 20) + 1)
    with pytest.raises(HeadcountError, match="at most 32 MB"):
        read_cameras(path)
