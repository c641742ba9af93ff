import json

import pytest

from evaluations.reviews.ratings import read_ratings
from tests.campaigns import run_campaign
from tests.campaigns.runs import create_recorded_run
from tests.criteria import analyze_rows, get_judge_requests, plan_rows
from tests.runs import CONFIG, queue_workflow, run_queued_jobs
from tests.validations.test_commands import run_command
from validations.analysis.results import RunAnalysis
from validations.domain.content.tags import Kind
from validations.domain.edits.verdicts import Verdict
from validations.domain.scoring.subject import Subject
from validations.judging.judges import get_judge
from validations.judging.rubrics import BUILT_IN_RUBRICS, Rubric
from validations.models import Status
from validations.reports.headline import build_headline
from validations.runs.estimate import estimate_run
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

GERMAN = "Eine Regentonne fasst 200 Liter. Ein Deckel hält Mücken und Laub fern."
ENGLISH = "A rain barrel holds 200 litres. A lid keeps the mosquitoes and the leaves out of it."
FRENCH = "Un récupérateur contient 200 litres. Un couvercle le protège des moustiques et des feuilles."
KEYS_IN_FIRST_RELEASE = {
    ("en", "quality"): "8c9ef79b60fa5a4bd48a108c4af0db77832e203fc3f59ae693bc54dc7970965f",
    ("en", "concision"): "c315e72b20eab3ee9f2362a567720f2f7eb105c54a99acabd6fe889d8cbc286c",
    ("en", "seo"): "af4338e3adadcfb3988cbe360de55282a29a4abb20dad0c52ba55d1ec384bc6a",
    ("en", "repetition"): "dcce8a1da4e1d44d61a19d421a3b1720daff403ae39cccb62ec909ad86ed2079",
    ("en", "naturalness"): "9c9179193bced97f8e13b1d0d27eaf99a92df9206541f2e067962f9ae8ae9a7e",
    ("en", "tone"): "ba71c4d2a9101057886aa05b726ec8a4f1637f1648131e81318b85f99e289b40",
    ("fr", "quality"): "af200a8547ef43483bea579f7365bcf906b353c0a8e61534bfe047a56229c2b5",
    ("fr", "concision"): "8fcb07e82384a466d579c73d9c5dea7efddbe0402d0894e55e8aa46e9093f2c2",
    ("fr", "seo"): "8bb0484e7174a75137ffda54a454607f7d9b32113b00d706489a5a01ab328ad8",
    ("fr", "repetition"): "c8e83d3c9d295426d6ecb5ae5476e59568dc773cd7ae78e5710de6b0ee825bc0",
    ("fr", "naturalness"): "5f780a8ee493d1da0ab0b6e0875f3ba07849c98c8d8f676e4b39c9f3819cdbc9",
    ("fr", "tone"): "7036e0d554175b7c88076592e7113e04ea415fc06b4d55be7d2f205e27be7174",
}


def write_german_pipeline(tmp_path, projects):
    """Write a pipeline whose score markers make the second step improve the text and the third degrade it."""
    rows = [
        {
            "project": f"tonne-{index}",
            "step": step,
            "output": f"{GERMAN} {words} Modell {index + 2}. [[score={score}]]",
        }
        for index in range(projects)
        for step, words, score in [("Entwurf", "Das", 6), ("Lektorat", "Dies ist", 8), ("SEO", "Kauft", 4)]
    ]
    path = tmp_path / "tonnen.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_scores_paid_for_under_the_first_release_keep_their_keys():
    judge, tone = get_judge("claude-sonnet-5-5"), Rubric("tone", "Tone", "Is it warm?", tuple("abcde"))
    for (language, criterion), key in KEYS_IN_FIRST_RELEASE.items():
        subject = Subject(
            "Un récupérateur.", Kind.FAQ, language, "rain barrel", "Barrels", "nom: Plume", False, "Why?"
        )
        assert judge.build_score_question(subject, BUILT_IN_RUBRICS[language].get(criterion, tone)).key == key


def test_a_german_pipeline_gets_its_step_verdicts_from_another_provider(chat, tmp_path):
    chat("openai")
    code, stdout, _ = run_command(
        "validate", write_german_pipeline(tmp_path, 8), "--judge", "openai:gpt-6.1-terra", "--json"
    )
    assert code == 0
    verdicts = {step["name"]: step["verdict"] for step in json.loads(stdout)["steps"]}
    assert verdicts == {"Entwurf": "unclear", "Lektorat": "improved", "SEO": "degraded"}


def test_a_german_study_with_no_key_completes_and_gives_no_verdict(tmp_path):
    code, stdout, stderr = run_command("validate", write_german_pipeline(tmp_path, 8), "--json")
    assert code == 0
    assert "knows French and English only" in stderr
    assert {step["verdict"] for step in json.loads(stdout)["steps"]} == {"unclear"}
    assert not any(step["negligible"] for step in json.loads(stdout)["steps"])


def test_the_judge_is_told_the_language(claude):
    report = analyze_rows({"input": GERMAN, "output": GERMAN.replace("Ein Deckel", "Ein dichter Deckel")})
    assert report.scored == report.expected == 10
    assert all("in German" in body["system"] for body in claude.requests)


def test_the_local_judge_leaves_german_to_the_free_checks(portal):
    report = analyze_rows({"input": GERMAN, "output": GERMAN.replace("200", "300")})
    assert report.validation.status == Status.COMPLETED
    assert [alert.reason for alert in report.rows[0].alerts] == ["figure_changed"]
    assert not report.validation.evaluations.exists()
    assert not report.validation.readings.exists()
    assert "knows French and English only, and this text’s language is German" in build_headline(report)
    assert "Final score" not in portal.get(report.validation.get_absolute_url()).text


@pytest.mark.parametrize(
    ("change", "verdict"), [(("fasst 2", "fasst 7"), "degraded"), (("fasst", "hält"), "unclear")]
)
def test_free_checks_alone_can_show_harm_but_never_that_a_step_makes_no_difference(change, verdict):
    source = {
        f"MC{index}": f"Die Tonne vom Typ {chr(65 + index) * 5} fasst 2{index + 10} Liter Wasser."
        for index in range(25)
    }
    output = {tag: text.replace(*change) for tag, text in source.items()}
    [step] = analyze_rows({"input": source, "output": output, "language": "de"}).rows
    assert step.verdict == verdict
    assert not step.negligible


def test_the_local_judge_scores_the_versions_whose_language_it_knows(portal):
    report = analyze_rows({"input": ENGLISH, "output": GERMAN, "may": ["translate"]})
    assert list(report.by_version) == ["v1.0"]
    assert report.overall.score is None
    assert not report.rows[0].alerts
    assert report.rows[0].verdict is Verdict.UNCLEAR
    assert portal.get(report.validation.get_absolute_url()).status_code == 200


def test_the_pair_of_a_translation_does_not_tell_which_text_came_first(claude):
    analyze_rows({"input": FRENCH, "output": GERMAN, "may": ["translate"]}, preset="edits")
    [(forward, _), (swapped, _)] = get_judge_requests(claude, pairs=True)
    assert forward == swapped
    assert "langues différentes" in forward


def test_a_workflow_continues_in_the_language_of_its_translating_step(claude):
    steps = [
        {"type": "rewrite", "prompt": "Translate.", "language": "de"},
        {"type": "rewrite", "prompt": "Polish."},
    ]
    run = run_queued_jobs(queue_workflow(steps, {"MC0": ENGLISH}))
    assert [version.language for version in run.versions.all()] == ["", "de", "de", "de"]
    assert [version.may for version in run.versions.all()] == [[], ["translate"], [], []]
    [polish_prompt] = [body["system"] for body in claude.requests if "Polish." in body["system"]]
    assert polish_prompt.startswith("You edit web pages in German.")


def test_a_step_that_may_translate_has_its_language_read_from_its_output():
    step = {"type": "replace", "may": ["translate"], "rules": [{"find": "Barrel", "with": GERMAN}]}
    run = run_queued_jobs(queue_workflow([step], {"MC0": "Barrel"}))
    assert RunAnalysis(run).final.language == "de"


def test_a_blank_language_on_a_step_changes_nothing():
    assert (
        WorkflowSpec(name="w", steps=[{"type": "rewrite", "prompt": "Go.", "language": ""}])
        .steps[0]
        .permissions
        == []
    )


def test_ratings_can_be_in_any_language():
    [(subject, _criterion)] = read_ratings(
        b"text,criterion,score,language\nGut,quality,7,German", "r.csv"
    ).scores
    assert subject.language == "de"


def test_a_translation_is_priced_as_it_is_judged(claude):
    rows = [{"input": FRENCH, "output": GERMAN, "may": ["translate"]}]
    expected = estimate_run(plan_rows(*rows, criteria_set="translation"))
    analyze_rows(*rows, criteria_set="translation")
    assert expected.calls == len(claude.requests)
    assert estimate_run(plan_rows(*rows, criteria_set="translation")).calls == 0


@pytest.mark.parametrize("criterion", ["judge", "pairs"])
def test_a_campaign_on_german_needs_an_llm_and_invents_no_tie(claude, criterion):
    for name, score in [("a", 8), ("b", 4)]:
        content = {"MC0": f"{GERMAN} [[score={score}]]"}
        create_recorded_run(name, content, config=CONFIG | {"language": "de"}, judge="local")
    first, second = run_campaign("a", "b", criterion=criterion).leaderboard_rows
    assert first.score > second.score
    assert all(
        line.score is None
        for line in run_campaign("a", "b", criterion=criterion, judge="local").leaderboard_rows
    )
