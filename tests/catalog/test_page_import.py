import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.catalog import read_preview_field, submit_form, upload_and_confirm
from validations.models import Project

IMPORT_URL = "/projects/import/"
ENGLISH = "Put the barrel under the gutter of your roof and check that the lid is tight so that it keeps leaves out."
FRENCH = (
    "Placez la cuve sous la gouttière et vérifiez que le couvercle est fermé pour les enfants du quartier."
)


def test_saved_pages_become_projects(portal):
    def build_files():
        return [
            SimpleUploadedFile(
                "barrel.html", f"<h1><a href='/b'>Rain barrels</a></h1><p>{ENGLISH}</p>".encode()
            ),
            SimpleUploadedFile("cuve.md", f"# Une cuve\n\n{FRENCH}".encode()),
        ]

    preview = portal.post(IMPORT_URL, {"file": build_files()})
    assert not Project.objects.exists()

    portal.post(IMPORT_URL, {"file": build_files(), **read_preview_field(preview)})
    assert list(Project.objects.order_by("slug").values_list("slug", "topic", "language", "content")) == [
        ("barrel", "Rain barrels", "en", {"|T0|": "[Rain barrels](/b)", "|MC0|": ENGLISH}),
        ("cuve", "Une cuve", "fr", {"|T0|": "Une cuve", "|MC0|": FRENCH}),
    ]


def test_pages_of_one_name_in_a_zip_are_distinguished_by_their_directories(portal):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zip_file:
        zip_file.writestr("site/barrel/index.md", ENGLISH)
        zip_file.writestr("site/cuve/index.md", FRENCH)

    upload_and_confirm(portal, IMPORT_URL, "site.zip", archive.getvalue())

    assert set(Project.objects.values_list("slug", flat=True)) == {"barrel-index", "cuve-index"}


def test_a_page_with_no_text_is_named(portal):
    response = upload_and_confirm(portal, IMPORT_URL, "blank.html", "<html><body></body></html>")

    assert "blank.html: this page has no text" in response.text


@pytest.mark.parametrize(("given", "stored"), [("", "en"), ("de", "de")])
def test_a_row_with_no_language_takes_that_of_its_content(portal, given, stored):
    upload_and_confirm(portal, IMPORT_URL, "pages.csv", f"slug,language,content\nbarrel,{given},{ENGLISH}")

    assert Project.objects.get().language == stored


def test_imported_pages_are_listed_before_the_examples(portal):
    Project.objects.create(slug="example-brakes", keyword="bike repair")
    upload_and_confirm(portal, IMPORT_URL, "tank.md", ENGLISH)

    projects_page = portal.get("/projects/").context["page"]

    assert [project.slug for project in projects_page] == ["tank", "example-brakes"]


@pytest.mark.parametrize(
    ("content", "chosen", "stored"),
    [(ENGLISH, {}, "en"), (ENGLISH, {"language": "de"}, "de"), ("", {}, "fr")],
)
def test_a_pasted_page_is_in_its_own_language_unless_one_is_chosen(portal, content, chosen, stored):
    submit_form(portal, "/projects/new/", slug="barrel", content=content, **chosen)

    assert Project.objects.get().language == stored
