"""What the training loop needs to fit a GNANet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from headcount_models.data.crops import Crop, random_crop
from headcount_models.data.labels import LabelledSet
from headcount_models.errors import HeadcountError
from headcount_models.folder import Manifest
from headcount_models.gnanet import sampling
from headcount_models.gnanet.checkpoint import save_network
from headcount_models.gnanet.config import PRESETS
from headcount_models.gnanet.loss import localisation_loss
from headcount_models.gnanet.network import Features, GNANet
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.validation import validate

_CROP_PX = 256
_BACKBONE_RATE = 1e-3
_RATE = 3e-3
_WEIGHT_DECAY = 0.05


def pretrained_network(preset: str, seed: int) -> GNANet:
    """Make a new network whose backbone has its ImageNet weights."""
    torch.manual_seed(seed)
    network = GNANet(PRESETS[preset])
    network.encoder.backbone.load_pretrained(network.config.backbone)
    return network


class GNANetTask:
    """Fits `network` to crops drawn from `sets` in the proportions `shares`."""

    def __init__(
        self,
        name: str,
        network: GNANet,
        sets: Sequence[LabelledSet],
        shares: Sequence[float],
        batch: int,
    ) -> None:
        if not any(each.validation for each in sets):
            raise HeadcountError(
                "nothing to validate on: one set must have at least 10 pictures with head labels"
            )
        self._name, self._sets, self._batch = name, sets, batch
        self._shares = np.divide(shares, sum(shares))
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._bfloat16 = _has_bfloat16(self._device)
        network.encoder.backbone.freeze_stem()
        network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network = network

    def optimiser(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            rate = _BACKBONE_RATE if ".backbone." in name else _RATE
            decay = _WEIGHT_DECAY if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
        return torch.optim.AdamW(
            [
                {"params": p, "lr": rate, "weight_decay": decay}
                for (rate, decay), p in groups.items()
            ],
            betas=(0.9, 0.99),
            fused=True,
        )

    def loss(self, rng: np.random.Generator) -> Tensor:
        crops = []
        for index in rng.choice(len(self._sets), self._batch, p=self._shares):
            pictures = self._sets[index].training
            crops.append(random_crop(pictures[rng.integers(len(pictures))], _CROP_PX, rng))
        with self._autocast():
            clip = self._encode_clips(crops)
            draw = sampling.draw(self.network.config, clip[1].grid, 1, rng)
            maps = self.network(clip, draw)
        return localisation_loss(maps, [crop.labels for crop in crops])

    def validate(self) -> dict[str, float]:
        with self._autocast():
            return validate(TorchRunner(self.network), self._sets)

    def save(self, folder: Path, step: int, figures: dict[str, float]) -> None:
        training = {
            "shares": {
                each.name: round(float(share), 3)
                for each, share in zip(self._sets, self._shares, strict=True)
            },
            "step": step,
            "batch": self._batch,
            "validation": {name: round(value, 4) for name, value in figures.items()},
        }
        manifest = Manifest(self._name, self.network.config, figures["threshold"], dict(training))
        save_network(self.network, manifest, folder)

    def _autocast(self) -> torch.autocast:
        # The cache would hand weights that were cast without gradients to a pass that needs them.
        return torch.autocast(
            self._device.type, torch.bfloat16, self._bfloat16, cache_enabled=False
        )

    def _encode(self, pictures: Sequence[NDArray[np.uint8]]) -> Features:
        features: Features = self.network.encoder(
            torch.from_numpy(np.stack(pictures)).to(self._device)
        )
        return features

    def _encode_clips(self, crops: Sequence[Crop]) -> list[Features]:
        """Encode neighbours without gradients, at a third of the cost of the centre frames."""
        moving = [index for index, crop in enumerate(crops) if crop.neighbours]
        neighbours = [frame for crop in crops for frame in crop.neighbours or ()]
        if neighbours:
            self.network.eval()
            with torch.no_grad():
                contexts = self._encode(neighbours).context
            self.network.train()
        centre = self._encode([crop.centre for crop in crops])
        if not neighbours:
            return [centre] * 3
        before, after = centre.context.clone(), centre.context.clone()
        before[moving], after[moving] = contexts[0::2], contexts[1::2]
        return [centre._replace(context=before), centre, centre._replace(context=after)]


def _has_bfloat16(device: torch.device) -> bool:
    """Tell whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())
