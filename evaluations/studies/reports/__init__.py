"""A study's report, and its formats."""
