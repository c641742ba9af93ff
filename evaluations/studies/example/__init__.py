"""The example study: a bike shop's help pages, through a step to keep, one to fix and one that changes little.

Nothing is stored until someone asks for it, and it is then computed like any other study.
"""

import tomllib
from importlib.resources import files
from uuid import NAMESPACE_URL, uuid5

from django.contrib.auth.models import User

from evaluations.models import Study
from evaluations.studies.launch import StudyPlan
from evaluations.studies.plan import StudyOptions, plan_study
from validations.intake.specs import ProjectSpec
from validations.judging.judges.local import LocalJudge
from validations.models import Project, Workflow
from validations.runs.plan import RunOptions
from validations.steps.workflow import WorkflowSpec

EXAMPLE_LANGUAGES = ("en", "fr")
TAGS = ("|MC0|", "|MC+1|", "|MC+2|")


def plan_example(language: str, options: RunOptions) -> StudyPlan:
    """Return the example's plan. The judge defaults to the local one; stored projects and revisions are not
    modified.
    """
    example = tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))
    spec = WorkflowSpec.model_validate(example["workflow"])
    revisions = Workflow.objects.runnable().filter(name=spec.name)
    workflow = next((revision for revision in revisions if revision.steps == spec.steps_json), spec)
    pages = [
        ProjectSpec(
            slug=page["slug"],
            keyword=example["keyword"],
            topic=page["title"],
            language=language,
            sector=example["sector"],
            content={"|T0|": page["title"], **dict(zip(TAGS, page["text"], strict=True))},
        )
        for page in example["pages"]
    ]
    stored = Project.objects.in_bulk([page.slug for page in pages], field_name="slug")
    options = options.model_copy(update={"judge": options.judge or LocalJudge.name})
    return plan_study(workflow, [stored.get(page.slug, page) for page in pages], None, options)


def get_or_create_example_study(language: str | None, owner: User) -> Study:
    """Return the example study for `language`, creating it on the first call."""
    language = language if language in EXAMPLE_LANGUAGES else "en"
    uuid = uuid5(NAMESPACE_URL, f"example study {language}")
    return Study.objects.filter(uuid=uuid).first() or plan_example(language, StudyOptions()).create_job(
        owner, uuid
    )
