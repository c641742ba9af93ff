"""Example workflows and projects. Only the workflow that calls Claude needs an API key."""

from pathlib import Path

from validations.catalog.projects import save_project
from validations.catalog.workflows import save_workflow
from validations.intake.specs import ProjectSpec
from validations.models import Personality, Project, Workflow
from validations.steps.workflow import WorkflowSpec

EXAMPLES_DIRECTORY = Path(__file__).parent
DEFAULT_EXAMPLES_BY_LANGUAGE = {
    "en": ("example-seo-then-edit", "example-sourdough"),
    "fr": ("exemple-seo-puis-relecture", "exemple-compost"),
}
PERSONALITIES = {
    "Plain coach": {"style": "direct, practical, short sentences", "avoids": "jargon and superlatives"},
    "Voix de terrain": {"style": "direct, concret, phrases courtes", "évite": "le jargon et les superlatifs"},
}


def load_examples() -> None:
    for path in sorted(EXAMPLES_DIRECTORY.glob("workflows/*.json")):
        spec = WorkflowSpec.model_validate_json(path.read_bytes())
        if not Workflow.objects.filter(name=spec.name).exists():
            save_workflow(spec)
    for path in sorted(EXAMPLES_DIRECTORY.glob("projects/*.json")):
        project = ProjectSpec.model_validate_json(path.read_bytes())
        if not Project.objects.filter(slug=project.slug).exists():
            save_project(project)
    for name, traits in PERSONALITIES.items():
        Personality.objects.get_or_create(name=name, defaults={"traits": traits})


def get_example_form_defaults(language: str | None) -> dict[str, str]:
    """Return the launch form's initial workflow and project for `language`, or {} if either was deleted."""
    name, slug = DEFAULT_EXAMPLES_BY_LANGUAGE.get(language or "", DEFAULT_EXAMPLES_BY_LANGUAGE["en"])
    workflow, project = Workflow.objects.runnable().named(name), Project.objects.filter(slug=slug).first()
    return {"workflow": str(workflow.pk), "project": str(project.pk)} if workflow and project else {}
