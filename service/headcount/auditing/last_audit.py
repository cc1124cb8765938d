"""Keeps the figures of a camera's last audit, which outlast its recording."""

from typing import Any

from headcount.auditing.counting import figures
from headcount.auditing.recordings import Recording, Tally, address_digest, changed_settings
from headcount.results import timestamp
from headcount.settings.camera import AnalysisSettings, CameraSettings
from headcount.store.pictures import PictureStore

_KIND = "audit"


def keep_audit(pictures: PictureStore, recording: Recording, tally: Tally, now_s: float) -> None:
    """A finished tally becomes the last audit, which then follows each correction of it.

    The times of single crossings are left out, so that they expire with the pictures.
    """
    camera = recording.files.camera
    if not tally.finished and _stored(pictures, camera).get("recording") != recording.id:
        return
    score = figures(recording, recording.counted(), tally)
    del score["disagreements"]
    files = next(iter(pictures.sets(camera, _KIND)), None) or pictures.create(camera, _KIND, None)
    times = {"recorded": timestamp(recording.start_s), "audited": timestamp(now_s)}
    about = {"recording": recording.id, "finished": tally.finished, **times}
    files.write_record(_KIND, about | recording.setup | score)


def last_audit(pictures: PictureStore, camera: CameraSettings, model: str) -> dict[str, Any] | None:
    """Give it with what has changed since. `model` names the one that the camera has now."""
    if not (audit := _stored(pictures, camera.id)):
        return None
    then = AnalysisSettings.model_validate(audit["settings"])
    changed = [name for name in changed_settings(then, camera) if name != "model"]
    if audit.pop("address", None) not in (None, address_digest(camera)):
        changed.append("url")
    is_stored = any(each.id == audit["recording"] for each in pictures.sets(camera.id))
    unknown = {"finished": True, "partial": None, "scored_s": None}
    return (unknown | audit) | {
        "recording": audit["recording"] if is_stored else None,
        "changed_settings": changed,
        "model_changed": audit["model"] != model,
    }


def _stored(pictures: PictureStore, camera: str) -> dict[str, Any]:
    records = filter(None, (each.record(_KIND) for each in pictures.sets(camera, _KIND)))
    return max(records, key=lambda each: each["audited"], default={})
