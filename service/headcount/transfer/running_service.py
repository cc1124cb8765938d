"""The cameras and areas of a running service, over HTTP."""

import ssl
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx

from headcount.http_client import FAILURES, new_client, system_error
from headcount.settings.addresses import split_url
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.transfer.plan import Held, Limits, Step
from headcount.transfer.rows import FIELDS, Kind
from headcount_models.errors import HeadcountError

_TIMEOUT = httpx.Timeout(60, connect=10)
_SECRETS = {"url", "password"}


class RunningService:
    """The service applies its own limits, one request at a time."""

    limits = Limits()

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = split_url(url)
        except ValueError:
            parts = None
        if not parts or not parts.scheme.startswith("http") or "@" in url or parts.query:
            raise HeadcountError(
                "--server: must be like http://localhost:8080, with any token in HEADCOUNT_TOKEN"
            )
        self._route = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/v1/"
        self._client = new_client(httpx.Client, _TIMEOUT, token)

    def held(self) -> list[Held]:
        replies = {kind: self._request("GET", f"{kind}s") for kind in FIELDS}
        try:
            return [
                _held(k, view) for k, reply in replies.items() for view in reply.json()["items"]
            ]
        except (ValueError, LookupError, TypeError):
            raise HeadcountError("--server: the reply is not a list of cameras") from None

    def save(self, steps: Sequence[Step]) -> None:
        """Of each kind, what the service may refuse goes first, and of that, what can be undone."""
        done: list[Step] = []
        for step in sorted(
            steps,
            key=lambda s: (s.kind == "area", s.before is not None, not _SECRETS & {*s.changed}),
        ):
            body = step.after.model_dump(mode="json", include={*step.changed})
            try:
                if step.before:
                    self._request("PATCH", f"{step.kind}s/{step.after.id}", body)
                else:
                    self._request("POST", f"{step.kind}s", body)
            except HeadcountError as error:
                raise HeadcountError(f"line {step.line}: {error}; {self._undo(done)}") from None
            done.append(step)

    def close(self) -> None:
        self._client.close()

    def _undo(self, done: list[Step]) -> str:
        """Delete what was added, and say what remains. An old secret cannot be put back."""
        remain = [step.name for step in done]
        with suppress(HeadcountError):
            for step in done:
                if not step.before:
                    self._request("DELETE", f"{step.kind}s/{step.after.id}")
                    remain.remove(step.name)
        return f"imported before that: {', '.join(remain)}" if remain else "nothing was changed"

    def _request(self, method: str, path: str, body: object = None) -> httpx.Response:
        try:
            reply = self._client.request(method, self._route + path, json=body)
        except FAILURES as error:
            cause = "no answer; check the address and port"
            if isinstance(system_error(error), ssl.SSLError):
                cause = "TLS failed; check the scheme and SSL_CERT_FILE"
            raise HeadcountError(f"--server: {cause}") from None
        if reply.status_code == 401:
            raise HeadcountError("--server: set HEADCOUNT_TOKEN to the service's token")
        if reply.status_code >= 300:
            raise HeadcountError(f"the service answers {reply.status_code}{_detail(reply)}")
        return reply


def _held(kind: Kind, view: dict[str, Any]) -> Held:
    shown = {field: view[field] for field in (view.keys() & FIELDS[kind]) - _SECRETS}
    if kind == "area":
        return Held(AreaSettings.model_validate(shown), view["read_only"])
    # A masked URL need not be a valid one.
    settings = CameraSettings.model_validate(shown | {"url": "http://masked"})
    return Held(settings.model_copy(update={"url": view["url"]}), view["read_only"])


def _detail(reply: httpx.Response) -> str:
    try:
        detail = reply.json()["detail"]
        if isinstance(detail, list):
            detail = "; ".join(f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in detail)
    except (ValueError, LookupError, TypeError):
        return ""
    return f" ({detail})"
