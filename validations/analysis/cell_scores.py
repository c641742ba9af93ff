"""A run's stored evaluations, aggregated over the repeats of each cell."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from django.utils.translation import gettext

from validations.domain.statistics.comparison import compute_mean, compute_weighted_mean
from validations.models import Validation


@dataclass
class CellScore:
    """A cell's result over its repeats. `score` is None if no repeat returned a score."""

    request: str
    scores: list[float] = field(default_factory=list)
    justification: str = ""
    error: str = ""
    answer_count: int = 0

    @property
    def score(self) -> float | None:
        return compute_mean(self.scores)

    @property
    def standard_deviation(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None


def load_cell_scores(validation: Validation) -> dict[tuple[int, str, str], CellScore]:
    """Return the cell scores of `validation`, keyed by version id, element and criterion."""
    cell_scores: dict[tuple[int, str, str], CellScore] = {}
    columns = ("version", "element", "criterion", "request", "score", "justification", "error")
    rows = validation.evaluations.order_by("repeat").values_list(*columns)
    for version, element, criterion, request, score, justification, error in rows:
        cell_score = cell_scores.setdefault((version, element, criterion), CellScore(request))
        cell_score.answer_count += 1
        cell_score.justification = cell_score.justification or justification
        if score is None:
            cell_score.error = gettext(error)
        else:
            cell_score.scores.append(score)
    return cell_scores


def compute_repeat_noise(versions: Iterable[Mapping[tuple[str, str], CellScore]]) -> dict[str, float]:
    """Return, by criterion, the pooled standard deviation between repeats of one request."""
    variances: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for cell_scores in versions:
        for (_sample, criterion), cell_score in cell_scores.items():
            if (deviation := cell_score.standard_deviation) is not None:
                variances[criterion][cell_score.request] = (deviation**2, len(cell_score.scores) - 1)
    return {
        criterion: math.sqrt(compute_weighted_mean(request_variances.values()) or 0)
        for criterion, request_variances in variances.items()
    }
