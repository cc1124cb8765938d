"""Frames of real fixed cameras, which the teacher has labelled. They are model-labelled.

python -m scripts.training_set.cameras SOURCES [--teacher MODEL]

This labels those lines of cameras.jsonl that have no heads yet, so it can be stopped and repeated.
SOURCES/cameras holds each line's file, as OWNER/REPOSITORY/PATH.
"""

import argparse
import json
import zlib
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.spatial.distance import cdist

from headcount.inference.loading import load_model, model_folder
from headcount.inference.night import brightened_picture
from headcount_models.data.labels import LabelledPicture, Labels, read_rgb
from headcount_models.folder import replacing
from headcount_models.gnanet.config import CLIP_INTERVAL_S
from headcount_models.gnanet.counting import SURE_SCORE
from headcount_models.metrics.points import outside
from headcount_models.teacher.fusion import DOUBTFUL, labels_of
from scripts.training_set import sheets

LIST = Path(__file__).with_name("cameras.jsonl")
MAX_SIDE_PX = 960
HELD_OUT_EVERY = 7


def listed():
    return [json.loads(line) for line in LIST.read_text().splitlines()]


def is_held_out(camera):
    """Whole cameras are held out, as a model knows a camera from any one of its frames."""
    return zlib.crc32(camera.encode()) % HELD_OUT_EVERY == 0


def frames_of(sources, line):
    """Give the line's frame, and for a video the frames before and after it."""
    path = sources / "cameras" / line["repository"] / line["path"]
    if line["t"] is None:
        return [_reduced(read_rgb(path))]
    times_s, frames = [line["t"] + step * CLIP_INTERVAL_S for step in (-1, 0, 1)], []
    with av.open(path) as container:
        stream = container.streams.video[0]
        start_s = float((stream.start_time or 0) * stream.time_base)
        for number, frame in enumerate(container.decode(stream)):
            time_s = number / stream.guessed_rate if frame.time is None else frame.time - start_s
            while len(frames) < 3 and time_s >= times_s[len(frames)] - 0.001:
                frames.append(_reduced(frame.to_ndarray(format="rgb24")))
            if len(frames) == 3:
                return [frames[1], frames[0], frames[2]]
    return frames[1:2]


def _reduced(picture):
    factor = min(1, MAX_SIDE_PX / max(picture.shape))
    return cv2.resize(picture, None, None, factor, factor, cv2.INTER_AREA)


def labelled(job):
    """A camera's weight in training grows only with the root of its number of frames."""
    found, lines = [], [each for each in listed() if "heads" in each]
    frames = Counter(each["camera"] for each in lines)
    for number, line in enumerate(lines):
        path, *around = (
            sheets.saved(job.folder, f"{number}-{place}", frame)
            for place, frame in enumerate(frames_of(job.sources, line))
        )
        heads = np.array(line["heads"], float).reshape(-1, 5)
        ignore = np.reshape(line["ignore"], (-1, 4)).astype(float)
        labels = Labels(heads[:, :2], heads[:, 2], ignore, feet=heads[:, 3:])
        held_out = is_held_out(line["camera"])
        picture = LabelledPicture(path, labels, tuple(around) or None, held_out=held_out)
        repeats = round(2 * (max(frames.values()) / frames[line["camera"]]) ** 0.5)
        found += [picture] * (1 if held_out else repeats)
    return found


def _label(teacher, small, picture):
    """Where the small model is sure of a head on a body and the teacher is not, it is ignored."""
    picture = brightened_picture(picture)
    found, bodies = teacher.heads(picture)
    labels = labels_of(found, bodies)
    peaks = small.locate([small.encode(picture)] * 3, picture.shape[1::-1], SURE_SCORE)
    peaks = peaks.select(~outside(peaks.xy, bodies.boxes[bodies.score > DOUBTFUL]))
    peaks = peaks.select((cdist(peaks.xy, labels.xy) > 0.7 * labels.size).all(1))
    disputed = np.hstack([peaks.xy - peaks.size[:, None], peaks.xy + peaks.size[:, None]])
    heads = np.column_stack([labels.xy, labels.size, labels.feet]).round(1).tolist()
    return {
        "labels": "model-labelled",
        "heads": [[None if np.isnan(value) else value for value in head] for head in heads],
        "ignore": np.vstack([labels.ignore, disputed]).round().astype(int).tolist(),
    }


def main():
    from headcount_models.teacher.network import Teacher

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--teacher", default="teacher")
    options, lines = parser.parse_args(), listed()
    teacher, small = Teacher(model_folder(options.teacher)), load_model().backend
    for number, line in enumerate(lines, 1):
        if "heads" not in line:
            line |= _label(teacher, small, frames_of(options.sources, line)[0])
            with replacing(LIST) as draft:
                draft.write_text(
                    "".join(f"{json.dumps(each, separators=',:')}\n" for each in lines)
                )
            print(f"{number} of {len(lines)}: {line['camera']}, {len(line['heads'])}", flush=True)


if __name__ == "__main__":
    main()
