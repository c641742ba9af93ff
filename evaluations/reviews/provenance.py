"""Reconstructs the text and context that a stored evaluation scored."""

from django.db.models import QuerySet

from validations.domain.scoring.materials import NO_MATERIALS
from validations.judging.cells import Cell, build_materials, build_version_cells
from validations.judging.rubrics import Rubric
from validations.models import Evaluation


def get_first_repeat_evaluations() -> QuerySet[Evaluation]:
    """Return the scored evaluations of repeat 0 only, so that runs with and without repeats can be pooled."""
    return Evaluation.objects.filter(repeat=0, score__isnull=False)


def fetch_first_evaluation(evaluations: QuerySet[Evaluation]) -> Evaluation | None:
    return evaluations.select_related("version__validation").order_by("version_id").first()


def build_evaluation_cell(evaluation: Evaluation, rubric: Rubric) -> Cell:
    version, validation = evaluation.version, evaluation.version.validation
    context = {"brief": validation.brief, "personality": validation.personality}
    materials = build_materials(validation, validation.versions.first()) if rubric.against else NO_MATERIALS
    return next(build_version_cells(version, [evaluation.element], [rubric], materials=materials, **context))
