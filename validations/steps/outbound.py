"""Outbound POST requests to allowlisted URLs, with no redirects, a timeout and a response size limit."""

import asyncio
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, urlsplit
lazy from urllib.request import getproxies, proxy_bypass

from django.utils.translation import gettext as _
lazy import aiohttp
lazy from yarl import URL

MAX_REPLY_BYTES = 10 * 2**20


class OutboundError(Exception):
    """A failed request. The message contains no URL or header, so it is safe to display."""


def is_allowed_url(url: str, prefixes: Iterable[str]) -> bool:
    """Return True if `url` is under one of `prefixes`.

    URLs are parsed first, since as a string `https://a.test` is a prefix of `https://a.test.example`.
    """
    try:
        target, allowed_prefixes = URL(url), [URL(prefix.strip()) for prefix in prefixes]
    except ValueError:
        return False
    path = unquote(target.path)
    if (
        target.user
        or target.password
        or "\\" in path
        or any(part.startswith("..") for part in path.split("/"))
    ):
        return False
    return any(
        target.scheme in ("http", "https")
        and (target.scheme, target.host, target.port) == (prefix.scheme, prefix.host, prefix.port)
        and f"{target.path}/".startswith(prefix.path.rstrip("/") + "/")
        for prefix in allowed_prefixes
    )


def post_json(url: str, body: bytes, headers: Mapping[str, str], *, timeout_seconds: float) -> bytes:
    async def post() -> bytes:
        request_headers = {"Content-Type": "application/json", **headers}
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=timeout_seconds)) as session,
            session.post(
                url, data=body, headers=request_headers, allow_redirects=False, proxy=_get_proxy_url(url)
            ) as response,
        ):
            if not 200 <= response.status < 300:
                raise OutboundError(
                    _("The service answered with HTTP %(status)d.") % {"status": response.status}
                )
            reply = bytearray()
            async for chunk in response.content.iter_chunked(2**16):
                reply += chunk
                if len(reply) > MAX_REPLY_BYTES:
                    raise OutboundError(
                        _("The reply is larger than %(limit)d MB.") % {"limit": MAX_REPLY_BYTES // 2**20}
                    )
            return bytes(reply)

    try:
        return asyncio.run(post())
    except TimeoutError:
        raise OutboundError(
            _("The service did not answer within %(seconds)s s.") % {"seconds": f"{timeout_seconds:g}"}
        ) from None
    except aiohttp.ClientError, ValueError:
        raise OutboundError(_("The service could not be reached.")) from None


def _get_proxy_url(url: str) -> str | None:
    """Return the proxy for `url` from HTTPS_PROXY, HTTP_PROXY and NO_PROXY.

    aiohttp's `trust_env` is not used, because it would also send credentials from ~/.netrc.
    """
    target, proxies = urlsplit(url), getproxies()
    if target.scheme not in proxies or proxy_bypass(target.netloc):
        return None
    return proxies[target.scheme] if "://" in proxies[target.scheme] else f"http://{proxies[target.scheme]}"
