"""The root URL configuration. Every view requires a login unless it is marked `login_not_required`."""

import django_stubs_ext
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.templatetags.static import static
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

django_stubs_ext.monkeypatch()  # before any admin or form is loaded: it lets ModelAdmin[Job] be written

from validator_project import api, otlp, pages  # noqa: E402
from validator_project.server import health  # noqa: E402

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "Pipeline Validator"

urlpatterns = [
    path("", pages.show_home, name="home"),
    path("method/", pages.show_method, name="method"),
    path("session/", pages.check_session, name="check-session"),
    path("healthz", health.healthz, name="healthz"),
    path("favicon.ico", login_not_required(RedirectView.as_view(url=static("icon.svg")))),
    path("language/", login_not_required(set_language), name="set_language"),
    path("accounts/", include("validator_project.accounts")),
    path("admin/", admin.site.urls),
    path("v1/traces", otlp.receive_traces),
    path("api/public/otel/v1/traces", otlp.receive_traces),  # where Langfuse's SDK posts
    path("api/", api.urls),
    path("", include("validations.urls")),
    path("", include("evaluations.urls")),
]
