"""Selects a run's criteria, and checks that the run has the materials that they need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from django.utils.functional import Promise
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _
from pydantic import Field

from validations.catalog.criteria import MAX_WEIGHT, build_rubric
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.scoring.materials import Materials, format_page_text
from validations.domain.scoring.sampling import CRITERIA, PRESETS
from validations.intake.specs import Spec
from validations.judging.judges import get_judge
from validations.judging.rubrics import BUILT_IN_RUBRICS, Rubric, select_prompt_language
from validations.models import Criterion

MAX_REQUEST_CHARACTERS = 400_000


@dataclass(frozen=True)
class CriteriaSet:
    name: Promise
    weights: dict[str, float]


CRITERIA_SETS = {
    "summary": CriteriaSet(
        gettext_lazy("A summary"), {"faithfulness": 2, "key-points": 2, "coherence": 1, "concision": 1}
    ),
    "translation": CriteriaSet(
        gettext_lazy("A translation"), {"equivalence": 2, "quality": 1, "naturalness": 1}
    ),
    "answer": CriteriaSet(
        gettext_lazy("An answer from sources"), {"faithfulness": 2, "responsiveness": 2, "concision": 1}
    ),
    "none": CriteriaSet(gettext_lazy("Only those that I choose"), {}),
}

MISSING_MATERIAL_MESSAGES = {
    "source": gettext_lazy(
        "“%(name)s” reads the source, and this run has none: a step wrote its first version. "
        "Give the source as the first version or as “input”, or leave the criterion out."
    ),
    "context": gettext_lazy(
        "“%(name)s” reads the context, and this run has none. "
        "Give the project or the recorded run a “context”, or leave the criterion out."
    ),
    "sources": gettext_lazy(
        "“%(name)s” reads the source or the context, and this run has neither. "
        "Give a recorded run its “input”, or the project or the run a “context”, or leave the criterion out."
    ),
    "reference": gettext_lazy(
        "“%(name)s” reads the reference, and this project has none. Give it one, or leave the criterion out."
    ),
}


class CriteriaChoice(Spec):
    preset: Literal["standard", "economy", "full", "edits"] = "standard"
    criteria_set: Literal["", "summary", "translation", "answer", "none"] = (
        ""  # replaces the preset's criteria
    )
    criteria: list[str] = []  # added to the preset's or the set's criteria
    weights: dict[str, Annotated[float, Field(ge=0, le=MAX_WEIGHT)]] = {}  # 0 excludes a criterion

    @property
    def has_custom_criteria(self) -> bool:
        return bool(self.criteria_set or self.criteria or self.weights)

    @property
    def default_keys(self) -> Sequence[str]:
        """The keys of the default criteria. Edits are judged on all five, even if the preset scores none."""
        return PRESETS[self.preset].criteria or CRITERIA

    def build_rubrics(self, language: str, judge: str) -> list[Rubric]:
        """Return the selected rubrics. Raise InputError for an unknown key, an empty selection or an unsupported
        criterion.
        """
        base_weights = (
            CRITERIA_SETS[self.criteria_set].weights
            if self.criteria_set
            else dict.fromkeys(self.default_keys, 1)
        )
        built_in = BUILT_IN_RUBRICS[select_prompt_language(language)]
        selected = {key: replace(built_in[key], weight=float(weight)) for key, weight in base_weights.items()}
        # Keys of weight 0 are resolved too; otherwise a misspelt key would silently exclude nothing.
        selected |= {
            key: _find_rubric(key, language) for key in [*self.criteria, *self.weights] if key not in selected
        }
        weighted = [
            replace(rubric, weight=self.weights.get(key, rubric.weight)) for key, rubric in selected.items()
        ]
        if not (active_rubrics := [rubric for rubric in weighted if rubric.weight]):
            raise InputError(_("Every weight is 0. Give at least one criterion a weight."))
        return _validate_rubrics(active_rubrics, judge)

    def build_pairwise_criteria(self, selected: Sequence[Rubric]) -> list[list[str]]:
        """Return the criteria for judging edits, or [] for the default. Weights are omitted, so that reweighting is
        free.
        """
        if {rubric.key for rubric in selected} == set(self.default_keys):
            return []
        return [[rubric.key, rubric.name, rubric.questions] for rubric in selected]


def load_rubrics(keys: Iterable[str], language: str, judge: str) -> list[Rubric]:
    return _validate_rubrics([_find_rubric(key, language) for key in dict.fromkeys(keys)], judge)


def check_materials(rubrics: Iterable[Rubric], materials: Materials, contents: Iterable[Json]) -> None:
    """Raise InputError if a rubric needs a missing material, or would exceed MAX_REQUEST_CHARACTERS."""
    max_page_length = None
    for rubric in rubrics:
        name = rubric.localize(get_language()).name
        if materials.is_missing(rubric.against):
            raise InputError(MISSING_MATERIAL_MESSAGES[rubric.against] % {"name": name})
        length = sum(map(len, materials.select_texts(rubric.against).values()))
        if rubric.reads == "page":
            max_page_length = max_page_length or max(
                (len(format_page_text(content)) for content in contents), default=0
            )
            length += max_page_length
        if length > MAX_REQUEST_CHARACTERS:
            message = _(
                "“%(name)s” would read %(length)d characters at once, and the limit is %(limit)d. "
                "Split the content, or leave the criterion out."
            )
            raise InputError(message % {"name": name, "length": length, "limit": MAX_REQUEST_CHARACTERS})


def _find_rubric(key: str, language: str) -> Rubric:
    """Return the rubric for `key`. A custom criterion takes precedence over a built-in one that was added later."""
    if key not in CRITERIA and (custom := Criterion.objects.filter(key=key).first()):
        return build_rubric(custom)
    if rubric := BUILT_IN_RUBRICS[select_prompt_language(language)].get(key):
        return rubric
    raise InputError(_("There is no criterion with the key “%(key)s”. Check it, or add it.") % {"key": key})


def _validate_rubrics(rubrics: list[Rubric], judge: str) -> list[Rubric]:
    for rubric in rubrics:
        if message := get_judge(judge).get_rubric_error(rubric):
            raise InputError(message)
    return rubrics
