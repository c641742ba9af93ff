import io
import json

import pytest
from django.db import connection
from openpyxl import Workbook

from tests.catalog import get_invalid_fields, post_file, read_form_data, submit_form, upload_and_confirm
from tests.conftest import create_session_client
from validations.intake.markup import parse_pasted_content
from validations.models import Project

IMPORT_URL = "/projects/import/"
NESTED_CONTENT = {
    "|T0|": "  A title\r\nwith breaks\n",
    "price": 0,
    "draft": False,
    "note": None,
    "specs": {"sizes": [1.5, "large", {"name": "XL"}], "empty": {}, "code": "007"},
}


@pytest.fixture
def project(db):
    return Project.objects.create(slug="barrel", content=NESTED_CONTENT, reference="A bare text")


def edit_elements(portal, project, texts=(), remove=(), page=1, **fields):
    url = f"/projects/{project.pk}/elements/?page={page}"
    form_page = portal.get(url)
    names = {field.label: field.name for field in form_page.context["form"]}
    changes = {names[tag]: text for tag, text in dict(texts).items()}
    response = portal.post(
        url, read_form_data(form_page) | changes | {f"{names[tag]}-remove": "on" for tag in remove} | fields
    )
    project.refresh_from_db()
    return response


@pytest.mark.parametrize(
    "page",
    [
        "# Rain\r\n\r\nSave water.",
        "<h1>Rain</h1><p>Save water.</p>",
        '{"|T0|": "Rain", "|MC0|": "Save water."}',
    ],
)
def test_a_pasted_page_becomes_elements(portal, page):
    response = submit_form(portal, "/projects/new/", slug="007", content=page, reference=page, golden="on")
    project = Project.objects.get(slug="007", golden=True)
    assert project.content == project.reference == {"|T0|": "Rain", "|MC0|": "Save water."}
    assert f"/validations/new/?project={project.pk}" in portal.get(response.url).text


def test_a_page_that_opens_with_a_link_is_not_taken_for_json(portal):
    submit_form(portal, "/projects/new/", slug="link", content="[Barrels](/barrels) save water.")
    assert Project.objects.get().content == {"|MC0|": "[Barrels](/barrels) save water."}


@pytest.mark.parametrize(
    "wrong",
    [
        {"slug": "barrel"},
        {"keyword": "a\0b"},
        {"content": "<div></div>"},
        {"content": '{"T0": "a", "|t0|": "b"}'},
        {"reference": '{"a": NaN}'},
        {"reference": '{"a": "\\ud800"}'},
    ],
)
def test_an_invalid_field_is_marked_and_the_rest_is_kept(portal, project, wrong):
    response = submit_form(portal, "/projects/new/", {"slug": "new", "topic": "Typed"} | wrong)
    assert get_invalid_fields(response) == set(wrong)
    assert read_form_data(response)["topic"] == ["Typed"]
    assert Project.objects.count() == 1


def test_editing_the_brief_keeps_content_and_reference_unless_they_are_replaced(portal, project):
    submit_form(portal, f"/projects/{project.pk}/edit/", keyword="rain")
    assert [*Project.objects.values_list("keyword", "content", "reference")] == [
        ("rain", NESTED_CONTENT, "A bare text")
    ]
    submit_form(portal, f"/projects/{project.pk}/edit/", content="# New", reference="")
    assert [*Project.objects.values_list("content", "reference")] == [({"|T0|": "New"}, None)]


def test_saving_the_elements_untouched_changes_nothing(portal, project):
    assert edit_elements(portal, project).status_code == 302
    assert json.dumps(project.content) == json.dumps(NESTED_CONTENT)


def test_elements_are_edited_removed_and_added_around_what_is_not_text(portal, project):
    added = {"tag": "|MC0|", "text": "Opening", "before": "price"}
    edit_elements(
        portal, project, {"specs.sizes[2].name": "Two\r\nlines"}, ["specs.sizes[1]", "|T0|"], **added
    )
    specs = {"sizes": [1.5, {"name": "Two\nlines"}], "empty": {}, "code": "007"}
    expected = {"|MC0|": "Opening", "price": 0, "draft": False, "note": None, "specs": specs}
    assert json.dumps(project.content) == json.dumps(expected)


def test_an_element_added_before_a_removed_one_takes_its_position(portal, project):
    edit_elements(portal, project, remove=["|T0|"], tag="|T0|", text="Again", before="|T0|")
    assert list(project.content.items())[:2] == [("|T0|", "Again"), ("price", 0)]


@pytest.mark.parametrize("tag", ["t0", "specs", "||"])
def test_a_new_element_cannot_take_a_used_or_blank_tag(portal, project, tag):
    assert get_invalid_fields(edit_elements(portal, project, tag=tag, text="New")) == {"tag"}
    assert project.content == NESTED_CONTENT


def test_editing_one_page_of_elements_keeps_the_others(portal):
    content = {f"L{index}": f"Text {index}" for index in range(120)}
    project = Project.objects.create(slug="long", content=content)
    edit_elements(portal, project, {"L60": "Changed"}, page=2)
    assert project.content == content | {"L60": "Changed"}


def test_saving_over_someone_elses_edit_warns_first(portal, project):
    url = f"/projects/{project.pk}/elements/"
    form_data = read_form_data(portal.get(url))
    edit_elements(portal, project, {"|T0|": "Theirs"})
    warning_page = portal.post(url, form_data)
    assert "Someone changed this" in warning_page.text
    assert Project.objects.get().content["|T0|"] == "Theirs"
    assert portal.post(url, read_form_data(warning_page)).status_code == 302


def test_an_export_imports_as_the_same_project(portal, project):
    Project.objects.update(slug='Été "2027"/x', golden=True)
    before, export = Project.objects.values().get(), portal.get(f"/projects/{project.pk}/export/")
    assert export["Content-Disposition"] == 'attachment; filename="ete-2027x.json"'
    assert "Été" in export.text
    Project.objects.all().delete()
    upload_and_confirm(portal, IMPORT_URL, "p.json", export.content)
    assert Project.objects.values().get() | {"id": project.pk} == before


def test_a_french_csv_and_a_workbook_give_the_same_projects(portal):
    rows = [
        ["Projet", "Mot-clé", "LANGUE", "Golden", "Contenu", "Client"],
        ["007", "été", "Anglais", "Oui", "# Été", "A"],
    ]
    book, workbook = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(workbook)
    for name, data in {
        "p.csv": "\r\n".join(map(";".join, rows)).encode("cp1252"),
        "p.xlsx": workbook.getvalue(),
    }.items():
        assert "were not read: Client" in post_file(portal, IMPORT_URL, name, data).text
        upload_and_confirm(portal, IMPORT_URL, name, data)
        stored = Project.objects.values_list("slug", "keyword", "language", "golden", "content")
        assert list(stored) == [("007", "été", "en", True, {"|T0|": "Été"})]
        Project.objects.all().delete()


def test_an_import_updates_only_when_asked_and_only_what_it_gives(portal, project):
    table = "slug,keyword,content\nbarrel,rain,\nnew,,"
    assert "Already in the portal: barrel" in upload_and_confirm(portal, IMPORT_URL, "p.csv", table).text
    assert Project.objects.count() == 1
    upload_and_confirm(portal, IMPORT_URL, "p.csv", table, update="on")
    project.refresh_from_db()
    assert (project.keyword, project.content, Project.objects.count()) == ("rain", NESTED_CONTENT, 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "slug,langue\na,fr\nb,elvish", "p.csv, line 3, language"),
        ("p.csv", "slug,golden\na,maybe", "line 2: “maybe”"),
        ("p.csv", "slug\na\na", "line 3: “a” is listed already"),
        ("p.csv", "slug,content\na,<p></p>", "line 2: The pasted content has no text"),
        ("p.csv", "slug\n", "lists nothing"),
        pytest.param("p.csv", "slug\n" + "\n".join(map(str, range(2001))), "more than 2000", id="too many"),
        ("p.json", '[{"slug": "a"}, {"slgu": "b"}]', "p.json[1], slgu"),
    ],
)
def test_a_bad_file_names_the_location_and_stores_nothing(portal, name, text, message):
    response = upload_and_confirm(portal, IMPORT_URL, name, text)
    assert message in response.text
    assert (get_invalid_fields(response), Project.objects.count()) == ({"file"}, 0)


def test_the_list_is_searched_filtered_and_paged(portal):
    Project.objects.bulk_create(
        Project(slug=f"p{index:02}", keyword="rain barrel", golden=index == 7) for index in range(30)
    )

    def list_slugs(query):
        return [project.slug for project in portal.get(f"/projects/?{query}").context["page"]]

    assert list_slugs("q=BARREL+p03") == ["p03"]
    assert list_slugs("golden=1") == ["p07"]
    assert list_slugs("q=rain&page=2") == ["p25", "p26", "p27", "p28", "p29"]


@pytest.mark.parametrize("address", ["/projects/{}/edit/", "/admin/validations/project/{}/change/"])
def test_a_pasted_page_is_read_before_the_write_lock_is_taken(admin, monkeypatch, address):
    project, depths = Project.objects.create(slug="locked"), []

    def spy_parser(text, name):
        depths.append(len(connection.atomic_blocks))
        return parse_pasted_content(text, name)

    monkeypatch.setattr("validations.forms.fields.parse_pasted_content", spy_parser)
    fields = {"slug": "locked", "language": "en", "content": f"# A page for {address}"}
    assert create_session_client(admin).post(address.format(project.pk), fields).status_code == 200
    assert depths == [len(connection.atomic_blocks)]
