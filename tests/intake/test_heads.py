"""A step that changes only the HTML title or meta description has changed the page."""

import io
import json
import zipfile

import pytest

from validations.domain.errors import InputError
from validations.intake.files import read_text
from validations.intake.recorded import build_recorded_run, read_uploaded_runs

ARTICLE = "<h1>Sharpening a scythe</h1><p>Peen the blade in spring, then hone it every few minutes.</p>"


def build_html_page(title="Scythes | Farm notes", description="How to keep an edge.", article=ARTICLE):
    head = f'<title>{title}</title><meta name="Description" content="{description}">'
    return f"<!doctype html><html><head>{head}</head><body>{article}</body></html>"


def read_version_contents(*versions):
    return list(
        build_recorded_run({f"v1.{index}": text for index, text in enumerate(versions)}).versions.values()
    )


@pytest.mark.parametrize(
    ("first", "second", "change"),
    [
        (build_html_page(), build_html_page(title="Best scythe"), {"|META_TITLE|": "Best scythe"}),
        (build_html_page(), build_html_page(description="Buy now."), {"|META_DESCRIPTION|": "Buy now."}),
        (
            build_html_page(description=""),
            build_html_page(description="Buy now."),
            {"|META_DESCRIPTION|": "Buy now."},
        ),
        (
            "---\ntitle: Scythes\ndescription: An edge.\n---\nPeen it.",
            '---\ntitle: Scythes\ndescription: "Buy: now"\n---\nPeen it.',
            {"|META_DESCRIPTION|": "Buy: now"},
        ),
    ],
)
def test_a_changed_field_of_the_head_is_an_element(first, second, change):
    before, after = read_version_contents(first, second)
    assert dict(after.items() - before.items()) == change


def test_a_head_that_no_step_changes_stays_out():
    versions = read_version_contents(
        build_html_page(), build_html_page(article=ARTICLE.replace("spring", "May")), ARTICLE
    )
    assert [list(content) for content in versions] == [["|T0|", "|MC0|"]] * 3


def test_taking_the_article_out_of_its_page_removes_no_description():
    _source, described, bare = read_version_contents(
        build_html_page(), build_html_page(description="Buy now."), ARTICLE
    )
    assert bare == described


def read_workflow_name(file_name, text, *steps):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("versions/v1.0.md", text)
        archive.writestr("versions/v1.1.md", f"{text} More.")
        archive.writestr("config.json", json.dumps({"steps": [{"name": step} for step in steps]}))
    return read_uploaded_runs(data.getvalue(), file_name)[0].name


def test_uploads_called_run_share_a_workflow_only_if_they_have_the_same_steps():
    assert read_workflow_name("run.zip", "Scythes.", "SEO") == read_workflow_name(
        "run (1).zip", "Rakes.", "SEO"
    )
    assert read_workflow_name("run.zip", "Scythes.", "SEO") != read_workflow_name(
        "run.zip", "Scythes.", "Translate"
    )
    assert read_workflow_name("run.zip", "Scythes.") != read_workflow_name("run.zip", "Rakes.")
    assert read_workflow_name("blog.zip", "Scythes.", "SEO") == "blog"


@pytest.mark.parametrize(
    ("charset", "saved_as", "text"),
    [
        ("windows-1251", "cp1251", "Выбираем косу."),
        ("Shift_JIS", "shift_jis", "鎌を選びます。"),
        ("iso-8859-1", "cp1252", "L’œil à 5 €."),
        ("windows-1251", "utf-8", "Выбираем косу."),
    ],
)
def test_a_saved_page_is_read_in_the_encoding_that_its_head_names(charset, saved_as, text):
    html = f'<html><head><meta charset="{charset}"></head><body><p>{text}</p></body></html>'
    assert read_text(html.encode(saved_as), "v1.0.html") == html


def test_a_config_that_notepad_renamed_is_not_skipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("versions/v1.0.md", "Scythes.")
        archive.writestr("config.json.txt", "{}")
    with pytest.raises(InputError, match=r"rename this to config\.json"):
        read_uploaded_runs(data.getvalue(), "blog.zip")
