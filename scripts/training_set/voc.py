"""Reads PASCAL VOC 2007. Its people are all labelled, so it also tells which photos show nobody."""

from functools import cache

import numpy as np

from headcount_models.data.reading import read_xml

EDGES = ("xmin", "ymin", "xmax", "ymax")


@cache
def photos(sources):
    """Give each photo's body boxes, as (left, top, right, bottom), by its path."""
    found = {}
    for path in sorted((sources / "voc" / "Annotations").glob("*.xml")):
        tree = read_xml(path)
        # This copy also holds its uploader's own pictures, whose people are not labelled.
        if "VOC2007" in tree.findtext("source/database", ""):
            boxes = tree.iterfind("object[name='person']/bndbox")
            sides = [[float(box.findtext(edge)) for edge in EDGES] for box in boxes]
            found[sources / "voc" / "JPEGImages" / f"{path.stem}.jpg"] = np.reshape(sides, (-1, 4))
    return found


def is_validation(path):
    return int(path.stem) % 32 == 0
