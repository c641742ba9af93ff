"""Variants: a study’s workflow with one step changed, replayed and compared with it."""
