"""The notice that an export shows when an admin has flagged its result."""

from django.utils.translation import gettext as _

from validations.models import Job


def get_flag_notice(job: Job) -> str:
    """Return the notice for `job`, without the admin's comment, since the file may go to a client."""
    return _("An admin flagged this result.") if job.flag else ""
