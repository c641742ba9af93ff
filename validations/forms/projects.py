"""The forms that edit a project's brief and its individual elements."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from validations.domain.content.editing import insert_element, remove_leaves
from validations.domain.content.tags import Json, extract_texts, iter_leaves, normalize_tag, replace_texts
from validations.domain.digest import compute_digest
from validations.forms.conflicts import ConflictCheckingForm, Snapshot
from validations.forms.fields import LanguageField, PageField, format_indented_json
from validations.forms.previews import Preview, PreviewedForm
from validations.intake.content import MAX_ELEMENT_LENGTH, MAX_TAG_LENGTH, check_content
from validations.intake.languages import DEFAULT_LANGUAGE, detect_language, list_language_choices
from validations.intake.specs import MAX_CONTEXT_LENGTH
from validations.models import Project
from validations.rendering.inputs import TextField, normalize_newlines


def _validate_content(content: Json) -> Json:
    try:
        return check_content(content) if content else None
    except ValueError as error:
        raise forms.ValidationError(capfirst(str(error))) from None


PAGE_FIELDS = ("content", "reference")


class ProjectForm(PreviewedForm, ConflictCheckingForm, forms.ModelForm[Project]):
    language = LanguageField(label=_("Language"))
    content = PageField(
        label=_("Source content"),
        required=False,
        rows=10,
        help_text=_(
            "Paste a page as HTML or Markdown: its headings, paragraphs and FAQ become elements. "
            "Leave it blank if the workflow writes the page."
        ),
    )
    context = TextField(
        label=_("Context"),
        required=False,
        rows=3,
        max_length=MAX_CONTEXT_LENGTH,
        help_text=_("Facts or documents that the steps may draw on. A claim found there is not invented."),
    )
    reference = PageField(
        label=_("Reference"),
        required=False,
        rows=6,
        help_text=_("The right answer, to compare outputs with: a page as HTML or Markdown, or JSON."),
    )

    class Meta:
        model = Project
        fields = [
            "slug",
            "keyword",
            "topic",
            "language",
            "sector",
            "content",
            "context",
            "reference",
            "golden",
        ]
        help_texts = {
            "slug": _("The project’s short name, in lists and on the command line."),
            "keyword": _("What people search for to find the page. The SEO score depends on it."),
            "sector": _("Scores are placed among earlier ones of the same sector."),
        }
        field_classes = {"topic": TextField}
        widgets = {"topic": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["language"].widget.choices = list_language_choices(self.instance.language)
        if not self.instance.pk:
            self.fields["language"].required = False
            self.fields["language"].widget.choices.insert(0, ("", _("That of the content, or else French")))
            self.initial["language"] = ""
        for name in PAGE_FIELDS:
            stored = getattr(self.instance, name)
            self.initial[name] = "" if stored is None else format_indented_json(stored)

    def build_preview(self) -> Preview | None:
        changed_fields = [name for name in PAGE_FIELDS if name in self.changed_data and self[name].data]
        rows = [
            (self.instance._meta.get_field(name).verbose_name, tag, value)  # type: ignore[union-attr]
            for name in changed_fields
            for tag, value in iter_leaves(self.cleaned_data[name])
        ]
        return Preview.from_rows([_("Field"), _("Tag"), _("Text")], rows) if rows else None

    def fingerprint(self) -> str:
        return compute_digest(*(normalize_newlines(self[name].data or "") for name in PAGE_FIELDS))

    def clean(self) -> Any:
        if not self["language"].data and (content := self.cleaned_data.get("content")):
            self.cleaned_data["language"] = (
                detect_language(extract_texts(content).values()) or DEFAULT_LANGUAGE
            )
        return super().clean()

    def save(self, commit: bool = True) -> Project:
        self.instance.mark_manually_edited(name for name in self.changed_data if name in self.Meta.fields)
        return super().save(commit)

    def clean_content(self) -> Json:
        return _validate_content(self.cleaned_data["content"])

    def clean_reference(self) -> Json:
        """Keep an unchanged reference as stored: an imported string or number would be parsed again as a page."""
        return self.cleaned_data["reference"] if "reference" in self.changed_data else self.instance.reference


def preload_pasted_pages(data: Mapping[str, Any]) -> None:
    """Parse the pages in `data` into the cache. Call this before taking a lock, since parsing can take seconds."""
    for name in PAGE_FIELDS:
        with suppress(forms.ValidationError):  # the form reports it
            ProjectForm.base_fields[name].clean(data.get(name))


class BriefForm(ProjectForm):
    """Edits a project that has content. The `content` field starts empty, and leaving it empty keeps the content."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["content"] = ""
        self.fields["content"].label = _("Replace the content with a new page")
        self.fields["content"].help_text = _(
            "Paste HTML or Markdown. Leave it blank to keep the present elements."
        )

    def get_stored_values(self) -> Snapshot:
        return super().get_stored_values() | {
            "content": (str(_("Source content")), format_indented_json(self.instance.content))
        }

    def clean_content(self) -> Json:
        return super().clean_content() or self.instance.content


def _build_field_name(tag: str) -> str:
    return f"e{compute_digest(normalize_tag(tag))[:12]}"


class ElementsForm(ConflictCheckingForm):
    """Edits one page of the leaves of `content`. Leaves on other pages, and non-string leaves, are unchanged."""

    tag = forms.CharField(
        label=_("Tag"),
        required=False,
        max_length=MAX_TAG_LENGTH,
        help_text=_("|T+4| is a title, |L+4| a paragraph, |FAQ_Q3| and |FAQ_A3| a question and its answer."),
    )
    text = TextField(label=_("Text"), required=False, max_length=MAX_ELEMENT_LENGTH)
    before = forms.ChoiceField(label=_("Place it before"), required=False)

    edited: Json

    def __init__(self, data: Any, content: Json, page_elements: Sequence[tuple[str, Json]]) -> None:
        super().__init__(data)
        self.content = content or {}
        # Keep the elements that were rendered, even if a concurrent insertion moved them to the next page.
        page_field_names = {_build_field_name(tag) for tag, _value in page_elements} | set(
            self.initial_snapshot or ()
        )
        named_elements = ((_build_field_name(tag), (tag, value)) for tag, value in iter_leaves(self.content))
        self.page_elements = {name: element for name, element in named_elements if name in page_field_names}
        for name, (tag, value) in self.page_elements.items():
            if value is None or isinstance(value, str):
                self.fields[name] = TextField(
                    label=tag,
                    required=False,
                    strip=False,
                    initial=value,
                    max_length=MAX_ELEMENT_LENGTH,
                    rows=2,
                )
                self.fields[f"{name}-remove"] = forms.BooleanField(required=False)
        position_choices = [
            (tag, tag) for tag, _value in self.page_elements.values() if self.can_add and tag in self.content
        ]
        self.fields["before"].choices = [("", _("Nothing: at the end")), *position_choices]  # type: ignore[attr-defined]

    @property
    def can_add(self) -> bool:
        return isinstance(self.content, dict)

    def is_marked_for_removal(self, name: str) -> bool:
        return f"{name}-remove" in self.data

    def rows(self) -> Iterator[tuple[str, Any, Any]]:
        """Yield (tag, text field, removal checkbox) for a text leaf, and (tag, JSON text, None) for any other."""
        for name, (tag, value) in self.page_elements.items():
            yield (
                (tag, self[name], self[f"{name}-remove"])
                if name in self.fields
                else (tag, format_indented_json(value), None)
            )

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            self.edited = _validate_content(self._insert_new_element(self._apply_edits()))

    def _apply_edits(self) -> Json:
        texts, removed_keys = {}, set()
        for name, (tag, value) in self.page_elements.items():
            if self.cleaned_data.get(f"{name}-remove"):
                removed_keys.add(normalize_tag(tag))
            elif (
                name in self.fields
                and name in self.data
                and self.cleaned_data[name] != normalize_newlines(value or "")
            ):
                texts[normalize_tag(tag)] = self.cleaned_data[name]
        return remove_leaves(replace_texts(self.content, texts), removed_keys)

    def _insert_new_element(self, content: Json) -> Json:
        tag, text, before = (self.cleaned_data[name] for name in ("tag", "text", "before"))
        if not self.can_add or not (tag or text):
            return content
        if not normalize_tag(tag):
            self.add_error("tag", _("Give the new element a tag."))
        elif tag in content or normalize_tag(tag) in {
            normalize_tag(other_tag) for other_tag, _value in iter_leaves(content)
        }:
            self.add_error("tag", _("An element has this tag already. Choose another."))
        elif not text:
            self.add_error("text", _("Give the new element a text."))
        # `before` may just have been removed.
        following_tags = dropwhile(lambda other_tag: other_tag != before, self.content)
        before = next((other_tag for other_tag in following_tags if other_tag in content), "")
        return content if self.errors else insert_element(content, tag, text, before=before)
