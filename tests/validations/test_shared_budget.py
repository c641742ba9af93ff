import pytest

from tests.runs import build_standard_versions, queue_recorded, run_queued_jobs
from validations.billing.cost import compute_job_cost
from validations.billing.pauses import get_budget_pause
from validations.jobs.control import resume_job
from validations.models import Budget, Job
from validations.runs import retention
from validations.runs.sweep import sweep_jobs


def run_parent_and_children(*, budget, child_budget=None):
    """Run three children and return their parent and them. Any job can be a parent: here, a completed run."""
    parent = run_queued_jobs(queue_recorded({"v1.0": {"|T0|": "A title"}}, judge="local", budget=budget))
    children = [
        queue_recorded(build_standard_versions(f" {n}"), preset="economy", budget=child_budget)
        for n in range(3)
    ]
    Job.objects.exclude(pk=parent.pk).update(parent=parent)
    run_queued_jobs()
    return parent, [child.load_subclass_instance() for child in children]


def test_children_share_their_parents_budget_and_resume_when_it_is_raised(claude):
    parent, children = run_parent_and_children(budget=0.15)
    assert 0.1 < claude.usd <= 0.15
    pause = get_budget_pause(next(child for child in children if child.status == "paused"))
    assert pause.job.uuid == parent.uuid
    assert pause.spent == pytest.approx(claude.usd)
    resume_job(parent, budget=5)
    sweep_jobs()
    assert {run_queued_jobs(child).status for child in children} == {"completed"}


def test_a_parents_budget_replaces_the_teams_default(claude):
    Budget.objects.create(pk=1, per_run=0.01)
    _parent, children = run_parent_and_children(budget=5)
    assert {child.status for child in children} == {"completed"}


def test_a_childs_own_budget_still_holds(claude):
    _parent, children = run_parent_and_children(budget=5, child_budget=0.05)
    assert {child.status for child in children} == {"paused"}
    assert get_budget_pause(children[0]).job.uuid == children[0].uuid


def test_without_a_budget_of_its_own_a_parent_leaves_each_child_the_default(claude):
    Budget.objects.create(pk=1, per_run=0.25)
    _parent, children = run_parent_and_children(budget=None)
    assert {child.status for child in children} == {"completed"}
    assert claude.usd > 0.25


def test_a_jobs_cost_includes_its_children_even_deleted_ones(claude):
    parent, children = run_parent_and_children(budget=None)
    retention.delete_validation(children[0])
    assert compute_job_cost(parent).usd == pytest.approx(claude.usd)
    assert compute_job_cost(parent).calls == len(claude.billed)
