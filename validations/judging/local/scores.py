"""Scores a text on the local judge's criteria."""

from functools import lru_cache

from validations.domain.scoring.subject import Judgement, Subject
from validations.judging.local import concision, naturalness, quality, repetition, seo
from validations.judging.local.findings import build_empty_text_judgement, build_judgement
from validations.judging.local.passage import parse_passage

CHECKS_BY_CRITERION = {
    "quality": quality.check_quality,
    "concision": concision.check_concision,
    "seo": seo.check_seo,
    "repetition": repetition.check_repetition,
    "naturalness": naturalness.check_naturalness,
}


def score_subject(subject: Subject, criterion: str) -> Judgement:
    """Score `subject` on the built-in `criterion`. Deterministic and thread-safe."""
    return _score_all_criteria(subject)[criterion]


@lru_cache(maxsize=1024)
def _score_all_criteria(subject: Subject) -> dict[str, Judgement]:
    passage = parse_passage(subject)
    if not passage.words:
        return dict.fromkeys(CHECKS_BY_CRITERION, build_empty_text_judgement(subject.language))
    return {
        name: build_judgement(name, check(passage), subject.language)
        for name, check in CHECKS_BY_CRITERION.items()
    }
