from headcount.outputs.metrics import of_doors
from headcount.results import ShapeKey
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import CameraEntry, CameraState


def test_an_areas_doors_count_in_its_own_direction_and_a_deleted_one_not_at_all():
    totals = {
        ShapeKey("line", "front"): {"in": 5, "out": 3, "since": None},
        ShapeKey("line", "back"): {"in": 2, "out": 7, "since": None},
    }
    camera = CameraEntry(CameraSettings(id="gate", url="rtsp://gate/"), CameraState(), totals)
    doors = [
        {"camera": "gate", "line": "front"},
        {"camera": "gate", "line": "back", "reverse": True},
        {"camera": "gate", "line": "gone"},
        {"camera": "gone", "line": "front"},
    ]
    samples = of_doors([AreaSettings(id="shop", doors=doors)], [camera]).samples
    assert {(each.labels["line"], each.labels["direction"]): each.value for each in samples} == {
        ("front", "in"): 5,
        ("front", "out"): 3,
        ("back", "in"): 7,
        ("back", "out"): 2,
    }
