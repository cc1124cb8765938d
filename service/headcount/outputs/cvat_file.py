"""Writes results as pre-labels, in the format that CVAT imports as "CVAT 1.1"."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO
from xml.etree import ElementTree

from headcount.results import FrameResult, position_of
from headcount_models.data.labels import is_image
from headcount_models.data.shapes import HEAD

_NOT_IN_XML = re.compile(r"[\x00-\x1f]")
_OPENING = f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
<version>1.1</version>
<meta><task><labels><label><name>{HEAD}</name></label></labels></task></meta>
"""


def picture_name(result: FrameResult) -> str:
    """An image keeps its name. CVAT knows a video's frames by names of this form."""
    if is_image(result["camera"]):
        return result["camera"]
    return f"frame_{position_of(result):06}.jpg"


@contextmanager
def cvat_xml(file: TextIO) -> Iterator[Callable[[FrameResult], None]]:
    """Each head is a point of its own, so that it can be moved or deleted alone."""

    def write(result: FrameResult) -> None:
        image = ElementTree.Element(
            "image",
            id=str(position_of(result)),
            name=_NOT_IN_XML.sub("_", picture_name(result)),
            width=str(result["width"]),
            height=str(result["height"]),
        )
        for head in result["heads"]:
            point = f"{head['x']},{head['y']}"
            ElementTree.SubElement(
                image, "points", label=HEAD, source="auto", occluded="0", points=point, z_order="0"
            )
        ElementTree.indent(image)
        print(ElementTree.tostring(image, "unicode"), file=file)

    file.write(_OPENING)
    try:
        yield write
    finally:
        # A camera is stopped with Ctrl+C, and the file must be whole then too.
        file.write("</annotations>\n")
