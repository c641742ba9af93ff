"""`validator try`: replay a study with one step changed, and say whether that is better."""

from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from evaluations.models import Study
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.launch import VariantPlan
from evaluations.studies.variants.plan import plan_comparison, plan_suggestion_trial, plan_variant
from evaluations.studies.variants.suggestion import find_suggestion
from validations.billing.quotes import format_price_range
from validations.domain.errors import InputError
from validations.intake.model_validation import validate_model
from validations.management import base
from validations.management.database import describe_database
from validations.runs.plan import RunOptions


class Command(base.Command):
    help = (
        "Tries a variant of a study’s step, or compares two studies. It saves no revision: the portal does."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=UUID, metavar="STUDY_UUID")
        parser.add_argument("--step", metavar="NAME", help="the step to change, as the study names it")
        change = parser.add_mutually_exclusive_group()
        change.add_argument("--skip", action="store_true", help="run the workflow without it")
        change.add_argument("--prompt", metavar="TEXT", help="give it this prompt")
        change.add_argument("--model", metavar="MODEL", help="give it this model")
        change.add_argument("--after", metavar="STEP", help="move it after that step")
        change.add_argument("--before", metavar="STEP", help="move it before that step")
        change.add_argument("--suggest", action="store_true", help="have the judge’s model propose a prompt")
        change.add_argument("--rival", type=UUID, metavar="UUID", help="take another study as the variant")
        parser.add_argument(
            "--no-trial",
            dest="trial",
            action="store_false",
            help="with --suggest: print the prompt, and stop",
        )
        parser.add_argument(
            "--suggestion", type=UUID, metavar="UUID", help="try that suggested prompt; --prompt edits it"
        )
        parser.add_argument("--budget", type=float, metavar="USD", help="the most that it may spend in all")
        parser.add_argument("--estimate", action="store_true", help="print the calls and the price, and stop")
        parser.add_argument("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        plan = _build_plan(options)
        scope = f"{len(plan.trials)} projects" if plan.trials else "The suggestion alone"
        price = f"{scope}: about {plan.estimate.calls} calls, {format_price_range(plan.estimate)}."
        notes = [price, *plan.get_warnings()]
        if options["estimate"]:
            self.stdout.write("\n".join(notes))
            return
        variant = self.run_job(plan.create_job(None, foreground=True), notes)
        self.report_result(variant, as_json=options["json"])


def _build_plan(options: dict[str, Any]) -> VariantPlan:
    study, budget = (
        _get_study(options["study"]),
        validate_model(RunOptions, {"budget": options["budget"]}, "options").budget,
    )
    provided = {name: options[name] for name in VariantChange.model_fields if options[name] is not None}
    change = validate_model(VariantChange, provided, "options")
    if bool(options["rival"]) == bool(change.step or options["suggestion"] or not change.trial):
        raise InputError("Give --step with a change to it, or --suggestion, or --rival alone.")
    if options["rival"]:
        return plan_comparison(study, _get_study(options["rival"]), budget=budget)
    if options["suggestion"]:
        return plan_suggestion_trial(find_suggestion(study, options["suggestion"]), change, budget=budget)
    return plan_variant(study, change, budget=budget)


def _get_study(uuid: UUID) -> Study:
    if study := Study.objects.filter(uuid=uuid).first():
        return study
    raise InputError(f"There is no study {uuid} in {describe_database()}. Check the UUID.")
