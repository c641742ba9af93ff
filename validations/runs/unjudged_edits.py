"""Resumes a run to judge its remaining edits, even if its status is `completed`."""

from django.db import transaction
from django.utils.translation import gettext as _

from validations.analysis.scores import RunScores
from validations.domain.errors import InputError
from validations.jobs.control import resume_job
from validations.judging.judges import get_judge
from validations.models import Status, Validation
from validations.runs.plan import check_models


def check_can_judge_edits(validation: Validation) -> None:
    """Raise InputError if `validation` has no edit left to judge, or if its judge is unavailable."""
    is_finished = validation.status == Status.COMPLETED and not RunScores(validation).has_unjudged_edits
    if is_finished or not validation.judge:
        raise InputError(_("This run has no edits left to read."))
    check_models(get_judge(validation.judge).models, validation.budget)


@transaction.atomic
def resume_to_judge_edits(validation: Validation, *, foreground: bool = False) -> None:
    check_can_judge_edits(validation)
    Validation.with_replays.filter(pk=validation.pk, status=Status.COMPLETED).update(status=Status.PARTIAL)
    resume_job(validation, foreground=foreground)
