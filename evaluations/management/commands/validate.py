"""`validator validate`: run a workflow or judge recorded runs. Several make a study."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from evaluations.studies.example import EXAMPLE_LANGUAGES, plan_example
from evaluations.studies.gate import build_baseline_gate, build_default_gate
from evaluations.studies.launch import StudyPlan
from evaluations.studies.plan import StudyOptions, get_pairwise_criterion_keys
from evaluations.studies.reports.report import StudyReport
from evaluations.studies.selection import RunSelection
from evaluations.studies.sources import plan_study_from_source
from validations.billing.quotes import format_price_range, serialize_estimate
from validations.domain.errors import InputError
from validations.domain.matching import MatchOptions
from validations.domain.scoring.sampling import PRESETS
from validations.intake.files import check_json, read_bytes, read_json
from validations.intake.model_validation import validate_model
from validations.intake.recorded import read_runs
from validations.management import base
from validations.models import Job
from validations.rendering.exporters.json import format_json
from validations.rendering.exporters.markdown import MarkdownExporter
from validations.runs.criteria import CRITERIA_SETS
from validations.runs.estimate import Estimate
from validations.runs.launch import RunLaunchPlan, get_input_warnings
from validations.runs.plan import RunOptions
from validations.runs.sources import INPUT_TYPES, RunSource
from validations.sheets.personalities import get_stale_sync_notice

Arguments = dict[str, Any]


class Command(base.Command):
    help = "Finds which steps made the content better or worse. Several runs or projects make a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "runs",
            nargs="*",
            type=Path,
            metavar="RUN",
            help="a run's folder, a zip, a folder of runs, JSON Lines, a file of traces, or a stored run's UUID",
        )
        parser.add_argument("--workflow", metavar="FILE_OR_NAME")
        parser.add_argument("--project", dest="projects", nargs="+", action="extend", metavar="FILE_OR_SLUG")
        parser.add_argument(
            "--stored", action="store_true", help="study the workflow's latest stored run on each project"
        )
        parser.add_argument(
            "--latest", type=int, metavar="N", help="study the workflow's latest N stored runs"
        )
        parser.add_argument("--since", metavar="YYYY-MM-DD", help="study its stored runs from this day on")
        parser.add_argument("--until", metavar="YYYY-MM-DD", help="study its stored runs up to this day")
        parser.add_argument(
            "--example", nargs="?", const="en", choices=EXAMPLE_LANGUAGES, help="study a dozen example pages"
        )
        parser.add_argument("--personality", metavar="FILE_OR_NAME")
        parser.add_argument(
            "--judge", metavar="[PROVIDER:]MODEL|local", help="default: Claude if a key is set, else local"
        )
        parser.add_argument(
            "--preset", choices=PRESETS, help="default: standard for a run, edits for a study"
        )
        parser.add_argument(
            "--criterion", action="append", dest="criteria", metavar="KEY", help="add a criterion"
        )
        parser.add_argument(
            "--criteria-set", choices=CRITERIA_SETS, help="take the place of the preset's criteria"
        )
        parser.add_argument(
            "--weight",
            action="append",
            default=[],
            metavar="KEY=N",
            help="a criterion's weight; 0 leaves it out",
        )
        parser.add_argument(
            "--match", type=Path, metavar="FILE", help="options for agreement with the reference"
        )
        parser.add_argument("--repeats", type=int, metavar="N", help="judge each cell N times")
        parser.add_argument("--batch", action="store_true", help="judge at half price, within 24 hours")
        parser.add_argument("--budget", type=float, metavar="USD", help="pause the run or study at this cost")
        parser.add_argument(
            "--fail-on-degraded",
            action="store_true",
            help="exit with 3 if a step is degraded or has an alert (in a study, a sure one)",
        )
        parser.add_argument(
            "--baseline",
            type=Path,
            metavar="STUDY.json",
            help="exit with 3 only on what is worse than in this study",
        )
        parser.add_argument(
            "--markdown", type=Path, metavar="FILE", help="write a study's summary, for a comment"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="print the calls and the price, and start nothing"
        )
        parser.add_argument("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        check_json([options["workflow"], options["projects"], options["personality"]], "options")
        plan = _build_plan(options)
        if options["dry_run"]:
            estimate_json = serialize_estimate(plan.estimate)
            self.stdout.write(
                format_json(estimate_json) if options["json"] else _format_estimate(plan.estimate)
            )
            return
        job = (
            self._run_study(plan, options)
            if isinstance(plan, StudyPlan)
            else self._run_validation(plan, options)
        )
        if options["personality"] and (notice := get_stale_sync_notice()):
            self.print_note(notice)
        self.report_result(job, as_json=options["json"])

    def _run_validation(self, plan: RunLaunchPlan, arguments: Arguments) -> Job:
        if arguments["baseline"] or arguments["markdown"]:
            raise InputError("--baseline and --markdown are for a study. Give several runs or projects.")
        plan.run.validation.gate = "degraded" if arguments["fail_on_degraded"] else ""
        # Only the budget warnings need the estimate, whose delay is negligible only before a batch.
        is_batch = plan.run.validation.batch
        for warning in plan.get_warnings() if is_batch else get_input_warnings([plan.run], plan.run.workflow):
            self.print_note(warning)
        return self.run_job(plan.create_job(None, foreground=True))

    def _run_study(self, plan: StudyPlan, arguments: Arguments) -> Job:
        gate = build_default_gate() if arguments["fail_on_degraded"] else ""
        if path := arguments["baseline"]:
            baseline = read_json(read_bytes(path), str(path))
            gate = build_baseline_gate(
                baseline,
                str(path),
                judge=plan.options.judge,
                criteria=get_pairwise_criterion_keys(plan.options),
            )
        if arguments["markdown"]:
            _write_file(arguments["markdown"], "")  # fail on an unwritable path before any paid call
        notes = [_format_estimate(plan.estimate)] if plan.may_cost else []
        notes += plan.get_warnings()
        study = self.run_job(replace(plan, gate=gate).create_job(None, foreground=True), notes)
        if arguments["markdown"]:
            _write_file(arguments["markdown"], MarkdownExporter().render_report(StudyReport(study)))
        return study


def _format_estimate(estimate: Estimate) -> str:
    price = format_price_range(estimate)
    return f"About {estimate.calls} calls for {estimate.edits} edits. Estimated cost: {price}."


def _build_plan(arguments: Arguments) -> RunLaunchPlan | StudyPlan:
    values = {name: arguments.get(name) for name in RunOptions.model_fields}
    values["weights"] = dict(weight.partition("=")[::2] for weight in arguments["weight"])
    if path := arguments["match"]:
        values["match"] = validate_model(MatchOptions, read_json(read_bytes(path), str(path)), str(path))
    run_options, study_options = (
        validate_model(RunOptions, values, "options"),
        validate_model(StudyOptions, values, "options"),
    )
    selection = validate_model(
        RunSelection, {name: arguments[name] for name in RunSelection.model_fields}, "options"
    )
    uuids = _parse_uuids(arguments["runs"])
    source = RunSource(
        usage_error="Give either recorded runs, or both --workflow and --project, or --workflow and --stored.",
        workflow=arguments["workflow"] or None,
        projects=list(dict.fromkeys(arguments["projects"] or ())),
        personality=arguments["personality"],
        recorded=[partial(read_runs, *arguments["runs"])] if arguments["runs"] and not uuids else [],
        uuids=uuids,
        is_stored=arguments["stored"] or not selection.is_default,
        load_input=_load_argument,
    )
    if arguments["example"]:
        if source.provided_fields:
            raise InputError(source.usage_error)
        return plan_example(arguments["example"], study_options)
    return (
        source.plan_single_run(run_options)
        if source.is_single_run
        else plan_study_from_source(source, study_options, selection)
    )


def _load_argument(argument: str, field: str) -> Any:
    """Load `field` from the JSON file at `argument`, or else find the stored one of that name."""
    find_by_name, schema = INPUT_TYPES[field]
    path = Path(argument)
    if path.suffix.lower() == ".json" or (len(argument) < 250 and path.is_file()):
        return validate_model(schema, read_json(read_bytes(path), argument), argument)
    return find_by_name(argument)


def _parse_uuids(paths: list[Path]) -> list[UUID]:
    """Return `paths` as UUIDs, or an empty list unless every one is a UUID and none is an existing file."""
    try:
        uuids = [UUID(str(path)) for path in paths]
    except ValueError:
        return []
    return [] if any(path.exists() for path in paths) else uuids


def _write_file(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
