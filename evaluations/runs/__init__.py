"""Estimates, awaits and compares sets of runs, for campaigns, studies and variants."""
