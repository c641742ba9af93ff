"""The forms that upload references, outputs and scores."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from evaluations.campaigns import importing
from evaluations.campaigns.importing import ImportResult
from evaluations.campaigns.importing.extra_columns import ReportedExpense
from evaluations.campaigns.importing.names import get_name_warnings
from evaluations.campaigns.importing.outputs import get_output_warnings, validate_outputs
from evaluations.campaigns.importing.references import get_reference_warnings
from validations.domain.digest import compute_digest
from validations.forms.fields import MultipleFileField, MultipleFileInput
from validations.forms.launch import read_upload
from validations.forms.previews import Preview, PreviewedForm
from validations.models.catalog import MAX_NAME_LENGTH

JSON_SUFFIXES = ".json,.jsonl,.ndjson"


class ImportForm(PreviewedForm):
    title: Any

    def store_import(self, owner: User) -> ImportResult:
        """Store the data that `build_preview` parsed, as an import by `owner`. May raise InputError."""
        raise NotImplementedError


class ReferencesForm(ImportForm):
    title = _("References")

    file = forms.FileField(
        label=_("References, as JSON or JSON Lines"),
        widget=forms.FileInput({"accept": JSON_SUFFIXES}),
        help_text=_(
            'The expected answer for each project: {"invoice-01": {"total": 12.5}}. '
            "Missing projects are created, and all become golden."
        ),
    )

    def build_preview(self) -> Preview:
        data, self.source = read_upload(self.cleaned_data["file"])
        self.references = references = importing.read_references(data, self.source)
        rows = (
            (slug, reference, references.labels.get(slug))
            for slug, reference in references.by_project.items()
        )
        return Preview.from_rows(
            [_("Project"), _("Reference"), _("Labels")], rows, get_reference_warnings(references)
        )

    def store_import(self, owner: User) -> ImportResult:
        return importing.import_references(self.references, self.source, owner=owner)


class OutputsForm(ImportForm):
    title = _("Outputs")

    file = MultipleFileField(
        label=_("Outputs, as one JSON or JSON Lines file for each workflow"),
        widget=MultipleFileInput({"accept": JSON_SUFFIXES}),
        help_text=_(
            "The file’s name is the workflow’s, unless its rows name theirs, as the file of missing cells does. "
            "It maps each project to its output; null is a failure, which counts as a gap. "
            "Import the references first."
        ),
    )
    revision = forms.CharField(
        label=_("Revision label"),
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text=_("Give one when the workflow has changed, so that old and new outputs are never pooled."),
    )

    def build_preview(self) -> Preview:
        label = self.cleaned_data["revision"]
        self.outputs = [
            outputs
            for file in self.cleaned_data["file"]
            for outputs in importing.read_output_file(*read_upload(file), label)
        ]
        outputs, _projects = validate_outputs(self.outputs)
        rows = (
            (workflow, slug, output, *workflow_outputs.expenses.get(slug, ReportedExpense()))
            for workflow, workflow_outputs in outputs.items()
            for slug, output in workflow_outputs.by_project.items()
        )
        columns = [_("Workflow"), _("Project"), _("Output"), _("Cost"), _("Seconds")]
        return Preview.from_rows(columns, rows, get_output_warnings(outputs))

    def store_import(self, owner: User) -> ImportResult:
        return importing.import_outputs(self.outputs, owner=owner)


class ScoresForm(ImportForm):
    title = _("Scores")

    file = MultipleFileField(
        label=_("Tables of scores, promptfoo’s results or Inspect’s logs"),
        widget=MultipleFileInput({"accept": f".csv,.tsv,.txt,.xlsx,.eval,{JSON_SUFFIXES}"}),
        help_text=_(
            "A table, in CSV, xlsx or JSON Lines, has the columns project, workflow and score, and perhaps usd, "
            "seconds and labels; or a column for each workflow. A blank score is a gap, not a zero."
        ),
    )
    criterion = forms.CharField(
        label=_("What they measure"),
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text=_(
            "Such as “accuracy”. Scores join earlier ones of the same name. Blank keeps this file apart."
        ),
    )
    lower_is_better = forms.BooleanField(label=_("Lower is better"), required=False)

    def build_preview(self) -> Preview:
        files = self.cleaned_data["file"]
        self.source = ", ".join(file.name for file in files)
        self.table = table = importing.read_score_files(
            map(read_upload, files), self.cleaned_data["criterion"]
        )
        rows = (
            (slug, workflow, score.value, *score.expense, table.labels.get(slug))
            for (workflow, slug), score in table.scores.items()
        )
        columns = [_("Project"), _("Workflow"), _("Score"), _("Cost"), _("Seconds"), _("Labels")]
        return Preview.from_rows(
            columns, rows, table.warnings + get_name_warnings(table.workflows, table.projects)
        )

    def fingerprint(self) -> str:
        """Include the warnings, which name the log's metric: changing `criterion` can select another metric."""
        return compute_digest(super().fingerprint(), self.preview and self.preview.warnings)

    def store_import(self, owner: User) -> ImportResult:
        options = {key: self.cleaned_data[key] for key in ("criterion", "lower_is_better")}
        return importing.import_scores(self.table, self.source, owner=owner, **options)


IMPORT_FORMS: dict[str, type[ImportForm]] = {
    "scores": ScoresForm,
    "references": ReferencesForm,
    "outputs": OutputsForm,
}
