"""The step types: one module each, listed in workflow.py."""
