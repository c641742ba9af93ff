"""Every kind of job offers every registered export format, on its page and in the API."""

import csv
import io

import pytest

from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_variant
from evaluations.studies.variants.report import VariantReport
from tests.campaigns import HIGH_SCORES, LOW_SCORES, queue_campaign, store_scores
from tests.exports import render_job
from tests.runs import judge_versions, run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import (
    RULE_STEPS,
    build_prompt,
    build_rewrite_step,
    queue_workflow_study,
    run_claude_study,
    try_variant,
)
from validations.rendering.exporters import EXPORTERS
from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Audience

pytestmark = pytest.mark.django_db


class TitleExporter(Exporter):
    extension = "title"
    media_type = "text/x-title"
    menu_items = (MenuItem("Title only"),)

    def render_report(self, report):
        return report.build_document(Audience.CLIENT).title


def create_study():
    return run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2]))


def create_campaign():
    store_scores(current=LOW_SCORES, candidate=HIGH_SCORES)
    return run_queued_jobs(queue_campaign("current", "candidate"))


def create_variant():
    return try_variant(create_study(), step="SEO", skip=True)


JOB_KINDS = {
    "run": (lambda: judge_versions(judge="local", preset="economy"), "/api/validation/{job.uuid}"),
    "study": (create_study, "/api/studies/{job.uuid}"),
    "variant": (create_variant, "/api/studies/{job.baseline.uuid}/variants/{job.uuid}"),
    "campaign": (create_campaign, "/api/campaigns/{job.uuid}"),
}


@pytest.mark.parametrize("kind", JOB_KINDS)
def test_the_page_and_the_api_serve_the_same_files(kind, portal, api):
    create_job, api_path = JOB_KINDS[kind]
    job = create_job()
    page_html = portal.get(job.get_absolute_url()).text
    for extension, exporter in EXPORTERS.items():
        page_url = f"{job.get_absolute_url()}export.{extension}"
        api_response = api.get(f"{api_path.format(job=job)}/export/{extension}")
        assert f'href="{page_url}' in page_html
        assert api_response["Content-Type"] == exporter.media_type
        if extension != "pdf":  # which embeds its creation time
            assert api_response.getvalue() == portal.get(page_url).getvalue()


@pytest.mark.parametrize("kind", JOB_KINDS)
def test_a_new_format_needs_only_its_registration(kind, portal, monkeypatch):
    monkeypatch.setitem(EXPORTERS, "title", TitleExporter)
    job = JOB_KINDS[kind][0]()
    assert "Title only" in portal.get(job.get_absolute_url()).text
    assert portal.get(f"{job.get_absolute_url()}export.title")["Content-Type"] == "text/x-title"


def test_an_unknown_format_is_rejected(portal, api):
    study = create_study()
    assert portal.get(f"{study.get_absolute_url()}export.docx").status_code == 404
    assert api.get(f"/api/studies/{study.uuid}/export/docx").status_code == 400


def test_a_variant_without_a_result_has_no_export(portal, api):
    variant = plan_variant(create_study(), VariantChange(step="SEO", skip=True), budget=None).create_job(None)
    assert portal.get(f"{variant.get_absolute_url()}export.pdf").status_code == 404
    assert api.get(f"{JOB_KINDS['variant'][1].format(job=variant)}/export/pdf").status_code == 409


def test_a_variants_csv_has_a_row_for_each_project():
    content = b"".join(render_job(create_variant(), "csv")).decode("utf-8-sig")
    rows = [(row["Project"], row["Better"], row["Worse"]) for row in csv.DictReader(io.StringIO(content))]
    assert sorted(rows) == [(tree, "2", "0") for tree in sorted(TREES[:2])]


def test_a_variants_prompt_reaches_the_team_but_not_the_client(claude):
    study = run_claude_study([build_rewrite_step("Polish", "young", "new")], trees=TREES[:2])
    variant = try_variant(
        study, step="Polish", prompt=f"Confidential ``` @team {build_prompt('young', 'tall')}"
    )
    client_document = repr(VariantReport(variant).build_document(Audience.CLIENT))
    assert "Confidential" not in client_document
    assert "$" not in client_document
    assert "Confidential ``` @team" in render_job(variant, "md").split("``````")[1]
