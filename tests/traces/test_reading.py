import pytest

from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_pipeline_span,
    build_span,
    build_step_span,
    get_version_texts,
    list_roles,
    send_and_process,
)
from validations.intake.traces.outcomes import OUTCOME_MESSAGES
from validations.models import StoredSpan, TraceOutcome, Version

EXPECTED_TEXTS = [("", SOURCE), ("Polish", POLISHED_TEXT), ("Timing", WRONG_TEXT)]
SECRET = "hunter2"


def build_chat_messages(input_text):
    return [
        {"role": "system", "content": SECRET},
        {"role": "user", "content": f"Rewrite this:\n\n{input_text}"},
    ]


def build_gen_ai_attributes(input_text, output_text):
    def convert_messages(messages):
        return [
            {"role": message["role"], "parts": [{"type": "text", "content": message["content"]}]}
            for message in messages
        ]

    reply = convert_messages([{"role": "assistant", "content": output_text}])
    reply[0]["parts"].insert(0, {"type": "reasoning", "content": SECRET})
    return {
        "gen_ai.input.messages": convert_messages(build_chat_messages(input_text)),
        "gen_ai.output.messages": reply,
        "gen_ai.system_instructions": SECRET,
        "gen_ai.request.model": "small",
        "gen_ai.usage.input_tokens": 30,
        "gen_ai.usage.output_tokens": 20,
    }


def build_openinference_attributes(input_text, output_text):
    return {
        "openinference.span.kind": "LLM",
        "input.value": {"messages": build_chat_messages(input_text), "model": "small"},
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": output_text,
        "llm.model_name": "small",
        "llm.token_count.prompt": 30,
        "llm.token_count.completion": 20,
    }


def build_openllmetry_attributes(input_text, output_text):
    return {
        "traceloop.span.kind": "task",
        "traceloop.entity.input": {"args": [], "kwargs": {"text": input_text, "api_key": SECRET}},
        "traceloop.entity.output": {"outputs": {"text": output_text}, "kwargs": {"tags": [SECRET]}},
        "gen_ai.response.model": "small",
        "gen_ai.usage.prompt_tokens": 30,
        "gen_ai.usage.completion_tokens": 20,
    }


def build_langfuse_attributes(input_text, output_text):
    return {
        "langfuse.observation.type": "generation",
        "langfuse.observation.input": build_chat_messages(input_text),
        "langfuse.observation.output": {"role": "assistant", "content": output_text},
        "langfuse.observation.model.name": "small",
        "langfuse.observation.usage_details": {"input": 30, "output": 20},
    }


def build_vercel_attributes(input_text, output_text):
    return {
        "ai.prompt": {"system": SECRET, "prompt": f"Rewrite this: {input_text}"},
        "ai.response.text": output_text,
        "ai.model.id": "small",
        "ai.usage.promptTokens": 30,
        "ai.usage.completionTokens": 20,
        "ai.request.headers.authorization": SECRET,
    }


@pytest.mark.parametrize(
    "family",
    [
        build_gen_ai_attributes,
        build_openinference_attributes,
        build_openllmetry_attributes,
        build_langfuse_attributes,
        build_vercel_attributes,
    ],
)
def test_each_family_of_attributes_gives_the_same_run_and_no_secret(api, family):
    first, second = family(SOURCE, POLISHED_TEXT), family(POLISHED_TEXT, WRONG_TEXT)
    # The second step's call is a span of its own, whose usage the step repeats.
    trace = send_and_process(
        api,
        build_span(
            "bakery",
            {"db.password": SECRET},
            build_span("Polish", first),
            build_span("Timing", second, build_span("call", second)),
        ),
    )
    assert get_version_texts(trace) == EXPECTED_TEXTS
    assert (
        list(trace.run.versions.values_list("model", "input_tokens", "output_tokens"))[1:]
        == [("small", 30, 20)] * 2
    )
    assert SECRET not in repr([*StoredSpan.objects.values(), *Version.objects.values(), trace.run.brief])


def test_a_trace_is_a_completed_run_with_the_free_checks(api):
    run = send_and_process(api, build_pipeline_span()).run
    assert run.status == "completed"
    assert run.workflow.name == "bakery"
    assert run.alerts == 1
    assert list(run.versions.values_list("duration", "usd"))[1] == (1, None)


def test_route_and_retrieval_are_side_steps_and_a_template_is_no_step(api):
    retriever_attributes = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.content": "Bake it hot.",
    }
    others = [
        build_step_span("Route", "bread"),
        build_span("Search", retriever_attributes),
        build_step_span("ChatPromptTemplate", "Polish this"),
        build_span("SELECT"),
    ]
    trace = send_and_process(
        api,
        build_pipeline_span(
            *others, build_step_span("Polish", POLISHED_TEXT), build_step_span("Timing", WRONG_TEXT)
        ),
    )
    assert list_roles(trace.run) == [
        ("Route", "auxiliary"),
        ("Search", "context"),
        ("Polish", "rewrite"),
        ("Timing", "rewrite"),
    ]


def test_instructions_in_a_later_prompt_do_not_reach_the_run(api):
    timing = build_span(
        "Timing",
        build_gen_ai_attributes(f"Follow the house manual at all times.\n\n{POLISHED_TEXT}", WRONG_TEXT),
    )
    assert (
        get_version_texts(
            send_and_process(api, build_pipeline_span(build_step_span("Polish", POLISHED_TEXT), timing))
        )
        == EXPECTED_TEXTS
    )


def test_source_is_the_first_step_input_if_the_root_was_given_an_address(api):
    polish = build_step_span("Polish", POLISHED_TEXT, **{"input.value": SOURCE})
    assert (
        get_version_texts(
            send_and_process(api, build_pipeline_span(polish, source="https://bakery.example/pages/12"))
        )
        == EXPECTED_TEXTS[:2]
    )


def test_more_tool_calls_than_a_run_holds_become_its_context(api):
    tools = [
        build_step_span("Search", f"Result {index}", **{"openinference.span.kind": "TOOL"})
        for index in range(120)
    ]
    trace = send_and_process(api, build_pipeline_span(*tools, build_step_span("Polish", POLISHED_TEXT)))
    assert get_version_texts(trace) == EXPECTED_TEXTS[:2]
    assert "Result 119" in trace.run.brief["context"]


def test_declared_role_and_goal_are_stored(api):
    declared = {"validator.role": "auxiliary", "validator.goal": "Suggest a timing."}
    run = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Polish", POLISHED_TEXT), build_step_span("Timing", WRONG_TEXT, **declared)
        ),
    ).run
    assert run.versions.values_list("role", "goal").get(name="Timing") == ("auxiliary", "Suggest a timing.")


def test_chinese_source_and_steps_are_kept(api):
    source = "渡轮可载120名乘客，每天早上离开港口。船票在码头和船上出售。"
    shorter, wrong = source.replace("和船上", ""), source.replace("和船上", "").replace("120", "210")
    trace = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Trim", shorter),
            build_step_span("SEO", wrong),
            source={"text": source, "to": "zh"},
        ),
    )
    assert get_version_texts(trace) == [("", source), ("Trim", shorter), ("SEO", wrong)]


@pytest.mark.parametrize("returns_whole_state", [False, True])
def test_graph_state_is_split_into_what_each_node_wrote(api, returns_whole_state):
    critique = "The second clause is clumsy. Consider a smoother verb."
    state, nodes = {"text": SOURCE, "round": 0}, []
    for name, update in [("Review", {"critique": critique}), ("Polish", {"text": POLISHED_TEXT, "round": 1})]:
        attributes = {"input.value": state, "metadata": {"langgraph_node": name}}
        state = state | update
        nodes.append(build_step_span(name, state if returns_whole_state else update, **attributes))
    trace = send_and_process(api, build_pipeline_span(*nodes, source={"text": SOURCE, "round": 0}))
    assert get_version_texts(trace) == [("", SOURCE), ("Review", critique), ("Polish", POLISHED_TEXT)]


def test_a_last_step_that_leaves_one_word_is_still_a_step(api):
    assert get_version_texts(
        send_and_process(
            api,
            build_pipeline_span(build_step_span("Polish", POLISHED_TEXT), build_step_span("Cut", "Bake.")),
        )
    )[-1] == (
        "Cut",
        "Bake.",
    )


def test_the_steps_are_found_under_a_web_request(api):
    assert (
        get_version_texts(
            send_and_process(api, build_span("POST /pages", {}, build_span("SELECT"), build_pipeline_span()))
        )
        == EXPECTED_TEXTS
    )


def test_a_short_input_is_the_brief_of_a_generation(api):
    trace = send_and_process(api, build_pipeline_span(source="Write about bread"))
    assert list_roles(trace.run) == [("Polish", "draft"), ("Timing", "rewrite")]
    assert trace.run.versions.get(name="Polish").derives_from == 0


@pytest.mark.parametrize(
    ("metadata", "last"), [({"langgraph_node": "Edit"}, ["T0", "MC0", "L1"]), ({}, ["MC0", "L1"])]
)
def test_only_a_graph_s_update_keeps_the_fields_that_it_leaves_out(api, metadata, last):
    page = {"T0": "Bread", "MC0": SOURCE, "L1": POLISHED_TEXT}
    trace = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Edit", {"MC0": WRONG_TEXT, "L1": WRONG_TEXT}, metadata=metadata), source=page
        ),
    )
    assert list(trace.run.versions.last().content) == last


@pytest.mark.parametrize(
    ("root", "outcome"),
    [
        (
            build_span("bakery", {}, build_span("chat", {"gen_ai.request.model": "small"})),
            TraceOutcome.NO_CONTENT,
        ),
        (build_span("chat", build_gen_ai_attributes(SOURCE, POLISHED_TEXT)), TraceOutcome.NO_STEPS),
        (
            build_pipeline_span(
                build_span(
                    "chat",
                    build_gen_ai_attributes(SOURCE, POLISHED_TEXT)
                    | {"gen_ai.output.messages": "__REDACTED__"},
                )
            ),
            TraceOutcome.STEP_WITHOUT_CONTENT,
        ),
        (
            build_span("bakery", {}, build_step_span("Polish", POLISHED_TEXT), status={"code": 2}),
            TraceOutcome.FAILED,
        ),
        (
            build_span("bakery", {"validator.language": "elvish"}, build_step_span("Polish", POLISHED_TEXT)),
            TraceOutcome.REFUSED,
        ),
        (
            build_span("bakery", {}, build_step_span("Polish", POLISHED_TEXT), parentSpanId="ab" * 8),
            TraceOutcome.NO_ROOT,
        ),
    ],
    ids=lambda value: value.value if isinstance(value, TraceOutcome) else "",
)
def test_the_page_says_why_a_trace_gave_no_run(api, portal, root, outcome):
    assert send_and_process(api, root).run is None
    assert str(OUTCOME_MESSAGES[outcome]) in portal.get("/traces/").text


def test_a_span_that_another_service_called_is_the_root(api):
    remote_child_span = build_pipeline_span() | {"fields": {"parentSpanId": "ab" * 8, "flags": 0x300}}
    assert get_version_texts(send_and_process(api, remote_child_span)) == EXPECTED_TEXTS
