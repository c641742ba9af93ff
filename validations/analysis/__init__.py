"""Computes a run's scores, verdicts and alerts from its stored rows. It neither writes nor formats."""
