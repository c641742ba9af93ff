"""Shared fixtures: users, provider doubles and the test database."""

import gc
import os
from contextlib import ExitStack

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test import Client
from django.utils import translation
from hypothesis import settings as hypothesis_settings

from tests.databases import copy_migrated_database
from tests.doubles.chat import Chat
from tests.doubles.claude import Claude
from tests.doubles.loopback import serve_app
from validations.llm import calls, rate_limiter
from validator_project.models import Token

PASSWORD = "correct horse battery"

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="only the tests that use the database")


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))
    if connection.vendor != "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("sqlite_only")]
    if config.getoption("--database-only"):
        items[:] = [
            item
            for item in items
            if item.get_closest_marker("django_db") or {"db", "transactional_db"} & {*item.fixturenames}
        ]


def pytest_collection_finish(session):
    """Disable overhead that no test observes. Benchmarks keep it, so that they measure what users get."""
    if any(item.path.parent.name == "benchmarks" for item in session.items):
        return
    gc.freeze()  # exclude the objects loaded so far from garbage collection
    gc.set_threshold(100_000)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # otherwise each process starts busy-waiting threads
    # Each client would parse the machine's certificates, and the doubles use plain HTTP.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = os.environ["VALIDATOR_DATA_DIR"]


def pytest_unconfigure():
    gc.freeze()  # otherwise garbage collection at exit takes seconds


def pytest_terminal_summary(terminalreporter):
    for reason in {report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])}:
        terminalreporter.write_line(f"Left out: {reason.removeprefix('Skipped: ')}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI runs every test. {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, make Django reuse a migrated copy. The file is deleted with the temporary data directory."""
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite:
        copy_migrated_database(connection.settings_dict["TEST"]["NAME"])
    return is_sqlite


@pytest.fixture(autouse=True)
def _english_again():
    """Deactivate the language that a French request leaves active in the test's thread."""
    yield
    translation.deactivate()


def create_user(role, name=None):
    user = User.objects.create_user(
        name or role, f"{name or role}@example.org", PASSWORD, is_staff=role == "admin"
    )
    user.groups.add(Group.objects.get(name=role))
    return user


def create_session_client(user):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def create_api_client(user):
    return Client(headers={"Authorization": f"Bearer {Token.objects.issue_token(user, 'test')}"})


@pytest.fixture
def viewer(db):
    return create_user("viewer")


@pytest.fixture
def member(db):
    return create_user("member")


@pytest.fixture
def admin(db):
    return create_user("admin")


@pytest.fixture
def portal(member):
    """Return a client with a member's session."""
    return create_session_client(member)


@pytest.fixture
def api(member):
    """Return a client with a member's API token."""
    return create_api_client(member)


@pytest.fixture
def _quick_retries(monkeypatch):
    monkeypatch.setattr(rate_limiter, "_rate_limiters", {})
    monkeypatch.setattr(rate_limiter, "OVERLOAD_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(calls, "BACKOFF_SECONDS", 0.002)


@pytest.fixture
def chat(db, monkeypatch, _quick_retries):
    """Yield a function that starts a provider's double, configures it here and for child processes, and returns it."""

    def start_double(name="openai", *, key=None, **options):
        double = Chat(name, **options)
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{servers.enter_context(serve_app(double.app))}/v1")
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"{name}-secret-key" if key is None else key)
        return double

    with ExitStack() as servers:
        yield start_double


@pytest.fixture
def claude(db, settings, _quick_retries):
    """Yield the Claude double. Its API key is set, so Claude is the default judge."""
    double = Claude()
    with serve_app(double.app) as url:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "sk-test-secret-key", url
        yield double
