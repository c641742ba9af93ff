"""Drift detection: a workflow's weekly metrics and their regressions."""
