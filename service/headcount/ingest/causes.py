"""Words the failures of network sources. Libraries quote the URL, so their text is not used."""

import errno

import av

SILENCE_S = 5.0

NO_VIDEO = "no video track"
TIMED_OUT = "timed out: the camera sends nothing"
CLOSED = "the camera closed the connection"
NOT_A_STREAM = "the reply is not a video stream: wrong scheme, port or path"

_STATUS_CAUSES = {
    400: "bad request (400): probably a wrong path",
    401: "unauthorized (401): wrong username or password",
    403: "forbidden (403): this user may not read the stream",
    404: "not found (404): wrong path, or nothing is published there",
}
_FFMPEG_CAUSES: dict[type[av.FFmpegError], str] = {
    av.error.HTTPBadRequestError: _STATUS_CAUSES[400],
    av.error.HTTPUnauthorizedError: _STATUS_CAUSES[401],
    av.error.HTTPForbiddenError: _STATUS_CAUSES[403],
    av.error.HTTPNotFoundError: _STATUS_CAUSES[404],
    av.error.HTTPOtherClientError: "the camera refused the request (4xx)",
    av.error.HTTPServerError: "the camera reports an error of its own (5xx)",
}
SYSTEM_CAUSES = {
    errno.ECONNREFUSED: "connection refused: wrong port, or the camera's server is off",
    errno.EPROTONOSUPPORT: "transport refused: set `transport` to the other of tcp and udp",
    errno.ETIMEDOUT: TIMED_OUT,
    errno.EHOSTUNREACH: "host unreachable",
    errno.ENETUNREACH: "network unreachable",
    errno.ECONNRESET: CLOSED,
    errno.EPIPE: CLOSED,
    errno.EINVAL: "not a stream in an allowed format or protocol",
    errno.EIO: "cannot connect: unknown host, failed TLS handshake or refused stream",
}


def status_cause(status: int) -> str:
    if status >= 500:
        return f"the camera reports an error of its own ({status})"
    return _STATUS_CAUSES.get(status, f"the camera refused the request ({status})")


def network_cause(error: av.FFmpegError, waited_s: float) -> str:
    """Word a failure of FFmpeg's that came after `waited_s` of silence."""
    known = _FFMPEG_CAUSES.get(type(error)) or SYSTEM_CAUSES.get(error.errno or 0)
    # FFmpeg reports most time-outs as invalid data or as the end of the file.
    if waited_s >= SILENCE_S - 0.5 and not known:
        return TIMED_OUT
    if isinstance(error, av.error.EOFError):
        return CLOSED
    if isinstance(error, av.error.InvalidDataError):
        return NOT_A_STREAM
    return known or f"cannot be read ({error.strerror})"
