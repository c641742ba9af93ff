"""Applies backpressure to streaming responses. By default, daphne buffers all unsent data in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

STALL_TIMEOUT_SECONDS = 120  # a stalled client must not hold a thread and a database connection

Send = Callable[[Any], Awaitable[None]]
Application = Callable[[Any, Any, Send], Awaitable[None]]


class FlowControlProducer:
    """A Twisted push producer. `writable` is cleared while the connection's send buffer is full."""

    def __init__(self) -> None:
        self.writable = asyncio.Event()
        self.writable.set()
        self.pauseProducing = self.writable.clear
        self.resumeProducing = self.stopProducing = self.writable.set


def with_backpressure(application: Application) -> Application:
    async def serve(scope: Any, receive: Any, send: Send) -> None:
        # daphne's `send` is a partial of its Twisted request. Other servers apply backpressure natively.
        [request] = getattr(send, "args", [None])
        if not hasattr(request, "registerProducer"):
            return await application(scope, receive, send)
        producer = FlowControlProducer()

        async def send_when_read(message: Any) -> None:
            has_more_body, is_connected = message.get("more_body"), request.channel is not None
            if is_connected and has_more_body and not request.producer:
                request.registerProducer(producer, streaming=True)
            elif is_connected and not has_more_body and request.producer:
                request.unregisterProducer()
            await send(message)
            if has_more_body:
                try:
                    await asyncio.wait_for(producer.writable.wait(), STALL_TIMEOUT_SECONDS)
                except TimeoutError:
                    request.transport.abortConnection()

        return await application(scope, receive, send_when_read)

    return serve
