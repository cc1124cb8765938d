"""Uploads that stall give their places back."""

import asyncio

import httpx
import pytest

HEADERS = {"Content-Type": "multipart/form-data; boundary=x"}


async def _body(pauses_s):
    yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for pause_s in pauses_s:
        await asyncio.sleep(pause_s)
        yield b"no picture"
    yield b"\r\n--x--\r\n"


@pytest.mark.usefixtures("no_readers")
def test_silent_uploads_are_dropped_and_a_slow_one_is_not(site, model, monkeypatch):
    monkeypatch.setattr("headcount.api.limits._SILENCE_S", 0.2)

    async def statuses(app, count, pauses_s):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            posts = (
                http.post("http://localhost/v1/locate", content=_body(pauses_s), headers=HEADERS)
                for _ in range(count)
            )
            return [reply.status_code for reply in await asyncio.gather(*posts)]

    with site.running(model) as service:
        assert asyncio.run(statuses(service.http.app, 16, [600])) == [408] * 16
        assert asyncio.run(statuses(service.worker.http.app, 1, [0.01] * 30)) == [422]
