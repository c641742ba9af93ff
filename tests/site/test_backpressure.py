import asyncio
from functools import partial

from twisted.internet.testing import StringTransport
from twisted.web.http import HTTPChannel, Request

from validator_project.server import backpressure


def send_chunks(*, reader_resumes):
    """Send three chunks on a connection whose buffer fills at the first.

    Return the number of chunks sent while it was paused, and the transport.
    """
    channel, transport, sent = HTTPChannel(), StringTransport(), []
    channel.makeConnection(transport)

    async def send(request, message):
        sent.append(message)
        if len(sent) == 1:
            channel.pauseProducing()

    async def application(scope, receive, send):
        for more_body in (True, True, False):
            await send({"type": "http.response.body", "more_body": more_body})

    async def download():
        response_task = asyncio.create_task(
            backpressure.with_backpressure(application)({}, None, partial(send, Request(channel)))
        )
        for _iteration in range(20):
            await asyncio.sleep(0)
        sent_count_while_paused = len(sent)
        if reader_resumes:
            channel.resumeProducing()
        await response_task
        return sent_count_while_paused

    return asyncio.run(download()), transport


def test_a_response_waits_for_its_reader():
    sent_count_while_paused, transport = send_chunks(reader_resumes=True)
    assert sent_count_while_paused == 1
    assert not transport.disconnected


def test_a_stalled_reader_is_disconnected(monkeypatch):
    monkeypatch.setattr(backpressure, "STALL_TIMEOUT_SECONDS", 0.001)
    _sent_count, transport = send_chunks(reader_resumes=False)
    assert transport.disconnected
