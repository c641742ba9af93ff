"""Receives OpenTelemetry traces and converts each to a run."""
