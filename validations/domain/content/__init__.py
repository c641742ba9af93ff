"""The structure of a version: its tags and elements."""
