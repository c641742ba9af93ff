"""Every alert of a study's runs, and the filters that its page and the API share."""

from typing import NamedTuple
from uuid import UUID

from evaluations.studies.analysis import StudyAnalysis
from validations.domain.edits.alerts import Alert
from validations.domain.stored_json import load_stored
from validations.models import StoredAlert


class StudyAlert(NamedTuple):
    project: str
    run: UUID
    position: int  # of the version in `run`
    step: str
    status: str
    survives: bool
    alert: Alert

    @property
    def status_name(self) -> str:
        return str(StoredAlert.Status(self.status).label)


def list_alerts(
    analysis: StudyAnalysis,
    *,
    step: str = "",
    kind: str = "",
    status: str = "",
    project: str = "",
    survives: bool = False,
) -> list[StudyAlert]:
    """Return the alerts that match every filter that is set, the surest first.

    Those that members marked wrong are listed only if `status` asks for them.
    """
    filters = {
        "kind": kind,
        "status": status,
        "survives": survives,
        "validation__project__slug__icontains": project,
    }
    rows = StoredAlert.objects.filter(
        validation__in=analysis.study.get_runs(counted=True),
        **{name: value for name, value in filters.items() if value},
    )
    if not status:
        rows = rows.exclude(status=StoredAlert.Status.DISMISSED)
    columns = ("validation__project__slug", "validation__uuid", "position", "status", "survives", "fields")
    alerts = [
        StudyAlert(
            slug,
            run,
            position,
            analysis.step_by_row[run, position].name,
            alert_status,
            is_surviving,
            load_stored(Alert, fields),
        )
        for slug, run, position, alert_status, is_surviving, fields in rows.order_by(
            "position", "pk"
        ).values_list(*columns)
    ]
    statuses = StoredAlert.Status.values
    return sorted(
        (alert for alert in alerts if step in ("", alert.step)),
        key=lambda alert: (statuses.index(alert.status), alert.project),
    )
