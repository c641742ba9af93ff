"""The forms of a review, a sign-off and an import of ratings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from evaluations.models.review import SignOff
from evaluations.reviews.imports import ImportPlan, plan_import
from evaluations.reviews.ratings import RatingScale, read_ratings
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.forms.launch import list_judge_choices, read_upload
from validations.forms.previews import Preview, PreviewedForm
from validations.intake.languages import list_language_choices
from validations.judging.judges import get_default_judge_name
from validations.runs.plan import RunOptions

MAX_COMMENT_LENGTH = 2000
INVALID_SCORE_MESSAGE = _("Give a score from 0 to 10, in half points, such as 7 or 7.5.")


class ScoreField(forms.FloatField):
    """A float field that accepts a decimal comma or point in any UI language."""

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace(",", "."))


class ReviewForm(forms.Form):
    score = ScoreField(
        label=_("Your score, from 0 to 10"),
        min_value=0,
        max_value=10,
        step_size=0.5,
        error_messages=dict.fromkeys(
            ("required", "invalid", "min_value", "max_value", "step_size"), INVALID_SCORE_MESSAGE
        ),
        widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}),
    )
    comment = forms.CharField(
        label=_("Comment, if you wish"),
        required=False,
        max_length=MAX_COMMENT_LENGTH,
        widget=forms.TextInput({"autocomplete": "off"}),
    )


class ReviewTargetForm(forms.Form):
    """Identifies the text that the review page displayed."""

    run = forms.UUIDField()
    request = forms.CharField(max_length=64)


class SignOffForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=SignOff.Decision, widget=forms.RadioSelect)
    comment = forms.CharField(
        label=_("Comment"), required=False, max_length=MAX_COMMENT_LENGTH, widget=forms.Textarea({"rows": 2})
    )

    def clean_comment(self) -> str:
        comment: str = self.cleaned_data["comment"]
        if self.cleaned_data.get("decision") == SignOff.Decision.FLAGGED and not comment:
            raise forms.ValidationError(_("Say why you flag it."))
        return comment


class RatingsForm(PreviewedForm):
    file = forms.FileField(
        label=_("Ratings, as CSV or xlsx"),
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.jsonl"}),
        help_text=_("Columns: text, criterion and score; if you wish, language, keyword, topic and kind."),
    )
    judge = forms.ChoiceField(
        label=_("Judge to test"), choices=list_judge_choices, initial=get_default_judge_name
    )
    language = forms.ChoiceField(
        label=_("Language of the texts"),
        choices=lambda: [("", _("As the texts show")), *list_language_choices("en")],
        required=False,
        help_text=_("For rows that name none."),
    )
    low = forms.FloatField(label=_("Worst score of the file’s scale"), required=False)
    high = forms.FloatField(
        label=_("Best score of the file’s scale"),
        required=False,
        help_text=_("Leave both blank for scores from 0 to 10."),
    )
    budget = forms.FloatField(
        label=_("Budget in dollars"),
        required=False,
        min_value=0,
        help_text=_("Blank follows the team’s budget."),
    )

    plan: ImportPlan

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.errors:
            with self._report_errors_on("high"):
                scale = self._parse_scale()
        if not self.errors:
            with self._report_errors_on("file"):
                ratings = read_ratings(*read_upload(data["file"]), scale=scale, language=data["language"])
        if not self.errors:
            with self._report_errors_on("judge"):
                self.plan = plan_import(ratings, RunOptions(judge=data["judge"], budget=data["budget"]))

    def build_preview(self) -> Preview:
        rows = (
            (subject.text, criterion, f"{score:.3g}")
            for (subject, criterion), score in self.plan.ratings.scores.items()
        )
        return Preview.from_rows([_("Text"), _("Criterion"), _("Score out of 10")], rows)

    def fingerprint(self) -> str:
        """Include the judge and call count, so that a change in price requires a new preview."""
        return compute_digest(super().fingerprint(), self.plan.judge, self.plan.estimate.calls)

    @contextmanager
    def _report_errors_on(self, field: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add_error(field, str(error))

    def _parse_scale(self) -> RatingScale | None:
        bounds = [self.cleaned_data[name] for name in ("low", "high")]
        if bounds.count(None) == 1:
            raise InputError(_("Give both ends of the scale, or neither."))
        return None if None in bounds else RatingScale(*bounds)
