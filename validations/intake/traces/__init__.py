"""Parses OpenTelemetry requests into spans, and converts a trace's spans to a recorded run."""
