"""Packs small pictures into sheets, so that no part of a training crop is wasted on a border."""

import cv2
import numpy as np

from headcount_models.data.labels import LabelledPicture, Labels

QUALITY = 92


def size_of(picture):
    return np.array(picture.shape[1::-1])


def saved(folder, name, picture):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.jpg"
    cv2.imwrite(path, picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
    return path


def packed(tiles, folder, row_px, rows):
    """Yield square sheets of (picture, labels) tiles, each tile scaled to a row's height."""
    side = row_px * rows
    sheet, parts, left, row, count = np.zeros((side, side, 3), np.uint8), [], 0, 0, 0
    for picture, labels in tiles:
        factor = row_px / len(picture)
        width = min(max(1, round(picture.shape[1] * factor)), side * 4)
        scaled = cv2.resize(picture, (width, row_px), interpolation=cv2.INTER_AREA)
        scaled, top = scaled[:, : side - left], row * row_px
        sheet[top : top + row_px, left : left + scaled.shape[1]] = scaled
        parts.append(_placed(labels.scaled(factor), (left, top), size_of(scaled)))
        left += scaled.shape[1]
        if left == side:
            left, row = 0, row + 1
        if row == rows:
            xy, size, ignore, feet = map(np.concatenate, zip(*parts, strict=True))
            joined = Labels(xy, size, ignore, labels.approximate, feet=feet)
            yield LabelledPicture(saved(folder, count, sheet), joined)
            parts, row, count = [], 0, count + 1


def _placed(labels, corner, size):
    inside = ((labels.xy >= 0) & (labels.xy < size)).all(1)
    feet = labels.feet_or_nan
    ignore = labels.ignore.clip(0, np.tile(size, 2)) + np.tile(corner, 2)
    return labels.xy[inside] + corner, labels.size[inside], ignore, feet[inside] + corner
