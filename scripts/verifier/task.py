"""What the training loop needs to fit the verifier."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor
from torch.nn import functional

from headcount.inference.backend import Backend
from headcount.inference.night import brightened_picture
from headcount_models.data.labels import LabelledSet, read_rgb
from headcount_models.hardware import Hardware
from headcount_models.verifier import patches_of
from headcount_models.weights import save_weights
from scripts.verifier.examples import examples, judged
from scripts.verifier.network import Verifier

BATCH = 32
# The last layer's rate. Each layer before it gets this share of the next one's.
_RATE, _RATE_DECAY, _VERDICT_RATE = 6e-5, 0.8, 5e-4
_SMOOTHING = 0.02
_VALIDATION_PEAKS = 12


class VerifierTask:
    identity = "verifier"

    def __init__(
        self,
        network: Verifier,
        finder: Backend[Any],
        sets: Sequence[LabelledSet],
        shares: Sequence[float],
    ) -> None:
        self.network, self._hardware = network, Hardware()
        self._hardware.place(self.network)
        self._drawn_from = finder, sets, shares
        self._validation = {each.name: _held_out(finder, each) for each in sets if each.validation}

    def optimiser(self) -> torch.optim.Optimizer:
        network = self.network
        groups = [
            {"params": layer.parameters(), "lr": _RATE * _RATE_DECAY**depth}
            for depth, layer in enumerate([network.norm, *network.layers[::-1]], -1)
        ]
        groups.append({"params": network.verdict.parameters(), "lr": _VERDICT_RATE})
        return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def loss(self, rng: np.random.Generator) -> Tensor:
        drawn = itertools.islice(examples(*self._drawn_from, rng), BATCH)
        patches, is_head = map(np.array, zip(*drawn, strict=True))
        wanted = self._hardware.tensor(is_head).float().clip(_SMOOTHING, 1 - _SMOOTHING)
        with self._hardware.autocast():
            verdicts = self.network(self._hardware.tensor(patches))
        return functional.binary_cross_entropy_with_logits(verdicts.float(), wanted)

    def validate(self) -> dict[str, float]:
        """Give the best F1 among the peaks, by GNANet's log-odds alone and with the verifier's."""
        figures, pooled = {}, []
        for name, (patches, odds, is_head) in self._validation.items():
            parts = np.array_split(patches, 1 + len(patches) // BATCH)
            verdicts = np.concatenate([self._hardware.embed(self.network, some) for some in parts])
            pooled.append((odds + verdicts, is_head))
            if is_head.any():
                figures[f"{name} F1 alone"] = _best_f1(odds, is_head)
                figures[f"{name} F1"] = _best_f1(*pooled[-1])
        return {"quality": _best_f1(*map(np.concatenate, zip(*pooled, strict=True))), **figures}

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        save_weights(self.network, folder)


def _held_out(finder: Backend[Any], labelled: LabelledSet) -> list[np.ndarray]:
    found = []
    for each in labelled.validation:
        picture = brightened_picture(read_rgb(each.path))
        peaks, is_head = judged(finder, picture, each.labels)
        some = np.arange(len(peaks))[:_VALIDATION_PEAKS]
        peaks = peaks.select(some)
        found.append((patches_of(picture, peaks), logit(peaks.score), is_head[some]))
    return [*map(np.concatenate, zip(*found, strict=True))]


def _best_f1(odds: np.ndarray, is_head: np.ndarray) -> float:
    right = is_head[np.argsort(-odds)].cumsum()
    return float((2 * right / (np.arange(len(odds)) + 1 + right[-1])).max())
