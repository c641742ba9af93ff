"""Preloads slow libraries in long-lived processes."""

from importlib import import_module

from validations.billing.prices import Usage, compute_published_cost
from validations.llm import providers


def preload_prices() -> None:
    if model := providers.get_default_model():
        compute_published_cost(model, Usage(1, 1))


def preload_worker_modules() -> None:
    preload_prices()
    import_module("validations.runs.execution")
    providers.preload_default_client()
    if not providers.get_default_model():
        import_module("validations.judging.local")
