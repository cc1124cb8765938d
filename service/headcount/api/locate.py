"""The route that analyses an uploaded image or clip."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from headcount.api.dependencies import TheAnalyser
from headcount.api.roles import needs
from headcount.inference.backend import Model
from headcount.ingest.frames import TooLargeError
from headcount.ingest.recordings import Recording
from headcount.ingest.uploads import DecodingLimits, UploadDecoder
from headcount.offline import run
from headcount.results import FrameResult
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

PATH = "/v1/locate"
router = APIRouter(tags=["uploads"])

_DECODER = UploadDecoder(DecodingLimits())


class Located(BaseModel):
    items: list[FrameResult]
    warnings: list[str]


@router.post(PATH, responses={413: {"description": "Over a limit on its size or its cost"}})
@needs("operator", listed=False)
async def locate(file: UploadFile, analyser: TheAnalyser, request: Request) -> Located:
    """Find the heads in an image, or in a clip at 5 frames a second. Nothing is kept."""
    # One upload at a time leaves the cameras most of the machine.
    turn: asyncio.Lock = request.app.state.upload_turn
    try:
        async with turn:
            return await run_in_threadpool(_locate, file, analyser.model)
    except TooLargeError as error:
        raise HTTPException(413, f"file: {error}") from None
    except HeadcountError as error:
        problem = {"loc": ("body", "file"), "msg": str(error), "type": "unreadable"}
        raise RequestValidationError([problem]) from None


def _locate(upload: UploadFile, model: Model) -> Located:
    warnings: list[str] = []
    with _DECODER.frames(upload.file, warnings.append) as frames:
        recording = Recording((upload.filename or "upload")[:255], None, frames, is_footage=True)
        results = run(recording, model, AnalysisSettings(), warn=warnings.append)
        items = [analysed.result for analysed in results]
    return Located(items=items, warnings=warnings)
