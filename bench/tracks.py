"""Labelled sequences as the detector sees them at 5 FPS, and TrackEval's scores of ids on them."""

import contextlib
import io
import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headcount import offline
from headcount.detections import Detections
from headcount.inference.detector import Detector
from headcount.inference.jobs import infer
from headcount.ingest.frames import FrameShaper
from headcount.ingest.recordings import read_image
from headcount.ingest.sampling import Sampler
from headcount.settings.camera import SourceSettings
from headcount_models.data.motchallenge import is_walking, read_rows, read_tracks
from headcount_models.metrics.points import head_in_box

# It prints a line about a data set that it cannot read without further packages.
with contextlib.redirect_stdout(io.StringIO()):
    from trackeval.metrics import CLEAR, Identity

METRICS = [metric({"PRINT_CONFIG": False}) for metric in (CLEAR, Identity)]
NOBODY = np.zeros((0, 9))


class Scene(NamedTuple):
    found: Detections
    picture: np.ndarray
    pts_s: float
    low_score: float | None = None

    @property
    def heads(self):
        return self.found.heads


class Clip(NamedTuple):
    """For each kept frame its `Scene`, and its label rows in that scene's pixels."""

    name: str
    scenes: list
    labels: list

    def score(self, ids):
        return score([scene.heads.xy for scene in self.scenes], self.labels, ids)


def of_video(video, model):
    """The labels are beside it, with the suffix .txt."""
    settings, rows = SourceSettings(), read_rows(video.with_suffix(".txt"))
    sampler = Sampler(settings.fps)
    with offline.open_source(str(video), settings, None) as recording:
        kept = [each for each in recording.frames if sampler.keep(each.pts_s)]
        frames = [(each, each.pts_s, rows.get(each.source_frame + 1, NOBODY)) for each in kept]
    return _detected(video.stem, frames, model, settings)


def of_sequence(root, model, numbers=range(10**6), max_side=1280):
    rows = read_rows(root / "gt" / "gt.txt")
    paths = [path for path, _ in read_tracks(root) if int(path.stem) in numbers]
    frames = [
        (read_image(path), index / 5, rows.get(int(path.stem), NOBODY))
        for index, path in enumerate(paths)
    ]
    return _detected(root.name, frames, model, SourceSettings(max_side=max_side))


def _detected(name, frames, model, settings):
    timed = [replace(decoded, pts_s=pts_s) for decoded, pts_s, _ in frames]
    scale = FrameShaper(settings).shape(timed[0]).scale
    labels = [rows / [1, 1, *scale * 2, 1, 1, 1] for *_, rows in frames]
    return Clip(name, scenes_of(timed, model, settings), labels)


def scenes_of(frames, model, settings):
    """Give what the pipeline's tracker would get for these kept frames."""
    detector, scenes = Detector(model, settings), []
    for frame in itertools.chain(map(FrameShaper(settings).shape, frames), [None]):
        job = detector.prepare(frame)
        if seen := detector.finish(job, infer(model, job)):
            picture, pts_s = seen.frame.picture, seen.frame.source.pts_s
            scenes.append(Scene(seen.found, picture, pts_s, model.low_score))
    return scenes


def score(points, labels, ids):
    """Take each frame's heads, label rows and track or None of each head, for `combined`."""
    people, tracks, likeness = [], [], []
    for xy, rows, found in zip(points, labels, ids, strict=True):
        walking = is_walking(rows)
        allowed = head_in_box(xy, rows[:, 2:6]).toarray()
        # As in MOTChallenge, a find on someone who is not to be scored counts neither way.
        excused = allowed[:, ~walking].any(1) & ~allowed[:, walking].any(1)
        counted = np.array([each is not None for each in found], bool) & ~excused
        # Any allowed pair passes TrackEval's threshold of 0.5, and the nearer is preferred.
        heads = rows[:, 2:4] + rows[:, 4:6] * (0.5, 0.08)
        off = np.linalg.norm(xy[:, None] - heads, axis=2) / rows[:, 5]
        likeness.append((allowed * (0.5 + 0.5 / (1 + 5 * off)))[counted][:, walking].T)
        people.append(rows[walking, 1])
        tracks.append(np.array(found, object)[counted].astype(int))

    data = {"similarity_scores": likeness, "num_timesteps": len(ids)}
    for side, frames in (("gt", people), ("tracker", tracks)):
        distinct = np.unique(np.concatenate(frames))
        data[f"{side}_ids"] = [np.searchsorted(distinct, each) for each in frames]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(distinct), sum(map(len, frames))
    return [metric.eval_sequence(data) for metric in METRICS]


def combined(scores):
    """Give TrackEval's figures, such as IDF1, MOTA and IDSW, over all the clips scored."""
    figures = {}
    for metric, results in zip(METRICS, zip(*scores, strict=True), strict=True):
        figures |= metric.combine_sequences(dict(enumerate(results)))
    return figures
