"""Made-up tracks, shown to a camera's zones and lines."""

from dataclasses import replace

import numpy as np

from headcount.analytics.shapes import Shapes
from headcount.settings.camera import AnalysisSettings
from tests.rig.people import heads_at

ACROSS = {"id": "door", "points": ((0.25, 0.5), (0.75, 0.5))}
LOWER_HALF = {"id": "low", "points": [(0, 0.5), (1, 0.5), (1, 1), (0, 1)]}
SIZE = 10


class Scene:
    """A picture of 200×200, at 5 FPS unless told otherwise."""

    def __init__(self, totals=(), fps=5, **settings):
        self.shapes, self.fps, self.frame = Shapes(dict(totals)), fps, 0
        self.shapes.configure(AnalysisSettings(**settings))
        self.trips = []

    def show(self, *frames, crowd=None, ending=False):
        """A frame maps tracks to places. A negative track stands for an unconfirmed head."""
        for people in frames:
            pts_s, self.frame = self.frame / self.fps, self.frame + 1
            placed = replace(heads_at([*people.values()], SIZE), track=np.int64([*people]).clip(0))
            figures = self.shapes.update(placed, crowd, (200, 200), pts_s, "then", ending=ending)
            self.trips += figures.trips
        return figures


def walk(*ys, x=100):
    return [{1: (x, y)} if y else {} for y in ys]
