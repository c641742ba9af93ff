"""Parses and validates input files, sheets and traces."""
