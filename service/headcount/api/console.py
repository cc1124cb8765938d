"""Serves the web console's files."""

from pathlib import Path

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
FILES = {"/": _FOLDER / "index.html"} | {
    f"/console/{path.relative_to(_FOLDER).as_posix()}": path
    for path in _FOLDER.rglob("*")
    if path.suffix in _TYPES
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@router.get("/")
@router.get("/console/{name:path}")
async def console_file(request: Request) -> FileResponse:
    path = FILES.get(request.scope["path"])
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])
