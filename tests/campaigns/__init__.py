"""Tests of campaigns, and helpers that create and run them."""

import io
import json
import re

from django.core.management import CommandError, call_command

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.gap_options import GapChoice
from evaluations.campaigns.gate import create_campaign
from evaluations.campaigns.importing import import_scores, parse_score_rows
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.selection import build_selection, find_projects, find_workflows
from tests.runs import run_queued_jobs

HIGH_SCORES = [0.9, 0.8, 0.85, 0.7, 0.95, 0.75, 0.6, 0.65]
LOW_SCORES = [0.7, 0.62, 0.63, 0.5, 0.76, 0.54, 0.4, 0.46]


def build_score_rows(**workflows):
    return [
        (f"p{index}", name, score) for name, values in workflows.items() for index, score in enumerate(values)
    ]


def store_scores(criterion="accuracy", lower_is_better=False, **workflows):
    rows = parse_score_rows(build_score_rows(**workflows), "scores")
    return import_scores(rows, "scores", criterion=criterion, lower_is_better=lower_is_better)


def write_scores(path, **workflows):
    lines = [
        f"{project},{name},{'' if score is None else score}"
        for project, name, score in build_score_rows(**workflows)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["project,workflow,score", *lines]))
    return path


def queue_campaign(*names, projects=(), choice=None, owner=None, **options):
    selection = build_selection(CampaignOptions(**options), find_workflows(names), find_projects(projects))
    return create_campaign(selection, choice or GapChoice(accept_gaps=True), owner)


def compute_coverage(*names, projects=(), **options):
    return build_selection(
        CampaignOptions(**options), find_workflows(names), find_projects(projects)
    ).compute_coverage()


def read_hidden_fields(page):
    """Return the gate's hidden fields in `page`: the coverage token and the price quotes."""
    return dict(re.findall(r'name="(seen|quote\w*)" value="([^"]*)"', page))


def run_campaign(*names, **options):
    return CampaignAnalysis(run_queued_jobs(queue_campaign(*names, **options)))


def get_mean_scores(report):
    return {line.workflow: round(line.score, 4) for line in report.leaderboard_rows}


def run_compare_command(*arguments):
    """Run the `compare` command. Return its exit code, its output (parsed with --json) and its error message."""
    stdout, code, error = io.StringIO(), 0, ""
    try:
        call_command("compare", *map(str, arguments), stdout=stdout, stderr=io.StringIO())
    except CommandError as command_error:
        code, error = command_error.returncode, str(command_error)
    return (
        code,
        json.loads(stdout.getvalue()) if "--json" in arguments and stdout.getvalue() else stdout.getvalue(),
        error,
    )


def post_json(api, path, body=None):
    return api.post(f"/api/{path}", json.dumps(body or {}), content_type="application/json")
