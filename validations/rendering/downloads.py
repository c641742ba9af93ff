"""Builds file download responses, with file names that are safe on every system."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
MAX_NAME_LENGTH = 100


class ChunkedResponse(StreamingHttpResponse):
    """Sends each chunk as it is produced. Under ASGI, Django would buffer a synchronous iterator entirely."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self)
        # In the request's own thread, so the iterator may use the database.
        next_chunk = sync_to_async(lambda: next(chunks, None))
        while (chunk := await next_chunk()) is not None:
            yield chunk


def build_download(content: bytes | str, *, name: str, extension: str, media_type: str = "") -> HttpResponse:
    """Return `content` as a file. `name` may be any user text. `media_type` defaults from `MEDIA_TYPES`."""
    return HttpResponse(content, headers=_build_headers(name, extension, media_type))


def build_streaming_download(
    chunks: Iterator[bytes], *, name: str, extension: str, media_type: str = ""
) -> StreamingHttpResponse:
    """Return `chunks` as a streamed file, so that a large export is never held in memory."""
    return ChunkedResponse(chunks, headers=_build_headers(name, extension, media_type))


def _build_headers(name: str, extension: str, media_type: str) -> dict[str, str | None]:
    stem = slugify(name)[:MAX_NAME_LENGTH].strip("-") or "export"
    disposition = content_disposition_header(as_attachment=True, filename=f"{stem}.{extension}")
    return {"Content-Type": media_type or MEDIA_TYPES[extension], "Content-Disposition": disposition}
