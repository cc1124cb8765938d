import pytest
from pydantic import ValidationError

from headcount.settings.camera import AnalysisSettings, CameraSettings


@pytest.mark.parametrize("typed", ["16:9", " 16 : 9 ", "16/9", "16x9", "16:09", "16:09:00"])
def test_aspect_is_read_as_people_and_spreadsheets_write_it(typed):
    assert AnalysisSettings(aspect=typed).aspect == "16:9"


@pytest.mark.parametrize("typed", [90, 90.0, "90", "90.0", "90°"])
def test_rotate_is_read_from_numbers_and_text(typed):
    assert AnalysisSettings(rotate=typed).rotate == 90


@pytest.mark.parametrize(
    ("field", "values", "cause"),
    [
        ("rotate", [45, -90, 360, False, "left"], "0, 90, 180 or 270"),
        ("aspect", [969, 1.78, "wide", "16:9:30", "-4:3"], "such as 16:9 "),
        ("aspect", ["0:0", "4:0", "100:1"], "from 1:8 to 8:1"),
    ],
)
def test_other_values_are_refused_with_what_is_allowed(field, values, cause):
    for value in values:
        with pytest.raises(ValidationError, match=cause):
            AnalysisSettings(**{field: value})


def test_a_stored_camera_is_read_as_it_was_written():
    plain = CameraSettings(id="gate", url="clip.mp4", alerts=[{"id": "full", "above": 9}])
    turned = plain.model_copy(update={"rotate": 90, "aspect": "9:16"})
    for camera in (plain, turned):
        assert CameraSettings.model_validate_json(camera.model_dump_json()) == camera
