"""Billing: prices, the spending ledger and job costs."""
