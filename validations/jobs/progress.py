"""The progress socket. One poller per web process reads the jobs table and pushes whole fragments."""

import asyncio
import logging
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import Error, connection
from django.db.models import Exists, OuterRef
from django.template.loader import render_to_string
from django.utils import translation

from validations.jobs.completion import compute_progress, count_unsettled
from validations.jobs.control import explain_status
from validations.models import Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
REDRAW_SECONDS = 3  # a dead worker changes no row, yet the page must say so
PARENT_REDRAW_SECONDS = 0.5  # the writes of its children do not change a parent's row

Topic = tuple[UUID, str]  # (job UUID, language code)


class RenderedFragment(NamedTuple):
    """A cached fragment, valid until the job's `writes` or the redraw `period` changes."""

    writes: int | None
    period: float
    html: str


def render_progress(job: Job) -> str:
    context = {
        "job": job,
        "progress": compute_progress(job),
        "unsettled_count": count_unsettled(job),
        "explanation": explain_status(job),
    }
    return render_to_string(job.progress_template, context)


class ProgressPoller:
    def __init__(self) -> None:
        self.sockets: dict[Topic, set[ProgressConsumer]] = defaultdict(set)
        self.fragments: dict[Topic, RenderedFragment] = {}
        self.executor = ThreadPoolExecutor(1)  # one thread, so one database connection
        self.task: asyncio.Task[None] | None = None

    def add(self, socket: ProgressConsumer) -> None:
        self.sockets[socket.topic].add(socket)
        if not self.task or self.task.done():
            self.task = asyncio.create_task(self._poll())

    def remove(self, socket: ProgressConsumer) -> None:
        self.sockets[socket.topic].discard(socket)
        if not self.sockets[socket.topic]:
            del self.sockets[socket.topic]

    async def _poll(self) -> None:
        while self.sockets:
            fragments = await asyncio.wrap_future(
                self.executor.submit(self._render_topics, list(self.sockets))
            )
            for topic, fragment in fragments.items():
                for socket in list(self.sockets.get(topic, ())):
                    with suppress(Exception):  # a closed socket must not stop the updates to the others
                        await socket.send_fragment(fragment)
            await asyncio.sleep(POLL_SECONDS)
        self.executor.submit(lambda: connection.close())

    def _render_topics(self, topics: list[Topic]) -> dict[Topic, str]:
        try:
            leased_children = Job.objects.filter(parent=OuterRef("pk")).exclude(lease=None)
            rows = Job.objects.filter(uuid__in={uuid for uuid, _ in topics})
            jobs = {job.uuid: job for job in rows.annotate(has_leased_children=Exists(leased_children))}
            self.fragments = {topic: self._render_fragment(topic, jobs.get(topic[0])) for topic in topics}
        except (Error, Job.DoesNotExist) as error:
            logger.warning("Progress could not be read: %s", error)
            connection.close()
            time.sleep(5 * POLL_SECONDS)
        return {topic: rendered.html for topic, rendered in self.fragments.items()}

    def _render_fragment(self, topic: Topic, job: Job | None) -> RenderedFragment:
        writes = job.writes if job else None
        is_busy_parent = getattr(job, "has_leased_children", False)
        period = time.monotonic() // (PARENT_REDRAW_SECONDS if is_busy_parent else REDRAW_SECONDS)
        cached = self.fragments.get(topic)
        if cached and cached.writes == writes and cached.period == period:
            return cached
        _uuid, language = topic
        with translation.override(language):
            html = (
                render_progress(job.load_subclass_instance())
                if job
                else render_to_string("jobs/deleted.html")
            )
        return RenderedFragment(writes, period, html)


poller = ProgressPoller()


class ProgressConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    last_fragment = ""

    async def connect(self) -> None:
        route = self.scope["url_route"]["kwargs"]
        self.topic: Topic = (route["uuid"], route.get("language", settings.LANGUAGE_CODE))
        if self.scope["user"].is_authenticated and self._is_same_origin():
            await self.accept()
            poller.add(self)
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        poller.remove(self)

    async def send_fragment(self, fragment: str) -> None:
        if fragment != self.last_fragment:
            self.last_fragment = fragment
            await self.send(fragment)

    def _is_same_origin(self) -> bool:
        """Return True if the origin is this site. Channels' check would also accept another port of this host."""
        headers = dict(self.scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        return bool(origin) and (origin == settings.PUBLIC_URL or urlsplit(origin).netloc == host)
