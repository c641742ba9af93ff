"""The stored state of campaigns and reviews."""

from evaluations.models import matching, review
from evaluations.models.alert_mark import AlertMark
from evaluations.models.campaign import Campaign, Entry, FrozenProject
from evaluations.models.drift import Fall, Week
from evaluations.models.matching import Matching
from evaluations.models.scores import Import, ImportedCriterion, ImportedScore, ProjectValues
from evaluations.models.study import Member, Study
from evaluations.models.variant import DeletedVariant, Trial, Variant

__all__ = [
    "AlertMark",
    "Campaign",
    "DeletedVariant",
    "Entry",
    "Fall",
    "FrozenProject",
    "Import",
    "ImportedCriterion",
    "ImportedScore",
    "Matching",
    "Member",
    "ProjectValues",
    "Study",
    "Trial",
    "Variant",
    "Week",
    "matching",
    "review",
]
