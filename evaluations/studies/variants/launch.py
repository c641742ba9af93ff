"""A variant's launch plan: its cost, its warnings, and the atomic creation of the variant and its trials."""

from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from evaluations.models import DeletedVariant, Trial, Variant
from evaluations.runs.head_to_head import estimate_head_to_head
from evaluations.runs.prices import estimate_from_sample
from evaluations.studies.pooled import MIN_PROJECTS
from evaluations.studies.variants.replays import get_final_version, plan_replay
from validations.domain.content.tags import Json
from validations.jobs.plan import LaunchPlan
from validations.jobs.queue import create_idempotently, submit_job
from validations.llm.request import Request
from validations.models import Validation, Version
from validations.runs.estimate import Estimate, estimate_with_output, estimate_writing, list_launch_warnings
from validations.steps.step import StepForecast
from validations.steps.workflow import get_first_position, parse_steps

SUGGESTION_CHARACTERS = 2000


@dataclass(frozen=True)
class VariantPlan(LaunchPlan[Variant]):
    variant: Variant  # unsaved, like its trials
    trials: list[Trial]
    steps: list[Json] = field(default_factory=list)  # to replay; for a suggestion, the study's steps
    reused_count: int = 0  # how many versions of each run are reused
    request: Request | None = None  # for a suggestion

    def estimate_cost(self) -> Estimate:
        suggestion_estimate = estimate_writing(StepForecast(None, self.request, SUGGESTION_CHARACTERS))
        return suggestion_estimate + estimate_from_sample(self.trials, self._estimate_trial)

    def get_warnings(self) -> list[str]:
        warnings = list_launch_warnings(self.variant, self.estimate)
        if 0 < len(self.trials) < MIN_PROJECTS:
            message = _("With fewer than %(least)d projects, it shows the differences but gives no verdict.")
            warnings.append(message % {"least": MIN_PROJECTS})
        if _has_new_service_field(self):
            warnings.append(
                _("The study did not post this field to your service. Check that the service reads it.")
            )
        return warnings

    def create_job(
        self, owner: User | None, idempotency_key: UUID | None = None, *, foreground: bool = False
    ) -> Variant:
        def create_variant(uuid: UUID) -> Variant:
            self.variant.uuid, self.variant.owner = uuid, owner
            submit_job(self.variant, foreground=foreground)
            Trial.objects.bulk_create(self.trials)
            return self.variant

        return create_idempotently(Variant, idempotency_key, create_variant)

    @cached_property
    def try_number(self) -> int:
        return next_try_number(Validation.objects.filter(pk__in=[trial.baseline_id for trial in self.trials]))

    @property
    def replayed(self) -> list[tuple[str, bool]]:
        """Each step's name, and whether its version is reused."""
        steps = parse_steps(self.steps) if self.trials else []
        numbered = enumerate(steps, get_first_position(steps)) if steps else ()
        return [(step.name or step.type, position < self.reused_count) for position, step in numbered]

    def _estimate_trial(self, trial: Trial) -> Estimate:
        if trial.challenger:
            replay_estimate, final = Estimate(), get_final_version(trial.challenger)
        else:
            plan = plan_replay(trial.baseline, self.steps, self.reused_count)
            replay_estimate, output = estimate_with_output(plan.validation, plan.versions)
            final = Version(validation=plan.validation, content=output)
        version_pair = (get_final_version(trial.baseline), final)
        return replay_estimate + estimate_head_to_head(
            [version_pair], self.variant.baseline.judge, use_run_criteria=True
        )


def next_try_number(runs: QuerySet[Validation]) -> int:
    """Tries are counted on `runs`, so neither a second study of them nor a deletion resets the count."""
    earlier = Trial.objects.filter(baseline__in=runs.values("pk"), variant__try_number__gt=0)
    deleted = DeletedVariant.objects.filter(tried_runs__in=runs.values("pk"))
    return earlier.values("variant").distinct().count() + deleted.values("pk").distinct().count() + 1


def _has_new_service_field(plan: VariantPlan) -> bool:
    """Return True if the variant gives an `http` step a `prompt` or a `model` that it lacked in the study."""
    fields = plan.variant.change.keys() & {"prompt", "model"}
    pairs = zip(plan.variant.baseline.workflow.steps or (), plan.steps, strict=False)
    return any(old["type"] == "http" and fields & (new.keys() - old.keys()) for old, new in pairs)
