"""Joins arrays of records quickly."""

import numpy as np
from numpy.typing import NDArray


def joined(rows: NDArray[np.void], more: NDArray[np.void]) -> NDArray[np.void]:
    """As records, numpy would compare and copy them field by field."""
    return np.concatenate([rows.view(np.uint8), more.view(np.uint8)]).view(rows.dtype)
