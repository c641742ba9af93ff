"""Parses names: a model as `provider:model` or a bare Claude name, and a revision as `name@2`."""

import re

DEFAULT_PROVIDER = "anthropic"
DEFAULT_FAMILY = "claude"  # its models need no prefix
# A gateway's name for Claude can contain a colon too, as in `claude-sonnet-v1:0`.
PROVIDER_PREFIX = re.compile(r"(?!claude)([a-z][a-z0-9_-]*):\s*(.*)", re.IGNORECASE | re.DOTALL)
# Some model ids contain an @, at their start or after a slash: @cf/acme/small.
REVISION_SEPARATOR = re.compile(r"(?<=[^/])@")


def split_model(model: str) -> tuple[str, str]:
    """Return the provider of `model`, and the provider's name for it."""
    match = PROVIDER_PREFIX.fullmatch(model)
    return (match[1].lower(), match[2]) if match else (DEFAULT_PROVIDER, model)


def normalize_model_name(model: str) -> str:
    """Return the canonical name of `model`, under which its runs are grouped and its price is looked up."""
    provider, name = split_model(model.strip())
    if provider == DEFAULT_PROVIDER and (name.startswith(DEFAULT_FAMILY) or name == model.strip()):
        return name
    return f"{provider}:{name}"
