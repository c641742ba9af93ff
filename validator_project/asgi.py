"""The ASGI application: HTTP and the progress WebSocket."""

import gc
import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "validator_project.settings")
gc.set_threshold(100_000)  # at the default, GC takes a quarter of startup time and slows large pages
http_application = get_asgi_application()

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import get_resolver, path  # noqa: E402

from validations.jobs.progress import ProgressConsumer  # noqa: E402
from validations.runs.warm_up import preload_prices  # noqa: E402
from validator_project.server.backpressure import with_backpressure  # noqa: E402

websocket_router = URLRouter([path("ws/progress/<uuid:uuid>/<slug:language>/", ProgressConsumer.as_asgi())])
application = ProtocolTypeRouter(
    {"http": with_backpressure(http_application), "websocket": AuthMiddlewareStack(websocket_router)}
)

get_resolver().check()  # preloads the views, so that the first request is not slower
preload_prices()
gc.freeze()
