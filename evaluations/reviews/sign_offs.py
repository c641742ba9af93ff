"""An admin approves or flags a validation or a campaign."""

from collections import defaultdict
from collections.abc import Iterable

from django.apps import apps
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import FETCH_PEERS, QuerySet

from evaluations.models.review import RatingImport, SignOff
from evaluations.reviews.holds import place_review_hold, release_review_hold
from validations.models import Job, Validation
from validations.models.job import UNFINISHED_STATUSES


def get_signable_jobs() -> QuerySet[Job]:
    """Return the finished jobs, other than rating imports."""
    jobs: QuerySet[Job] = Job.objects.exclude(kind=RatingImport._meta.label_lower)
    return jobs.exclude(status__in=UNFINISHED_STATUSES)


@transaction.atomic
def create_sign_off(job: Job, author: User, *, decision: str, comment: str = "") -> SignOff:
    if job.kind == Validation._meta.label_lower:
        place_review_hold(job.pk)
    fields = {"author_id": author.pk, "decision": decision, "comment": comment}
    latest = job.sign_offs.first()
    if (
        latest
        and is_sign_off_current(latest, job)
        and all(getattr(latest, name) == fields[name] for name in fields)
    ):
        return latest  # a duplicate submission
    sign_off = SignOff.objects.create(job_id=job.pk, **fields)
    sync_job_flag(job.pk)
    return sign_off


@transaction.atomic
def delete_sign_offs(sign_offs: QuerySet[SignOff]) -> None:
    """Delete `sign_offs`, with the flags that they set and the holds that nothing else needs."""
    job_ids = set(sign_offs.values_list("job", flat=True))
    validations = list(Validation.objects.filter(pk__in=job_ids).order_by("pk").select_for_update())
    sign_offs.delete()
    for job_id in job_ids:
        sync_job_flag(job_id)
    for validation in validations:
        release_review_hold(validation)


def sync_job_flag(job_id: int) -> None:
    """Copy the latest sign-off's flag to `Job.flag`, which lists and exports read."""
    latest = SignOff.objects.filter(job_id=job_id).first()
    flag = latest.comment if latest and latest.decision == SignOff.Decision.FLAGGED else ""
    Job.objects.filter(pk=job_id).update(flag=flag)


def is_sign_off_current(sign_off: SignOff, job: Job) -> bool:
    """Return False if `job` was resumed after `sign_off`, since its scores may have changed."""
    return not job.is_unfinished and (job.finished_at is None or job.finished_at <= sign_off.created_at)


def load_concrete_jobs(jobs: Iterable[Job]) -> dict[int, Job]:
    """Return `jobs` as instances of their concrete models, by id, with one query per kind."""
    ids_by_kind = defaultdict(list)
    for job in jobs:
        ids_by_kind[job.kind].append(job.pk)
    return {
        job.pk: job
        for kind in ids_by_kind
        for job in apps.get_model(kind)
        ._default_manager.filter(pk__in=ids_by_kind[kind])
        .fetch_mode(FETCH_PEERS)
    }
