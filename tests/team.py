"""Populates the database with one object of each kind, and lists every route."""

import re
from dataclasses import dataclass

from django.apps import apps
from django.urls import URLResolver, get_resolver

from evaluations.campaigns import example as campaign_examples
from evaluations.campaigns.gap_options import GapChoice
from evaluations.models import Campaign
from evaluations.models.review import Agreement, Review
from evaluations.reviews.sign_offs import create_sign_off
from tests.campaigns import HIGH_SCORES, LOW_SCORES, queue_campaign, store_scores
from tests.conftest import create_api_client
from tests.reviews import build_rating_rows, import_rating_rows, review_all
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES, build_tree_run, run_recorded_study
from tests.studies.variants import RULE_STEPS, queue_workflow_study, try_variant
from tests.traces.sending import build_pipeline_span, send_and_process
from validations import examples
from validations.models import Criterion, Personality, Project, Workflow
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run


@dataclass(frozen=True)
class Route:
    path: str
    name: str

    @property
    def is_api(self):
        return self.path.startswith(("/api/", "/v1/"))

    @property
    def is_admin(self):
        return self.path.startswith("/admin/")


def populate_database(owner):
    """Create the objects and return the values of the URL parameters, keyed by route prefix."""
    examples.load_examples()
    campaign_examples.load_examples()
    campaign = run_queued_jobs(Campaign.objects.get())
    name, slug = examples.DEFAULT_EXAMPLES_BY_LANGUAGE["fr"]
    workflow, project = Workflow.objects.named(name), Project.objects.get(slug=slug)
    personality = Personality.objects.last()
    first, second = (
        run_queued_jobs(
            launch_run(plan_run(workflow, project, personality.voice, RunOptions(repeats=n)), owner)
        )
        for n in (1, 2)
    )
    review_all(
        owner, first, "concision", score=lambda evaluation: min(10, evaluation.score + evaluation.pk % 3)
    )
    create_sign_off(first, owner, decision="flagged", comment="The SEO step stuffs the keyword.")
    store_scores(current=LOW_SCORES, candidate=HIGH_SCORES)
    run_queued_jobs(queue_campaign("current", "candidate", owner=owner))
    workflow_names = [examples.DEFAULT_EXAMPLES_BY_LANGUAGE[language][0] for language in ("en", "fr")]
    run_queued_jobs(
        queue_campaign(
            *workflow_names, projects=[slug], choice=GapChoice(run_missing=True), judge="local", owner=owner
        )
    )
    ratings = import_rating_rows(build_rating_rows(), judge="local")
    bands = ["Hostile.", "Cold.", "Neutral.", "Friendly.", "Warm throughout."]
    criterion = Criterion.objects.create(
        key="warmth", name="Warmth", questions="Is it welcoming?", bands=bands
    )
    study = run_recorded_study([build_tree_run(tree) for tree in TREES[:6]], owner=owner, judge="local")
    variant = try_variant(
        run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2])), step="SEO", skip=True, owner=owner
    )
    send_and_process(create_api_client(owner), build_pipeline_span())
    return {
        "": {
            "uuid": first.uuid,
            "other": second.uuid,
            "position": 1,
            "index": 0,
            "kind": "title",
            "rest": "nowhere",
            "extension": "pdf",
        },
        "campaigns/": {"uuid": campaign.uuid, "pk": campaign.entries.first().pk, "extension": "pdf"},
        "api/coverage/": {"extension": "csv"},
        "api/campaigns/": {"uuid": campaign.uuid, "extension": "csv"},
        "studies/": {"uuid": study.uuid, "extension": "pdf"},
        "studies/<uuid:uuid>/steps/": {"uuid": variant.baseline.uuid},
        "studies/variants/": {"uuid": variant.uuid, "pk": variant.trials.first().pk},
        "api/studies/": {"uuid": study.uuid, "extension": "csv"},
        "api/studies/<uuidstr:study>/": {"study": variant.baseline.uuid, "uuid": variant.uuid},
        "api/import/": {"pk": 0},
        "projects/": {"pk": project.pk},
        "workflows/": {"pk": workflow.pk},
        "personalities/": {"pk": personality.pk},
        "criteria/": {"pk": criterion.pk},
        "reviews/": {"pk": Review.objects.first().pk, "uuid": ratings.uuid},
        "reviews/agreement/": {"pk": Agreement.objects.first().pk},
        "accounts/": {"pk": 0, "uidb64": "x", "token": "x"},
        "admin/": {"id": owner.pk, "content_type_id": 1, "pk": Review.objects.first().pk},
    }


def list_routes(values):
    """Yield every route of the URLconf, filled in from `values`, so that new routes are tested automatically."""
    for route, name in _walk_patterns(get_resolver().url_patterns):
        if "?P<" in route:  # the admin's app index, and its catch-all
            route = "admin/validations/"
        parameters = {
            key: value
            for prefix, prefix_values in values.items()
            if route.startswith(prefix)
            for key, value in prefix_values.items()
        }
        if name == "traced-workflow":
            route += "?name=bakery"
        if "object_id" in route:
            parameters["object_id"] = _get_first_pk(*route.split("/")[1:3])
        yield Route(
            "/"
            + re.sub(
                r"<(?:\w+:)?(\w+)>", lambda match, parameters=parameters: str(parameters[match[1]]), route
            ),
            name,
        )


def _walk_patterns(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from _walk_patterns(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.name or ""


def _get_first_pk(app, model):
    return 0 if app == "r" else apps.get_model(app, model).objects.values_list("pk", flat=True).first() or 0
