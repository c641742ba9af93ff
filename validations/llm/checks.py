"""Checks before a launch that a model can be called."""

import re

from django.utils.translation import gettext as _

from validations.billing.prices import Prices
from validations.domain.errors import InputError
from validations.domain.model_names import DEFAULT_FAMILY, split_model
from validations.llm.providers import PROVIDERS, UnknownProvider, get_provider, list_provider_names
from validations.llm.providers.provider import infer_family_from_name
from validations.models import Budget


def check_model(model: str, *, budget: float | None = None, batch: bool = False) -> None:
    """Raise InputError unless `model` has a configured provider and, if any budget applies, a known price."""
    provider = get_provider(model)
    values = {"model": model, "provider": provider.name, "setting": provider.missing_setting}
    _check_model_name(model)
    if provider.missing_setting:
        raise InputError(
            _("%(model)s cannot be called yet. Set %(setting)s, or choose another model or the local judge.")
            % values
        )
    if not re.fullmatch(r"https?://\S+", provider.base_url):
        message = _("%(setting)s must be an address that starts with http:// or https://.")
        raise InputError(message % {"setting": provider.get_setting_name("BASE_URL")})
    if batch and not provider.has_batches:
        raise InputError(
            _(
                "%(model)s cannot judge as a batch: only Claude can. Run it without a batch, at the full price."
            )
            % values
        )
    team_budget = Budget.get_current()
    if (budget, team_budget.per_run, team_budget.per_month) != (None, None, None) and not Prices().has_price(
        model
    ):
        message = _(
            "The model “%(model)s” has no known price, so it cannot run under a budget. "
            "Check its name, or add it under Prices in the admin."
        )
        raise InputError(message % values)


def _check_model_name(model: str) -> None:
    provider, name = get_provider(model), split_model(model)[1]
    family = infer_family_from_name(name)
    if name == model and family not in (None, DEFAULT_FAMILY):
        suggested_provider = next(
            (candidate.name for candidate in PROVIDERS.values() if candidate.family == family), "ollama"
        )
    elif isinstance(provider, UnknownProvider) and infer_family_from_name(provider.name):
        suggested_provider = "ollama"  # Ollama's model names contain a colon, as in `qwen3:8b`
    elif isinstance(provider, UnknownProvider):
        message = _(
            "The provider “%(provider)s” is unknown. Use one of %(known)s, or add it to VALIDATOR_PROVIDERS."
        )
        raise InputError(message % {"provider": provider.name, "known": ", ".join(list_provider_names())})
    elif not name:
        raise InputError(_("“%(model)s” names no model. Add one after the colon.") % {"model": model})
    else:
        return
    message = _("“%(model)s” is not a Claude model. Put its provider first, as in “%(example)s”.")
    raise InputError(message % {"model": model, "example": f"{suggested_provider}:{model}"})
