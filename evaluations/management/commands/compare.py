"""`validator compare`: rank workflows on the projects that they have in common."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from django.core.management.base import CommandParser

from evaluations.campaigns import importing, missing
from evaluations.campaigns.coverage import build_workflow_names
from evaluations.campaigns.gap_options import GapChoice, GapOptions
from evaluations.campaigns.gate import CampaignPlan, CoverageGapError
from evaluations.campaigns.measures import BUILT_IN, REFERENCE, get_requested_measure
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.reports.as_json import serialize_coverage
from evaluations.campaigns.reports.report import format_coverage
from evaluations.campaigns.selection import Selection, build_selection, find_projects, find_workflows
from evaluations.models import Campaign
from validations.billing.quotes import format_price_range
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.matching import MatchOptions
from validations.domain.scoring.sampling import PRESETS
from validations.intake.files import check_json, read_bytes, read_json
from validations.intake.model_validation import validate_model
from validations.management import base
from validations.management.base import ExitCode
from validations.models import Workflow
from validations.rendering.exporters.json import format_json

Arguments = dict[str, Any]


class Command(base.Command):
    help = "Ranks workflows on the projects that they all have a score for."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument_group("what to compare").add_argument
        add(
            "--scores",
            type=Path,
            nargs="+",
            action="extend",
            metavar="FILE",
            help="tables (project, workflow, score), promptfoo's results, Inspect's logs, or a directory of logs",
        )
        add("--golden", type=Path, metavar="FILE", help="JSON that maps each project to its reference")
        add(
            "--outputs",
            type=Path,
            metavar="FOLDER",
            help="WORKFLOW.json or .jsonl files that map project to output",
        )
        add("--workflows", nargs="+", metavar="NAME", help="stored workflows, or some of those in the files")
        add("--projects", nargs="+", metavar="SLUG", help="default: the golden ones that they were tried on")
        add("--name", help="the campaign's name in the portal")
        add = parser.add_argument_group("how to score").add_argument
        add("--criterion", metavar="NAME", help="reference, judge, pairs, or the name of imported scores")
        add("--lower-is-better", action="store_true", help="with --scores")
        add("--match", type=Path, metavar="FILE", help="options for agreement with the reference")
        add("--judge", metavar="MODEL|local")
        add("--preset", choices=PRESETS)
        add(
            "--weight",
            action="append",
            default=[],
            metavar="KEY=N",
            help="a criterion's weight; 0 leaves it out",
        )
        add("--batch", action="store_true", help="judge at half price, within 24 hours")
        add("--budget", type=float, metavar="USD", help="for the campaign and its runs, together")
        add = parser.add_argument_group("what to do about gaps").add_argument
        add("--accept-gaps", action="store_true", help="go on, and rank on the common projects")
        add("--restrict", action="store_true", help="keep only the common projects")
        add("--drop", nargs="+", default=[], metavar="WORKFLOW", help="leave these workflows out")
        add("--run-missing", action="store_true", help="run the missing cells first")
        add("--personality", metavar="NAME", help="runs made with another are outdated")
        add("--fresh", action="store_true", help="with --run-missing: read no earlier run")
        add(
            "--export-missing",
            type=Path,
            metavar="FILE",
            help="write imported workflows' gaps: .jsonl or .csv",
        )
        add = parser.add_argument
        add(
            "--fail-if-worse-than", metavar="WORKFLOW", help="exit with 3 if any other is worse than this one"
        )
        add("--margin", type=float, metavar="X", help="name the cheapest workflow within X of the best")
        add("--by", metavar="COLUMN", help="break the ranking down by this label of the projects")
        add("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, *args: Any, **arguments: Any) -> None:
        check_json(
            [arguments[key] for key in ("workflows", "projects", "drop", "fail_if_worse_than")], "options"
        )
        options, import_result = _parse_options(arguments), _import_files(arguments)
        for warning in import_result.warnings if import_result else ():
            self.stderr.write(warning)
        # Undo the import if an option is invalid.
        with importing.undo_on_error(import_result.records if import_result else ()):
            selection = _build_selection(arguments, options, import_result)
            selection.build_campaign()
            baseline = arguments["fail_if_worse_than"] and _find_workflow(
                selection.workflows, arguments["fail_if_worse_than"]
            )
        if path := arguments["export_missing"]:
            _export_missing(selection, path)
        plan = CampaignPlan(
            selection, GapChoice(arguments["accept_gaps"], arguments["restrict"], arguments["run_missing"])
        )
        try:
            campaign = plan.create_job(None, foreground=True)
        except CoverageGapError as error:
            self._exit_on_gaps(plan.gap_options, str(error), as_json=arguments["json"])
        if baseline:
            Campaign.objects.filter(pk=campaign.pk).update(
                gate=build_workflow_names(selection.workflows)[baseline.pk]
            )
        self.report_result(self.run_job(campaign), as_json=arguments["json"])

    def _exit_on_gaps(self, gap_options: GapOptions, reason: str, *, as_json: bool) -> NoReturn:
        if as_json:
            self.stdout.write(format_json(serialize_coverage(gap_options)))
        flags = ["--drop WORKFLOW"]
        if count := gap_options.missing.count:
            flags.insert(
                0,
                f"--run-missing ({count} runs, about {format_price_range(gap_options.run_missing_total_estimate)})",
            )
        if gap_options.coverage.common_projects:
            flags.append("--restrict")
        if gap_options.can_accept_gaps:
            flags.append("--accept-gaps")
        lines = [
            reason,
            "",
            format_coverage(gap_options.coverage),
            f"To go on, add one of: {', '.join(flags)}.",
        ]
        if gap_options.exportable_gap_count:
            lines.append("--export-missing FILE.jsonl lists the cells for your own pipeline to run.")
        self.exit_with_error(ExitCode.STOPPED, "\n".join(lines))


def _export_missing(selection: Selection, path: Path) -> None:
    extension = "csv" if path.suffix.lower() == ".csv" else "jsonl"
    try:
        path.write_bytes(b"".join(missing.export_missing_cells(selection.compute_coverage(), extension)))
    except OSError as error:
        raise InputError(
            f"{path}: this cannot be written ({error.strerror}). Choose another place."
        ) from None


def _build_selection(
    arguments: Arguments, options: CampaignOptions, import_result: importing.ImportResult | None
) -> Selection:
    """Select the workflows and projects to compare. With `import_result`, exclude data from earlier imports."""
    if import_result:
        criterion = import_result.criterion or (get_requested_measure(options) or REFERENCE).key
        options = options.model_copy(update={"criterion": criterion})
        workflows = [
            _find_workflow(import_result.workflows, name) for name in arguments["workflows"] or ()
        ] or import_result.workflows
    else:
        workflows = find_workflows(arguments["workflows"])
    dropped = [_find_workflow(workflows, name) for name in arguments["drop"]]
    projects = find_projects(arguments["projects"] or ()) or (import_result.projects if import_result else ())
    selection = build_selection(
        options, [workflow for workflow in workflows if workflow not in dropped], projects
    )
    if not import_result:
        return selection
    return replace(
        selection, included_cells=import_result.filled_cells, import_warnings=import_result.warnings
    )


def _parse_options(arguments: Arguments) -> CampaignOptions:
    values = {name: arguments.get(name) for name in CampaignOptions.model_fields}
    values["weights"] = dict(weight.partition("=")[::2] for weight in arguments["weight"])
    values["match"] = (path := arguments["match"]) and validate_model(
        MatchOptions, _read_json_file(path), str(path)
    )
    return validate_model(CampaignOptions, values, "options")


def _import_files(arguments: Arguments) -> importing.ImportResult | None:
    scores, golden, outputs_directory = arguments["scores"], arguments["golden"], arguments["outputs"]
    if (
        bool(golden) != bool(outputs_directory)
        or (scores and golden)
        or not (scores or golden or arguments["workflows"])
    ):
        raise InputError("Give either --scores, or both --golden and --outputs, or --workflows.")
    if arguments["lower_is_better"] and not scores:
        raise InputError(
            "--lower-is-better goes with --scores. Stored scores keep the direction they were given."
        )
    if golden and arguments["criterion"] not in (None, *BUILT_IN):
        raise InputError(
            "With --outputs, --criterion is “reference”, “judge” or “pairs”. To name the campaign, use --name."
        )
    if scores:
        criterion, source = arguments["criterion"] or "", ", ".join(map(str, scores))
        table = importing.read_score_files(importing.iter_score_files(scores), criterion)
        return importing.import_scores(
            table, source, criterion=criterion, lower_is_better=arguments["lower_is_better"]
        )
    if not golden:
        return None
    return importing.import_directory(
        golden, outputs_directory, other_inputs=[arguments["match"]] if arguments["match"] else []
    )


def _read_json_file(path: Path) -> Json:
    return read_json(read_bytes(path), str(path))


def _find_workflow(workflows: Sequence[Workflow], name: str) -> Workflow:
    names = build_workflow_names(workflows)
    matches = [workflow for workflow in workflows if name == names[workflow.pk]] or [
        workflow for workflow in workflows if name in (workflow.name, workflow.reference)
    ]
    if len(matches) != 1:
        raise InputError(f"“{name}” is not one of the compared workflows: {', '.join(names.values())}.")
    return matches[0]
