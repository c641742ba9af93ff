"""Comparisons across runs: campaigns, coverage, ranking and review by people."""
