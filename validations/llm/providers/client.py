"""Runs SDK calls on one event loop per process. Every failure is returned as a Reply with an `error_kind`."""

import asyncio
import atexit
import json
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Protocol

from django.conf import settings
lazy import aiohttp
lazy import httpx2

from validations.llm.replies import NO_REPLY, PARSE_ERRORS, ErrorKind, RateLimit, Reply
from validations.llm.request import Request
lazy from validations.llm.providers.provider import Provider

MAX_TOKEN_COUNT = 10**7
ERROR_KIND_BY_STATUS = {
    401: ErrorKind.BAD_KEY,
    402: ErrorKind.PAYMENT,
    403: ErrorKind.ACCOUNT,
    404: ErrorKind.BAD_MODEL,
    408: ErrorKind.UNAVAILABLE,
    409: ErrorKind.UNAVAILABLE,
    429: ErrorKind.RATE_LIMITED,
    529: ErrorKind.OVERLOADED,
}

# Called when the connection is open and the current task's request body is about to be written.
_on_sent: ContextVar[Callable[[], None] | None] = ContextVar("on_sent", default=None)


class ServiceError(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class BatchService(Protocol):
    """Each method raises ServiceError when it fails."""

    def submit_batch(self, requests: Mapping[str, Request]) -> str:
        """Submit `requests`, and return the batch's remote id."""

    def cancel_batch(self, batch_id: str) -> None: ...

    def list_batch_ids(self, created_since: datetime, *, request_count: int) -> list[str]: ...

    def fetch_replies(self, batch_id: str) -> dict[str, Reply] | None:
        """Return the replies by request key, or None while the batch is in progress."""


@dataclass(frozen=True)
class ProviderError:
    """An error as the provider reported it. `status` is 200 if it came in a stream, a batch or a 200 response."""

    status: int
    type: str
    code: str
    message: str

    @classmethod
    def from_body(cls, status: int, body: Any) -> ProviderError:
        """Parse `body`. The error can be under `error`, in a list, at the top level, or a bare message."""
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error", body) if isinstance(body, dict) else {}
        fields = error if isinstance(error, dict) else {"message": error}
        details = fields.get("details")
        code = details.get("error_code") if isinstance(details, dict) else fields.get("code")
        message = fields.get("message") or fields.get("detail") or f"HTTP {status}"
        return cls(status, str(fields.get("type") or ""), str(code or ""), str(message))


class Client:
    """The base provider client. A subclass sends the request and parses replies, errors and rate limits."""

    def __init__(self, provider: Provider, sdk: Any, status_error: type[Any]) -> None:
        self.provider, self.sdk, self.status_error = provider, sdk, status_error
        self.key, self.loop = provider.api_key, _get_event_loop()
        self.headers: dict[str, Any] = {}  # they override the SDK's own
        atexit.register(self._close)

    @staticmethod
    def create_http_client(sdk_client_class: type[Any]) -> Any:
        """Return an HTTP client that follows no redirect, so that keys and texts reach only the configured host."""

        class HttpClient(sdk_client_class):  # type: ignore[misc]
            async def send(self, request: httpx2.Request, **options: Any) -> Any:
                if on_sent := _on_sent.get():
                    request = httpx2.Request(
                        request.method,
                        request.url,
                        headers=request.headers,
                        content=_stream_body(request.content, on_sent),
                        extensions=request.extensions,
                    )
                return await super().send(request, **options)

        limits = httpx2.Limits(max_connections=settings.MAX_CONCURRENCY + 10)
        return HttpClient(follow_redirects=False, limits=limits)

    async def call_model(self, request: Request) -> Reply:
        raise NotImplementedError

    def parse_reply(self, body: Any) -> Reply:
        """Parse `body`, which can be any JSON. Its usage must be kept even if the rest is malformed."""
        raise NotImplementedError

    def parse_rate_limits(self, headers: Mapping[str, str]) -> dict[str, RateLimit]:
        raise NotImplementedError

    def classify_error(self, provider_error: ProviderError) -> ErrorKind:
        return ERROR_KIND_BY_STATUS.get(
            provider_error.status,
            ErrorKind.UNAVAILABLE if provider_error.status >= 500 else ErrorKind.REJECTED,
        )

    def send_request(self, request: Request, *, on_sent: Callable[[], None] | None = None) -> Future[Reply]:
        """The future never raises. Cancelling it closes the connection.

        `on_sent` is called on the event loop, just before the request is written to an open connection.
        """
        return asyncio.run_coroutine_threadsafe(self._send_with_timeout(request, on_sent), self.loop)

    def run_coroutine[T](self, coroutine: Coroutine[Any, Any, T], timeout_seconds: float | None = None) -> T:
        bounded = asyncio.wait_for(coroutine, timeout_seconds or settings.CALL_SECONDS)
        try:
            return asyncio.run_coroutine_threadsafe(bounded, self.loop).result()
        except Exception as error:
            raise ServiceError(self._build_exception_reply(error)) from None

    async def post(self, path: str, body: Any) -> tuple[Any, Mapping[str, str]]:
        """Return the response's JSON (None if invalid) and headers. The SDK's typed models are too slow to build."""
        response = await self.sdk.post(
            path, body=body, cast_to=httpx2.Response, options={"headers": self.headers}
        )
        return _try_parse_json(response.content), dict(response.headers.items())

    async def get(self, path: str) -> bytes:
        return bytes(
            (await self.sdk.get(path, cast_to=httpx2.Response, options={"headers": self.headers})).content
        )

    def parse_body(self, body: Any) -> Reply:
        """Parse the `body` of a 200 response, which can still contain an error."""
        if isinstance(body, dict) and body.get("error") and not body.get("usage"):
            return self._build_error_reply(ProviderError.from_body(200, body), {})
        return self.parse_reply(body)

    async def _send_with_timeout(self, request: Request, on_sent: Callable[[], None] | None) -> Reply:
        _on_sent.set(on_sent)
        deadline = asyncio.timeout(self.provider.compute_timeout(request))
        try:
            async with deadline:
                return await self.call_model(request)
        except Exception as error:
            return (
                Reply(error_kind=ErrorKind.TIMED_OUT, is_cost_unconfirmed=True)
                if deadline.expired()
                else self._build_exception_reply(error)
            )

    def _build_exception_reply(self, error: Exception) -> Reply:
        if isinstance(error, self.status_error):
            # Depending on the SDK, `error.body` is the whole body or only its `error` member.
            body = error.body
            if isinstance(body, str) and error.status_code != 200:
                body = _try_parse_json(error.response.content)
            return self._build_error_reply(
                ProviderError.from_body(error.status_code, body), error.response.headers
            )
        return Reply(error_kind=ErrorKind.UNAVAILABLE) if _is_connection_error(error) else NO_REPLY

    def _build_error_reply(self, provider_error: ProviderError, headers: Mapping[str, str]) -> Reply:
        message = provider_error.message.replace(self.key, "…") if self.key else provider_error.message
        return Reply(
            error_kind=self.classify_error(provider_error),
            detail="".join(character if character.isprintable() else " " for character in message[:300]),
            status=provider_error.status,
            limits=self.parse_rate_limits(headers),
            retry_after=parse_numeric_header(headers, "retry-after"),
        )

    def _close(self) -> None:
        with suppress(ServiceError):
            self.run_coroutine(self.sdk.close(), 1)


async def _stream_body(body: bytes, on_sent: Callable[[], None]) -> AsyncIterator[bytes]:
    on_sent()
    yield body


@cache
def _get_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _try_parse_json(content: bytes) -> Any:
    with suppress(*PARSE_ERRORS):
        return json.loads(content)
    return None


def validate_token_count(value: Any) -> int:
    if not isinstance(value, int) or not 0 <= value <= MAX_TOKEN_COUNT:
        raise ValueError("not a number of tokens")
    return value


def parse_limit_headers(
    headers: Mapping[str, str], template: str, names: Mapping[str, str]
) -> dict[str, RateLimit]:
    """Return the rate limits in `headers`, by bucket name.

    `template` formats a header name from `name` and `figure`. `names` maps bucket names to the provider's names.
    """
    limits = {}
    for bucket_name, name in names.items():
        per_minute = parse_numeric_header(headers, template.format(name=name, figure="limit"))
        remaining = parse_numeric_header(headers, template.format(name=name, figure="remaining"))
        if per_minute and remaining is not None:
            limits[bucket_name] = RateLimit(per_minute, remaining)
    return limits


def parse_numeric_header(headers: Mapping[str, str], name: str) -> float | None:
    value = headers.get(name, "")
    return float(value) if value.replace(".", "", 1).isdecimal() else None


def _is_connection_error(error: BaseException | None) -> bool:
    connection_errors = (
        *(aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError),
        *(aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError, httpx2.UnsupportedProtocol, httpx2.ProxyError),
    )
    return error is not None and (
        isinstance(error, connection_errors) or _is_connection_error(error.__cause__)
    )
