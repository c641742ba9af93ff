"""Each builder has the span layout and the attributes of one emitter, reduced to those that matter."""

import json

import pytest

from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_span,
    encode_any_value,
    flatten_spans,
    get_version_texts,
    list_alerts,
    list_roles,
    process_traces,
    send_and_process,
    send_spans,
)

EXPECTED_TEXTS = [("", SOURCE), ("Polish", POLISHED_TEXT), ("Timing", WRONG_TEXT)]
THOUGHT = "I will check the oven guide before I answer."
GUIDE = "A hot oven is one at 230 degrees, according to the guide."
TOOL_CALL = {"type": "tool_call", "name": "look_up", "arguments": {"query": "oven"}}


def build_messages(role, *parts):
    return [
        {
            "role": role,
            "parts": [{"type": "text", "content": part} if isinstance(part, str) else part for part in parts],
        }
    ]


def build_chat(text, *parts, **attributes):
    messages = {
        "gen_ai.input.messages": build_messages("user", text),
        "gen_ai.output.messages": build_messages("assistant", *parts),
    }
    return build_span("chat small", {"gen_ai.operation.name": "chat", **messages, **attributes})


def build_tool():
    return build_span(
        "execute_tool look_up", {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": GUIDE}
    )


def build_pydantic_ai(name, before, after):
    answer = {"type": "tool_call", "name": "final_result", "arguments": json.dumps({"text": after})}
    attributes = {"gen_ai.operation.name": "invoke_agent", "final_result": {"text": after}}
    return build_span(f"invoke_agent {name}", attributes, build_chat(before, answer))


def build_tool_call_output(name, before, after):
    return build_chat(before, {"type": "tool_call", "name": "page", "arguments": {"text": after}}) | {
        "name": name
    }


def build_logfire_function(name, before, after):
    schema = {"properties": {"text": {}, "return": {}}}
    return build_span(
        name, {"logfire.msg_template": name, "logfire.json_schema": schema, "text": before, "return": after}
    )


def build_logfire_agent(name, before, after):
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": after}]}
    call = {
        "logfire.msg_template": "Responses API with {gen_ai.request.model!r}",
        "gen_ai.request.model": "small",
        "raw_input": [{"role": "user", "content": before}],
        "response": {"object": "response", "output": [reply]},
    }
    agent = build_span(
        "Agent run: {name!r}",
        {"logfire.msg_template": "Agent run: {name!r}", "name": name},
        build_span("call", call),
    )
    return build_span(
        "Task: Agent workflow", {"logfire.msg_template": "Task", "sdk_span_type": "task"}, agent
    )


def build_openinference_agent(name, before, after):
    call = {
        "openinference.span.kind": "LLM",
        "input.value": [{"role": "user", "content": before}],
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.contents.0.message_content.text": after,
        "llm.output_messages.0.message.content": after,
    }
    agent = build_span(
        name, {"openinference.span.kind": "AGENT"}, build_span("turn", {}, build_span("response", call))
    )
    return build_span("Agent workflow", {"openinference.span.kind": "CHAIN"}, agent)


def build_vercel_7(name, before, after):
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": name,
        "gen_ai.output.messages": build_messages("assistant", THOUGHT, TOOL_CALL, after),
    }
    turn = {"gen_ai.operation.name": "agent_step"}
    first = build_span("step 1", turn, build_chat(before, THOUGHT, TOOL_CALL), build_tool())
    return build_span(
        "invoke_agent small", attributes, first, build_span("step 2", turn, build_chat(before, after))
    )


def build_google_adk(name, before, after):
    call = {
        "gen_ai.request.model": "small",
        "gcp.vertex.agent.llm_request": {
            "model": "small",
            "contents": [{"role": "user", "parts": [{"text": before}]}],
        },
        "gcp.vertex.agent.llm_response": {"content": {"role": "model", "parts": [{"text": after}]}},
    }
    return build_span(
        f"invoke_agent {name}", {"gen_ai.operation.name": "invoke_agent"}, build_span("call_llm", call)
    )


def build_message_events(name, before, after):
    events = [
        {"name": event, "attributes": [{"key": key, "value": encode_any_value([{"text": text}])}]}
        for event, key, text in [
            ("gen_ai.user.message", "content", before),
            ("gen_ai.choice", "message", after),
        ]
    ]
    return build_span(name, {"gen_ai.operation.name": "chat"}, events=events)


@pytest.mark.parametrize(
    "build_step",
    [
        build_pydantic_ai,
        build_tool_call_output,
        build_logfire_function,
        build_logfire_agent,
        build_openinference_agent,
        build_vercel_7,
        build_google_adk,
        build_message_events,
    ],
)
def test_emitter_gives_the_source_and_both_steps(api, build_step):
    root = build_span(
        "bakery",
        {},
        build_step("Polish", SOURCE, POLISHED_TEXT),
        build_step("Timing", POLISHED_TEXT, WRONG_TEXT),
    )
    assert get_version_texts(send_and_process(api, root)) == EXPECTED_TEXTS


def test_langfuse_steps_are_found_under_spans_that_it_dropped(api):
    def build_observation(name, output, *children, **attributes):
        return build_span(name, {"langfuse.observation.output": output, **attributes}, *children)

    root_attributes = {"langfuse.observation.input": SOURCE, "langfuse.internal.is_app_root": "true"}
    steps = (
        build_observation("Polish", POLISHED_TEXT),
        build_span("dropped", {}, build_observation("Timing", WRONG_TEXT)),
    )
    spans = flatten_spans(
        build_span("dropped", {}, build_observation("bakery", WRONG_TEXT, *steps, **root_attributes))
    )
    send_spans(api, [fields for fields in spans if fields["name"] != "dropped"])
    assert get_version_texts(process_traces()) == EXPECTED_TEXTS


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"operation.cost": 0.5}, (0, 0, 0.5)),
        (
            {
                "langfuse.observation.usage_details": {
                    "input": 20,
                    "input_cache_read": 10,
                    "output": 15,
                    "output_reasoning": 5,
                    "total": 50,
                },
                "langfuse.observation.cost_details": {"input": 0.25, "output": 0.5},
            },
            (30, 20, 0.75),
        ),
    ],
    ids=["pydantic_ai", "langfuse"],
)
def test_usage_and_cost_are_complete(api, attributes, expected):
    version = send_and_process(
        api, build_span("bakery", {}, build_chat(SOURCE, POLISHED_TEXT, **attributes))
    ).run.versions.last()
    assert (version.input_tokens, version.output_tokens, version.usd) == expected


def test_tool_turn_is_auxiliary_and_its_result_is_context(api):
    question = "How hot should my oven be?"
    answer = build_chat(question, "Set the oven to 230 degrees, which is what recipes mean by a hot one.")
    run = send_and_process(
        api, build_span("bakery", {}, build_chat(question, THOUGHT, TOOL_CALL), build_tool(), answer)
    ).run
    assert list_roles(run) == [
        ("chat small (tool call)", "auxiliary"),
        ("look_up", "context"),
        ("chat small", "draft"),
    ]
    assert list_alerts(run) == []


def test_agent_turns_without_tool_calls_are_not_rewrites(api):
    question = "Which flour should I buy for a loaf?"
    turns = [
        "Plan\n\n1.1. List the flours that the mill sells.\n\n1.2. Compare their protein, then write a short answer.",
        "Thought: I still need the list, so I will open the catalogue of the mill and read it first.",
        "Buy the strong white flour. It makes a loaf rise well and keeps for months in a dry cupboard.",
    ]
    run = send_and_process(api, build_span("bakery", {}, *(build_chat(question, turn) for turn in turns))).run
    assert [role for _name, role in list_roles(run)] == ["auxiliary", "auxiliary", "draft"]
    assert list_alerts(run) == []
