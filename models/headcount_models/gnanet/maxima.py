"""What the two searches for peaks, in numpy and in torch, hand on."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The logit of a heat of 0.1.
MIN_HEAT_LOGIT = math.log(1 / 9)


class Maxima(NamedTuple):
    """Local maxima of the first map: `cells` is (2, n) rows and columns, `values` is (maps, n)."""

    cells: NDArray[np.intp]
    values: NDArray[np.float32]
