"""A Messages API double with latency, a rate limit, billing, batches and fault injection. Markers control its
replies.

In a text, `[[score=3.5]]` sets the score and `[[fault=NAME]]` fails every request that contains it.
A pair is decided by those scores, and its information by `[[fact=NAME]]` and `[[fact=NAME:VALUE]]`.
A step whose prompt contains `<<OLD=>NEW>>` makes that replacement, and no other change.
"""

import asyncio
import json
import math
import random
import re
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

USD_PER_INPUT_TOKEN, USD_PER_OUTPUT_TOKEN = 2e-6, 10e-6
RETIRED_MODEL = "claude-sonnet-4-5"
TRANSIENT_FAULTS = ("overloaded", "server_error", "dropped", "truncated", "refusal", "no_score", "score_42")
ERRORS = {  # status, code and message
    "overloaded": (529, None, ""),
    "server_error": (500, None, ""),
    "too_long": (400, None, ""),
    "on_hold": (400, "organization_on_hold", ""),
    "ramp": (429, "ramp_limit_exceeded", ""),
    "spend_limit": (429, "enforced_spend_limit_reached", ""),
    "own_limit": (400, None, "You have reached your specified API usage limits."),
    "no_credit": (400, None, "Your credit balance is too low to access the API."),
    "payment": (402, None, "Your card was declined."),
}
ERROR_TYPES = {400: "invalid_request_error", 402: "billing_error", 529: "overloaded_error"}
STOP_REASONS = {"truncated": "max_tokens", "refusal": "refusal"}
REFUSAL_CATEGORIES = {"free_refusal": "cyber", "billed_refusal": "bio"}  # both before any output


def build_error_body(status, message="", code=None):
    error_type = ERROR_TYPES.get(status, "api_error")
    return {
        "type": "error",
        "error": {"type": error_type, "message": message, "details": {"error_code": code}},
    }


def build_error_response(status, message="", code=None, headers=None):
    return web.json_response(build_error_body(status, message, code), status=status, headers=headers)


MALFORMED_BODIES = {
    "empty_object": {},
    "error_object": build_error_body(529, "Overloaded"),
    "a_list": [1],
}  # sent with status 200


def extract_prompt(body):
    return body["system"] + body["messages"][0]["content"]


def is_text_last_property(body):
    if "output_config" not in body:
        return False
    item = body["output_config"]["format"]["schema"]["properties"]["elements"]["items"]
    return list(item["properties"])[-1] == "text"


async def stream_indefinitely(request):
    """Write one byte every 0.1 s until the client disconnects."""
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    await response.prepare(request)
    with suppress(ConnectionError):
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.1)
    return response


SIDE_LABELS = {(True, True): "both", (True, False): "only_A", (False, True): "only_B"}


def compare_facts(a, b):
    a_facts, b_facts = (dict(re.findall(r"\[\[fact=(\w+):?(\w*)]]", text)) for text in (a, b))
    if any(a_facts[name] != b_facts[name] for name in a_facts.keys() & b_facts.keys()):
        return "conflict"
    sides = bool(a_facts.keys() - b_facts.keys()), bool(b_facts.keys() - a_facts.keys())
    return SIDE_LABELS.get(sides, "same")


def check_against_source(payload):
    """Return the source-related fields of a pairwise reply, or {} if `payload` has no source or context.

    A text has an error for each fact marker whose value differs from the source's, and for each of the source's
    that only the other text keeps.
    """
    if not {"source", "context"} & payload.keys():
        return {}
    source = payload.get("source", "") + payload.get("context", "")
    a, b, source_facts = (
        set(re.findall(r"\[\[fact=(\w+):?(\w*)]]", text)) for text in (payload["A"], payload["B"], source)
    )
    covered = {name for name, _value in source_facts}
    a_errors, b_errors = ({fact for fact in facts - source_facts if fact[0] in covered} for facts in (a, b))
    a_errors |= {fact for fact in b & source_facts if fact[0] not in dict(a)}
    b_errors |= {fact for fact in a & source_facts if fact[0] not in dict(b)}
    sides = bool(a_errors - b_errors), bool(b_errors - a_errors)
    return {
        "a_has_error": bool(a_errors),
        "b_has_error": bool(b_errors),
        "unshared_errors": SIDE_LABELS.get(sides, "same"),
        "source_decides": all(name in covered for name, _value in a ^ b),
    }


class Claude:
    def __init__(self, *, latency=0.0, per_minute=10**6, burst=10**6, fault_rate=0.0, noise=0.0):
        self.latency, self.fault_rate, self.noise = latency, fault_rate, noise
        self.limit(per_minute, burst)
        self.position_bias = 0  # points in favour of A
        self.suggestion = "Change less."  # the prompt returned for a suggestion request
        self.next_faults = []  # injected into the next requests, one per request
        self.random = random.Random(1)
        self.requests, self.billed, self.answered = [], [], Counter()
        self.usd = self.rate_limited_count = self.in_flight = self.peak_in_flight = 0
        self.batches, self.completes_batches, self.lists_batches = {}, True, True
        self.batches_visible, self.archived = True, set()
        self.workspace = None  # set it to simulate a key that is scoped to an organisation
        self.external_url = None  # another host, for redirects and `results_url`
        self.headers = []
        self.app = web.Application(client_max_size=2**28, middlewares=[self.check_workspace])
        self.app.add_routes(
            [
                web.post("/v1/messages", self.message),
                web.post("/v1/messages/batches", self.create_batch),
                web.get("/v1/messages/batches", self.list_batches),
                web.get("/v1/messages/batches/{id}", self.get_batch),
                web.post("/v1/messages/batches/{id}/cancel", self.cancel_batch),
                web.get("/v1/messages/batches/{id}/results", self.get_batch_results),
            ]
        )

    def limit(self, per_minute, burst):
        self.per_minute, self.burst, self.level, self.refilled_at = per_minute, burst, burst, time.monotonic()

    @property
    def duplicate_answer_count(self):
        return self.answered.total() - len(self.answered)

    @web.middleware
    async def check_workspace(self, request, handler):
        if self.workspace and request.headers.get("anthropic-workspace-id") != self.workspace:
            return build_error_response(400, "This API key requires the anthropic-workspace-id header.")
        return await handler(request)

    async def message(self, request):
        self.requests.append(body := await request.json())
        self.headers.append(dict(request.headers))
        if (key := request.headers["authorization"].removeprefix("Bearer ")).startswith("wrong"):
            return build_error_response(401, f"invalid key {key}")
        if body["model"] == RETIRED_MODEL:
            return build_error_response(404, f"model: {RETIRED_MODEL}")
        admitted, headers = self.admit()
        if not admitted:
            return build_error_response(429, headers=headers | {"retry-after": "1"})
        if (fault := self.select_fault(body)) in ERRORS:
            status, code, error_message = ERRORS[fault]
            return build_error_response(status, error_message or fault, code, {"retry-after": "0.1"})
        if (malformed_response := await self.build_malformed_response(request, fault)) is not None:
            return malformed_response
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        message = self.answer(body, fault)
        await asyncio.sleep(self.latency)
        self.in_flight -= 1
        if body.get("stream"):
            return web.Response(
                text=format_event_stream(message), headers=headers, content_type="text/event-stream"
            )
        return web.json_response(message, headers=headers)

    async def build_malformed_response(self, request, fault):
        """Return the response for a `fault` that produces no message, otherwise None."""
        if fault in MALFORMED_BODIES:
            return web.json_response(MALFORMED_BODIES[fault])
        if fault == "html":
            return web.Response(text="<h1>Sign in</h1>", content_type="text/html")
        if fault == "redirect":
            return web.Response(status=307, headers={"Location": f"{self.external_url or ''}/moved"})
        if fault == "stream_overloaded":
            event = f"event: error\ndata: {json.dumps(build_error_body(529, 'Overloaded'))}\n\n"
            return web.Response(text=event, content_type="text/event-stream")
        if fault == "dropped":
            request.transport.close()
            return web.Response()
        return await stream_indefinitely(request) if fault == "drip" else None

    def admit(self):
        now = time.monotonic()
        self.level = min(self.burst, self.level + (now - self.refilled_at) * self.per_minute / 60)
        self.refilled_at, admitted = now, self.level >= 1
        self.level -= admitted
        self.rate_limited_count += not admitted
        prefix = "anthropic-ratelimit-requests"
        return admitted, {
            f"{prefix}-limit": str(self.per_minute),
            f"{prefix}-remaining": str(int(self.level)),
        }

    def select_fault(self, body):
        if marker := re.search(r"\[\[fault=(\w+)]]", extract_prompt(body)):
            return marker[1]
        if self.next_faults:
            return self.next_faults.pop(0)
        return self.random.choice(TRANSIENT_FAULTS) if self.random.random() < self.fault_rate else None

    def answer(self, body, fault, rate=1.0):
        text = json.dumps(self.compose_reply(body, fault))
        text = text[: len(text) // 2] if fault in STOP_REASONS else text
        usage = {
            "input_tokens": math.ceil(len(extract_prompt(body)) / 4),
            "output_tokens": math.ceil(len(text) / 4),
        }
        if fault != "free_refusal":
            self.billed.append(body)
            self.usd += rate * (
                usage["input_tokens"] * USD_PER_INPUT_TOKEN + usage["output_tokens"] * USD_PER_OUTPUT_TOKEN
            )
        self.answered[extract_prompt(body)] += not fault
        self.answered += Counter()  # drops the zeros
        message = {
            "id": f"msg_{len(self.billed)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [
                {"type": "thinking", "thinking": "", "signature": ""},
                {"type": "text", "text": text},
            ],
            "stop_reason": STOP_REASONS.get(fault, "end_turn"),
            "usage": usage,
        }
        if fault in REFUSAL_CATEGORIES:
            details = {"category": REFUSAL_CATEGORIES[fault]}
            return message | {"content": [], "stop_reason": "refusal", "stop_details": details}
        oddities = {"no_content": {"content": None}, "odd_usage": {"usage": {"input_tokens": "many"}}}
        return message | oddities.get(fault, {})

    def compose_reply(self, body, fault):
        payload, rng = json.loads(body["messages"][0]["content"]), random.Random(extract_prompt(body))
        if "edits" in payload:
            return {"rationale": "The edits are clumsy.", "prompt": self.suggestion}
        if "elements" in payload:
            elements = payload["elements"][: -1 if fault in ("no_score", "score_42", "lost_tag") else None]
            if change := re.search(r"<<(.*?)=>(.*?)>>", body["system"]):
                return {"elements": [e | {"text": e["text"].replace(*change.groups())} for e in elements]}
            if is_text_last_property(body):  # current models may then close the array early
                elements = elements[:1]
            return {
                "elements": [
                    {"tag": e["tag"], "text": f"{e['text']} Draft {rng.random():.6f}."} for e in elements
                ]
            }
        if "A" in payload:
            return (
                self.compare(payload["A"], payload["B"])
                | check_against_source(payload)
                | ({"better": "C"} if fault else {})
            )
        score = self.compute_score(payload["text"], rng)
        score = {"score_42": 42, "nan": math.nan}.get(fault, min(10, max(0, round(score * 2) / 2)))
        justification = "The wording is plain, and the sentences follow one another. " * 9
        return {"justification": justification} | ({} if fault == "no_score" else {"score": score})

    def compute_score(self, text, rng):
        marker = re.search(r"\[\[score=([\d.]+)]]", text)
        return (float(marker[1]) if marker else rng.uniform(5, 9)) + self.random.gauss(0, self.noise)

    def compare(self, a, b):
        score_difference = (
            self.compute_score(a, random.Random(a))
            + self.position_bias
            - self.compute_score(b, random.Random(b))
        )
        information = compare_facts(a, b)
        return {
            "justification": "One wording is plainer, and its sentences follow one another. " * 9,
            "information": information,
            "serious": information != "same" and "[[minor=yes]]" not in a + b,
            "better": "tie" if abs(score_difference) < 0.5 else "A" if score_difference > 0 else "B",
            "far_worse": abs(score_difference) > 6,
        }

    async def create_batch(self, request):
        rows = [
            {"custom_id": item["custom_id"], "result": self.build_batch_result(item["params"])}
            for item in (await request.json())["requests"]
        ]
        name = f"msgbatch_{len(self.batches)}"
        self.batches[name] = {"rows": rows[::-1], "at": datetime.now(UTC).isoformat(), "cancelled": False}
        await asyncio.sleep(self.latency)
        return web.json_response(self.describe(name, request))

    def build_batch_result(self, body):
        if (fault := self.select_fault(body)) == "dropped":
            return {"type": "expired"}
        if fault in ERRORS:
            status, code, error_message = ERRORS[fault]
            return {"type": "errored", "error": build_error_body(status, error_message or fault, code)}
        if fault in MALFORMED_BODIES:
            return MALFORMED_BODIES[fault]
        return {"type": "succeeded", "message": self.answer(body, fault, rate=0.5)}

    def describe(self, name, request):
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": name,
            "processing_status": "ended" if self.completes_batches else "in_progress",
            "request_counts": counts | {"processing": len(self.batches[name]["rows"])},
            "created_at": self.batches[name]["at"],
            "archived_at": self.batches[name]["at"] if name in self.archived else None,
            "results_url": f"{self.external_url or request.url.origin()}/v1/messages/batches/{name}/results",
        }

    async def list_batches(self, request):
        data = [self.describe(name, request) for name in self.batches]
        return (
            web.json_response({"data": data, "has_more": False})
            if self.lists_batches
            else build_error_response(404)
        )

    async def get_batch(self, request):
        if not self.batches_visible:
            return build_error_response(404)
        return web.json_response(self.describe(request.match_info["id"], request))

    async def cancel_batch(self, request):
        self.batches[request.match_info["id"]]["cancelled"] = True
        return await self.get_batch(request)

    async def get_batch_results(self, request):
        lines = map(json.dumps, self.batches[request.match_info["id"]]["rows"])
        return web.Response(text="\n".join(lines), content_type="application/x-jsonl")


def format_event_stream(message):
    text = message["content"][-1]["text"]
    stream = [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": message["stop_reason"]},
            "usage": message["usage"],
        },
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream)
