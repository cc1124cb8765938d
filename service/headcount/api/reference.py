"""The page that shows the API's schema."""

from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

from headcount.api.roles import needs

FILES = "static-offline-docs"
router = APIRouter(include_in_schema=False)


@router.get("/docs")
@needs("figures")
async def reference() -> HTMLResponse:
    """Its addresses are relative, so that it works under any path of a proxy."""
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="headcount API",
        swagger_js_url=f"{FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{FILES}/swagger-ui.css",
        swagger_favicon_url=f"{FILES}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )
