"""A campaign broken down by a label of its projects."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _

from validations.catalog.labels import Labels, count_label_values
from validations.domain.errors import InputError

MAX_SLICES = 50


def find_sliceable_labels(projects: Iterable[Labels]) -> list[str]:
    """Return the labels that have at most MAX_SLICES values, none of which covers all `projects`."""
    project_labels = list(projects)
    return [
        name
        for name, values in count_label_values(project_labels).items()
        if len(values) <= MAX_SLICES and max(values.values()) < len(project_labels)
    ]


def find_label(requested_name: str, projects: Iterable[Labels]) -> str:
    """Return `requested_name` as spelled in `projects`. Raise InputError if it is unknown or has too many values."""
    counts = count_label_values(projects)
    spellings = {name.casefold(): name for name in counts}
    if not (name := requested_name if requested_name in counts else spellings.get(requested_name.casefold())):
        message = _("No project here has the label “%(name)s”. Choose among: %(names)s.")
        raise InputError(message % {"name": requested_name, "names": ", ".join(counts)})
    if len(counts[name]) > MAX_SLICES:
        message = _(
            "The label “%(name)s” has more than %(limit)d values. Choose one that groups the projects."
        )
        raise InputError(message % {"name": name, "limit": MAX_SLICES})
    return name


def group_projects_by_label(labels: Mapping[int, Labels], name: str) -> dict[str | None, list[int]]:
    """Group project ids by their value of label `name`, sorted. Projects without it come last, under None."""
    groups: dict[str | None, list[int]] = defaultdict(list)
    for project, project_labels in labels.items():
        groups[project_labels.get(name)].append(project)
    order = sorted(groups, key=lambda value: (value is None, (value or "").casefold()))
    return {value: groups[value] for value in order}
