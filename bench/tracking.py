"""Scores the tracking stage beside Norfair and ByteTrack, on the product's own heads at 5 FPS.

python -m bench.tracking SETS DATA [--tune TRIALS]

With --tune it searches each tracker's settings on the training sequences, and headcount's also on
made-up doors. It then reads no test data.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench import doors, made_up_doors, tracks
from bench.contenders import ByteTrack, Headcount, Norfair
from headcount.inference.loading import load_model
from scripts.training_set.doorways import real_cloths

MOT20_HALVES = range(215), range(215, 430)
# MOT16-11 is left out, as its camera moves.
TRAINING = ("MOT16-09", "KITTI-17", "TUD-Campus")
# The detector knows these sequences. At the smaller size it errs more, as it does on a new site.
TUNING_SIDES = (1280, 896, 640)
SWITCH_COST = 2
FALSE_COST = 2
DRAWN_DOORS = 24
HASTENED = {"MOT16-09": 4, "KITTI-17": 3, "TUD-Campus": 2, "MOT20-01": 3}


def scores(contender, clips, settings):
    return [clip.score(contender(clip.scenes, **settings)) for clip in clips]


def at_doors(contender, clips, settings):
    """Like F1, but real doors have more to be mistaken for people than made-up ones."""
    if not clips:
        return 0
    score = doors.together(
        [each.score(contender.tracked(each.scenes, **settings)) for each in clips]
    )
    right = 2 * len(score.right)
    return right / (right + FALSE_COST * len(score.false) + len(score.missed))


def tune(contender, clips, trials, door_clips=()):
    """Climb from the present settings, changing one or two at a time."""

    def quality(settings):
        figures = tracks.combined(scores(contender, clips, settings))
        switches = figures["IDSW"] / (figures["IDTP"] + figures["IDFN"])
        return figures["IDF1"] - SWITCH_COST * switches + at_doors(contender, door_clips, settings)

    rng, space, best = np.random.default_rng(0), contender.space, contender.settings
    tried = {str(best): quality(best)}
    while len(tried) < trials:
        names = rng.choice(list(space), rng.choice((1, 1, 1, 2, 3)), replace=False).tolist()
        settings = best | {name: space[name][rng.integers(len(space[name]))] for name in names}
        if str(settings) not in tried:
            tried[str(settings)] = quality(settings)
            best = settings if tried[str(settings)] > tried[str(best)] else best
    return best


def remembering(model):
    """Most trials embed the same patches."""
    known = {}

    def embed(patches):
        keys = [hash(patch.tobytes()) for patch in patches]
        for key, patch in zip(keys, patches, strict=True):
            if key not in known:
                known[key] = model.embed(patch[None])[0]
        return np.stack([known[key] for key in keys])

    return replace(model, embed=embed)


def report(name, contender, clips, settings):
    started_s = time.perf_counter()
    ids = [contender(clip.scenes, **settings) for clip in clips]
    ms = 1000 * (time.perf_counter() - started_s) / sum(map(len, ids))
    results = [clip.score(each) for clip, each in zip(clips, ids, strict=True)]
    parts = [*((c.name, [each]) for c, each in zip(clips, results, strict=True)), ("all", results)]
    print(f"{name}, {ms:.1f} ms a frame")
    for part, scored in parts:
        figures = "IDF1 {IDF1:.3f}, MOTA {MOTA:.3f}, {IDSW} switches".format(
            **tracks.combined(scored)
        )
        print(f"  {part}: {figures}", flush=True)


def training_clips(sets, model):
    clips = []
    for side in TUNING_SIDES:
        clips += [tracks.of_sequence(sequence(sets, n), model, max_side=side) for n in TRAINING]
        clips.append(tracks.of_sequence(sequence(sets, "MOT20-01"), model, MOT20_HALVES[0], side))
    return clips


def sequence(sets, name):
    return (
        sets / ("EDB/workloads" if name == "MOT20-01" else "HSE.DeepLearning/data/sequences") / name
    )


def training_doors(sets, model):
    rng, cloths = np.random.default_rng(1), real_cloths(sets)
    made = [made_up_doors.drawn(sets, cloths, rng) for _ in range(DRAWN_DOORS)]
    for name, count in HASTENED.items():
        numbers = MOT20_HALVES[0] if name == "MOT20-01" else range(10**6)
        made += [made_up_doors.hastened(sequence(sets, name), numbers, rng) for _ in range(count)]
    return [
        made_up_doors.DoorClip(made_up_doors.detected(pictures, model), line, true)
        for pictures, line, true in made
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="has the public copies, by repository name")
    parser.add_argument("data", type=Path, help="has tracks")
    parser.add_argument("--tune", type=int, metavar="TRIALS")
    options, model = parser.parse_args(), load_model(device="cpu")
    others = {"Norfair": Norfair(), "ByteTrack": ByteTrack()}

    if options.tune:
        clips = training_clips(options.sets, model)
        ours = Headcount(remembering(model.reid))
        for name, contender in ({"headcount": ours} | others).items():
            door_clips = training_doors(options.sets, model) if contender is ours else ()
            settings = tune(contender, clips, options.tune, door_clips)
            report(f"{name} {settings}", contender, clips, settings)
        return
    clips = [tracks.of_video(each, model) for each in sorted(options.data.glob("tracks/*.mp4"))]
    clips.append(tracks.of_sequence(sequence(options.sets, "MOT20-01"), model, MOT20_HALVES[1]))
    ours = {
        "motion only": Headcount(),
        "plus re-ID": Headcount(model.reid),
        "plus ACSiam": Headcount(model.reid, model.acsiam),
    }
    for name, contender in (ours | others).items():
        report(name, contender, clips, contender.settings)


if __name__ == "__main__":
    main()
