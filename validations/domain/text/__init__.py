"""Parses and compares plain text: words, numbers, dates, links and similarity."""
