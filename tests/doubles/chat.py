"""A Chat Completions double, with the same replies, billing, rate limits and injected faults as the Claude double.

`dialect` selects one vendor's deviations, as its documentation and its users describe them.
"""

import asyncio
import json

from aiohttp import web

from tests.doubles.claude import Claude

RETIRED_MODEL = "gpt-4-retired"
ERRORS = {
    "overloaded": (503, None),
    "server_error": (500, None),
    "too_long": (400, "context_length_exceeded"),
    "no_credit": (429, "credit_balance_exhausted"),
    "own_limit": (429, "project_spend_limit_exceeded"),
    "spend_limit": (429, "organization_usage_limit_exceeded"),
}


class Chat(Claude):
    def __init__(self, dialect="openai", **options):
        super().__init__(**options)
        self.dialect = dialect
        self.app = web.Application(client_max_size=2**28)
        self.app.router.add_post("/v1/chat/completions", self.handle_completion)

    async def handle_completion(self, request):
        self.requests.append(body := await request.json())
        self.headers.append(dict(request.headers))
        if error_response := self.validate_request(request.headers["authorization"], body):
            return error_response
        admitted, _headers = self.admit()
        headers = {
            "x-ratelimit-limit-requests": str(self.per_minute),
            "x-ratelimit-remaining-requests": str(int(self.level)),
        }
        if not admitted:
            return self.error(429, "Slow down.", "rate_limit_exceeded", headers | {"retry-after": "1"})
        system, user = body["messages"]
        claude_body = {"model": body["model"], "system": system["content"], "messages": [user]}
        if (fault := self.select_fault(claude_body)) in ERRORS:
            return self.error(ERRORS[fault][0], fault, ERRORS[fault][1])
        if (malformed_response := await self.build_malformed_response(request, fault)) is not None:
            return malformed_response
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        message = self.answer(claude_body, None if fault in ("no_usage", "fenced") else fault)
        await asyncio.sleep(self.latency)
        self.in_flight -= 1
        return web.json_response(self.build_completion(message, fault), headers=headers)

    def validate_request(self, authorization, body):
        if "wrong" in authorization:
            if self.dialect == "gemini":
                return self.error(400, "Please pass a valid API key")
            return self.error(401, f"Incorrect key: {authorization}", "invalid_api_key")
        if body["model"] == RETIRED_MODEL:
            if self.dialect == "mistral":
                return self.error(400, "Invalid model", "invalid_model")
            return self.error(404, "No such model", "model_not_found")
        unsupported_parameter = {"openai": "max_tokens", "mistral": "max_completion_tokens"}.get(self.dialect)
        if unsupported_parameter in body:
            return self.error(
                422 if self.dialect == "mistral" else 400, {"detail": f"Unsupported: {unsupported_parameter}"}
            )
        return None

    def error(self, status, message, code=None, headers=None):
        bodies = {
            "mistral": {"object": "error", "message": message, "type": code},
            "gemini": [{"error": {"code": status, "message": message}}],
        }
        default_body = {"error": {"message": message, "type": "api_error", "code": code}}
        return web.json_response(bodies.get(self.dialect, default_body), status=status, headers=headers)

    def build_completion(self, message, fault):
        text = message["content"][-1]["text"]
        input_tokens, output_tokens = message["usage"]["input_tokens"], message["usage"]["output_tokens"]
        reply = {"content": text}
        if fault == "refusal":
            reply = {"content": None, "refusal": "I cannot help with that."}
        elif fault == "fenced":
            reply = {
                "content": f"<think>Well.</think>\n```json\n{json.dumps(json.loads(text), indent=1)}\n```\n"
            }
        elif self.dialect == "mistral":
            reply = {"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": text}]}
        thinking_tokens = output_tokens // 2 if self.dialect == "gemini" else 0
        usage = {
            "prompt_tokens": input_tokens,
            "completion_tokens": output_tokens - thinking_tokens,
            "total_tokens": input_tokens + output_tokens,
        }
        choice = {"message": reply, "finish_reason": "length" if fault == "truncated" else "stop"}
        return {"choices": [choice], "usage": None if fault == "no_usage" else usage}
