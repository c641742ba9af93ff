"""The local judge, which needs no API key. Its metrics are imported lazily, since they load dictionaries."""

from dataclasses import astuple
from functools import partial

from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from validations.domain.digest import compute_digest
from validations.domain.edits.verdicts import is_regression
from validations.domain.errors import InputError
from validations.domain.scoring.pairwise import Pair, PairwiseJudgment
from validations.domain.scoring.sampling import CRITERIA
from validations.domain.scoring.subject import Judgement, Subject
from validations.domain.stored_json import dump_stored
from validations.domain.text.terms import LANGUAGES
from validations.intake.languages import get_language_name
from validations.judging.judges.base import FreeQuestion, Judge
from validations.judging.rubrics import Rubric
lazy from validations.judging import local

CUSTOM_CRITERION_ERROR = gettext_noop("The local judge cannot score a custom criterion.")
UNSUPPORTED_LANGUAGE_ERROR = gettext_noop(
    "The local judge knows French and English only. Choose an LLM judge."
)
LANGUAGE_MISMATCH_ERROR = gettext_noop("The local judge cannot weigh a text against its translation.")


class LocalJudge(Judge):
    name = "local"

    @property
    def revision(self) -> str:
        return local.REVISION

    @property
    def label(self) -> str:
        return _("Local judge (text metrics, not an LLM)")

    @property
    def caveat(self) -> str:
        return _("It catches faults of form, and does not assess meaning.")

    def get_rubric_error(self, rubric: Rubric) -> str:
        if rubric.key in CRITERIA:
            return ""
        if rubric.built_in:
            message = _(
                "The local judge does not assess meaning, so it cannot score “%(name)s”. Choose an LLM judge."
            )
        else:
            message = _("The local judge cannot score the custom criterion “%(name)s”. Choose an LLM judge.")
        return message % {"name": rubric.localize(get_language()).name}

    def get_language_error(self, language: str) -> str:
        if language in LANGUAGES:
            return ""
        message = _(
            "The local judge knows French and English only, and this text’s language is %(name)s. "
            "It gives no score and no preference: only the free checks apply. An LLM judge reads any language."
        )
        return message % {"name": get_language_name(language)}

    def get_language_pair_error(self, first_language: str, second_language: str) -> str:
        if error := super().get_language_pair_error(first_language, second_language):
            return error
        if first_language != second_language:
            return _(LANGUAGE_MISMATCH_ERROR)
        return ""

    def build_score_question(
        self, subject: Subject, rubric: Rubric, repeat: int = 0
    ) -> FreeQuestion[Judgement]:
        key = compute_digest(self.revision, astuple(subject), rubric.key, repeat)
        return FreeQuestion(key, partial(_score_subject, subject, rubric))

    def build_comparison_question(self, pair: Pair) -> FreeQuestion[PairwiseJudgment]:
        key = compute_digest(self.revision, dump_stored(pair.a), dump_stored(pair.b), pair.criteria)
        return FreeQuestion(key, partial(_compare_pair, pair))


def _score_subject(subject: Subject, rubric: Rubric) -> Judgement:
    if rubric.key not in CRITERIA:
        raise InputError(CUSTOM_CRITERION_ERROR)
    if subject.language not in LANGUAGES:
        raise InputError(UNSUPPORTED_LANGUAGE_ERROR)
    return local.score_subject(subject, rubric.key)


def _compare_pair(pair: Pair) -> PairwiseJudgment:
    """Compare the two texts on form only. Information differences are left to the free checks, which always run."""
    if pair.a.language not in LANGUAGES or pair.b.language not in LANGUAGES:
        raise InputError(UNSUPPORTED_LANGUAGE_ERROR)
    if pair.a.language != pair.b.language:
        raise InputError(LANGUAGE_MISMATCH_ERROR)
    criteria = [criterion.key for criterion in pair.criteria] or CRITERIA
    better, reason = local.compare_subjects(pair.a, pair.b, criteria)
    if better == "tie" or not (pair.a.text and pair.b.text):
        return PairwiseJudgment(reason, better)
    winner, loser = (pair.a, pair.b) if better == "A" else (pair.b, pair.a)
    score_deltas = [
        local.score_subject(loser, name).score - local.score_subject(winner, name).score for name in criteria
    ]
    return PairwiseJudgment(
        reason, better, far_worse=is_regression(sum(score_deltas) / len(score_deltas), score_deltas)
    )
