"""Campaigns: importing, coverage and its gate, scoring, ranking and reports."""
