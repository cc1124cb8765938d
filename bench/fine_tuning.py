"""Teaches the service on 50 frames of a bus station that the model never saw, while it counts.

python -m bench.fine_tuning BEIJING_BRT

The set's training pictures play as a camera. The service picks its frames from them, and the set's
labels stand in for the user's clicks. That camera counts on beside the training.
"""

import argparse
import io
import json
import shutil
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.io import loadmat

from bench.command import run
from headcount.settings.camera import DEFAULT_FPS
from tests.rig.service import Service
from tests.rig.waiting import eventually

FRAMES = 50
ROUTE = "/v1/cameras/station/teaching"


def heads_of(picture):
    return loadmat(picture.parents[1] / "ground_truth" / f"{picture.stem}.mat")["loc"].reshape(
        -1, 2
    )


def as_a_users_labels(pictures, folder):
    """Copy Beijing-BRT's pictures to `folder`, with their heads in a CSV file."""
    folder.mkdir()
    rows = ["frame,x,y"]
    for picture in pictures:
        shutil.copy(picture, folder)
        rows += [f"{picture.name},{x},{y}" for x, y in heads_of(picture)] or [f"{picture.name},,"]
    (folder / "heads.csv").write_text("\n".join(rows))
    return folder


def small(data):
    grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_4)
    return cv2.resize(grey, (80, 45), interpolation=cv2.INTER_AREA).astype(np.int16)


def correct(service, pictures):
    """Find out which picture each picked frame is, and give it that one's labels."""
    known = np.stack([small(picture.read_bytes()) for picture in pictures])
    for frame in service.http.get(ROUTE).json()["frames"]:
        route = f"{ROUTE}/frames/{frame['number']}"
        gaps = abs(known - small(service.http.get(f"{route}/picture.jpg").content)).mean((1, 2))
        assert gaps.min() < 3, "a picked frame is none of the set's pictures"
        picture = pictures[gaps.argmin()]
        heads = (heads_of(picture) / cv2.imread(str(picture)).shape[1::-1]).clip(0, 1)
        service.http.put(route, json={"heads": heads.tolist()}).raise_for_status()


def watch(service, what, is_over):
    """Say how long it takes until the teaching `is_over`, and how the camera did meanwhile."""

    def counts():
        analysed = service.http.get("/v1/cameras/station/frames").json()["next"]
        dropped = service.metric("headcount_frames_dropped_total", reason="overload")
        return np.array([time.perf_counter(), analysed, dropped])

    before, stages = counts(), {}
    while not is_over(teaching := service.http.get(ROUTE).json()):
        if teaching["training"]:
            stages.setdefault(teaching["training"]["stage"], round(time.perf_counter() - before[0]))
        time.sleep(1)
    seconds, analysed, dropped = counts() - before
    print(f"{what}: {seconds:.0f} s", f"(stages began at {stages})" if stages else "")
    print(f"  the camera: {analysed / seconds:.2f} of {DEFAULT_FPS:g} FPS, {dropped:.0f} dropped")
    return teaching


def teach(service, pictures, minutes):
    """Give the taught model's record."""
    eventually(lambda: service.camera("station")["count"] is not None, 120)
    minutes = minutes or len(pictures) / DEFAULT_FPS / 60
    order = {"frames": FRAMES, "minutes": minutes}
    service.http.post(f"{ROUTE}/picking", json=order).raise_for_status()
    watch(service, "picking", lambda now: now["picking_s"] is None)
    correct(service, pictures)
    service.http.post(f"{ROUTE}/training").raise_for_status()
    ended = watch(service, "fine-tuning", lambda now: now["training"]["state"] != "running")
    assert ended["training"]["state"] == "done", f"{ended['training']}\n{service.log()}"
    return service.http.get("/v1/models").json()["items"][-1]["taught"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the Beijing-BRT set, with train and test")
    parser.add_argument("--minutes", type=float, help="of picking; by default one pass")
    parser.add_argument("--every", type=int, default=1, help="score only every nth test picture")
    parser.epilog = "Other flags go to `headcount serve`, such as --model and --teach-steps."
    options, flags = parser.parse_known_args()
    root = options.root.resolve()
    training, test = (sorted(root.glob(f"{part}/frame/*.jpg")) for part in ("train", "test"))

    with TemporaryDirectory() as name:
        scratch, camera = Path(name), {"id": "station", "url": str(root / "train" / "frame")}
        (scratch / "config.yaml").write_text(json.dumps({"cameras": [camera]}))
        with Service(scratch, "--config", "config.yaml", *flags) as service:
            taught = teach(service, training, options.minutes)
            archive = service.http.get(f"/v1/models/{taught['name']}/model.zip").content
        zipfile.ZipFile(io.BytesIO(archive)).extractall(scratch / "taught")
        print({key: taught[key] for key in ("steps", "trained_frames", "apart_frames")})
        print("on the frames kept apart:", taught["old"], taught["new"])

        others, errors = as_a_users_labels(test[:: options.every], scratch / "others"), []
        for name, model in (("before", taught["old"]["model"]), ("after", scratch / "taught")):
            figures = json.loads(run("eval", others, "--model", model))
            print(name, {key: figures[key] for key in ("pictures", "mae", "rmse", "f1")})
            errors.append(figures["mae"])
        print(f"MAE is cut by {1 - errors[1] / errors[0]:.0%}")


if __name__ == "__main__":
    main()
