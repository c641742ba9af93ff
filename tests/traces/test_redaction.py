import json

import pytest

from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    build_pipeline_span,
    build_span,
    build_step_span,
    dump_database,
    flatten_spans,
    list_alerts,
    process_traces,
    send_and_process,
    send_spans,
)
from validations.intake.traces.redaction import MASK, Redactor

PASSWORD = "Otter42marble"
KEY = "Zq7madeUp4Kd9Xw2Lm8Rt5Vb3Nc6Hy1J"
JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtYWRlLXVwIn0.bWFkZS11cA"
LEAKS = {
    "truncated_json": (PASSWORD, json.dumps({"pwd": PASSWORD, "text": SOURCE})[:-20]),
    "dict_repr": (PASSWORD, repr({"text": SOURCE, "password": PASSWORD})),
    "object_repr": (PASSWORD, f"Settings(text='Bake the loaf', token='{PASSWORD}')"),
    "nested_json": (
        PASSWORD,
        {"text": SOURCE, "settings": json.dumps({"db": json.dumps({"pwd": PASSWORD})})},
    ),
    "positional_argument": ("swordfish", {"args": [SOURCE, "swordfish"], "kwargs": {}}),
    "url_password": ("swordfish", {"text": SOURCE, "database": "postgres://app:swordfish@db.example/pages"}),
    "query_string": (PASSWORD, f"{SOURCE} https://api.example/v1?api_key={PASSWORD}&page=2"),
    "header": (PASSWORD, {"text": SOURCE, "headers": {"Authorization": f"Bearer {PASSWORD}"}}),
    "openai_key": (PASSWORD, {"text": SOURCE, "openai_key": PASSWORD}),
    "pwd": ("swordfish", {"text": SOURCE, "pwd": "swordfish"}),
    "jwt": (JWT, {"text": SOURCE, "jwt": JWT}),
    "secrets": ("swordfish", {"text": SOURCE, "secrets": {"database": "swordfish"}}),
    "unnamed_key": (KEY, {"text": SOURCE, "value": KEY}),
    "key_in_prose": (KEY, f"{SOURCE} Ask the service with {KEY} first."),
    "private_key": ("bWFkZSB1cA", f"{SOURCE}\n-----BEGIN PRIVATE KEY-----\nbWFkZSB1cA"),
}


@pytest.mark.parametrize("attribute", ["input.value", "output.value", "validator.context"])
@pytest.mark.parametrize("form", LEAKS)
def test_credential_is_not_stored(api, form, attribute):
    credential, value = LEAKS[form]
    if (form, attribute) == ("positional_argument", "validator.context"):
        value = f"Call with password={credential}"
    attributes = {"input.value": SOURCE, "output.value": POLISHED_TEXT, attribute: value}
    send_and_process(api, build_span("bakery", attributes, build_span("Polish", attributes)))
    assert credential not in dump_database()


@pytest.mark.parametrize(
    ("credential", "value"),
    [
        (PASSWORD, {"args": [SOURCE, PASSWORD]}),
        (PASSWORD, {"arg0": SOURCE, "arg1": PASSWORD}),
        (PASSWORD, {"headers": [["x-api-key", PASSWORD]]}),
        (PASSWORD, {"env": [{"name": "DB_PASSWORD", "value": PASSWORD}]}),
        (PASSWORD, {"password": {"value": PASSWORD}}),
        (PASSWORD, {"password_prod": PASSWORD}),
        (PASSWORD, {"API_KEY_2": PASSWORD}),
        (PASSWORD, f"mysql --password {PASSWORD} -h db.example"),
        (PASSWORD, f"<db><password>{PASSWORD}</password></db>"),
        (PASSWORD, f"app:{PASSWORD}@tcp(db.example:3306)/pages"),
        ("ab/Cd9+x", "postgres://app:ab/Cd9+x@db.example/pages"),
        ("swordfish", {"secrets": json.dumps({"staging": {"db": "x"}, "db": "swordfish"})}),
        ("$wordfish", {"password": "$wordfish"}),
        ("Chaud2", {"client_secret": "étéChaud2"}),
        ("8841927733015566", {"api_key": "8841927733015566"}),
    ],
)
def test_credential_is_detected_by_position(credential, value):
    assert credential not in repr(Redactor().redact(value))


@pytest.mark.parametrize(
    "content",
    [
        {"product_key": "SKU-180", "ski_pass": "EUR180", "columns": ["Password", "Username"]},
        {"password_hint": "Your first pet", "specs": [{"name": "Oven", "value": "180C-fan"}]},
        ["Introduction", "SKU-18044", "Bake at 180 degrees."],
        [["Acme Ltd", "Inv2041"]],
        ["iPhone15", "GalaxyS24"],
        "Season pass: 180EUR. Open Settings > Password > Change, or run login --password yourself.",
        {"instructions": "Bake at 180 degrees.", "client": {"iban": "FR7630006000011234567890189"}},
        {
            "secret": "A pinch of salt",
            "key": "C major",
            "token": "Paris",
            "max_tokens": 128000,
            "ski_pass": "Weekend",
        },
        {"authorization": "Needed from the insurer", "credentials": "MD, PhD", "cookie": "gingerbread"},
        {"id": "0b6f1c1e-7d52-4c6e-9a57-3f1d2e8b9c40", "headers": ["Name", "Price"], "keyword": "sourdough"},
        "Password: choose a long one. The secret is patience. Basic understanding is enough.",
        "See https://video.example/watch?v=aB3dE5fG7hI9jK1lM3nO5pQ7 and http://shop.example:8080/a@b.",
        "Call getElementsByTagNameNS2, with api_key=YOUR_API_KEY or token=${TOKEN}.",
    ],
)
def test_content_is_not_redacted(content):
    assert Redactor().redact(content) == content


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"title": "Loaf", "instructions": "Bake it at 180 °C for an hour."},
            "Bake it at 280 °C for an hour.",
        ),
        ({"title": "Invoice", "client": "FR7630006000011234567890189"}, "FR7630006000011234567890198"),
    ],
    ids=["instructions", "client"],
)
def test_change_in_a_field_with_a_configuration_name_is_kept(api, before, after):
    name = list(before)[-1]
    run = send_and_process(
        api, build_pipeline_span(build_step_span("Edit", before | {name: after}), source=before)
    ).run
    assert after in run.versions.last().content.values()


@pytest.mark.parametrize("metadata", [{}, {"langgraph_node": "Edit"}], ids=["function", "graph_node"])
@pytest.mark.parametrize(("before", "after"), [(180, 280), ("Account 587", "Account 578")])
def test_changed_figure_beside_a_long_text_is_found(api, metadata, before, after):
    source = {"instructions": SOURCE, "client": before}
    run = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Edit", source | {"client": after}, metadata=metadata), source=source
        ),
    ).run
    assert list_alerts(run) == [("Edit", "figure_changed")]


@pytest.mark.parametrize("arguments", [json.dumps([SOURCE, PASSWORD]), repr((SOURCE, PASSWORD))])
def test_password_in_a_bare_argument_list_is_not_stored(api, arguments):
    send_and_process(api, build_pipeline_span(build_step_span("Polish", POLISHED_TEXT), source=arguments))
    assert PASSWORD not in dump_database()


def test_rotated_credential_is_no_edit(api):
    source = f"{SOURCE} Order flour with token={KEY} today."
    run = send_and_process(
        api, build_pipeline_span(build_step_span("Rotate", source.replace(KEY, KEY[::-1])), source=source)
    ).run
    first, last = run.versions.all()
    assert first.content == last.content


def test_removing_a_credential_raises_no_alert(api):
    run = send_and_process(
        api, build_pipeline_span(build_step_span("Clean", SOURCE), source=f"{SOURCE} {KEY}")
    ).run
    assert list_alerts(run) == []


def test_password_labelled_in_a_later_request_is_masked_in_earlier_spans(api):
    text = f"{SOURCE} The oven opens with {PASSWORD}."
    polish, root = flatten_spans(
        build_pipeline_span(build_step_span("Copy", text), source={"text": text, "pwd": PASSWORD})
    )
    send_spans(api, [polish])
    send_spans(api, [root])
    contents = [version.content for version in process_traces().run.versions.all()]
    assert contents == [{"|MC0|": text.replace(PASSWORD, MASK)}] * 2
    assert PASSWORD not in dump_database()


@pytest.mark.parametrize(("source", "is_shown"), [(SOURCE, False), ({"text": SOURCE, "pwd": PASSWORD}, True)])
def test_page_says_when_a_value_was_withheld(api, portal, source, is_shown):
    urls = ["/traces/", send_and_process(api, build_pipeline_span(source=source)).run.get_absolute_url()]
    assert ["were withheld" in portal.get(url).text for url in urls] == [is_shown] * 2
