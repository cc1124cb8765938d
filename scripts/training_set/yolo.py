"""Reads folders of pictures with YOLO labels, as Roboflow exports them."""

import numpy as np


def pictures(root):
    """Give one picture for each source name. Roboflow's altered copies share the name."""
    found = {}
    for path in sorted(root.glob("**/images/**/*.jpg")):
        found.setdefault(path.name.partition(".rf.")[0], path)
    return list(found.values())


def boxes(picture, size, classes=(0,)):
    """Give (left, top, right, bottom) in pixels. An outline gives the box around it."""
    parts = ["labels" if part == "images" else part for part in picture.with_suffix(".txt").parts]
    path, found = type(picture)(*parts), []
    for line in path.read_text().splitlines() if path.exists() else []:
        kind, *values = map(float, line.split())
        points = np.reshape(values, (-1, 2))
        if kind in classes and len(points) == 2:
            found.append([points[0] - points[1] / 2, points[0] + points[1] / 2])
        elif kind in classes:
            found.append([points.min(0), points.max(0)])
    return (np.reshape(found, (-1, 2, 2)) * size).reshape(-1, 4)
