"""`validator resume`: take over a job's lease immediately, and run its remaining work."""

from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from validations.domain.errors import InputError
from validations.intake.model_validation import validate_model
from validations.jobs.control import resume_job
from validations.management import base
from validations.management.database import describe_database
from validations.models import Job, Validation
from validations.runs.plan import RunOptions
from validations.runs.unjudged_edits import resume_to_judge_edits


class Command(base.Command):
    help = "Finishes an interrupted, paused, partial or failed run. Nothing that is stored is paid for again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("uuid", type=UUID, metavar="UUID")
        parser.add_argument("--budget", type=float, metavar="USD", help="the most that it may spend in all")
        parser.add_argument(
            "--read-edits", action="store_true", help="judge the remaining edits, even of a completed run"
        )
        parser.add_argument("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        budget = validate_model(RunOptions, {"budget": options["budget"]}, "options").budget
        if not (job := Job.objects.filter(uuid=options["uuid"]).first()):
            raise InputError(
                f"There is no run {options['uuid']} in {describe_database()}. Check the UUID; it may have been purged."
            )
        if options["read_edits"] and (run := Validation.objects.filter(pk=job.pk).first()):
            resume_to_judge_edits(run, foreground=True)
        resume_job(job, budget=budget, foreground=True)
        self.report_result(self.run_job(job), as_json=options["json"])
