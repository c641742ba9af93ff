import json

import pytest

from tests.catalog import post_file, read_form_data, read_preview_field
from tests.catalog.test_criteria import CRITERION_FIELDS
from tests.conftest import create_session_client
from validations.forms.previews import Preview
from validations.models import Criterion, Personality, Project, Workflow

MOJIBAKE = "Été".encode().decode("cp1252")
FILES = {
    Project: ("p.csv", f"slug,keyword\nsummer,{MOJIBAKE}"),
    Personality: ("p.csv", f"nom,style\nCoach,{MOJIBAKE}"),
    Criterion: ("c.json", json.dumps(CRITERION_FIELDS | {"questions": MOJIBAKE})),
    Workflow: ("w.json", json.dumps({"name": "flow", "steps": [{"type": "rewrite", "prompt": MOJIBAKE}]})),
}


@pytest.mark.parametrize("model", FILES)
def test_a_file_is_stored_only_after_it_was_shown(portal, model):
    url, (name, text) = f"/{model._meta.verbose_name_plural}/import/", FILES[model]
    preview = post_file(portal, url, name, text)
    assert MOJIBAKE in preview.text
    post_file(portal, url, name, text + "\n", **read_preview_field(preview))
    post_file(portal, f"{url}?preview", name, text, **read_preview_field(preview))
    assert not model.objects.exists()
    post_file(portal, url, name, text, **read_preview_field(preview))
    assert model.objects.count() == 1


@pytest.mark.parametrize("url", ["/projects/new/", "/admin/validations/project/add/"])
def test_a_paste_is_stored_only_after_it_was_shown(admin, url):
    client = create_session_client(admin)
    page = client.get(url)
    for title in ("First", MOJIBAKE):
        form = read_form_data(page, "#content-main form, main form.editing")
        page = client.post(url, form | {"slug": "summer", "content": f"# {title}"})
        assert f"<td>{title}</td>" in page.text
        assert not Project.objects.exists()
    client.post(url, read_form_data(page, "#content-main form, main form.editing"))
    assert Project.objects.get().content == {"|T0|": MOJIBAKE}


def test_an_accent_far_into_a_file_is_shown():
    preview = Preview.from_rows(["Text"], [["plain"]] * 500 + [["word " * 200 + MOJIBAKE]])
    assert preview.total == 501
    assert MOJIBAKE in preview.rows[-1][0]


def read_preview(response):
    preview = response.context["form"].preview
    return [dict(row) for row in preview.labelled_rows], preview.warnings


def test_every_column_that_an_import_writes_is_shown(portal):
    table = "slug,context,golden\nbarrel,Holds 200 litres,no\ntin,,"

    rows, _warnings = read_preview(post_file(portal, "/projects/import/", "p.csv", table))

    assert rows == [
        {"Project": "barrel", "Context": "Holds 200 litres", "Golden": "No"},
        {"Project": "tin", "Context": "", "Golden": ""},
    ]


def test_a_value_that_erases_the_stored_one_is_shown(portal):
    rows, _warnings = read_preview(
        post_file(portal, "/projects/import/", "p.json", '{"slug": "a", "context": ""}')
    )

    assert rows == [{"Project": "a", "Context": "(empty)"}]


def test_overwrites_beyond_the_rows_shown_are_counted(portal):
    Project.objects.create(slug="p39", golden=True, keyword="rain")
    table = "slug,keyword,golden\n" + "\n".join(f"p{index},rain,no" for index in range(40))

    _rows, warnings = read_preview(post_file(portal, "/projects/import/", "p.csv", table))

    assert warnings[-1].endswith(": Golden (1).")


def test_a_criterions_weight_and_materials_are_shown(portal):
    text = json.dumps(CRITERION_FIELDS | {"weight": 2.5, "against": "source"})

    [row], _warnings = read_preview(post_file(portal, "/criteria/import/", "c.json", text))

    assert row["Weight"] == "2.5"
    assert row["Beside it"] == "The source"
