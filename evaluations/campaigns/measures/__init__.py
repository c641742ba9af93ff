"""The kinds of score that a campaign can rank on. A new kind is one module, and one line in BUILT_IN."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from evaluations.campaigns.measures.base import Measure, Scoreboard
from evaluations.campaigns.measures.imported import ImportedMeasure
from evaluations.campaigns.measures.judged import JudgeScoreMeasure
from evaluations.campaigns.measures.pairs import PairwiseMeasure
from evaluations.campaigns.measures.reference import ReferenceMeasure
from evaluations.campaigns.options import CampaignOptions
from evaluations.models import ImportedCriterion, ImportedScore
from validations.domain.errors import InputError
from validations.models import Validation, Workflow

__all__ = ["Measure", "Scoreboard"]

REFERENCE = ReferenceMeasure()
JUDGED = JudgeScoreMeasure()
BUILT_IN: dict[str, Measure] = {measure.key: measure for measure in (REFERENCE, JUDGED, PairwiseMeasure())}


def get_measure(criterion: str) -> Measure:
    """Return the built-in measure named `criterion`, or else the measure of imported scores with that name."""
    return BUILT_IN.get(criterion) or ImportedMeasure(criterion)


def find_measure(criterion: str) -> Measure:
    if criterion not in BUILT_IN and not ImportedCriterion.objects.filter(name=criterion).exists():
        message = _("No scores were imported as “%(name)s”. Check the name, or use “reference” or “judge”.")
        raise InputError(message % {"name": criterion})
    return get_measure(criterion)


def get_requested_measure(options: CampaignOptions) -> Measure | None:
    """Return the measure that `options` names or implies, or None."""
    if options.criterion:
        return find_measure(options.criterion)
    if options.judge or options.weights:
        return JUDGED
    return REFERENCE if options.match else None


def infer_measure(workflows: Sequence[Workflow]) -> Measure:
    """Return the only measure that `workflows` have results for. Raise InputError if there are several."""
    scores = ImportedScore.objects.filter(workflow__in=workflows)
    criteria = ImportedCriterion.objects.filter(pk__in=scores.values("criterion"))
    candidates: list[Measure] = [ImportedMeasure(criterion.name) for criterion in criteria]
    runs = Validation.objects.filter(workflow__in=workflows)
    if runs.filter(project__reference__isnull=False).exists():
        candidates.append(REFERENCE)
    elif not candidates or runs.exists():
        candidates.append(JUDGED)
    if len(candidates) > 1:
        message = _("These workflows can be compared on several criteria: %(names)s. Choose one.")
        raise InputError(message % {"names": ", ".join(measure.key for measure in candidates)})
    return candidates[0]


def get_default_measure() -> Measure:
    """Return REFERENCE if every golden run has a reference, else JUDGED, for which textless outputs are gaps."""
    unreferenced = Validation.objects.filter(project__golden=True, project__reference__isnull=True)
    return JUDGED if unreferenced.exists() else REFERENCE
