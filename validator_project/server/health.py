"""`/healthz`, for monitoring. It requires no login and exposes no user data."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from validations.jobs.heartbeat import get_live_workers
from validations.jobs.queue import compute_queue_age, is_disk_full


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    now = timezone.now()
    checks = {
        "database": True,
        "worker": False,
        "disk": not is_disk_full(),
    }
    age = None
    try:
        checks["worker"] = get_live_workers().filter(only_job=None).exists()
        age = round(compute_queue_age(now).total_seconds(), 1)
    except Error:
        checks["database"] = False
    response = JsonResponse(checks | {"queueAgeSeconds": age}, status=200 if all(checks.values()) else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # or each probe would add an error to the log
    return response
