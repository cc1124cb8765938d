"""Serves the web console's files, and tells it what its token allows."""

from pathlib import Path

import fastapi_offline
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "console"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FOLDERS = {"console": _FOLDER, "console/swagger": Path(fastapi_offline.__file__).parent / "static"}
FILES = {"/": _FOLDER / "index.html"} | {
    f"/{prefix}/{path.relative_to(folder).as_posix()}": path
    for prefix, folder in _FOLDERS.items()
    for path in folder.rglob("*")
    if path.suffix in _TYPES
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@router.get("/v1/access")
async def access(request: Request) -> dict[str, bool]:
    """The access rules have noted which token came, if the service has any."""
    token = request.scope.get("token")
    return {"token": token is not None, "write": token != "read"}


@router.get("/")
@router.get("/console/{name:path}")
async def console_file(request: Request) -> FileResponse:
    path = FILES.get(request.scope["path"])
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])
