"""Concurrent edits of one object, in the portal or the admin."""

import json

import pytest

from tests.catalog import read_form_data, read_preview_field
from tests.catalog.test_criteria import CRITERION_FIELDS
from tests.catalog.test_workflows import REPLACE_STEP, STEPS, save_steps
from tests.conftest import create_session_client
from tests.runs import queue_workflow
from validations.models import Budget, Criterion, Personality, Project, Workflow

CONFLICT_MESSAGE = "Someone changed this"


class OpenForm:
    """A form that a user has loaded, with the latest response for it."""

    def __init__(self, client, url):
        self.client, self.url, self.page = client, url, client.get(url)

    @property
    def values(self):
        return read_form_data(self.page, "#content-main form, main form.editing")

    def save(self, changes=(), **fields):
        self.page = self.client.post(self.url, self.values | dict(changes, **fields))
        return self.page

    def get_field_name(self, tag):
        return next(field.name for field in self.page.context["form"] if field.label == tag)


@pytest.fixture(params=["portal", "admin"])
def open_form(request, admin):
    client = create_session_client(admin)

    def open_item_form(item):
        if request.param == "admin":
            return OpenForm(client, f"/admin/validations/{item._meta.model_name}/{item.pk}/change/")
        return OpenForm(client, f"/{item._meta.verbose_name_plural}/{item.pk}/edit/")

    return open_item_form


def test_edits_to_different_fields_of_a_brief_are_both_kept(open_form):
    project = Project.objects.create(slug="barrel", keyword="rain", topic="Two\nlines", golden=True)
    own_form = open_form(project)
    Project.objects.update(keyword="water", topic="Other\nlines", golden=False, language="en")
    assert "<del>rain</del><ins>water</ins>" in own_form.save(sector="garden").text
    assert Project.objects.get().sector == ""
    own_form.save()
    assert Project.objects.get().brief == {
        "keyword": "water",
        "topic": "Other\nlines",
        "language": "en",
        "sector": "garden",
    }
    assert not Project.objects.get().golden


def test_a_field_that_both_changed_is_replaced_only_after_a_warning(open_form):
    criterion = Criterion.objects.create(key="tone", **CRITERION_FIELDS)
    own_form = open_form(criterion)
    open_form(criterion).save(questions="<b>Theirs</b>", weight="3", band0="Harsh")
    warning_page = own_form.save(questions="Mine").text
    assert "You changed it too" in warning_page
    assert "&lt;b&gt;Theirs" in warning_page
    own_form.save()
    criterion.refresh_from_db()
    assert criterion.questions == "Mine"
    assert criterion.weight == 3
    assert criterion.bands[0] == "Harsh"


def test_their_traits_survive_my_renaming(open_form):
    personality = Personality.objects.create(name="Coach", traits={"style": "plain"})
    own_form = open_form(personality)
    Personality.objects.update(traits={"style": "warm", "avoid": "jargon"})
    assert CONFLICT_MESSAGE in own_form.save(name="Mentor").text
    own_form.save()
    assert Personality.objects.get(name="Mentor").traits == {"style": "warm", "avoid": "jargon"}


def test_a_third_edit_during_a_conflict_is_shown_too(open_form):
    own_form = open_form(Project.objects.create(slug="barrel"))
    for keyword in ("second", "third"):
        Project.objects.update(keyword=keyword)
        assert CONFLICT_MESSAGE in own_form.save(sector="garden").text
    assert own_form.save().status_code == 302


def test_saving_twice_is_no_conflict(open_form):
    project = Project.objects.create(slug="barrel")
    first, second = open_form(project), open_form(project)
    first.save(keyword="rain")
    assert second.save(keyword="rain").status_code == 302


def test_a_pasted_page_does_not_erase_edited_elements_unseen(portal):
    project = Project.objects.create(slug="barrel", content={"T0": "Rain"})
    brief, paste = (OpenForm(portal, f"/projects/{project.pk}/edit/") for _ in range(2))
    Project.objects.update(content={"T0": "Theirs"})
    assert CONFLICT_MESSAGE in paste.save(content="# Mine").text
    assert brief.save(keyword="rain").status_code == 302
    assert Project.objects.get().content == {"T0": "Theirs"}
    assert read_preview_field(paste.save(keyword="rain"))


def test_saving_elements_again_stores_what_the_page_shows(portal):
    project = Project.objects.create(slug="barrel", content={"T0": "a", "L1": "b", "L2": "c", "L3": "d"})
    own_form = OpenForm(portal, f"/projects/{project.pk}/elements/")
    Project.objects.update(content={"T0": "their title", "L1": "b", "L4": "their addition"})
    warning_page = own_form.save(
        {own_form.get_field_name("L1"): "my text", own_form.get_field_name("L2"): "my removed text"}
    )
    assert "my removed text" in warning_page.text
    assert own_form.values[own_form.get_field_name("L4")] == ["their addition"]
    own_form.save()
    assert Project.objects.get().content == {"T0": "their title", "L1": "my text", "L4": "their addition"}


@pytest.mark.parametrize("typed", ["b", "their text"], ids=["untouched", "the same rewrite"])
def test_removing_an_element_that_they_rewrote_is_reported_as_a_removal(portal, typed):
    project = Project.objects.create(slug="barrel", content={"T0": "a", "L1": "b"})
    own_form = OpenForm(portal, f"/projects/{project.pk}/elements/")
    Project.objects.update(content={"T0": "a", "L1": "their text"})

    warning_page = own_form.save(
        {own_form.get_field_name("L1"): typed, f"{own_form.get_field_name('L1')}-remove": "on"}
    )

    assert 'data-resolution="removed"' in warning_page.text
    assert own_form.values[own_form.get_field_name("L1")] == ["their text"]


def test_an_element_pushed_to_the_next_page_keeps_my_edit(portal):
    content = {f"L{index}": "Text" for index in range(60)}
    project = Project.objects.create(slug="long", content=content)
    own_form = OpenForm(portal, f"/projects/{project.pk}/elements/")
    Project.objects.update(content={"T0": "Theirs"} | content)
    own_form.save({own_form.get_field_name("L49"): "Mine"})
    own_form.save()
    assert Project.objects.get().content == {"T0": "Theirs"} | content | {"L49": "Mine"}


def test_an_admin_edit_of_a_revision_since_replaced_is_kept(admin):
    first = queue_workflow([REPLACE_STEP], {"T0": "Rain"}).workflow
    own_form = OpenForm(create_session_client(admin), f"/admin/validations/workflow/{first.pk}/change/")
    save_steps(STEPS, first.name)
    assert "service.example/polish" in own_form.save(steps=json.dumps([REPLACE_STEP, REPLACE_STEP])).text
    own_form.save()
    assert len(Workflow.objects.get(revision=2).steps) == len(STEPS)
    assert Workflow.objects.get(revision=3).steps == [REPLACE_STEP, REPLACE_STEP]


def test_two_admins_each_change_one_limit(admin):
    Budget.get_current().save()
    own_form = OpenForm(
        create_session_client(admin), f"/admin/validations/budget/{Budget.get_current().pk}/change/"
    )
    Budget.objects.update(per_month=40)
    assert CONFLICT_MESSAGE in own_form.save(per_run="2").text
    own_form.save()
    assert Budget.get_current().per_month == 40
    assert Budget.get_current().per_run == 2
