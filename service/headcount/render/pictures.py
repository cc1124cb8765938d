"""Encodes pictures."""

import cv2

from headcount.ingest.frames import Picture


def jpeg(picture: Picture, quality: int = 85) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
