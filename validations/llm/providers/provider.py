"""The Provider base class: configuration, model capabilities and request format. It imports no SDK."""

import os
import re
from typing import Any, ClassVar

from django.conf import settings

from validations.llm.providers.client import BatchService, Client
from validations.llm.request import Request

# Any provider can serve another's models, so the model's name takes precedence over `Provider.family`.
FAMILY_PATTERNS = {
    "claude": re.compile(r"claude"),
    "gpt": re.compile(r"gpt-|(^|/)o\d(-|$)"),
    "gemini": re.compile(r"gemini|gemma"),
    "deepseek": re.compile(r"deepseek"),
    "mistral": re.compile(r"(mis|mix|minis|magis|codes|devs|pix)tral"),
    "llama": re.compile(r"(?<!o)llama"),
    "qwen": re.compile(r"qwen"),
}
LOCAL_TIMEOUT_FACTOR = 5
TOKENS_PER_BASE_TIMEOUT = 4000


def infer_family_from_name(model: str) -> str | None:
    return next(
        (family for family, pattern in FAMILY_PATTERNS.items() if pattern.search(model.lower())), None
    )


class Provider:
    """An LLM provider. In its methods, `model` is the model's name without the provider prefix."""

    name: str  # the prefix of its models and, in capitals, of its settings
    default_url: ClassVar[str] = ""
    family: ClassVar[str] = ""  # of the models that it makes
    suggested_models: ClassVar[tuple[str, ...]] = ()  # the models that forms list
    has_batches: ClassVar[bool] = False

    def get_setting_name(self, suffix: str) -> str:
        return f"{self.name.upper().replace('-', '_')}_{suffix}"

    def get_setting(self, suffix: str) -> str:
        """Return the setting `<NAME>_<suffix>` from Django's settings, or else from the environment."""
        name = self.get_setting_name(suffix)
        return str(getattr(settings, name, os.environ.get(name, ""))).strip()

    @property
    def api_key(self) -> str:
        return self.get_setting("API_KEY")

    @property
    def base_url(self) -> str:
        if url := self.get_setting("BASE_URL"):
            return url
        # Listing a provider as local must not cause the vendor's paid API to be priced at zero.
        return "" if self.is_local and self.default_url.startswith("https:") else self.default_url

    @property
    def is_local(self) -> bool:
        """True for a self-hosted server, which is free, slower, and may need no API key."""
        return self.name in settings.LOCAL_PROVIDERS

    @property
    def missing_setting(self) -> str:
        """The name of the missing or invalid setting that prevents calls, or an empty string."""
        if not re.fullmatch(r"[!-~]*" if self.is_local else r"[!-~]+", self.api_key):
            return self.get_setting_name("API_KEY")
        return "" if self.base_url else self.get_setting_name("BASE_URL")

    @property
    def max_concurrency(self) -> int:
        """The maximum number of calls in flight, across all workers."""
        return (
            min(settings.LOCAL_CONCURRENCY, settings.MAX_CONCURRENCY)
            if self.is_local
            else settings.MAX_CONCURRENCY
        )

    def compute_timeout(self, request: Request) -> float:
        """Return the total timeout of `request` in seconds, even if its reply is streamed."""
        seconds: float = settings.CALL_SECONDS * max(1.0, request.max_tokens / TOKENS_PER_BASE_TIMEOUT)
        return seconds * LOCAL_TIMEOUT_FACTOR if self.is_local else seconds

    def get_family(self, model: str) -> str:
        return infer_family_from_name(model) or ("" if self.is_local else self.family) or model.lower()

    def get_characters_per_token(self, model: str) -> float:
        return 3.5

    def get_max_output_tokens(self, model: str) -> int:
        return 16_000

    def supports_temperature(self, model: str) -> bool:
        return True

    def build_body(self, request: Request) -> dict[str, Any]:
        """Return the JSON body of `request` in this provider's format."""
        raise NotImplementedError

    def build_cache_identity(self, request: Request) -> Any:
        """Return everything in `request` that can affect the reply. Changing it invalidates every stored score."""
        return [self.name, self.build_body(request)]

    def create_client(self) -> Client:
        """Return a new client. This imports the SDK, which takes almost a second."""
        raise NotImplementedError

    def create_batch_service(self, client: Client) -> BatchService:
        raise NotImplementedError
