"""Variants of an `http` step that carries a prompt and a model."""

import io
import json

import pytest
from aiohttp import web
from django.core.management import call_command

from evaluations.models import Variant
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_variant
from tests.catalog import read_form_data, submit_form
from tests.doubles.loopback import serve_app
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import build_variant_report, queue_workflow_study, run_claude_study, try_variant
from validations.catalog.workflows import find_editable_revision
from validations.domain.errors import InputError

pytestmark = pytest.mark.django_db

PROMPT = "Polish {keyword} in {house_style}."


@pytest.fixture
def bodies():
    return []


@pytest.fixture
def step(settings, bodies):
    """A step whose service lowers the score under PROMPT, and raises it under any other prompt."""

    async def respond(request):
        bodies.append(body := await request.json())
        marker = "[[score=3]]" if body.get("prompt") == PROMPT else "[[score=8]]"
        return web.json_response(json.loads(json.dumps(body["content"]).replace("[[score=6]]", marker)))

    app = web.Application()
    app.router.add_post("/polish", respond)
    with serve_app(app) as url:
        settings.HTTP_STEP_PREFIXES = [f"{url}/"]
        yield {"name": "Polish", "type": "http", "url": f"{url}/polish"}


def run_study(step, **fields):
    return run_queued_jobs(queue_workflow_study([step | fields], trees=TREES[:2]))


def test_a_step_without_them_posts_neither_key(step, bodies):
    run_study(step)

    assert list(bodies[0]) == ["project", "personality", "content"]


@pytest.mark.parametrize("fields", [{"prompt": PROMPT}, {"prompt": "seo"}, {"model": "OpenAI:House v2"}])
def test_each_is_posted_verbatim(step, bodies, fields):
    run_study(step, **fields)

    assert {key: bodies[0][key] for key in list(bodies[0])[3:]} == fields


def test_the_command_tries_a_model_that_has_no_key_here(step, bodies):
    study = run_study(step, prompt=PROMPT, model="house-v1")
    arguments = ["try", str(study.uuid), "--step", "Polish", "--model", "openai:house-v2", "--budget", "1"]

    call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())

    assert [body["model"] for body in bodies] == ["house-v1"] * 2 + ["openai:house-v2"] * 2
    assert (
        Variant.objects.get().trials.first().challenger.versions.get(name="Polish").model == "openai:house-v2"
    )


def test_the_api_tries_a_prompt(step, bodies, api):
    study = run_study(step, prompt=PROMPT)

    api.post(f"/api/studies/{study.uuid}/variants", {"step": "Polish", "prompt": "Trim."}, "application/json")
    run_queued_jobs()

    assert bodies[-1]["prompt"] == "Trim."


def test_the_portal_tries_a_prompt_and_shows_its_diff(step, portal):
    url = f"{run_study(step, prompt=PROMPT).get_absolute_url()}steps/1/try/?change=prompt"
    values = read_form_data(portal.get(url))
    assert values["prompt"] == [PROMPT]

    portal.post(url, values | {"prompt": f"{PROMPT} Trim."})

    assert "Trim.</ins>" in portal.get(run_queued_jobs(Variant.objects.get()).get_absolute_url()).text


def test_a_suggested_prompt_is_posted_and_measured(step, bodies, claude):
    study = run_claude_study([step | {"prompt": PROMPT}], trees=TREES)
    claude.suggestion = "Keep what is already good."

    report = build_variant_report(try_variant(study, step="Polish", suggest=True))

    assert bodies[-1]["prompt"] == claude.suggestion
    assert report["verdict"] == "improved"


def test_a_suggestion_needs_a_prompt_to_improve(step, claude):
    study = run_claude_study([step], trees=TREES[:2])

    with pytest.raises(InputError, match="no prompt to improve"):
        plan_variant(study, VariantChange(step="Polish", suggest=True))


def test_the_same_model_is_no_variant(step):
    with pytest.raises(InputError, match="changes nothing"):
        plan_variant(run_study(step, model="house-v1"), VariantChange(step="Polish", model="house-v1"))


@pytest.mark.parametrize(("fields", "expected"), [({}, True), ({"prompt": PROMPT}, False)])
def test_a_field_that_the_service_never_received_is_warned_of(step, fields, expected):
    plan = plan_variant(run_study(step, **fields), VariantChange(step="Polish", prompt="Trim."))

    assert any("your service" in warning for warning in plan.get_warnings()) is expected


def test_the_editor_stores_both(step, portal):
    url = f"/workflows/{run_study(step).workflow_id}/edit/"

    page = portal.get(submit_form(portal, url, {"s0-prompt": PROMPT, "s0-model": "house-v1"}).url)

    assert find_editable_revision("orchard").steps == [step | {"prompt": PROMPT, "model": "house-v1"}]
    assert PROMPT in page.text
