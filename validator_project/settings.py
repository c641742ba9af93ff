"""Django's settings. Those that an operator can change are listed in docs/operations.md."""

import multiprocessing
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.utils.csp import CSP

from validator_project.environment import (
    ASSETS_DIRECTORY,
    PACKAGE_DIRECTORY,
    build_mailer,
    env,
    get_or_create_secret_key,
    prepare_data_directory,
    read_dotenv,
    read_name_list,
    read_validated_setting,
)

read_dotenv()
DATA_DIR = prepare_data_directory()
URL_VALIDATION = (r"https?://\S+", "an address that starts with http:// or https://")

# The product

# Each provider reads NAME_API_KEY and NAME_BASE_URL. The default provider's are validated at startup.
ANTHROPIC_API_KEY = read_validated_setting(
    "ANTHROPIC_API_KEY", "[!-~]+", "the key alone, with no space or accent"
)
ANTHROPIC_BASE_URL = read_validated_setting(
    "ANTHROPIC_BASE_URL", *URL_VALIDATION, default="https://api.anthropic.com"
)
DEFAULT_MODEL = env.str("VALIDATOR_MODEL", "claude-sonnet-5-6")
OTHER_MODELS = read_name_list("VALIDATOR_OTHER_MODELS")
OTHER_PROVIDERS = [name.lower() for name in read_name_list("VALIDATOR_PROVIDERS")]
LOCAL_PROVIDERS = [name.lower() for name in read_name_list("VALIDATOR_LOCAL_PROVIDERS", default="ollama")]
MAX_CONCURRENCY = max(1, env.int("VALIDATOR_MAX_CONCURRENCY", 1000))
LOCAL_CONCURRENCY = max(1, env.int("VALIDATOR_LOCAL_CONCURRENCY", 4))
CALL_SECONDS = env.float("VALIDATOR_CALL_SECONDS", 120)
WORKERS = max(1, env.int("VALIDATOR_WORKERS", 1))
RETENTION_DAYS = env.int("VALIDATOR_RETENTION_DAYS", 7)
BLOCK_GAPS = env.bool("VALIDATOR_BLOCK_GAPS", False)
HTTP_STEP_PREFIXES = env.list("VALIDATOR_HTTP_PREFIXES", default=[])
HTTP_STEP_SECRET = env.str("VALIDATOR_HTTP_AUTHORIZATION", "")
HTTP_STEP_SECONDS = env.float("VALIDATOR_HTTP_SECONDS", 120)
WEBHOOK_URL = read_validated_setting("VALIDATOR_WEBHOOK_URL", *URL_VALIDATION)
DRIFT_WEBHOOK_URL = read_validated_setting("VALIDATOR_DRIFT_WEBHOOK_URL", *URL_VALIDATION)
WEBHOOK_SECRET = env.str("VALIDATOR_WEBHOOK_SECRET", "")
GOOGLE_KEY_FILE = env.str("VALIDATOR_GOOGLE_KEY_FILE", "")
PERSONALITIES_SHEET = env.str("VALIDATOR_PERSONALITIES_SHEET", "")
PERSONALITIES_TAB = env.str("VALIDATOR_PERSONALITIES_TAB", "")
SCORES_SHEET = env.str("VALIDATOR_SCORES_SHEET", "")
PUBLIC_URL = read_validated_setting("VALIDATOR_URL", *URL_VALIDATION).rstrip("/")

# Django

DEBUG = env.bool("VALIDATOR_DEBUG", False)
SECRET_KEY = env.str("VALIDATOR_SECRET_KEY", "") or get_or_create_secret_key(DATA_DIR)
ROOT_URLCONF = "validator_project.urls"
ASGI_APPLICATION = "validator_project.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 100 * 2**20  # the readers have lower limits, and clearer messages
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a campaign's form has one per project

INSTALLED_APPS = [
    "validator_project",
    "evaluations",
    "validations",
    "django.contrib.admin.apps.SimpleAdminConfig",  # the URLs discover it, so commands start faster
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "django_q",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "validator_project.middleware.ReadOnlyViewerMiddleware",
    "validator_project.middleware.ErrorResponseMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "validator_project.middleware.HtmxRedirectMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIRECTORY / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "validations.templatetags.portal",
            ],
        },
    }
]
FORM_RENDERER = "validator_project.rendering.PortalFormRenderer"

STATIC_URL = "/static/"
# django-ninja's Swagger UI is served from its package. As an app, it would slow every command down.
STATICFILES_DIRS = [ASSETS_DIRECTORY / "static", Path(str(find_spec("ninja").origin)).parent / "static"]  # type: ignore[union-attr]
SERVESTATIC_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fr", "Français")]
LOCALE_PATHS = [PACKAGE_DIRECTORY / "locale"]
TIME_ZONE = env.str("VALIDATOR_TIME_ZONE", "UTC")

# Storage and the queue

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "validator.sqlite3"}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
    }
DATABASES["default"] |= {
    "CONN_MAX_AGE": env.int("VALIDATOR_CONNECTION_SECONDS", 0),
    "CONN_HEALTH_CHECKS": True,
}

# django-q2 creates semaphores on import. Under any other start method, that spawns a resource tracker process,
# which becomes a zombie when `validator start` calls exec. The cluster runs as threads, so nothing is forked.
multiprocessing.set_start_method("fork", force=True)

Q_CLUSTER = {
    "name": "validator",
    "orm": "default",
    "poll": 0.05,
    # Jobs hold their own lease, so a task that is delivered again does no harm.
    "timeout": 3600,  # the longest timeout in server/schedules.py, which enforces it
    "retry": 3660,
    "ack_failures": True,
    "max_attempts": 1,
    "catch_up": False,
    "save_limit": -1,
    "log_level": "WARNING",
}

# Access

SESSION_ENGINE = "validator_project.sessions"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # behind a proxy, all users share one IP
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("VALIDATOR_ALLOWED_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# E-mail and logs

EMAIL_ENABLED = bool(env.str("EMAIL_URL", ""))
MAILERS = {"default": build_mailer(env.str("EMAIL_URL", "") or "dummymail://")}
DEFAULT_FROM_EMAIL = env.str("VALIDATOR_FROM_EMAIL", "validator@localhost")
SILENCED_SYSTEM_CHECKS = (
    [] if EMAIL_ENABLED else ["mail.E001"]
)  # a portal without e-mail is a valid deployment

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
        "validations.runs.retention": {"level": "INFO"},
    },
}
