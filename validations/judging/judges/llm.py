"""The LLM judge. Each call scores one criterion, or compares one pair in one order."""

from django.utils.translation import gettext as _

from validations.domain.digest import compute_digest
from validations.domain.scoring.pairwise import Pair, PairwiseJudgment
from validations.domain.scoring.subject import Judgement, Subject
from validations.judging.judges.base import Judge, PaidQuestion
from validations.judging.pair_prompt import build_pair_request, parse_comparison
from validations.judging.rubrics import Rubric
from validations.judging.score_prompt import build_score_request, parse_judgement
from validations.llm.providers import get_cache_identity, get_model_family


class LlmJudge(Judge):
    is_llm = True

    def __init__(self, model: str) -> None:
        self.name = model

    @property
    def models(self) -> list[str]:
        return [self.name]

    @property
    def label(self) -> str:
        return self.name

    @property
    def caveat(self) -> str:
        return _("Scores are a language model’s opinion. It never saw which version or step it was judging.")

    def has_self_preference_risk(self, writer_model: str) -> bool:
        family = get_model_family(self.name)
        return bool(family) and family == get_model_family(writer_model)

    def build_score_question(
        self, subject: Subject, rubric: Rubric, repeat: int = 0
    ) -> PaidQuestion[Judgement]:
        request = build_score_request(self.name, subject, rubric)
        return PaidQuestion(compute_digest(get_cache_identity(request), repeat), request, parse_judgement)

    def build_comparison_question(self, pair: Pair) -> PaidQuestion[PairwiseJudgment]:
        request = build_pair_request(self.name, pair)
        return PaidQuestion(compute_digest(get_cache_identity(request)), request, parse_comparison)
