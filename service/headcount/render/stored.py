"""Stores frames, and gives them back: to the models as they were, and to people blurred."""

import cv2
import numpy as np

from headcount.ingest.frames import Picture
from headcount.pipeline import Analysed
from headcount.render.pictures import jpeg
from headcount.render.privacy import blurred_whole, picture_of, require_pictures
from headcount.settings.camera import DEFAULT_MAX_SIDE, AnalysisSettings
from headcount.store.pictures import GoneError, PictureSet
from headcount_models.patches import resized


def frame_name(number: int) -> str:
    return f"{number:06}.jpg"


def _blurred_name(number: int) -> str:
    return f"{number:06}.blurred"


def store_frame(
    files: PictureSet, number: int, analysed: Analysed, settings: AnalysisSettings
) -> tuple[int, int]:
    """Store the whole picture as displayed, and give the width and height that it has there.

    It is scaled down, but never below what the model saw. `settings` are those of now.
    """
    require_pictures(settings)
    displayed = np.array(analysed.source.display.size)
    seen_scale = analysed.settings.seen_scale(analysed.source.display.size)
    scale = min(1, max(seen_scale, DEFAULT_MAX_SIDE / displayed.max()))
    width, height = np.rint(displayed * scale).clip(1).astype(int).tolist()
    # The copy comes first, so that a crash leaves no frame without it.
    if (blurred := blurred_if_asked(analysed, settings, (width, height))) is not None:
        store_jpeg(files, number, jpeg(blurred, 70), blurred=True)
    files.write(frame_name(number), jpeg(resized(analysed.source.render(), (width, height))))
    return width, height


def blurred_if_asked(
    analysed: Analysed, settings: AnalysisSettings, size: tuple[int, int]
) -> Picture | None:
    """Give the blurred picture if `blur` holds now, or held when the frame was analysed."""
    blurring = next(
        (each for each in (settings, analysed.settings) if each.privacy == "blur"), None
    )
    return resized(picture_of(analysed, blurring), size) if blurring else None


def store_jpeg(files: PictureSet, number: int, data: bytes, *, blurred: bool) -> None:
    files.write(_blurred_name(number) if blurred else frame_name(number), data)


def forget_frame(files: PictureSet, number: int) -> None:
    """The blurred copy goes last, so that a crash leaves no frame without it."""
    for name in frame_name(number), _blurred_name(number):
        (files.folder / name).unlink(missing_ok=True)


def stored_frame(files: PictureSet, number: int) -> Picture:
    """Give a frame in RGB, never blurred. It is for the models, and must not leave the service."""
    data = files.read(frame_name(number))
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    if picture is None:
        raise GoneError
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)


def shown_frame(files: PictureSet, number: int, settings: AnalysisSettings) -> bytes:
    """Give a frame's JPEG, under the stricter of the privacy of then and that of now."""
    settings = settings.model_copy(update={"privacy": files.privacy(settings.privacy)})
    require_pictures(settings)
    if (blurred := files.read(_blurred_name(number))) is not None:
        return blurred
    if settings.privacy == "blur":
        return jpeg(blurred_whole(stored_frame(files, number)))
    if not (data := files.read(frame_name(number))):
        raise GoneError
    return data
