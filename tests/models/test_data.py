import io
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from headcount import HeadcountError
from headcount_models.data import built_set
from headcount_models.data.composites import mosaic, with_reflection, with_screen
from headcount_models.data.crops import Crop, random_crop
from headcount_models.data.labels import LabelledPicture, LabelledSet, Labels, read_rgb
from headcount_models.data.layouts import read_pictures
from headcount_models.data.warps import Warp
from tests.rig import media

GREY = np.full((40, 40, 3), 128, np.uint8)


def read_set(root):
    return LabelledSet.split(root.name, read_pictures(root, "train"))


def test_shanghaitech_as_published(shared_data):
    pictures = read_pictures(shared_data / "shanghaitech-b", "test")
    lines = (shared_data / "scorer" / "B_gt.txt").read_text().splitlines()
    # That file numbers the pictures in alphabetical order, and a few have one head more in it.
    names = sorted(f"IMG_{number}" for number in range(1, 317))
    counts = {name: int(line.split()[1]) for name, line in zip(names, lines, strict=True)}
    assert len(pictures) == 32
    assert all(counts[each.path.stem] - len(each.labels.xy) in (0, 1) for each in pictures)


def test_mall_leaves_its_test_frames_unread_and_validates_on_its_end(tmp_path):
    frames = np.empty((1, 900), object)
    frames[0] = [{"loc": np.array([[n, 2.0]])} for n in range(900)]
    savemat(tmp_path / "mall_gt.mat", {"frame": frames})
    (tmp_path / "frames").mkdir()
    for number in range(1, 901):
        (tmp_path / "frames" / f"seq_{number:06}.jpg").touch()
    mall = read_set(tmp_path)
    assert [each.labels.xy[0, 0] for each in mall.training] == list(range(720))
    assert [each.labels.xy[0, 0] for each in mall.validation] == list(range(720, 800, 2))
    assert [path.stem for path in mall.training[4].neighbours] == ["seq_000004", "seq_000006"]
    assert [each.labels.xy[0, 0] for each in read_pictures(tmp_path, "test")] == [*range(800, 900)]


def test_voc_drops_boxes_without_area_and_allows_empty_pictures(tmp_path):
    root = media.write_voc(tmp_path, [(GREY, [(2, 4, 6, 13), (5, 5, 5, 9)]), (GREY, [])])
    first, second = read_set(root).training
    assert (first.labels.xy.tolist(), first.labels.size.tolist()) == ([[4, 8.5]], [6])
    assert len(second.labels.xy) == 0


def test_a_set_without_heads_only_trains(tmp_path):
    empty = read_set(media.write_voc(tmp_path, [(GREY, [])] * 10))
    assert (len(empty.training), empty.validation) == (10, [])


def test_a_body_box_gives_a_head_unless_someone_stands_in_front(tmp_path):
    for folder in ("gt", "img1"):
        (tmp_path / folder).mkdir()
    for number in range(1, 6):
        (tmp_path / "img1" / f"{number:06}.jpg").touch()
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    rows = ["3,1,100,100,80,200,1,1,1", "3,2,120,120,40,100,1,1,0.5", "3,3,400,100,80,200,0,3,1"]
    (tmp_path / "gt" / "gt.txt").write_text("\n".join(rows))
    frame = read_set(tmp_path).training[2]
    assert frame.labels.xy.tolist() == [[140, 116]]
    assert len(frame.labels.ignore) == 1
    assert [path.stem for path in frame.neighbours] == ["000001", "000005"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda root: (root / "Annotations/000.xml").write_text("<a>\n<b"), r"000\.xml, line 2"),
        (lambda root: (root / "JPEGImages/000.jpg").unlink(), r"000\.jpg: .*does not exist"),
        (lambda root: (root / "Annotations/000.xml").unlink(), "holds no labelled pictures"),
        (lambda root: (root / "Annotations").rename(root / "x"), "not a labelled set"),
    ],
)
def test_a_bad_set_is_named(tmp_path, damage, message):
    damage(media.write_voc(tmp_path, [(GREY, [])]))
    with pytest.raises(HeadcountError, match=message):
        read_set(tmp_path)


def mat(**variables):
    file = io.BytesIO()
    savemat(file, variables)
    return file.getvalue()


def via(*boxes):
    keys = ("x", "y", "width", "height")
    regions = [{"shape_attributes": dict(zip(keys, box, strict=True))} for box in boxes]
    return json.dumps({"001.jpg123": {"regions": regions}})


# In each, the first test picture has a head at (10, 20), and the second has none.
LAYOUTS = {
    "qnrf": {
        "Test/img_0001_ann.mat": mat(annPoints=[[10, 20]]),
        "Test/img_0002_ann.mat": mat(annPoints=np.zeros((0, 2))),
        "Test/img_0001.jpg": "",
        "Test/img_0002.jpg": "",
    },
    "nwpu": {
        "jsons/3110.json": '{"points": [[10, 20]]}',
        "jsons/3111.json": '{"points": []}',
        "val.txt": "3110 1 1\n3111 0 0\n",
        "images_part4/3110.jpg": "",
        "images_part4/3111.jpg": "",
    },
    "jhu": {
        "test/gt/0001.txt": "10 20 6 7 1 0\n",
        "test/gt/0002.txt": "",
        "test/images/0001.jpg": "",
        "test/images/0002.jpg": "",
    },
    "fdst": {
        "test_data/4/001.json": via((7, 16, 6, 8)),
        "test_data/4/002.json": via(),
        "test_data/4/001.jpg": "",
        "test_data/4/002.jpg": "",
    },
    "vscrowd": {
        "annotations/test_001.txt": "0001 68 1 2 30 40 10 20 \n0002\n",
        "annotations/train_001.txt": "not read",
        "videos/test_001/000001.jpg": "",
        "videos/test_001/000002.jpg": "",
    },
    "sensecrowd": {
        "label_list_all/test_001.txt": "a.jpg 64 48 1 2 30 40 10 20 68\nb.jpg 64 48\n",
        "video_ori/test_001/a.jpg": "",
        "video_ori/test_001/b.jpg": "",
    },
}


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_published_layout(tmp_path, layout):
    pictures = read_pictures(lay_out(tmp_path, LAYOUTS[layout]), "test")
    assert [each.labels.xy.tolist() for each in pictures] == [[[10, 20]], []]
    assert bool(pictures[0].neighbours) == (layout in ("fdst", "vscrowd", "sensecrowd"))


@pytest.mark.parametrize(
    ("layout", "content", "message"),
    [
        ("qnrf", mat(other=[1]), "_ann.mat: 'annPoints' is missing"),
        ("qnrf", "words", "_ann.mat: "),
        ("nwpu", '{"points":\n [[10, ]]}', "3110.json, line 2: not valid JSON"),
        ("jhu", "1 2 3 4 1 0\n\n1 2\n", "0001.txt, line 3: expected the six"),
        ("fdst", via((1, 2, "wide", 4)), "001.json: expected a number, and found 'wide'"),
        ("vscrowd", "0001\n0002 68 1 2 30\n", "test_001.txt, line 2: expected 7 values"),
    ],
)
def test_a_bad_file_of_a_published_set_is_named(tmp_path, layout, content, message):
    files = LAYOUTS[layout] | {next(iter(LAYOUTS[layout])): content}
    with pytest.raises(HeadcountError, match=message):
        read_pictures(lay_out(tmp_path, files), "test")


@pytest.fixture(scope="module")
def dot(tmp_path_factory):
    picture = np.zeros((400, 600, 3), np.uint8)
    cv2.circle(picture, (333, 177), 14, (255, 255, 255), -1)
    path = media.write_image(tmp_path_factory.mktemp("dot") / "dot.jpg", picture)
    return LabelledPicture(path, Labels(np.array([(333.5, 177.5)]), np.array([29.0])))


@given(st.integers(0, 10_000))
def test_a_label_follows_its_head_into_any_crop(dot, seed):
    crop = random_crop(dot, 256, np.random.default_rng(seed), still=True)
    (xy,), (size,) = crop.labels.xy, crop.labels.size
    if size < xy.min() and xy.max() < 256 - size:
        rows, columns = np.indices((256, 256)) + 0.5
        near = np.hypot(columns - xy[0], rows - xy[1]) < size
        grey = crop.centre.mean(2)
        bright = near & (grey > (grey[near].max() + grey[near].min()) / 2)
        assert (columns[bright].mean(), rows[bright].mean()) == pytest.approx(tuple(xy), abs=0.6)
        assert 2 * np.sqrt(bright.sum() / np.pi) == pytest.approx(size, rel=0.15)


@given(st.integers(0, 10_000))
def test_each_head_of_a_mosaic_is_labelled_in_its_own_tile(dot, seed):
    crop = mosaic([dot] * 4, 256, np.random.default_rng(seed), harsh=False)
    tiles, grey = crop.labels.xy // 128, crop.centre.mean(2)
    assert len(np.unique(tiles, axis=0)) == len(tiles)
    for (x, y), (left, top) in zip(crop.labels.xy, 128 * tiles.astype(int), strict=True):
        assert grey[int(y), int(x)] > grey[top : top + 128, left : left + 128].min() + 20


def test_a_reflection_is_faint_and_no_head_and_a_bare_floor_shows_it_upside_down():
    scene, reflected = np.zeros((2, 64, 64, 3), np.uint8)
    scene[31:33, 31:33], reflected[:8], kinds = 255, 200, set()
    for rng in map(np.random.default_rng, range(20)):
        crop = with_reflection(Crop(scene, Labels.of_points([32, 32]), None), reflected, rng)
        head_shows = crop.centre[32, 32, 0] > 100
        assert len(crop.labels.xy) == head_shows
        assert 20 <= crop.centre[0 if head_shows else -1, 0, 0] <= 72
        kinds.add(head_shows)
    assert kinds == {True, False}


@given(st.integers(0, 10_000))
def test_a_screen_takes_the_labels_of_just_the_heads_that_it_hides(seed):
    rng, room = np.random.default_rng(seed), np.full((256, 256, 3), 128, np.uint8)
    xy = rng.integers(256, size=(60, 2))
    crop = with_screen(Crop(room, Labels.of_points(xy), None), np.full_like(room, 255), rng)
    kept, levels = (xy[:, None] == crop.labels.xy).all(2).any(1), crop.centre[*xy.T[::-1], 0]
    assert crop.centre.min() < 60
    assert not kept[levels == 255].any()
    assert kept[levels == 128].all()
    assert (room == 128).all()


@given(st.integers(0, 10_000))
def test_a_label_follows_its_head_through_any_angle_and_lens(dot, seed):
    rng = np.random.default_rng(seed)
    warp = Warp.random(1.0, dot.labels.xy[0] + rng.uniform(-60, 60, 2), 256, rng, wild=True)
    labels = warp.labels(dot.labels, np.array([600.0, 400.0]))
    rows, columns = np.nonzero(warp.picture(read_rgb(dot.path), 1)[..., 0] > 128)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(tuple(labels.xy[0]), abs=0.8)
    assert 2 * np.sqrt(len(rows) / np.pi) == pytest.approx(labels.size[0], rel=0.1)


def test_a_built_set_keeps_feet_and_what_is_held_out(dot, tmp_path):
    feet = np.array([(330.0, 390.0)])
    standing = Labels(dot.labels.xy, dot.labels.size, feet=feet)
    pictures = [
        LabelledPicture(dot.path, standing),
        LabelledPicture(dot.path, dot.labels, held_out=True),
    ]
    built_set.write(tmp_path, pictures)
    built = read_set(tmp_path)
    assert [each.labels.feet.tolist() for each in built.training] == [feet.tolist()]
    assert [np.isnan(each.labels.feet).all() for each in built.validation] == [True]


def test_a_built_set_of_version_1_is_read_and_a_later_one_is_refused(dot, tmp_path):
    heads = [[30.0, 40.0, 12.0, np.nan, np.nan]]
    entry = {"frames": [str(dot.path)], "heads": heads, "held_out": False, "ignore": []}
    stored = {"format": 1, "pictures": [entry | {"approximate": False, "bodies": None}]}
    (tmp_path / built_set.INDEX).write_text(json.dumps(stored))
    (picture,) = read_pictures(tmp_path, "train")
    assert (picture.path, picture.labels.xy.tolist()) == (dot.path, [[30, 40]])
    (tmp_path / built_set.INDEX).write_text(json.dumps(stored | {"format": 3}))
    with pytest.raises(HeadcountError, match="later release"):
        read_pictures(tmp_path, "train")
