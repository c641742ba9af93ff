"""A project's labels: its sector, its language, and the extra columns of imports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.utils.translation import gettext_lazy as _

from validations.intake.languages import DEFAULT_LANGUAGE
from validations.models import Project, Validation

Labels = Mapping[str, str]  # values, by the label's name

BUILT_IN_NAMES = {"sector": _("Sector"), "language": _("Language")}


def get_project_labels(projects: QuerySet[Project]) -> dict[int, Labels]:
    """Return the labels of `projects` by project id, omitting blank values."""
    labels_by_project: dict[int, Labels] = {}
    rows = projects.annotate(known_language=_build_language_expression())
    for pk, sector, language, imported in rows.values_list("pk", "sector", "known_language", "labels"):
        labels = {"sector": sector, "language": language, **imported}
        labels_by_project[pk] = {name: value for name, value in labels.items() if value}
    return labels_by_project


def _build_language_expression() -> Case:
    """Return an expression for the language: blank if the project was only imported, so has just the default."""
    has_no_brief = Q(language=DEFAULT_LANGUAGE, keyword="", topic="", content__isnull=True)
    has_run = Exists(Validation.objects.judged().filter(project=OuterRef("pk")))
    return Case(When(has_no_brief & ~has_run, then=Value("")), default="language")


def count_label_values(projects: Iterable[Labels]) -> dict[str, Counter[str]]:
    """Return the number of projects with each value, by label name."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for labels in projects:
        for name, value in labels.items():
            counts[name][value] += 1
    return dict(counts)


def get_label_title(name: str) -> str:
    return str(BUILT_IN_NAMES.get(name, name))
