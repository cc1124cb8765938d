"""Finds the maxima of `peaks` in torch, so that the maps can stay on a GPU."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from headcount_models.gnanet.config import MAP_STRIDE_PX
from headcount_models.gnanet.maxima import MIN_HEAT_LOGIT, Maxima


def find_maxima(maps: Tensor, size: tuple[int, int], threshold: float) -> list[Maxima]:
    """Copy back only the maxima of (batch, maps, rows, columns), for pictures of one size.

    This runs outside TensorRT's engines, whose TopK would cap a crowd at 3,840 maxima.
    """
    width, height = size
    if maps.shape[1] == 1:
        chances = maps[..., :height, :width].sigmoid()
        edges = "reflect" if min(size) > 1 else "replicate"
        maps = functional.avg_pool2d(functional.pad(chances, (1, 1, 1, 1), edges), 3, 1)
        floor = threshold
    else:
        maps = maps[..., : -(-height // MAP_STRIDE_PX), : -(-width // MAP_STRIDE_PX)]
        floor = MIN_HEAT_LOGIT
    heat = maps[:, 0]
    found = ((heat >= functional.max_pool2d(heat, 3, 1, 1)) & (heat >= floor)).nonzero()
    values = maps[found[:, 0], :, found[:, 1], found[:, 2]].cpu().numpy()
    places = found.cpu().numpy()
    starts = np.searchsorted(places[:, 0], np.arange(1, len(maps)))
    parts = zip(np.split(places[:, 1:], starts), np.split(values, starts), strict=True)
    return [Maxima(cells.T, own.T) for cells, own in parts]
