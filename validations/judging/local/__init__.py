"""The local judge: text metrics with a stated reason for each score, and no LLM."""

from validations.judging.local.preference import compare_subjects
from validations.judging.local.scores import CHECKS_BY_CRITERION, score_subject

__all__ = ["CHECKS_BY_CRITERION", "REVISION", "compare_subjects", "score_subject"]

# Scores are comparable only within a revision. A snapshot test fails when it needs updating.
REVISION = "c41d7be20a56"
