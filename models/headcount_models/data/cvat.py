"""Reads CVAT's XML 1.1, for images and for video."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from headcount_models.data.labels import FrameRef, Labels
from headcount_models.data.reading import line_of, numbers, read_xml, reading, whole_number
from headcount_models.data.shapes import Shape, heads_of


def read_cvat(path: Path) -> dict[FrameRef, Labels]:
    root = read_xml(path)
    if root.tag != "annotations":
        with reading(path, line_of(root)):
            raise ValueError("not CVAT XML; for Pascal VOC, give the folder above Annotations")
    frames: dict[FrameRef, list[Shape]] = defaultdict(list)
    for image in root.iterfind("image"):
        with reading(path, line_of(image)):
            ref = FrameRef(image.attrib["name"], whole_number(image.attrib["id"]))
        # A video task lists every frame, looked at or not. A tag says that an empty one was.
        if len(image) or not re.fullmatch(r"frame_\d+", image.attrib["name"]):
            frames[ref] = []
        for element in image:
            with reading(path, line_of(element)):
                frames[ref] += _shapes(element, element.get("label", ""))
    for track in root.iterfind("track"):
        for element in track:
            if element.get("outside") != "1":
                with reading(path, line_of(element)):
                    ref = FrameRef(None, whole_number(element.attrib["frame"]))
                    frames[ref] += _shapes(element, track.get("label", ""))
    with reading(path):
        return heads_of(frames)


def _shapes(element: Element, label: str) -> list[Shape]:
    def values(*names: str) -> list[float]:
        return numbers(element.attrib[name] for name in names)

    if element.get("outside") == "1":
        return []
    if element.tag == "box":
        return [Shape(label, *values("xtl", "ytl", "xbr", "ybr"))]
    if element.tag == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        return [Shape(label, x - across, y - down, x + across, y + down)]
    if element.tag not in ("points", "polygon"):
        return []
    points = [numbers(pair.split(",")) for pair in element.attrib["points"].split(";")]
    if any(len(point) != 2 for point in points):
        raise ValueError("expected points as x,y;x,y")
    if element.tag == "points":
        return [Shape(label, x, y, x, y) for x, y in points]
    xs, ys = zip(*points, strict=True)
    return [Shape(label, min(xs), min(ys), max(xs), max(ys))]
