"""Serves the web console's files."""

import base64
import hashlib
from pathlib import Path

import fastapi_offline
from fastapi import APIRouter, HTTPException, Request, Response

from headcount.api.roles import needs

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "console"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
}
_FOLDERS = {"console": _FOLDER, "console/swagger": Path(fastapi_offline.__file__).parent / "static"}
FILES = {"/": _FOLDER / "index.html"} | {
    f"/{prefix}/{path.relative_to(folder).as_posix()}": path
    for prefix, folder in _FOLDERS.items()
    for path in folder.rglob("*")
    if path.suffix in _TYPES
}


def _digest(content: bytes) -> str:
    return base64.b64encode(hashlib.sha256(content).digest()).decode()


# Browsers take an import map only inline. Its hash lets in that one text, and no other script.
_IMPORT_MAP = FILES["/"].read_text().partition('"importmap">')[2].partition("</script>")[0]
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' 'sha256-{_digest(_IMPORT_MAP.encode())}'; "
        "img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@router.get("/")
@router.get("/console/{name:path}")
@needs("figures")
async def console_file(request: Request) -> Response:
    """The files are small, so reading one costs less than handing that to a thread."""
    path = FILES.get(request.scope["path"])
    if path is None:
        raise HTTPException(404)
    content = path.read_bytes()
    headers = _HEADERS | {"ETag": f'"{_digest(content)}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[path.suffix])
