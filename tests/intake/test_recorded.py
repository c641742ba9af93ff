import json

import pytest

from tests.intake.test_files import build_zip
from validations.domain.errors import InputError
from validations.intake.recorded import build_recorded_run, read_runs, read_uploaded_runs, run_loaders
from validations.intake.recorded.lineage import build_version_fields, infer_roles

ENGLISH = "Fold the dough four times during the morning, until it holds its shape."
GERMAN = "Falten Sie den Teig am Vormittag viermal, bis er seine Form behält."
FRENCH = "Pliez la pâte quatre fois dans la matinée, jusqu’à ce qu’elle se tienne."


def build_run(labels, steps=(), **config):
    """Build a run with a distinct text for each of `labels`. A label that ends in "=" repeats the previous text."""
    versions, text = {}, ""
    for label in labels.split():
        text = text if label.endswith("=") else f"Text of {label}"
        versions[label.rstrip("=")] = {"|T0|": text}
    return build_recorded_run(versions, {"steps": list(steps), "language": "en", **config})


def get_step_names(run):
    labels = list(run.versions)
    return {labels[position]: step.name for position, step in run.steps_by_position.items()}


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def read(files):
        if request.param == "zip":
            return read_uploaded_runs(build_zip(files), "bakery.zip")
        for name, text in files.items():
            (tmp_path / "bakery" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "bakery" / name).write_text(text)
        return read_runs(tmp_path / "bakery")

    return read


def test_labels_sort_by_their_numbers():
    assert list(build_run("v1.10 v2.0 v1.2 v1.0").versions) == ["v1.0", "v1.2", "v1.10", "v2.0"]


@pytest.mark.parametrize(
    ("labels", "first", "made"),
    [
        ("v1.0 v1.1 v1.2", "SEO", ["v1.1", "v1.2"]),
        ("v1.0 v1.1 v1.2 v2.0", "SEO", ["v1.1", "v1.2"]),
        ("v1.0 v1.1 v1.2", "Generate headings", ["v1.1", "v1.2"]),
        ("v1.0 v1.1 v2.0", "General polish", ["v1.1", "v2.0"]),
        ("v1.0 v2.0 v3.0", "SEO", ["v2.0", "v3.0"]),
        ("v1.0 v1.10 v1.20", "SEO", ["v1.10", "v1.20"]),
        ("v1.1 v1.2", "SEO", ["v1.1", "v1.2"]),
        ("v1.0 v1.1", "Generate the draft", ["v1.0", "v1.1"]),
        ("v1.0 v1.1 v2.0=", "Generate the draft", ["v1.0", "v1.1"]),
        ("v1.0 v1.1 v2.0", "Génération", ["v1.0", "v1.1"]),
        ("v1.0 v1.1 v2.0", {"name": "Write", "type": "Generate"}, ["v1.0", "v1.1"]),
        ("v1.0 v1.1 v2.0", {"name": "Generate headings", "type": "rewrite"}, ["v1.1", "v2.0"]),
    ],
)
def test_steps_align_by_labels_and_counts(labels, first, made):
    assert list(get_step_names(build_run(labels, [first, "Style"]))) == made


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ("v1.0 v1.2 v2.0", "SEO"),
        ("v1.0 v1.2", "Generate headings"),
        ("v1.0 v1.1", "SEO"),
        ("v1.0", "SEO"),
        ("v1.0 v1.1 v1.2 v1.3", "SEO"),
        ("v1.0 v1.1 v1.2", {"type": "generate"}),
        ("v1.0 v1.1 v2.0", "Generate headings"),
        ("0-source 1-style 2-seo", "SEO"),
        ("source style", "SEO"),
    ],
)
def test_steps_that_do_not_align_are_rejected(labels, first):
    with pytest.raises(InputError, match=r"the steps \(.*Style\).*the versions \("):
        build_run(labels, [first, "Style"])


@pytest.mark.parametrize(
    ("labels", "steps", "made"),
    [
        ("10_Style 00_source 02_SEO", [], {"v1.1": "SEO", "v1.2": "Style"}),
        ("v1.0 v1.1-SEO", [], {"v1.1": "SEO"}),
        ("step2 step1", ["SEO"], {"v1.1": "SEO"}),
        ("final house-style source seo", ["SEO", "House style"], {"v1.1": "SEO", "v1.2": "House style"}),
        ("relecture redaction", ["Rédaction", "Relecture"], {"v1.0": "Rédaction", "v1.1": "Relecture"}),
    ],
)
def test_versions_may_be_named_after_their_steps(labels, steps, made):
    assert get_step_names(build_run(labels, steps)) == made


def test_names_that_give_no_order_are_rejected():
    with pytest.raises(InputError, match="nothing says where this version comes"):
        build_run("seo style")


def test_a_version_is_json_markdown_text_or_html(read):
    [run] = read(
        {
            "versions/v1.0.json": '{"|MC0|": "One"}',
            "versions/v1.1.md": "**Two**",
            "versions/v1.2.TXT": "Three",
            "versions/v1.3.html": "<p>Four</p>",
            "versions/.gitkeep": "",
            "README.md": "Notes",
        }
    )
    assert [content["|MC0|"] for content in run.versions.values()] == ["One", "Two", "Three", "Four"]


@pytest.mark.parametrize(
    "stray",
    ["versions/v1.1.docx", "versions/v1.0.md", "versions/notes.txt", "versions/old/v1.1.json", "v1.1.json"],
)
def test_no_file_that_may_be_a_version_is_skipped(read, stray):
    with pytest.raises(InputError, match=stray.removesuffix("/v1.1.json")):
        read({"versions/v1.0.json": '"Text"', stray: '"Text"'})


def test_runs_in_one_directory_share_its_name_and_keep_their_projects(read):
    row = json.dumps({"project": "oat", "step": "Write", "output": "Oat"})
    runs = read({"rye/versions/v1.0.md": "Rye", "may/spelt/versions/v1.0.md": "Spelt", "oat.jsonl": row})
    assert [run.project for run in runs] == ["spelt", "oat", "rye"]
    assert {run.name for run in runs} == {"bakery"}


def test_every_unreadable_run_is_named(read):
    with pytest.raises(InputError) as raised:
        read(
            {
                "a/versions/v1.0.json": "{",
                "b/versions/v1.0.md": "Fine",
                "c/config.json": "{}",
                "d.jsonl": "{}",
            }
        )
    assert {line[0] for line in str(raised.value).split("\n")} == {"a", "c", "d"}


def test_too_many_runs_are_rejected_before_any_is_read(read, monkeypatch):
    monkeypatch.setattr(run_loaders, "MAX_RUNS", 1)
    with pytest.raises(InputError, match="more than 1 runs"):
        read({"a/versions/v1.0.json": "{", "b/versions/v1.0.json": "{"})


def test_unrelated_uploads_of_one_name_are_separate_projects():
    def read_project_slug(text):
        return read_uploaded_runs(build_zip({"versions/v1.0.md": text}), "run.zip")[0].project

    assert read_project_slug(ENGLISH) == read_project_slug(ENGLISH)
    assert read_project_slug(ENGLISH) != read_project_slug(FRENCH)
    assert read_project_slug(f"# Summary\n\n{ENGLISH}") != read_project_slug(f"# Summary\n\n{FRENCH}")


def test_a_name_may_hold_an_at_sign():
    assert build_run("v1.0", name="@cf/meta/llama").name == "@cf/meta/llama"


@pytest.mark.parametrize(
    ("lead", "keyword"), [("rain barrel", "rain barrel"), ("A whole paragraph. " * 9, "")]
)
def test_without_a_brief_the_first_version_is_the_fallback(lead, keyword):
    run = build_recorded_run(
        {"v1.0": {"|T0|": "Title", "|MC0|": lead}, "v1.1": {"|T0|": "Other", "|MC0|": "other"}}
    )
    assert run.brief["keyword"] == keyword
    assert run.brief["topic"] == "Title"


@pytest.mark.parametrize(
    ("text", "language"), [(ENGLISH, "en"), (GERMAN, "de"), (FRENCH, "fr"), ("Menu 12", "fr")]
)
def test_the_language_is_the_text_s_own_when_that_is_clear(text, language):
    assert build_recorded_run({"v1.0": text}).brief["language"] == language


@pytest.mark.parametrize("written", ["de", "DE-ch", "German", "Deutsch", "allemand"])
def test_a_provided_language_takes_precedence_however_it_is_written(written):
    assert build_recorded_run({"v1.0": ENGLISH}, {"language": written}).brief["language"] == "de"


@pytest.mark.parametrize("step", [{"language": "de"}, {"may": ["translate"]}])
def test_a_step_may_change_the_language(step):
    run = build_recorded_run({"v1.0": ENGLISH, "v1.1": GERMAN, "v2.0": GERMAN}, {"steps": [step]})
    versions = build_version_fields(run, infer_roles([run], {}))
    assert [version["language"] or run.brief["language"] for version in versions] == ["en", "de", "de"]
    assert versions[1]["may"] == ["translate"]
