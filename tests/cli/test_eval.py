import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.rig.service import headcount


def evaluate(*arguments):
    run = headcount("eval", *arguments)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize(("radius", "matched", "f1"), [(4, 25_235, 0.6465), (8, 32_608, 0.8354)])
def test_the_scorer_reproduces_published_figures(shared_data, radius, matched, f1):
    labels, predictions = (shared_data / "scorer" / f"B_{name}.txt" for name in ("gt", "pred_fidt"))
    figures = evaluate(labels, "--predictions", predictions, "--radius", radius)
    totals = [figures[key] for key in ("labelled", "predicted", "matched", "f1")]
    assert totals == [39_208, 38_858, matched, f1]


@pytest.mark.parametrize("suffix", ["csv", "xml", "jsonl"])
def test_a_model_scores_perfectly_on_what_analyze_wrote_with_it(tmp_path, sample_clip, suffix):
    video, labels = shutil.copy(sample_clip, tmp_path), tmp_path / f"labels.{suffix}"
    assert headcount("analyze", video, "--out", labels, "--max-side", 512).returncode == 0
    figures = evaluate(labels, "--max-side", 512, "--radius", 2)
    assert figures["pictures"] == 15
    assert figures["labelled"] >= 20
    # `analyze` keeps no frame after the last one, where `eval` finds a neighbour for it.
    assert all(f["labelled"] == f["predicted"] == f["matched"] for f in figures["frames"][:-1])


def test_pre_labels_have_what_cvat_reads_and_name_the_saved_frames(tmp_path, sample_clip):
    labels, frames = tmp_path / "labels.xml", tmp_path / "images"
    arguments = "analyze", sample_clip, "--fps", 0.5, "--out", labels, "--frames", frames
    assert headcount(*arguments).returncode == 0
    images = ElementTree.parse(labels).findall("image")
    assert [image.get("id") for image in images] == ["0", "50"]
    assert [image.get("name") for image in images] == sorted(p.name for p in frames.iterdir())
    assert {"label", "occluded", "points"} <= images[0][0].attrib.keys()
    assert evaluate(tmp_path)["f1"] > 0.8
    assert "new or empty folder" in headcount(*arguments).stderr


def test_the_report_draws_the_worst_frames_and_keeps_names_as_text(tmp_path, small_clip):
    shutil.copy(small_clip, tmp_path)
    labels, found = tmp_path / "<b>.csv", tmp_path / "found.csv"
    labels.write_text("frame,x,y\n0,10,10\n0,50,50\n1,10,10\n2,,\n")
    found.write_text("frame,x,y\n0,12,10\n0,90,90\n0,120,90\n1,10,10\n")
    out, report = tmp_path / "figures.json", tmp_path / "report.html"
    run = headcount("eval", labels, "--predictions", found, "--out", out, "--report", report)
    assert "lacks 1 of the labelled frames" in run.stderr
    figures = json.loads(out.read_text())
    assert [figures[key] for key in ("mae", "precision", "recall")] == [0.3333, 0.5, 0.6667]
    page = report.read_text()
    assert "frame 0: 1 matched, 1 missed, 2 false" in page
    assert page.count("data:image/jpeg") == 1
    assert "<b>" not in page
    assert "&lt;b&gt;.csv" in page


def test_body_boxes_are_scored_by_the_head_in_box_rule(tmp_path):
    (tmp_path / "gt.txt").write_text("1,1,10,100,20,100,1,-1,-1,-1\n1,2,90,100,20,100,0,-1,-1,-1\n")
    (tmp_path / "found.csv").write_text("frame,x,y\n0,28,125\n0,100,110\n")
    figures = evaluate(tmp_path / "gt.txt", "--predictions", tmp_path / "found.csv")
    assert [figures[key] for key in ("matching", "precision", "recall")] == ["head-in-box", 0.5, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "found no video or pictures beside it"),
        (["--predictions", "other.csv"], "has none of the labelled frames"),
        (["--predictions", "other.csv", "--out", "other.csv"], "would be overwritten"),
        (["--radius", "0"], "--radius: must be"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, flags, message):
    (tmp_path / "labels.csv").write_text("frame,x,y\n0,1,1\n")
    (tmp_path / "other.csv").write_text("frame,x,y\n5,1,1\n")
    run = headcount("eval", "labels.csv", *flags, cwd=tmp_path)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert message in run.stderr
