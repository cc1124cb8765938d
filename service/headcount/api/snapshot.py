"""The route that gives a camera's picture."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from headcount.api.dependencies import TheAnalyser
from headcount.api.results import NOT_FRESH
from headcount.api.roles import needs
from headcount.render.drawing import draw_result
from headcount.render.pictures import jpeg
from headcount.render.privacy import blurred_whole, picture_of, require_pictures
from headcount.runtime.errors import UnavailableError
from headcount_models.patches import resized

PATH = "/v1/cameras/{camera_id}/snapshot.jpg"
router = APIRouter(tags=["results"])

PRIVATE = {
    "Cache-Control": "no-store",
    # An <img> on another site sends no Origin, so the access rules cannot stop it.
    "Cross-Origin-Resource-Policy": "same-origin",
}


@router.get(
    PATH,
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        403: {"description": "Privacy allows none, or the role is `figures`"},
        **NOT_FRESH,
    },
)
@needs("viewer", listed=False)
def snapshot(
    camera_id: str,
    analyser: TheAnalyser,
    annotate: bool = False,
    max_side: Annotated[int | None, Query(ge=16, description="Scale it down to this")] = None,
) -> Response:
    """The picture of the newest result, whose frame number is in `X-Headcount-Frame`.

    A camera that has moved has no result, and gives its picture without that header.
    """
    camera, settings = analyser.pictured(camera_id)
    require_pictures(settings)
    if analysed := camera.fresh():
        picture = picture_of(analysed, settings)
        headers = PRIVATE | {"X-Headcount-Frame": str(analysed.result["frame"])}
        if annotate:
            draw_result(picture, analysed.result, settings)
    elif view := camera.moved_view():
        picture = blurred_whole(view.render()) if settings.privacy == "blur" else view.render()
        headers = PRIVATE
    else:
        raise UnavailableError(camera.health().why_no_result)
    if max_side and max_side < max(picture.shape):
        width, height = (
            max(1, side * max_side // max(picture.shape)) for side in picture.shape[1::-1]
        )
        picture = resized(picture, (width, height))
    return Response(jpeg(picture), headers=headers, media_type="image/jpeg")
