"""Teaching on painted scenes: a teacher that also sees dim squares, and a training that is told."""

import cv2
import numpy as np

from headcount.jobs.runner import Jobs
from headcount.store.taught import FrameScore, Outcome
from headcount.teaching import labelling
from headcount.teaching.messages import Labelling, Report
from headcount.teaching.picking import picking
from headcount_models.gnanet.config import USUAL_FOOT
from headcount_models.gnanet.peaks import Peaks
from headcount_models.teacher.fusion import Bodies
from tests.rig.painted import scene
from tests.rig.taught import renamed
from tests.rig.waiting import eventually

CAMERA = {"reid": False, "frozen_after_s": 0, "moved_after_s": 0, "economy": False}
ROUTE = "/v1/cameras/gate/teaching"


def pair(step, *, night=False):
    """Two people walk across. `square_finder` misses the lower one, who is red."""
    picture = scene((20 + 12 * step, 60))
    picture[172:188, 12 + 12 * step : 28 + 12 * step] = 255, 100, 100
    picture[..., 2] += np.uint8(12) * (picture[..., 2] < 200)
    return picture[..., [0, 0, 0]] if night else picture


class SquareTeacher:
    def heads(self, picture):
        _, _, boxes, centres = cv2.connectedComponentsWithStats(np.uint8(picture[..., 0] > 200))
        xy, size = centres[1:] + 0.5, boxes[1:, 2:4].max(1).astype(float)
        foot = xy + size[:, None] * USUAL_FOOT
        peaks = Peaks(xy, np.full(len(xy), 0.95), size, 0 * size, foot)
        return peaks, Bodies(np.zeros((0, 4)), np.zeros(0))


class Lessons:
    """Stands in for the process of its own. Each training ends with the `gain` that is set."""

    def __init__(self, monkeypatch):
        self.gain, self.trainings, self.fault = "clear", [], None
        monkeypatch.setattr(labelling, "load_teacher", lambda _: SquareTeacher())
        monkeypatch.setattr("headcount.teaching.training.reports_of", self._reports)

    def _reports(self, request, *_):
        if self.fault:
            raise self.fault
        if isinstance(request, Labelling):
            labelling.label(request, lambda _: None)
            return
        self.trainings.append(request)
        renamed(request.name, request.work / "model")
        old, new = (
            FrameScore(model=name, mae=missed / 4, right=8 - missed, false=0, missed=missed)
            for name, missed in (("squares", 4), (request.name, 0))
        )
        sizes = {"steps": 1, "trained_frames": 12, "apart_frames": 4, "checked_frames": 0}
        yield Report(outcome=Outcome(**sizes, old=old, new=new, gain=self.gain))


def watch(service, clock, pictures):
    """Show them to the picking a second apart, and let its time run out."""
    jobs = service.worker.process.parts[Jobs]
    (job,) = eventually(lambda: [each for each in jobs.unfinished(picking) if each.running])
    for picture in pictures:
        clock.wait(1)
        service.show("gate", picture, clock.run_s / 2.5, age_s=-clock.run_s)
        eventually(lambda: not job._frames)
    clock.now_s = job.status.arguments["end_s"] + 1
    eventually(lambda: job.status.ended)
