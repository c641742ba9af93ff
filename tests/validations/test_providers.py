import json
import subprocess
import sys

import pytest

from tests.doubles.chat import RETIRED_MODEL
from tests.processes import ROOT, build_environment, run_validator, spawn_validator, wait_until
from tests.runs import judge_versions, queue_recorded, queue_workflow, run_queued_jobs
from validations.analysis.results import RunAnalysis
from validations.billing.cost import compute_job_cost
from validations.billing.prices import Prices, Usage
from validations.domain.errors import InputError
from validations.jobs.control import explain_status
from validations.llm.providers import PROVIDERS, get_default_model, get_model_family, list_available_models
from validations.models import Price, Spend, Validation
from validations.reports.serializers import serialize_report

TITLE = {"v1.0": {"|T0|": "A title"}}
PAGE = {"|T0|": "Rain barrels", "|MC0|": "Empty it before winter."}
MODELS = {
    "openai": "openai:gpt-6.1-terra",
    "mistral": "mistral:mistral-small-latest",
    "gemini": "gemini:gemini-3.8-flash",
    "ollama": "ollama:qwen3:8b",
}
GPT = MODELS["openai"]


def build_rewrite_step(model, **fields):
    return {"type": "rewrite", "prompt": f"For {model}.", "model": model, **fields}


def set_double_price(model):
    Price.objects.create(model=model, input=2, output=10)


def test_the_tests_point_every_provider_at_this_machine():
    assert all(provider.base_url.startswith("http://127.0.0.1:") for provider in PROVIDERS.values())


@pytest.mark.parametrize("name", MODELS)
def test_each_provider_writes_and_judges_with_the_right_bill(chat, name):
    double = chat(name)
    set_double_price(MODELS[name])
    validation = run_queued_jobs(queue_workflow([build_rewrite_step(MODELS[name])], PAGE, judge=MODELS[name]))
    assert validation.status == "completed"
    assert validation.versions.get(position=1).model == MODELS[name]
    assert {body["model"] for body in double.requests} == {MODELS[name].partition(":")[2]}
    assert compute_job_cost(validation).usd == pytest.approx(double.usd)


def test_a_key_goes_to_its_own_provider_alone(claude, chat, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "openai-secret-organisation")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "openai-secret-admin")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: openai-secret-gateway")
    doubles = {name: chat(name, key="" if name == "ollama" else None) for name in MODELS}
    assert (
        run_queued_jobs(queue_workflow([build_rewrite_step(model) for model in MODELS.values()], PAGE)).status
        == "completed"
    )
    secrets = {
        name: {value for headers in double.headers for value in headers.values() if "secret" in value}
        for name, double in (doubles | {"anthropic": claude}).items()
    }
    assert secrets == {
        "anthropic": {"Bearer sk-test-secret-key"},
        "openai": {"Bearer openai-secret-key", "openai-secret-organisation", "openai-secret-gateway"},
        "mistral": {"Bearer mistral-secret-key"},
        "gemini": {"Bearer gemini-secret-key"},
        "ollama": set(),
    }


def test_another_server_is_called_only_once_the_operator_lists_it(chat, settings):
    double = chat("acme")
    set_double_price("acme:large")
    with pytest.raises(InputError, match="add it to VALIDATOR_PROVIDERS"):
        queue_recorded(TITLE, judge="acme:large")
    settings.OTHER_PROVIDERS = ["acme"]
    assert judge_versions(TITLE, judge="acme:large").status == "completed"
    assert "JSON Schema" in double.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"judge": "gpt-4o"}, "openai:gpt-4o"),
        ({"judge": "gemini-3.8-flash"}, "gemini:gemini-3.8-flash"),
        ({"judge": "llama3.2:3b"}, "ollama:llama3.2:3b"),
        ({"judge": "qwen3:8b"}, "ollama:qwen3:8b"),
        ({"judge": "gpt-oss:20b"}, "ollama:gpt-oss:20b"),
        ({"judge": "openai:"}, "names no model"),
        ({"judge": "mistral:mistral-small-latest"}, "MISTRAL_API_KEY"),
        ({"judge": "openai:unheard-of"}, "no known price"),
        ({"judge": GPT, "batch": True}, "cannot judge as a batch"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_launch(claude, chat, options, said):
    chat()
    with pytest.raises(InputError, match=said):
        queue_recorded(TITLE, **options)


def test_claude_is_one_judge_with_or_without_its_prefix(claude):
    judge_versions(TITLE)
    rerun = judge_versions(TITLE, judge="Anthropic:claude-sonnet-5-6")
    assert rerun.judge == "claude-sonnet-5-6"
    assert compute_job_cost(rerun).calls == 0


def test_two_providers_never_share_a_score(chat, settings):
    settings.LOCAL_PROVIDERS = ["ollama", "desk"]
    chat("ollama"), chat("desk")
    assert [
        compute_job_cost(judge_versions(TITLE, judge=f"{name}:small")).calls
        for name in settings.LOCAL_PROVIDERS
    ] == [
        5,
        5,
    ]


def test_another_providers_key_alone_starts_no_spending(chat, settings):
    chat()
    assert get_default_model() is None
    assert list_available_models() == [GPT, "openai:gpt-6-luna"]
    settings.DEFAULT_MODEL = GPT
    assert queue_recorded(TITLE).judge == GPT


def test_every_offered_model_has_a_published_price(db):
    models = [
        f"{name}:{model}" for name, provider in PROVIDERS.items() for model in provider.suggested_models
    ]
    assert [model for model in models if not Prices().compute_cost(model, Usage(1000, 100))] == []
    assert Prices().compute_cost("openai:gpt-4o", Usage(1000, 100, cache_read=2000)) == pytest.approx(0.006)


def test_a_local_server_is_free_and_gets_few_calls_at_once(chat):
    double = chat("ollama", key="", latency=0.05)
    validation = judge_versions({"v1.0": PAGE}, judge="ollama:small", budget=0)
    assert validation.status == "completed"
    assert compute_job_cost(validation).usd == 0
    assert 1 < double.peak_in_flight <= 4


def test_a_vendors_default_url_is_never_treated_as_local(settings, monkeypatch):
    settings.LOCAL_PROVIDERS = ["openai"]
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert PROVIDERS["openai"].missing_setting == "OPENAI_BASE_URL"


@pytest.mark.parametrize("name", ["openai", "mistral", "gemini"])
def test_a_wrong_key_is_named_and_never_shown(chat, name):
    chat(name, key="wrong-secret")
    explanation = explain_status(judge_versions(TITLE, judge=MODELS[name]))
    assert "refused the API key" in explanation
    assert f"{name.upper()}_API_KEY" in explanation
    assert "wrong-secret" not in explanation


@pytest.mark.parametrize("name", ["openai", "mistral"])
def test_a_retired_model_is_named(chat, name):
    chat(name)
    set_double_price(f"{name}:{RETIRED_MODEL}")
    assert judge_versions(TITLE, judge=f"{name}:{RETIRED_MODEL}").reason == "bad_model"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("no_credit", "no_credit"), ("own_limit", "provider_limit"), ("spend_limit", "tier_cap")],
)
def test_a_billing_429_pauses_the_run(chat, fault, reason):
    chat().next_faults = [fault]
    assert judge_versions(TITLE, judge=GPT).reason == reason


def test_transient_errors_and_fenced_replies_lose_no_cell(chat):
    double = chat()
    set_double_price(GPT)
    double.next_faults = [
        "truncated",
        "refusal",
        "empty_object",
        "error_object",
        "html",
        "overloaded",
        "fenced",
    ]
    validation = judge_versions({"v1.0": PAGE}, judge=GPT)
    assert validation.status == "completed"
    assert len(double.requests) == 10 + 6
    assert compute_job_cost(validation).usd == pytest.approx(double.usd)


def test_an_answer_with_no_usage_is_kept_and_its_cost_is_unknown(chat):
    chat().next_faults = ["no_usage"]
    validation = judge_versions(TITLE, judge=GPT)
    assert validation.status == "completed"
    assert compute_job_cost(validation).usd is None
    assert compute_job_cost(validation).unconfirmed_usd > 0


def test_a_providers_rate_limit_headers_throttle_its_calls(chat):
    double = chat(per_minute=6000, burst=100)
    assert judge_versions(judge=GPT).status == "completed"
    assert 0 < double.rate_limited_count < len(double.billed)


def test_a_temperature_is_sent_where_it_is_accepted_and_refused_elsewhere(claude, chat):
    double = chat()
    steps = [
        build_rewrite_step("openai:gpt-4o", temperature=0),
        build_rewrite_step("claude-haiku-4-5", temperature=0.5),
    ]
    run_queued_jobs(queue_workflow(steps, PAGE, judge="local"))
    assert [body["temperature"] for body in double.requests + claude.requests] == [0, 0.5]
    for model in (GPT, "claude-sonnet-5-6"):
        with pytest.raises(InputError, match=r"steps\[0\].temperature.*takes no temperature"):
            queue_workflow([build_rewrite_step(model, temperature=0)], PAGE)


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("claude-haiku-5-5", "claude"),
        ("eu.anthropic.claude-sonnet-5-6-v1:0", "claude"),
        ("openai:anthropic/claude-opus-5-6", "claude"),
        ("GPT-4o", "gpt"),
        ("openai:o3", "gpt"),
        ("ollama:gemma3:4b", "gemini"),
        ("ollama:ministral", "mistral"),
        ("ollama:smollm2", "smollm2"),
    ],
)
def test_a_family_follows_the_model_wherever_it_is_served(model, family):
    assert get_model_family(model) == family


def test_the_note_on_self_preference_names_a_judge_of_another_family_if_there_is_one(claude, chat):
    def get_bias_notes(**options):
        validation = run_queued_jobs(
            queue_workflow([build_rewrite_step("claude-haiku-5-5")], PAGE, **options)
        )
        return " ".join(serialize_report(RunAnalysis(validation))["steps"][0]["biasNotes"])

    assert get_bias_notes().endswith("may favour its style.")
    chat()
    assert f"judge it with {GPT}" in get_bias_notes()
    assert "family" not in get_bias_notes(judge=GPT)


def test_an_sdk_is_imported_only_when_it_is_used(db):
    code = "import django, sys; django.setup(); import validator_project.urls; print(*sys.modules)"
    variables = build_environment(DJANGO_SETTINGS_MODULE="validator_project.settings")
    module_names = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env=variables, text=True
    ).split()
    assert "validations.llm.providers" in module_names
    assert not {"openai", "anthropic"} & set(module_names)


@pytest.mark.django_db(transaction=True)
def test_a_workflow_of_two_providers_survives_faults_and_a_kill_with_the_bill_right(claude, chat, tmp_path):
    openai = chat(fault_rate=0.2, latency=0.05)
    claude.fault_rate = 0.2
    set_double_price(GPT)
    workflow = {"name": "mixed", "steps": [build_rewrite_step("claude-sonnet-5-6"), build_rewrite_step(GPT)]}
    (tmp_path / "workflow.json").write_text(json.dumps(workflow))
    (tmp_path / "project.json").write_text(json.dumps({"slug": "barrel", "language": "en", "content": PAGE}))
    arguments = ["--workflow", tmp_path / "workflow.json", "--project", tmp_path / "project.json"]
    process = spawn_validator("validate", *arguments, "--judge", GPT, VALIDATOR_MAX_CONCURRENCY="5")
    wait_until(lambda: len(openai.billed) >= 15, 60)
    process.kill()
    process.communicate()
    report = json.loads(run_validator("resume", Validation.objects.get().uuid, "--json").stdout)
    assert report["status"] == "completed"
    assert openai.duplicate_answer_count + claude.duplicate_answer_count <= 5
    for double, model in ((claude, "claude-sonnet-5-6"), (openai, GPT)):
        spends = Spend.objects.filter(model=model)
        confirmed_usd, unconfirmed_usd = sum(s.usd for s in spends), sum(s.unconfirmed_usd for s in spends)
        assert 0 < confirmed_usd <= double.usd + 1e-9 <= confirmed_usd + unconfirmed_usd + 2e-9
