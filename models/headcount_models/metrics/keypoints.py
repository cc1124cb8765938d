"""The paper's AP and AR (V-A): COCO's keypoint protocol, with RAZNet's similarity.

A prediction may take a label when exp(-d² / 2σ²) is at least t, for t from 0.5 to 0.95.
Predictions choose in the order of their scores, and each takes the nearest label that is free.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from headcount_models.metrics.points import Floats

SIGMAS_PX = (5, 20, 40)
_SIMILARITIES = np.linspace(0.5, 0.95, 10)
_RADII_PX = np.outer(SIGMAS_PX, np.sqrt(-2 * np.log(_SIMILARITIES))).ravel()
_RECALLS = np.linspace(0, 1, 101)


class KeypointScore:
    def __init__(self) -> None:
        self._scores: list[Floats] = [np.zeros(0)]
        self._hits: list[NDArray[np.bool_]] = [np.zeros((len(_RADII_PX), 0), bool)]
        self._labelled = 0

    def add(self, predicted: Floats, scores: Floats, labelled: Floats) -> None:
        order = np.argsort(-scores, kind="stable")
        near = KDTree(labelled).query_ball_point(predicted[order], _RADII_PX.max())
        free = np.ones((len(_RADII_PX), len(labelled)), bool)
        hits = np.zeros((len(_RADII_PX), len(order)), bool)
        for index, (point, found) in enumerate(zip(predicted[order], near, strict=True)):
            if found:
                distance = np.hypot(*(labelled[found] - point).T)
                cost = np.where(free[:, found], distance, np.inf)
                hit = hits[:, index] = cost.min(1) <= _RADII_PX
                free[hit, np.take(found, cost.argmin(1)[hit])] = False
        self._scores.append(scores[order])
        self._hits.append(hits)
        self._labelled += len(labelled)

    def figures(self) -> dict[int, dict[str, float]]:
        """Give AP and AR at t of 0.5 and 0.75, and their means over t, for each σ."""
        if not self._labelled:
            return {}
        order = np.argsort(-np.concatenate(self._scores), kind="stable")
        curves = [self._precision_and_recall(hits[order]) for hits in np.hstack(self._hits)]
        by_sigma = np.reshape(curves, (len(SIGMAS_PX), -1, 2)).transpose(0, 2, 1).tolist()
        return {
            sigma: {
                f"{name}{suffix}": value
                for name, values in zip(("ap", "ar"), both, strict=True)
                for suffix, value in (("", np.mean(values)), ("50", values[0]), ("75", values[5]))
            }
            for sigma, both in zip(SIGMAS_PX, by_sigma, strict=True)
        }

    def _precision_and_recall(self, hits: NDArray[np.bool_]) -> tuple[float, float]:
        found = hits.cumsum()
        precision = np.append(found / np.arange(1, len(hits) + 1), 0)
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        reached = np.searchsorted(found / self._labelled, _RECALLS)
        return float(best_from_here[reached].mean()), float(hits.sum() / self._labelled)
