"""Finds the maxima of `peaks` in torch, so that the maps can stay on a GPU."""

from torch import Tensor
from torch.nn import functional

from headcount_models.gnanet.config import MAP_STRIDE_PX
from headcount_models.gnanet.peaks import MIN_HEAT_LOGIT, Maxima


def find_maxima(maps: Tensor, size: tuple[int, int], threshold: float) -> Maxima:
    """Copy back only the maxima of one picture's (maps, rows, columns).

    This runs outside TensorRT's engines, whose TopK would cap a crowd at 3,840 maxima.
    """
    width, height = size
    if len(maps) == 1:
        chances = maps[:, :height, :width].sigmoid()
        edges = "reflect" if min(size) > 1 else "replicate"
        maps = functional.avg_pool2d(functional.pad(chances, (1, 1, 1, 1), edges), 3, 1)
        floor = threshold
    else:
        maps = maps[:, : -(-height // MAP_STRIDE_PX), : -(-width // MAP_STRIDE_PX)]
        floor = MIN_HEAT_LOGIT
    heat = maps[:1]
    highest = (heat >= functional.max_pool2d(heat, 3, 1, 1)) & (heat >= floor)
    cells = highest[0].nonzero().T
    return Maxima(cells.cpu().numpy(), maps[:, cells[0], cells[1]].cpu().numpy())
