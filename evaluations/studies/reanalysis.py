"""Recomputes the stored results of studies and variants when their runs are analysed again."""

from django.db.models import Q, QuerySet

from evaluations.models import Study, Trial, Variant
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.execution import compute_study_columns
from evaluations.studies.variants.analysis import VariantAnalysis, build_trial_columns, compare_trial
from validations.models import Status, Validation
from validations.models.run import RULES_REVISION
from validations.runs.reanalysis import apply_current_rules

CONCLUDED_STATUSES = (Status.COMPLETED, Status.PARTIAL)


def refresh_dependents(runs: QuerySet[Validation]) -> None:
    """Recompute the stored results of each concluded study and variant that reads one of `runs`."""
    for study in Study.objects.filter(members__validation__in=runs, status__in=CONCLUDED_STATUSES).distinct():
        Study.objects.filter(pk=study.pk).update(**compute_study_columns(StudyAnalysis(study)))
    trials = Trial.objects.filter(Q(baseline__in=runs) | Q(challenger__in=runs)).exclude(figures=None)
    for trial in trials.select_related("variant", "baseline", "challenger"):
        if comparison := compare_trial(trial):
            Trial.objects.filter(pk=trial.pk).update(**build_trial_columns(comparison))
    for variant in Variant.objects.filter(pk__in=trials.values("variant"), status__in=CONCLUDED_STATUSES):
        Variant.objects.filter(pk=variant.pk).update(outcome=VariantAnalysis(variant).outcome)


def upgrade_stored_runs() -> None:
    """Apply the current rules to the runs that an earlier release analysed. If interrupted, it can run again."""
    outdated = Validation.with_replays.filter(rules_revision__lt=RULES_REVISION)
    judged = outdated.judged()
    for pk in list(judged.values_list("pk", flat=True)):
        apply_current_rules(Validation.with_replays.get(pk=pk))
    refresh_dependents(judged)
    outdated.update(rules_revision=RULES_REVISION)
