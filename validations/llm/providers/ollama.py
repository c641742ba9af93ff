"""Models that Ollama serves. VALIDATOR_LOCAL_PROVIDERS lists it by default, so it is free and needs no key."""

from validations.llm.providers.chat import ChatProvider


class Ollama(ChatProvider):
    name = "ollama"
    default_url = "http://localhost:11434/v1/"
