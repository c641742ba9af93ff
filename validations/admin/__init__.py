"""The admin of validations, the catalog and the ledger."""

from validations.admin import catalog, ledger, runs

__all__ = ["catalog", "ledger", "runs"]
