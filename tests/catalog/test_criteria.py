import json

import pytest

from tests.catalog import get_invalid_fields, read_form_data, submit_form, upload_and_confirm
from tests.runs import judge_versions
from validations.domain.errors import InputError
from validations.models import Criterion

NEW_URL, IMPORT_URL = "/criteria/new/", "/criteria/import/"
BANDS = ["Rude", "Cold", "Neutral", "Warm", "Ours"]
FORM_DATA = {"name": "Ton de la marque", "questions": "Is it warm?"} | {
    f"band{n}": text for n, text in enumerate(BANDS)
}
CRITERION_FIELDS = {"name": "Tone", "questions": "Is it warm?", "bands": BANDS}
VERSIONS = {"v1.0": {"T0": "Rain [[score=4]]"}, "v2.0": {"T0": "A rain barrel [[score=8]]"}}


def test_the_built_in_criteria_are_shown_in_the_readers_language(portal):
    page = portal.get("/criteria/", headers={"Accept-Language": "fr"})
    assert [rubric.name for rubric in page.context["built_in"][:5]] == [
        "Qualité",
        "Concision",
        "SEO",
        "Répétitions",
        "Naturel",
    ]


def test_the_key_is_made_from_the_name_and_then_stays(portal):
    submit_form(portal, NEW_URL, FORM_DATA, weight="2.5")
    submit_form(portal, f"/criteria/{Criterion.objects.get().pk}/edit/", name="Ton", key="other")
    assert [*Criterion.objects.values_list("key", "name", "bands", "weight")] == [
        ("ton-de-la-marque", "Ton", BANDS, 2.5)
    ]


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"key": "Quality"}, "key"),
        ({"name": "SEO"}, "name"),
        ({"name": "Tone"}, "name"),
        ({"name": " TONE", "key": "other"}, "name"),
        ({"name": "Tone!"}, "key"),
        ({"key": "é t"}, "key"),
        ({"name": "！"}, "key"),
        ({"weight": "0"}, "weight"),
        ({"weight": "nan"}, "weight"),
        ({"band2": " "}, "band2"),
    ],
)
def test_an_invalid_field_is_marked_and_the_rest_is_kept(portal, wrong, field):
    Criterion.objects.create(key="tone", **CRITERION_FIELDS)
    page = submit_form(portal, NEW_URL, FORM_DATA | wrong)
    assert (get_invalid_fields(page), read_form_data(page)["band4"], Criterion.objects.count()) == (
        {field},
        ["Ours"],
        1,
    )


def test_an_upload_takes_one_or_several_and_updates_only_when_asked(portal):
    by_band = dict(zip(["10", "7–9", "4 - 6", "1-3", "0"], reversed(BANDS), strict=True))
    upload_and_confirm(
        portal,
        IMPORT_URL,
        "c.json",
        json.dumps([CRITERION_FIELDS, {"name": "B", "questions": ["One?", "Two?"], "bands": by_band}]),
    )
    assert Criterion.objects.values_list("questions", "bands").get(key="b") == ("One?\nTwo?", BANDS)
    export = portal.get(f"/criteria/{Criterion.objects.get(key='tone').pk}/export/").json()
    reweighted_json = json.dumps(export | {"weight": 3})
    assert (
        "Already in the portal: tone"
        in upload_and_confirm(portal, IMPORT_URL, "c.json", reweighted_json).text
    )
    upload_and_confirm(portal, IMPORT_URL, "c.json", reweighted_json, update="on")
    assert Criterion.objects.values_list("weight", "bands").get(key="tone") == (3, BANDS)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"key": "seo"}, "c.json[1], key: “seo” is a built-in criterion"),
        ({}, "c.json[1]: “tone” is listed already"),
        ({"bands": BANDS[1:]}, "c.json[1], bands: describe each of the bands"),
        ({"bands": {"low": "Bad"}}, "c.json[1], bands: describe each of the bands"),
        ({"bands": dict.fromkeys(["0", "1-3", "4-6", "7-9", "10"], "")}, "c.json[1], bands"),
        ({"weight": -1}, "c.json[1], weight: this must be more than 0"),
    ],
)
def test_a_bad_upload_names_the_field_and_stores_nothing(portal, wrong, message):
    assert (
        message
        in upload_and_confirm(
            portal, IMPORT_URL, "c.json", json.dumps([CRITERION_FIELDS, CRITERION_FIELDS | wrong])
        ).text
    )
    assert not Criterion.objects.exists()


def test_editing_a_criterion_changes_no_old_report_and_reuses_none_of_its_scores(portal, api, claude):
    submit_form(portal, NEW_URL, FORM_DATA, key="tone")
    old = judge_versions(VERSIONS, criteria=["tone"])
    results_url = f"/api/validation/results/{old.uuid}"
    before, request_count = api.get(results_url).json(), len(claude.requests)
    assert before["evaluations"]["T0"]["tone"]["v2.0"]["score"] == 8

    submit_form(
        portal, f"/criteria/{Criterion.objects.get().pk}/edit/", name="Renamed", band4="Glowing", weight=9
    )
    assert "“Renamed” was saved" in portal.get("/criteria/").text
    new = judge_versions(VERSIONS, criteria=["tone"])

    assert api.get(results_url).json() == before
    page = portal.get(old.get_absolute_url()).text
    assert ("Ton de la marque" in page, "Renamed" in page, "Glowing" in page) == (True, False, False)
    assert "Renamed" in portal.get(new.get_absolute_url()).text
    new_requests = list(map(json.dumps, claude.requests[request_count:]))
    assert sum("Glowing" in request for request in new_requests) == 2  # the two texts
    assert ["Renamed" in request for request in new_requests] == [True] * 4  # and their edit, in both orders


def test_the_local_judge_says_that_it_cannot_score_one(db):
    Criterion.objects.create(key="tone", **CRITERION_FIELDS)
    with pytest.raises(InputError, match="local judge cannot score the custom criterion “Tone”"):
        judge_versions(VERSIONS, criteria=["tone"], judge="local")


def test_an_import_cannot_give_two_criteria_one_name(portal):
    duplicates = [CRITERION_FIELDS | {"key": "one"}, CRITERION_FIELDS | {"key": "two", "name": "TONE"}]
    assert (
        "is named “TONE” already"
        in upload_and_confirm(portal, IMPORT_URL, "c.json", json.dumps(duplicates)).text
    )
    assert not Criterion.objects.exists()


def test_stored_criteria_that_share_a_name_can_still_be_edited(portal):
    Criterion.objects.create(key="one", **CRITERION_FIELDS)
    duplicate = Criterion.objects.create(key="two", **CRITERION_FIELDS)
    submit_form(portal, f"/criteria/{duplicate.pk}/edit/", weight="2")
    assert Criterion.objects.get(key="two").weight == 2
