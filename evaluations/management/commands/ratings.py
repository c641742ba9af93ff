"""`validator ratings`: test a judge against human ratings, and print its agreement."""

from itertools import groupby
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluations.models.review import Agreement, RatingImport
from evaluations.reviews.agreement import get_rubric_agreements, list_agreements
from evaluations.reviews.correlation import AgreementMetrics
from evaluations.reviews.imports import ImportPlan, plan_import, start_import
from evaluations.reviews.messages import describe_agreement, describe_plan, describe_price, format_judge_name
from evaluations.reviews.ratings import RatingScale, read_ratings
from validations.domain.stored_json import load_stored
from validations.intake.files import read_bytes
from validations.intake.languages import parse_language_code
from validations.intake.model_validation import validate_model
from validations.judging.judges import get_judge
from validations.management import base
from validations.rendering.exporters.json import format_json
from validations.runs.plan import RunOptions


class Command(base.Command):
    help = "Has a judge score texts that people rated, and prints their agreement. With no file, prints all."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="CSV or xlsx: text, criterion, score")
        parser.add_argument(
            "--judge", metavar="[PROVIDER:]MODEL|local", help="default: Claude if a key is set, else local"
        )
        parser.add_argument(
            "--scale", nargs=2, type=float, metavar=("WORST", "BEST"), help="the file's scale; default: 0 10"
        )
        parser.add_argument(
            "--language",
            type=parse_language_code,
            metavar="CODE",
            help="of rows that name none; default: their own",
        )
        parser.add_argument("--budget", type=float, metavar="USD", help="the most that it may spend")
        parser.add_argument("--yes", action="store_true", help="accept the price of a paid judge")
        parser.add_argument("--json", action="store_true", help="print the agreement as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["file"]:
            return self._print_agreements(list_agreements(), options)
        plan = _build_plan(options)
        job = self._run_import(plan, is_price_accepted=options["yes"])
        self._print_agreements(
            get_rubric_agreements(plan.judge, get_judge(plan.judge).revision, plan.rubrics), options
        )
        return self.exit_unless_completed(job) if job else None

    def _run_import(self, plan: ImportPlan, *, is_price_accepted: bool) -> RatingImport | None:
        self.print_note("\n".join(describe_plan(plan)))
        if plan.estimate.calls:
            self.print_note(describe_price(plan))
            if not is_price_accepted:
                self.exit_with_error(
                    base.ExitCode.STOPPED, "Nothing was imported. To accept this price, add --yes."
                )
        job = start_import(plan, None, foreground=True)
        return self.run_job(job) if job else None

    def _print_agreements(self, agreements: list[Agreement], options: dict[str, Any]) -> None:
        if options["json"]:
            self.stdout.write(format_json({"agreement": list(map(_serialize_agreement, agreements))}))
        elif not agreements:
            self.stdout.write("No judge has been checked yet. Give a file of ratings.")
        else:
            for judge, group in groupby(agreements, format_judge_name):
                self.stdout.write("\n  ".join([judge, *map(describe_agreement, group)]))


def _build_plan(arguments: dict[str, Any]) -> ImportPlan:
    options = validate_model(RunOptions, {name: arguments[name] for name in ("judge", "budget")}, "options")
    path, scale = arguments["file"], arguments["scale"] and RatingScale(*arguments["scale"])
    ratings = read_ratings(read_bytes(path), path.name, scale=scale, language=arguments["language"])
    return plan_import(ratings, options)


def _serialize_agreement(agreement: Agreement) -> dict[str, Any]:
    metrics = load_stored(AgreementMetrics, agreement.figures)
    return {
        "judge": agreement.judge,
        "revision": agreement.revision,
        "criterion": agreement.rubric.key,
        "texts": agreement.texts,
        "spearman": {"value": metrics.spearman, "low": metrics.spearman_low, "high": metrics.spearman_high},
        "meanError": {"value": metrics.error, "low": metrics.error_low, "high": metrics.error_high},
        "bias": metrics.bias,
    }
