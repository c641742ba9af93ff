"""Test doubles of external services, served on loopback to the real clients."""
