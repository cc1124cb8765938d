import pytest

from headcount.evaluation.staging import training_sets
from headcount.inference.loading import model_folder
from headcount_models.data.layouts import read_pictures
from headcount_models.folder import Manifest
from scripts.packed.pack import pack
from tests.rig import media
from tests.rig.installed import run_with_only

NEEDED = ["torch", "numpy", "scipy", "opencv-python-headless", "safetensors"]
ROOM_BYTES = 100_000


@pytest.fixture(scope="module")
def moved_pack(tmp_path_factory):
    root = tmp_path_factory.mktemp("packed")
    (root / "discs").mkdir()
    with training_sets([media.write_voc(root / "discs", media.discs(30))], None) as sets:
        pack(sets, [1], root / "pack", ROOM_BYTES)
    return (root / "pack").rename(root / "moved")


def test_a_pack_takes_about_the_room_that_it_is_given(moved_pack):
    pictures = read_pictures(moved_pack / "discs", "train")
    assert ROOM_BYTES <= sum(each.path.stat().st_size for each in pictures) < 1.4 * ROOM_BYTES
    assert {each.held_out for each in pictures} == {True, False}


@pytest.mark.parametrize(("flags", "preset"), [((), "compact"), (("--light",), "light")])
def test_it_trains_with_few_packages(moved_pack, tmp_path, flags, preset):
    folders = moved_pack, model_folder("default"), tmp_path / "out"
    run = run_with_only(NEEDED, "scripts.packed.train", *folders, "--steps=1", "--batch=2", *flags)
    assert run.returncode == 0, run.stderr
    assert Manifest.read(tmp_path / "out").config.preset == preset
