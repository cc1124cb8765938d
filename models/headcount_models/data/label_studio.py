"""Reads Label Studio's JSON export."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

from headcount_models.data.labels import FrameRef, Labels
from headcount_models.data.reading import numbers, read_json, reading
from headcount_models.data.shapes import HEAD, Shape, heads_of

_KINDS = ("keypoint", "rectangle", "ellipse")
# These say something about a picture or a shape, and mark no place of their own.
_REMARKS = ("labels", "choices", "textarea", "number", "rating", "taxonomy", "datetime", "relation")


def read_label_studio(path: Path) -> dict[FrameRef, Labels]:
    """Take each task's last annotation. A task with none, or only cancelled ones, is left out."""
    tasks = read_json(path)
    frames = {}
    with reading(path):
        if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise ValueError("not Label Studio's JSON export, which is a list of tasks")
        if not all("data" in task for task in tasks):
            raise ValueError("a task has no `data`; export as JSON, not JSON-MIN")
    for position, task in enumerate(tasks, 1):
        with reading(path, f"task {task.get('id', position)}"):
            done = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
            if done:
                shapes = map(_shape, done[-1]["result"])
                frames[FrameRef(_picture_name(task["data"]), None)] = list(filter(None, shapes))
    with reading(path):
        return heads_of(frames)


def _picture_name(data: dict[str, Any]) -> str:
    address = data.get("image") or next(iter(data.values()), "")
    # Local storage gives /data/local-files/?d=folder/name.jpg.
    return unquote(address.rpartition("?d=")[2].partition("?")[0])


def _shape(result: dict[str, Any]) -> Shape | None:
    if result["type"] in _REMARKS:
        return None
    kind, value = str(result["type"]).removesuffix("labels"), result["value"]
    if kind not in _KINDS:
        raise ValueError(
            f"has a result of type {str(result['type'])[:40]!r}; mark heads with key points, "
            "rectangles or ellipses"
        )
    width, height = numbers((result["original_width"], result["original_height"]))
    left, top = right, bottom = numbers((value["x"], value["y"]))
    if kind == "rectangle":
        across, down = numbers((value["width"], value["height"]))
        right, bottom = left + across, top + down
    elif kind == "ellipse":
        across, down = numbers((value["radiusX"], value["radiusY"]))
        left, top, right, bottom = left - across, top - down, left + across, top + down
    label = next(iter(value.get(f"{kind}labels", [])), HEAD)
    # The values are percentages.
    x, y = width / 100, height / 100
    return Shape(label, left * x, top * y, right * x, bottom * y)
