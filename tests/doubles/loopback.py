"""Serves an aiohttp application from a background thread."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp import web


@contextmanager
def serve_app(app):
    """Serve `app` on a free loopback port and yield its base URL."""
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        # Started in the background thread, since the calling thread may be running Playwright's event loop.
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        site = web.TCPSite(runner, "127.0.0.1", 0, backlog=2048)
        asyncio.run_coroutine_threadsafe(site.start(), loop).result()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
