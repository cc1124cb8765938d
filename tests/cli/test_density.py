"""Counting by density, from training to results."""

import json
from dataclasses import replace

import av
import numpy as np

from headcount import analyze, offline
from headcount.inference.loading import model_folder
from headcount.ingest.frames import Decoded, Display
from headcount.ingest.recordings import Recording
from headcount.settings.camera import AnalysisSettings
from headcount_models.embedders import load_embedder
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.peaks import Peaks
from tests.rig import media

LEFT = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]


def test_macn_starts_on_gnanets_backbone(tmp_path, command):
    data, out = media.write_voc(tmp_path / "discs", media.discs(10)), tmp_path / "dots"
    flags = "--architecture", "macn", "--from", "gnanet-compact-3", "--steps", 1, "--batch", 2
    run = command("train", "--data", data, "--out", out, "--no-export", *flags)
    assert not run.failed, run.stderr
    taken = load_network(model_folder("default")).encoder.backbone
    assert load_embedder(out).backbone.conv1.weight.equal(taken.conv1.weight)


def test_macn_is_refined_exported_and_scored(tmp_path, command):
    data, out = media.write_voc(tmp_path / "discs", media.discs(10)), tmp_path / "dots"
    flags = "--from", "macn-compact-1", "--steps", 20, "--batch", 2, "--rate", 0.5
    run = command("train", "--data", data, "--out", out, "--validate-every", 20, *flags)
    assert f"--macn-model {out}" in run.stdout, run.stderr
    first, last = map(json.loads, (out / "validation.jsonl").read_text().splitlines())
    assert last["discs MAE"] < first["discs MAE"] / 2

    run = command("eval", data, "--counter", "density", "--macn-model", out)
    counted = [frame["predicted"] for frame in json.loads(run.stdout)["frames"]]
    results = analyze(data / "JPEGImages", still=True, counter="density", macn_model=out)
    assert [(each["counter"], each["count"]) for each in results] == [
        ("density", n) for n in counted
    ]


class Packed:
    """Finds four touching heads for each level of red in the picture."""

    def encode(self, picture):
        return 4 * int(picture[0, 0, 0])

    def locate(self, clip, size, threshold):
        xy = np.column_stack(np.divmod(np.arange(clip[1]), 16)) * 4.0
        return Peaks(xy, np.ones(len(xy)), np.full(len(xy), 5.0), np.zeros(len(xy)))


def results(model, heads, **settings):
    """The density is half a person in each cell, of which a picture has 512."""
    even = replace(model.macn, embed=lambda tiles: np.full((len(tiles), 32, 32), 0.5, np.float32))
    colours = (np.full((128, 256, 3), (n // 4, 200, 200), np.uint8) for n in heads)
    pictures = map(av.VideoFrame.from_ndarray, colours)
    frames = (Decoded(each, Display(512, 256), n / 5) for n, each in enumerate(pictures))
    recording, model = Recording("crush", None, frames), replace(model, backend=Packed(), macn=even)
    settings = AnalysisSettings(max_side=256, **settings)
    return [each.result for each in offline.run(recording, model, settings)]


def test_auto_turns_to_density_with_hysteresis_and_still_lists_the_heads(model):
    heads = [8, 400, 600, 400, 8, 400]
    run = results(model, heads, counter="auto")
    assert [each["counter"][0] for each in run] == list("ppddpp")
    assert [each["count"] for each in run] == [8, 400, 256, 256, 8, 400]
    assert [len(each["heads"]) for each in run] == heads


def test_zones_integrate_the_map_and_masks_cut_into_both_counters(model):
    mask = {"id": "top", "points": [(0, 0), (1, 0), (1, 0.25), (0, 0.25)]}
    (result,) = results(
        model, [16], counter="density", zones=[{"id": "left", "points": LEFT}], masks=[mask]
    )
    assert (result["count"], result["zones"]["left"]["count"], len(result["heads"])) == (192, 96, 8)
