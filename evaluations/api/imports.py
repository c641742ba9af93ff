"""The API that imports references, outputs and scores."""

from typing import Any

from django.http import HttpRequest
from ninja import File, Form, Router, Status, UploadedFile
from pydantic import AliasChoices, ConfigDict, Field

from evaluations.campaigns import importing
from evaluations.campaigns.coverage import build_workflow_names
from evaluations.campaigns.importing.undo import get_undoable_import
from evaluations.models import Import
from validations.access import get_request_user
from validations.forms.launch import read_upload
from validations.intake.specs import Spec
from validations.reports.serializers import JsonObject

router = Router(tags=["imports"])


class ReferencesRequest(Spec):
    references: dict[str, Any] | list[dict[str, Any]]


class OutputsRequest(Spec):
    workflow: str = Field("", description="`name` or `name@label`. Optional if each row has a `workflow`.")
    outputs: dict[str, Any] | list[dict[str, Any]]


class ScoreRow(Spec):
    """Any other field is a label of the project."""

    model_config = ConfigDict(extra="allow")

    project: str
    workflow: str
    score: Any = None
    usd: Any = None
    seconds: Any = None


class ScoresRequest(Spec):
    criterion: str = ""
    lower_is_better: bool = Field(False, validation_alias=AliasChoices("lower_is_better", "lowerIsBetter"))
    scores: list[ScoreRow]


def _serialize_import_result(result: importing.ImportResult) -> JsonObject:
    return {
        "id": result.records[0].pk if result.records else None,
        "added": result.added_count,
        "projects": len(result.projects),
        "workflows": list(build_workflow_names(result.workflows).values()),
        "criterion": result.criterion or None,
        "warnings": result.warnings,
    }


@router.post("/references")
def import_references(request: HttpRequest, body: ReferencesRequest) -> JsonObject:
    """`references` maps each project to its expected answer, or lists `{project, reference}` with labels."""
    return _serialize_import_result(
        importing.import_references(body.references, "references", owner=get_request_user(request))
    )


@router.post("/outputs")
def import_outputs(request: HttpRequest, body: OutputsRequest) -> JsonObject:
    """`outputs` maps each project to its output, or lists `{project, output, usd, seconds}`. Null is a gap."""
    files = importing.parse_outputs(body.outputs, "outputs", body.workflow)
    return _serialize_import_result(importing.import_outputs(files, owner=get_request_user(request)))


@router.post("/scores")
def import_scores(request: HttpRequest, body: ScoresRequest) -> JsonObject:
    """Scores join earlier ones of the same `criterion`. In a message, line 1 is the first item."""
    table = importing.parse_score_rows([row.model_dump(exclude_unset=True) for row in body.scores], "scores")
    options = body.model_dump(exclude={"scores"})
    result = importing.import_scores(table, "scores", owner=get_request_user(request), **options)
    return _serialize_import_result(result)


@router.post("/scores/files")
def import_score_files(
    request: HttpRequest,
    files: File[list[UploadedFile]],
    criterion: Form[str] = "",
    lower_is_better: Form[bool] = False,
) -> JsonObject:
    """`files` are tables, promptfoo's results or Inspect's logs. `criterion` also selects a log's metric."""
    table = importing.read_score_files(map(read_upload, files), criterion)
    source = ", ".join(file.name or "" for file in files)
    return _serialize_import_result(
        importing.import_scores(
            table,
            source,
            criterion=criterion,
            lower_is_better=lower_is_better,
            owner=get_request_user(request),
        )
    )


@router.delete("/{kind}/{int:pk}", response={204: None})
def undo_import(request: HttpRequest, kind: Import.Kind, pk: int) -> Status[None]:
    """Undo the import that returned this `id`, and delete the projects and workflows that only it uses."""
    importing.undo_import(get_undoable_import(get_request_user(request), kind=kind, pk=pk))
    return Status(204, None)
