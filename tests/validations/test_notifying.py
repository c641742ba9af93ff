import hashlib
import hmac
import json

import pytest
from aiohttp import web
from django.core.mail import mailers

from tests.doubles.loopback import serve_app
from tests.runs import judge_versions
from tests.studies.studies import run_recorded_study
from tests.traces.sending import build_pipeline_span, send_and_process
from validator_project.environment import build_mailer

TITLE = {"v1.0": {"|T0|": "A title"}}


@pytest.fixture
def hooks(settings):
    received = []

    async def handle_webhook(request):
        received.append((request.headers, await request.read()))
        return web.Response(status=204 if request.path == "/hook" else 302, headers={"Location": "/hook"})

    app = web.Application()
    app.router.add_post("/{name}", handle_webhook)
    with serve_app(app) as url:
        settings.WEBHOOK_URL, settings.WEBHOOK_SECRET = f"{url}/hook", "shared secret"
        yield received


def test_the_owner_gets_an_email_only_if_they_asked(member, mailoutbox):
    judge_versions(TITLE, owner=member)
    judge_versions(TITLE, owner=member, notify=True, config={"name": "a\r\nBcc: x", "project": "p"})
    [mail] = mailoutbox
    assert (mail.recipients(), mail.subject) == ([member.email], "a Bcc: x · p · Completed")


def test_the_webhook_is_signed(db, hooks):
    validation = judge_versions(TITLE)
    [(headers, body)] = hooks
    signature = hmac.new(
        b"shared secret", headers["Validator-Timestamp"].encode() + b"." + body, hashlib.sha256
    )
    assert headers["Validator-Signature"] == f"sha256={signature.hexdigest()}"
    assert (json.loads(body)["uuid"], json.loads(body)["status"]) == (str(validation.uuid), "completed")


def test_failed_notifications_do_not_fail_the_run(member, hooks, settings, tmp_path, caplog):
    settings.WEBHOOK_URL += "-moved"
    (tmp_path / "file").touch()
    settings.MAILERS = {"default": build_mailer(f"filemail:///{tmp_path / 'file'}")}
    assert judge_versions(TITLE, owner=member, notify=True).status == "completed"
    assert (len(hooks), caplog.text.count("A notification")) == (1, 2)


def test_a_trace_fires_no_webhook(api, hooks):
    assert send_and_process(api, build_pipeline_span()).run.status == "completed"
    assert not hooks


def test_a_study_posts_one_event_for_all_its_runs(db, hooks):
    run_recorded_study()

    [(_headers, body)] = hooks
    event = json.loads(body)
    assert event["event"] == "study"
    assert {"name": "SEO", "role": "rewrite", "verdict": "degraded", "recommendation": "fix"} in event[
        "steps"
    ]


@pytest.mark.parametrize(
    ("email_url", "expected"),
    [
        ("smtp+tls://ann:p%40ss@mail.example:587", ("mail.example", 587, "ann", "p@ss", True, False)),
        ("smtp+ssl://mail.example", ("mail.example", 465, None, None, False, True)),
    ],
)
def test_email_url_configures_the_smtp_backend(settings, email_url, expected):
    settings.MAILERS = {"default": build_mailer(email_url)}
    smtp = mailers.default
    assert (smtp.host, smtp.port, smtp.username, smtp.password, smtp.use_tls, smtp.use_ssl) == expected
