"""Claude, through the `anthropic` SDK."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import quote

lazy import anthropic

from validations.billing.prices import Usage
from validations.llm.providers.client import Client, ProviderError, parse_limit_headers, validate_token_count
from validations.llm.providers.provider import Provider
from validations.llm.replies import PARSE_ERRORS, ErrorKind, RateLimit, Reply
from validations.llm.request import Request

NO_EFFORT_MODEL_PATTERN = re.compile(r"claude-(3|haiku-4|sonnet-4-5)")
LEGACY_MODEL_PATTERN = re.compile(r"claude-(3|(haiku|sonnet)-4|opus-4(?!-[7-9]))")
OUTPUT_128K_MODEL_PATTERN = re.compile(r"claude-(sonnet|opus)-[5-9]")
STREAM_ABOVE_TOKENS = 16_000  # a reply this long would leave the connection idle for minutes

ERROR_KIND_BY_STOP_REASON = {
    "end_turn": None,
    "max_tokens": ErrorKind.TRUNCATED,
    "refusal": ErrorKind.REFUSED,
}
# A refusal in one of these categories is not billed if it comes before any output, though it reports usage.
UNBILLED_REFUSAL_CATEGORIES = (None, "cyber", "cryptanalysis", "general_harms")
# An error in a stream or in a batch has a type, but no HTTP status.
STATUS_BY_ERROR_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
# These errors have no error code, so they are matched by message.
ERROR_KIND_BY_MESSAGE = {
    "credit balance": ErrorKind.NO_CREDIT,
    "usage limit": ErrorKind.SPEND_LIMIT,
    "anthropic-workspace-id": ErrorKind.NO_WORKSPACE,
}


class Anthropic(Provider):
    name = "anthropic"
    default_url = "https://api.anthropic.com"
    suggested_models = ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-opus-5-6")
    has_batches = True

    def get_characters_per_token(self, model: str) -> float:
        return 3.5 if LEGACY_MODEL_PATTERN.match(model) else 2.5

    def get_max_output_tokens(self, model: str) -> int:
        return 128_000 if OUTPUT_128K_MODEL_PATTERN.match(model) else 64_000

    def supports_temperature(self, model: str) -> bool:
        return bool(LEGACY_MODEL_PATTERN.match(model)) or not model.startswith("claude")

    def build_body(self, request: Request) -> dict[str, Any]:
        effort = {} if NO_EFFORT_MODEL_PATTERN.match(request.model_name) else {"effort": "low"}
        return {
            "model": request.model_name,
            "max_tokens": request.max_tokens,
            "system": request.system,
            "messages": [{"role": "user", "content": request.user}],
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}, **effort},
            **({} if request.temperature is None else {"temperature": request.temperature}),
        }

    def build_cache_identity(self, request: Request) -> Any:
        return self.build_body(request)

    def create_client(self) -> Client:
        workspace = self.get_setting("WORKSPACE_ID")
        sdk = anthropic.AsyncAnthropic(
            api_key=self.api_key,
            base_url=self.base_url,
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            max_retries=0,  # the SDK's retries repeat spend-limit errors and can send a batch twice
            timeout=anthropic.Timeout(300, connect=10),
            http_client=Client.create_http_client(anthropic.DefaultAioHttpClient),
        )
        return MessagesClient(self, sdk, anthropic.APIStatusError)

    def create_batch_service(self, client: Client) -> MessageBatchService:
        return MessageBatchService(client)


class MessagesClient(Client):
    async def call_model(self, request: Request) -> Reply:
        body = self.provider.build_body(request)
        if request.max_tokens > STREAM_ABOVE_TOKENS:
            sampling = {"temperature": body.pop("temperature")} if "temperature" in body else None
            async with self.sdk.messages.stream(**body, extra_body=sampling) as stream:
                message, headers = (await stream.get_final_message()).to_dict(), stream.response.headers
        else:
            message, headers = await self.post("/v1/messages", body)
        return replace(self.parse_body(message), limits=self.parse_rate_limits(headers))

    def parse_reply(self, body: Any) -> Reply:
        usage = None
        with suppress(*PARSE_ERRORS):
            counts = body["usage"]
            usage = Usage(
                validate_token_count(counts["input_tokens"]),
                validate_token_count(counts["output_tokens"]),
                validate_token_count(counts.get("cache_creation_input_tokens") or 0),
                validate_token_count(counts.get("cache_read_input_tokens") or 0),
            )
        try:
            error_kind = ERROR_KIND_BY_STOP_REASON.get(body["stop_reason"], ErrorKind.MALFORMED)
            category = (body.get("stop_details") or {}).get("category")
            if (
                error_kind is ErrorKind.REFUSED
                and not body["content"]
                and category in UNBILLED_REFUSAL_CATEGORIES
            ):
                return Reply(error_kind=error_kind)
            text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        except PARSE_ERRORS:
            text, error_kind = "", ErrorKind.MALFORMED
        return Reply(text, usage, error_kind, is_cost_unconfirmed=usage is None)

    def classify_error(self, provider_error: ProviderError) -> ErrorKind:
        code, status = provider_error.code, provider_error.status
        if status == 200:
            status = STATUS_BY_ERROR_TYPE.get(provider_error.type, 500)
        if code.endswith("spend_limit_reached"):
            return ErrorKind.TIER_CAP
        for substring, error_kind in ERROR_KIND_BY_MESSAGE.items():
            if 400 <= status <= 404 and substring in provider_error.message.lower():
                return error_kind
        # The other codes of a 400 are about the account, so every request would fail.
        if status == 400 and code and not code.startswith("request_"):
            return ErrorKind.ACCOUNT
        return super().classify_error(replace(provider_error, status=status))

    def parse_rate_limits(self, headers: Mapping[str, str]) -> dict[str, RateLimit]:
        names = {"requests": "requests", "input": "input-tokens", "output": "output-tokens"}
        return parse_limit_headers(headers, "anthropic-ratelimit-{name}-{figure}", names)


class MessageBatchService:
    TRANSFER_TIMEOUT_SECONDS = 600  # for all of a batch's requests, or all of its results

    def __init__(self, client: Client) -> None:
        self.client, self.api = client, client.sdk.messages.batches

    def submit_batch(self, requests: Mapping[str, Request]) -> str:
        build_body = self.client.provider.build_body
        items = [{"custom_id": key, "params": build_body(request)} for key, request in requests.items()]
        return self.client.run_coroutine(self._create_batch(items), self.TRANSFER_TIMEOUT_SECONDS)

    def cancel_batch(self, batch_id: str) -> None:
        self.client.run_coroutine(self.api.cancel(batch_id))

    def list_batch_ids(self, created_since: datetime, *, request_count: int) -> list[str]:
        return self.client.run_coroutine(self._list_batch_ids(created_since, request_count))

    def fetch_replies(self, batch_id: str) -> dict[str, Reply] | None:
        ended, archived = self.client.run_coroutine(self._fetch_state(batch_id))
        if archived:  # the service has deleted the results
            return {}
        return (
            self.client.run_coroutine(self._fetch_results(batch_id), self.TRANSFER_TIMEOUT_SECONDS)
            if ended
            else None
        )

    async def _create_batch(self, items: list[Any]) -> str:
        if not isinstance(batch_id := (await self.api.create(requests=items)).id, str):
            raise ValueError("the answer names no batch")
        return batch_id

    async def _fetch_state(self, batch_id: str) -> tuple[bool, bool]:
        batch = await self.api.retrieve(batch_id)
        return batch.processing_status == "ended", batch.archived_at is not None

    async def _list_batch_ids(self, created_since: datetime, request_count: int) -> list[str]:
        return [
            batch.id
            for batch in (await self.api.list(limit=1000)).data
            if batch.created_at >= created_since
            and sum(batch.request_counts.model_dump().values()) == request_count
        ]

    async def _fetch_results(self, batch_id: str) -> dict[str, Reply]:
        """Fetch the results from the base URL, since the SDK would send the API key to any `results_url`."""
        content = await self.client.get(f"/v1/messages/batches/{quote(batch_id, safe='')}/results")
        replies = {}
        for line in content.splitlines():
            with suppress(*PARSE_ERRORS):  # a malformed line loses only its own reply
                row = json.loads(line)
                replies[row["custom_id"]] = self._parse_result(row["result"])
        if not replies:
            raise ValueError("these are not a batch's results")
        return replies

    def _parse_result(self, result: Any) -> Reply:
        if result["type"] == "succeeded":
            return self.client.parse_body(result["message"])
        return (
            self.client.parse_body(result["error"])
            if result["type"] == "errored"
            else Reply(error_kind=ErrorKind.UNAVAILABLE)
        )
