"""Any Chat Completions server, through the `openai` SDK. Vendor modules override what differs."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

lazy import openai

from validations.billing.prices import Usage
from validations.llm.providers.client import Client, ProviderError, parse_limit_headers, validate_token_count
from validations.llm.providers.provider import Provider
from validations.llm.replies import PARSE_ERRORS, ErrorKind, RateLimit, Reply
from validations.llm.request import Request

ERROR_KIND_BY_FINISH_REASON = {
    "length": ErrorKind.TRUNCATED,
    "model_length": ErrorKind.TRUNCATED,
    "content_filter": ErrorKind.REFUSED,
}
GENERIC_HEADERS = ("accept", "content-type", "user-agent")
# A server that does not enforce the schema may return a <think> block, or the JSON in a code fence.
JSON_WRAPPER_PATTERN = re.compile(r"\A\s*(<think>.*?</think>\s*)?(```(json)?)?|```\Z", re.DOTALL)


class ChatProvider(Provider):
    max_tokens_field: ClassVar[str] = "max_tokens"
    limit_header: ClassVar[str] = "x-ratelimit-{figure}-{name}"
    limit_names: ClassVar[Mapping[str, str]] = {"requests": "requests", "tokens": "tokens"}
    # Substrings of an error's code, type or message that take precedence over its HTTP status.
    error_kind_by_substring: ClassVar[Mapping[str, ErrorKind]] = {}

    def __init__(self, name: str = "") -> None:
        self.name = name or self.name

    def get_extra_fields(self, model: str) -> dict[str, Any]:
        """Return the provider-specific fields of the request body for `model`."""
        return {}

    def is_schema_shown_to_model(self, model: str) -> bool:
        """Return True if the provider includes the schema in the model's prompt. Most only constrain decoding."""
        return False

    @property
    def accepts_openai_headers(self) -> bool:
        """True to send the headers that the SDK reads from OPENAI_* variables: organisation, project, gateway
        secret.
        """
        return False

    def build_body(self, request: Request) -> dict[str, Any]:
        model, system = request.model_name, request.system
        if not self.is_schema_shown_to_model(model):
            system += f"\n\nJSON Schema: {json.dumps(request.schema, separators=(',', ':'))}"
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        return {
            "model": model,
            self.max_tokens_field: request.max_tokens,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": request.user}],
            "response_format": {"type": "json_schema", "json_schema": schema},
            **({} if request.temperature is None else {"temperature": request.temperature}),
            **self.get_extra_fields(model),
        }

    def create_client(self) -> Client:
        key = self.api_key or "none"  # given no key, the SDK would send OpenAI's
        sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=self.base_url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=10),  # the call's timeout bounds the rest
            http_client=Client.create_http_client(openai.DefaultAioHttpClient),
        )
        client = ChatCompletionsClient(self, sdk, openai.APIStatusError)
        if not self.accepts_openai_headers:
            vendor_headers = [name for name in sdk.default_headers if name.lower() not in GENERIC_HEADERS]
            client.headers = {name: openai.omit for name in vendor_headers if name.lower() != "authorization"}
            client.headers["Authorization"] = f"Bearer {key}"
        return client


class ChatCompletionsClient(Client):
    provider: ChatProvider

    async def call_model(self, request: Request) -> Reply:
        body, headers = await self.post("/chat/completions", self.provider.build_body(request))
        return replace(self.parse_body(body), limits=self.parse_rate_limits(headers))

    def parse_reply(self, body: Any) -> Reply:
        usage = None
        with suppress(*PARSE_ERRORS):
            usage = _parse_usage(body["usage"])
        try:
            choice = body["choices"][0]
            message = choice["message"]
            error_kind = (
                ErrorKind.REFUSED
                if message.get("refusal")
                else ERROR_KIND_BY_FINISH_REASON.get(choice.get("finish_reason"))
            )
            text = JSON_WRAPPER_PATTERN.sub("", _extract_text(message.get("content") or "").rstrip())
        except PARSE_ERRORS:
            text, error_kind = "", ErrorKind.MALFORMED
        return Reply(text, usage, error_kind, is_cost_unconfirmed=usage is None)

    def classify_error(self, provider_error: ProviderError) -> ErrorKind:
        error_text = f"{provider_error.code} {provider_error.type} {provider_error.message}".lower()
        for substring, error_kind in self.provider.error_kind_by_substring.items():
            if substring in error_text:
                return error_kind
        if provider_error.status == 200:  # a gateway reports the upstream status in `code`
            provider_error = replace(
                provider_error, status=int(provider_error.code) if provider_error.code.isdecimal() else 500
            )
        return super().classify_error(provider_error)

    def parse_rate_limits(self, headers: Mapping[str, str]) -> dict[str, RateLimit]:
        return parse_limit_headers(headers, self.provider.limit_header, self.provider.limit_names)


def _parse_usage(counts: Any) -> Usage:
    prompt, details = validate_token_count(counts["prompt_tokens"]), counts.get("prompt_tokens_details") or {}
    cache_read = min(prompt, validate_token_count(details.get("cached_tokens") or 0))
    cache_write = min(prompt - cache_read, validate_token_count(details.get("cache_write_tokens") or 0))
    # Gemini bills thinking that only its total includes.
    total = validate_token_count(counts.get("total_tokens") or 0)
    output = max(validate_token_count(counts.get("completion_tokens") or 0), total - prompt)
    return Usage(prompt - cache_read - cache_write, output, cache_write=cache_write, cache_read=cache_read)


def _extract_text(content: Any) -> str:
    """Return the text of `content`: a string or, from Mistral's reasoning models, a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")
