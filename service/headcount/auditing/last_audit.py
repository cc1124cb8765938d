"""Keeps the figures of a camera's last audit, which outlast its recording."""

from typing import Any

from headcount.auditing.counting import figures
from headcount.auditing.recordings import Recording, changed_settings
from headcount.results import timestamp
from headcount.settings.camera import AnalysisSettings, CameraSettings
from headcount.store.pictures import PictureStore

_KIND = "audit"


def keep_audit(pictures: PictureStore, recording: Recording, now_s: float) -> None:
    """The times of single crossings are left out, so that they expire with the pictures."""
    score, camera = figures(recording, recording.counted()), recording.album.camera
    del score["disagreements"]
    album = next(iter(pictures.sets(camera, _KIND)), None) or pictures.create(camera, _KIND, None)
    times = {"recorded": timestamp(recording.start_s), "audited": timestamp(now_s)}
    album.write_record(
        _KIND, {"recording": recording.id, **times, **(recording.begun or {}), **score}
    )


def last_audit(pictures: PictureStore, camera: CameraSettings, model: str) -> dict[str, Any] | None:
    """Give it with what has changed since. `model` names the one that the camera has now."""
    records = (album.record(_KIND) for album in pictures.sets(camera.id, _KIND))
    if not (audit := max(filter(None, records), key=lambda each: each["audited"], default=None)):
        return None
    then = AnalysisSettings.model_validate(audit.pop("settings"))
    is_stored = any(album.id == audit["recording"] for album in pictures.sets(camera.id))
    return audit | {
        "recording": audit["recording"] if is_stored else None,
        "changed_settings": [name for name in changed_settings(then, camera) if name != "model"],
        "model_changed": audit["model"] != model,
    }
