"""The provider registry. Each provider has one module, and only these modules import an SDK."""

import threading
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.conf import settings

from validations.domain.model_names import normalize_model_name, split_model
from validations.llm.providers import anthropic, gemini, mistral, ollama, openai
from validations.llm.providers.chat import ChatProvider
from validations.llm.providers.client import Client
from validations.llm.providers.provider import Provider
from validations.llm.request import Request
from validations.models import Price

_BUILT_IN_PROVIDERS: list[Provider] = [
    anthropic.Anthropic(),
    openai.OpenAI(),
    mistral.Mistral(),
    gemini.Gemini(),
    ollama.Ollama(),
]
PROVIDERS = {provider.name: provider for provider in _BUILT_IN_PROVIDERS}

_clients: dict[tuple[str, str, str], Client] = {}
_clients_lock = threading.Lock()


class UnknownProvider(ChatProvider):
    """An unregistered provider. It reads no setting, or a model name could exfiltrate any `*_API_KEY` variable."""

    def get_setting(self, suffix: str) -> str:
        return ""

    @property
    def missing_setting(self) -> str:
        return "VALIDATOR_PROVIDERS"


def list_provider_names() -> list[str]:
    return list(dict.fromkeys([*PROVIDERS, *settings.OTHER_PROVIDERS, *settings.LOCAL_PROVIDERS]))


def get_provider(model: str) -> Provider:
    name, _model_name = split_model(model)
    if name in PROVIDERS:
        return PROVIDERS[name]
    return ChatProvider(name) if name in list_provider_names() else UnknownProvider(name)


def set_max_tokens(request: Request, max_tokens: int) -> Request:
    """Return a copy of `request` with `max_tokens`, capped at the output limit of its model."""
    limit = get_provider(request.model).get_max_output_tokens(request.model_name)
    return replace(request, max_tokens=min(max_tokens, limit))


def estimate_token_count(request: Request, character_count: float) -> int:
    """Return the approximate number of tokens in `character_count` characters, for the model of `request`."""
    return round(character_count / get_provider(request.model).get_characters_per_token(request.model_name))


def get_cache_identity(request: Request) -> Any:
    """Return the value that the cache key of `request` digests. Changing it invalidates every stored score."""
    return get_provider(request.model).build_cache_identity(request)


def get_client(provider: Provider) -> Client:
    with _clients_lock:
        if (cache_key := (provider.name, provider.base_url, provider.api_key)) not in _clients:
            _clients[cache_key] = provider.create_client()
        return _clients[cache_key]


def get_default_model() -> str | None:
    """Return the default model for judging and writing, or None if its provider is not configured."""
    model = normalize_model_name(settings.DEFAULT_MODEL)
    return None if get_provider(model).missing_setting else model


def list_available_models() -> list[str]:
    """Return the callable models for forms: the default, providers' suggestions, and those listed or priced."""
    suggested = [
        f"{provider.name}:{model}"
        for provider in _BUILT_IN_PROVIDERS
        if not provider.is_local
        for model in provider.suggested_models
    ]
    priced = Price.objects.values_list("model", flat=True)
    models = map(normalize_model_name, [settings.DEFAULT_MODEL, *suggested, *settings.OTHER_MODELS, *priced])
    return [model for model in dict.fromkeys(models) if not get_provider(model).missing_setting]


def get_model_family(model: str) -> str:
    """Return the family of `model`. Judges tend to favour text written by their own family."""
    return get_provider(model).get_family(split_model(model)[1])


def find_model_outside_families(families: Collection[str]) -> str | None:
    """Return an available model whose family is not in `families`, or None."""
    return next((model for model in list_available_models() if get_model_family(model) not in families), None)


def preload_default_client() -> None:
    """Import the default model's SDK and create its client before the first call."""
    if model := get_default_model():
        get_client(get_provider(model))
