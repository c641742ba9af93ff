from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.template.loader import render_to_string
from django.urls import reverse

from tests.catalog import upload_and_confirm
from tests.conftest import create_session_client
from tests.doubles.google import ACCOUNT
from tests.runs import judge_versions, queue_recorded
from validations import tasks
from validations.models import Personality, SheetSync
from validations.sheets import client
from validations.sheets.personalities import get_stale_sync_notice, sync_personalities

TAB = "Feuille 1"
ROWS = [["nom", "style"], ["Experte", "précis"], ["Coach", "direct"]]


def get_traits_by_name():
    return {personality.name: personality.traits for personality in Personality.objects.all()}


@pytest.fixture
def synced(google):
    google.tabs[TAB] = ROWS
    sync_personalities()
    return google


def test_a_sheet_is_read_as_people_keep_it(google, portal):
    google.tabs[TAB] = [
        ["Nos personnalités"],
        [],
        [" NOM ", "", "Vocabulaire préféré", "Dosage"],
        ["007", "a note", "=SOMME(A1)", "1,5"],
        [],
        ["Brève"],
    ]
    page = portal.post(reverse("personality-sync"), follow=True)
    assert "Personalities synced: 2." in page.text
    assert get_traits_by_name() == {
        "007": {"Vocabulaire préféré": "=SOMME(A1)", "Dosage": "1,5"},
        "Brève": {},
    }
    assert google.scopes == ["https://www.googleapis.com/auth/spreadsheets"]


def test_the_tab_is_the_named_one_or_the_first_visible(google, settings):
    google.tabs, google.hidden = {"Old": [], "Voix": ROWS, "L'équipe": [["Nom"], ["Autre"]]}, {"Old"}
    assert sync_personalities().synced_count == 2
    settings.PERSONALITIES_TAB = "l'ÉQUIPE"
    sync_personalities()
    assert list(get_traits_by_name()) == ["Autre"]


def test_a_sync_follows_the_sheet_and_keeps_what_was_made_in_the_portal(synced):
    Personality.objects.create(name="Local")
    expert = Personality.objects.get(name="Experte")
    synced.tabs[TAB] = [["nom", "ton"], ["EXPERTE", "posé"]]
    assert sync_personalities().removed_count == 1
    assert get_traits_by_name() == {"EXPERTE": {"ton": "posé"}, "Local": {}}
    assert Personality.objects.get(name="EXPERTE").pk == expert.pk


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"role": None}, f"Share it with {ACCOUNT}"),
        ({"is_xlsx": True}, "Save as Google Sheets"),
        ({"KEY": "another"}, "was not found"),
        ({"key_revoked": True}, "refused the service account’s key"),
        ({"next_faults": [429] * 3}, "limiting requests"),
        ({"next_faults": [503] * 3}, "could not be reached"),
        ({"next_faults": [400]}, "refused the request"),
        ({"tabs": {"Scores": ROWS}}, "no tab named “Feuille 1”. Its tabs are: Scores"),
        ({"tabs": {TAB: []}}, "the table is empty"),
        ({"tabs": {TAB: ROWS[:1]}}, "it lists nothing"),
        ({"tabs": {TAB: [["auteur"], ["Experte"]]}}, "no column is named nom"),
        ({"tabs": {TAB: [["nom", "Style", "style"], ["A"]]}}, "name the same column"),
        ({"tabs": {TAB: [*ROWS, ["", "vif"]]}}, "line 4: the column nom is blank"),
        ({"tabs": {TAB: [*ROWS, ["coach"]]}}, "is listed already"),
    ],
)
def test_a_failed_sync_names_its_cause_and_changes_nothing(synced, portal, settings, fault, message):
    before, settings.PERSONALITIES_TAB = get_traits_by_name(), TAB
    vars(synced).update(fault)
    assert message in portal.post(reverse("personality-sync"), follow=True).text
    assert get_traits_by_name() == before
    assert "last synced copy" in get_stale_sync_notice()


def test_a_transient_google_error_is_retried(synced):
    synced.next_faults = [429, None, 503]
    assert sync_personalities().synced_count == 2


def test_an_unresponsive_google_times_out(synced, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.1)
    synced.latency = 5
    with pytest.raises(client.SheetError, match="could not be reached"):
        sync_personalities()


@pytest.mark.parametrize("text", ["", "[]", '{"type": "authorized_user"}'])
def test_an_invalid_key_file_is_reported(google, settings, text):
    Path(settings.GOOGLE_KEY_FILE).write_text(text)
    with pytest.raises(client.SheetError, match="VALIDATOR_GOOGLE_KEY_FILE"):
        sync_personalities()
    assert "not available yet" in get_stale_sync_notice()


def test_the_launch_page_offers_the_last_copy_and_says_so_until_google_is_back(synced, portal):
    synced.next_faults = [503] * 3
    tasks.sync_personalities()
    request_count, page = synced.requests, portal.get(reverse("launch")).text
    assert "last synced copy" in page
    assert "Experte" in page
    assert synced.requests == request_count
    tasks.sync_personalities()
    assert "last synced copy" not in portal.get(reverse("launch")).text


def test_the_command_distinguishes_a_google_outage_from_a_bad_sheet(synced, capsys):
    call_command("sync_personalities")
    assert "Personalities synced: 2." in capsys.readouterr().out
    for code, google_state in [(2, {"tabs": {TAB: []}}), (1, {"role": None})]:
        vars(synced).update(google_state)
        with pytest.raises(CommandError) as raised:
            call_command("sync_personalities")
        assert raised.value.returncode == code


def test_without_settings_the_task_does_nothing_and_the_command_says_what_to_set(portal):
    tasks.sync_personalities()
    assert (SheetSync.objects.count(), get_stale_sync_notice()) == (0, "")
    assert reverse("personality-sync") not in portal.get("/personalities/").text
    with pytest.raises(CommandError, match="VALIDATOR_PERSONALITIES_SHEET"):
        call_command("sync_personalities")


def test_a_synced_personality_is_changed_only_in_the_sheet(synced, portal, admin, settings):
    pk, change = Personality.objects.get(name="Coach").pk, {"name": "Changed"}
    url = reverse("personality-edit", args=[pk])
    assert "Change it there" in portal.post(url, change, follow=True).text
    assert (
        "Change them there"
        in upload_and_confirm(portal, "/personalities/import/", "p.csv", "nom\ncoach", update=1).text
    )
    assert (
        create_session_client(admin).post(f"/admin/validations/personality/{pk}/change/", change).status_code
        == 403
    )
    settings.PERSONALITIES_SHEET = ""
    portal.post(url, change)
    assert "Changed" in get_traits_by_name()


def export_to_sheet(portal, validation):
    return portal.post(reverse("report-to-sheet", args=[validation.uuid]), follow=True)


def test_scores_go_to_their_own_tab_as_numbers_and_texts_stay_texts(google, claude, portal):
    validation = judge_versions({"v1.0": {"T0": "=1+1 [[score=0]]"}, "v2.0": {"T0": "Rain [[score=7.5]]"}})
    assert (
        f'href="https://docs.google.com/spreadsheets/d/{google.KEY}#gid=1"'
        in export_to_sheet(portal, validation).text
    )
    header, *rows = google.tabs[f"seo-then-style-rain-barrel {validation.uuid.hex[:8]}"]
    cells = {(row[header.index("Text")], row[header.index("Score")]) for row in rows}
    assert cells == {("=1+1 [[score=0]]", 0), ("Rain [[score=7.5]]", 7.5)}
    assert (len(rows), google.input_options) == (10, ["RAW"])


def test_sending_again_rewrites_the_tab_and_keeps_the_teams_notes(google, portal):
    validation = judge_versions({"v1.0": {"T0": "Rain"}, "v2.0": {"T0": "A rain barrel"}})
    google.next_faults = [None, None, None, 503]  # after the tab was added
    export_to_sheet(portal, validation)
    [_first, title] = google.tabs
    all_rows = google.tabs[title]
    google.tabs[title], google.sizes[title] = [[*all_rows[0], "Note"]], {"rowCount": 1, "columnCount": 30}
    export_to_sheet(portal, validation)
    assert google.tabs == {TAB: [], title: [[*all_rows[0], "Note"], *all_rows[1:]]}


def test_scores_that_cannot_be_written_say_why(google, portal, monkeypatch):
    validation = judge_versions({"v1.0": {"T0": "Rain " * 50}, "v2.0": {"T0": "A rain barrel"}})
    assert "still going" in export_to_sheet(portal, queue_recorded()).text
    google.role = "viewer"
    assert "as an editor" in export_to_sheet(portal, validation).text
    monkeypatch.setattr(client, "MAX_CELL_LENGTH", 200)
    assert "Download the CSV" in export_to_sheet(portal, validation).text
    assert list(google.tabs) == [TAB]


def test_the_button_is_for_members_of_a_team_with_a_sheet(google, member, viewer, settings):
    validation = queue_recorded()

    def has_button(user):
        return render_to_string("catalog/sheet_button.html", {"validation": validation, "user": user}).strip()

    assert reverse("report-to-sheet", args=[validation.uuid]) in has_button(member)
    assert not has_button(viewer)
    assert export_to_sheet(create_session_client(viewer), validation).status_code == 403
    settings.SCORES_SHEET = ""
    assert not has_button(member)


@pytest.mark.parametrize("path", ["spreadsheets/u/1/d/{}/edit?gid=0#gid=0", "u/0/spreadsheets/d/{}"])
def test_an_address_copied_with_several_accounts_is_accepted(synced, settings, path):
    settings.PERSONALITIES_SHEET = f"https://docs.google.com/{path.format(synced.KEY)}"
    assert sync_personalities().synced_count == 2


def test_a_large_table_is_sent_in_parts_and_a_retry_loses_none(google):
    rows = [[number, "é" * 1000] for number in range(700)]  # 4 MB as JSON
    google.next_faults = [None, None, None, None, 503]  # on the second part
    client.write_tab(google.KEY, "Scores", rows)
    assert google.tabs["Scores"] == rows
    assert len(google.input_options) == 3


@pytest.mark.parametrize(
    ("fault", "french"), [({"role": None}, "Partagez"), ({"tabs": {TAB: ROWS[:1]}}, "Onglet")]
)
def test_the_workers_failed_sync_is_explained_in_the_readers_language(synced, portal, fault, french):
    vars(synced).update(fault)
    tasks.sync_personalities()
    assert french in portal.get("/personalities/", headers={"Accept-Language": "fr"}).text
    assert french not in portal.get("/personalities/", headers={"Accept-Language": "en"}).text


def test_a_row_takes_the_name_of_a_personality_made_in_the_portal_but_not_its_traits(google):
    Personality.objects.create(name="coach", traits={"ton": "typed"})
    Personality.objects.create(name="Coach (portal)", traits={"ton": "older"})
    Personality.objects.create(name="Same", traits={"ton": "vif"})
    google.tabs[TAB] = [["nom", "ton"], ["Coach", "direct"], ["Same", "vif"]]
    assert "kept as: coach (portal 2)" in str(sync_personalities())
    sync_personalities()
    tones = {name: traits["ton"] for name, traits in get_traits_by_name().items()}
    assert tones == {"Coach": "direct", "Coach (portal)": "older", "coach (portal 2)": "typed", "Same": "vif"}
