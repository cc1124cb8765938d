import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount import HeadcountError
from headcount_models.data.label_files import READERS, read_label_file
from headcount_models.data.layouts import read_pictures


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_label_file(folder / name)


def points(frames):
    return {ref.name or ref.number: labels.xy.tolist() for ref, labels in frames.items()}


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n0,10.5,20\n0,30,40\n7,,\n",
        "0,10.5,20\n0,30,40\n7,,",
        "\ufeffFrame;X;Y\r\n0;10,5;20\r\n0;30;40\r\n;;\r\n7;;\r\n",
        "0;10,5;20\n0;30;40\n7;;",
        'Gate camera, Monday\n\n"frame","x","y"\n"0","10,5","20"\n\n0.0, 30, 40\n7\n',
        "sep=|\nY (px)|note|X (px)|FRAME|\n20|a|10.5|0|\n40||30|0|\nNA||NA|7|\n",
        "frame\tx\ty\r0\t10.5\t20\r# checked\rframe\tx\ty\r0\t30\t40\r7\t\t\r",
        "frame   x     y\n0       10.5  20\n0       30    40\n7\n",
        "camera,frame,source_frame,x,y\na.mp4,5,0,10.5,20\na.mp4,5,0,30,40\na.mp4,6,7,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert points(read(tmp_path, "Heads.CSV", text)) == {0: [[10.5, 20], [30, 40]], 7: []}


@given(st.lists(st.tuples(st.integers(0, 50), *[st.floats(0, 5000)] * 2), min_size=1), st.data())
def test_any_table_round_trips(tmp_path_factory, rows, data):
    separator = data.draw(st.sampled_from(",;\t"))
    text = "\n".join(separator.join(map(str, row)) for row in [("frame", "x", "y"), *rows])
    expected = {frame: [[x, y] for f, x, y in rows if f == frame] for frame, _, _ in rows}
    assert points(read(tmp_path_factory.mktemp("table"), "a.csv", text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1,1,5.5,10,20,50,1,1,1\n3,1,7,10,20,50,1,1,1\n",
        "1;1;5,5;10,0;20,0;50,0;1,0;1;1,0\r\n;;;;;;;;\r\n3;1;7;10;20;50;1;1;1\r\n",
        "1\t1\t5.5\t10\t20\t50\t1\t1\t1\n3\t1\t7\t10\t20\t50\t1\t1\t1",
        '"1","1","5.5","10","20","50","1","1","1",\n3,1,7,10,20,50,1,1,1,\n',
    ],
)
def test_body_boxes_read_the_same_however_they_were_saved(tmp_path, text):
    assert points(read(tmp_path, "gt.txt", text)) == {0: [[15.5, 14]], 2: [[17, 14]]}


CVAT_IMAGES = """<annotations><version>1.1</version>
<image id="0" name="day/a.jpg">
  <points label="Head" points="1,2;3,4"/>
  <box label="head" xtl="10" ytl="10" xbr="14" ybr="19"/>
  <ellipse label="head" cx="50" cy="60" rx="4" ry="4"/>
  <box label="car" xtl="0" ytl="0" xbr="5" ybr="5"/>
  <polygon label="ignore" points="70,70;90,75;80,99"/>
</image>
<image id="1" name="b.jpg"/>
</annotations>"""


def test_cvat_for_images(tmp_path):
    first, second = read(tmp_path, "a.xml", CVAT_IMAGES).values()
    assert first.xy.tolist() == [[1, 2], [3, 4], [12, 14.5], [50, 60]]
    assert first.size == pytest.approx([np.nan, np.nan, 6, 8], nan_ok=True)
    assert first.ignore.tolist() == [[70, 70, 90, 99]]
    assert not len(second.xy)


def test_cvat_for_video_has_only_the_frames_that_were_worked_on(tmp_path):
    tracks = """<annotations><track label="person">
      <points frame="3" outside="0" points="1,2"/><points frame="4" outside="1" points="1,2"/>
    </track></annotations>"""
    assert points(read(tmp_path, "a.xml", tracks)) == {3: [[1, 2]]}
    images = """<annotations><image id="0" name="frame_000000"/>
      <image id="1" name="frame_000001"><tag label="empty"/></image></annotations>"""
    assert points(read(tmp_path, "a.xml", images)) == {"frame_000001": []}


def task(image, *values, **annotation):
    results = [
        {"type": kind, "original_width": 200, "original_height": 100, "value": value}
        for kind, value in values
    ]
    return {"id": 7, "data": {"image": image}, "annotations": [{"result": results, **annotation}]}


def test_label_studio_is_in_percent_and_finds_its_uploads(tmp_path):
    point = "keypointlabels", {"x": 10, "y": 10, "keypointlabels": ["Head"]}
    box = (
        "rectanglelabels",
        {"x": 50, "y": 50, "width": 4, "height": 8, "rectanglelabels": ["head"]},
    )
    tasks = [
        task("/data/upload/3/0a1b2c3d-a.jpg", point, box),
        task("/data/local-files/?d=site/b%20c.png"),
        task("cancelled.jpg", point, was_cancelled=True),
        {"data": {"image": "untouched.jpg"}, "annotations": []},
    ]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    for name in ("a.jpg", "b c.png"):
        (tmp_path / name).touch()
    found = {each.path.name: each.labels.xy.tolist() for each in read_pictures(tmp_path, "test")}
    assert found == {"a.jpg": [[20, 10], [104, 54]], "b c.png": []}


def test_label_studio_passes_over_remarks_but_never_over_a_shape(tmp_path):
    (tmp_path / "a.jpg").touch()
    point, remark = ("keypoint", {"x": 10, "y": 10}), ("choices", {"choices": ["night"]})
    (tmp_path / "export.json").write_text(json.dumps([task("a.jpg", point, remark)]))
    assert read_pictures(tmp_path, "test")[0].labels.xy.tolist() == [[20, 10]]
    (tmp_path / "export.json").write_text(json.dumps([task("a.jpg", ("brushlabels", {}))]))
    with pytest.raises(HeadcountError, match="task 7: has a result of type 'brushlabels'"):
        read_pictures(tmp_path, "test")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "frame,x,y\n0,1,2\n\n1,one,2\n", "a.csv, line 4: expected a number, .*'one'"),
        ("a.csv", "frame,x,y\n0,1,5,2,5\n", "line 2: has more values"),
        ("a.csv", "frame,x,y\n0,1,\n", "line 2: has only one of x and y"),
        ("a.csv", "frame,x,y\n-1,1,2\n", "line 2: expected a whole number"),
        ("a.csv", "frame,x,y\n0,inf,2\n", "line 2: expected a number"),
        ("a.csv", "frame;x;y\n1.200;1;2\n", "line 2: the frame 1.200 is ambiguous"),
        ("a.csv", "frame;x;y\n1;1,234;2\n", "line 2: 1,234 is ambiguous"),
        ("a.csv", "time,left,top\n0,1,2\n", "no header with the columns frame, x and y"),
        ("a.csv", "frame,x,y\n".encode("utf-16"), "save it in that encoding"),
        ("a.csv", "frame,x,y\n", "lists no frames"),
        ("a.xml", CVAT_IMAGES.replace('"1,2;3,4"', '"1;2"'), "a.xml, line 3: expected points"),
        ("a.xml", CVAT_IMAGES.replace("cx=", "c="), "line 5: 'cx' is missing"),
        ("a.xml", CVAT_IMAGES.lower().replace("head", "dog"), "name the one for heads"),
        ("a.xml", CVAT_IMAGES[:-5], "line 10: not valid XML"),
        ("a.json", json.dumps([task("a.jpg", ("keypoint", {"x": 1}))]), "task 7: 'y' is missing"),
        ("a.json", '[{"image": "a.jpg"}]', "not JSON-MIN"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="nested"),
        ("a.txt", "1 1 5 5\n2 2 5 5 6\n", "line 2: expected two or five values"),
        ("a.txt", "1,1,5,5,9,9,1\n2,1,5,5\n", "line 2: expected frame"),
        ("a.xlsx", "", "not a label file"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(HeadcountError, match=message):
        read(tmp_path, name, content)


@given(st.sampled_from(sorted(READERS)), st.text('0123 ,;.\n"[]{}:<>/xyframe', max_size=40))
def test_any_text_gives_labels_or_a_clear_error(tmp_path_factory, suffix, text):
    folder = tmp_path_factory.mktemp("any")
    try:
        outcome = read(folder, f"a{suffix}", text)
    except HeadcountError as error:
        outcome = str(error).startswith(str(folder / f"a{suffix}"))
    assert outcome


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["clip.MP4", "preview.jpg"], "clip.MP4"),
        (["other.mp4", "heads.mkv"], "heads.mkv"),
        (["frames/10.jpg", "frames/9.jpg"], "10.jpg"),
        (["other.mp4", "heads/1.png", "heads/2.png"], "2.png"),
        (["a.mp4", "b.mp4"], "could be about a.mp4 or b.mp4"),
        (["1.jpg"], "has 1 pictures, which count from 0"),
        ([], "found no video or pictures"),
    ],
)
def test_numbered_frames_find_their_source(tmp_path, files, expected):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "heads.csv").write_text("frame,x,y\n1,5,5\n")
    try:
        outcome = read_pictures(tmp_path / "heads.csv", "test")[0].path.name
    except HeadcountError as error:
        outcome = str(error)
    assert expected in outcome
    assert (outcome == expected) == (" " not in expected)
