"""The edits of a step, with their alerts, outcomes and verdict."""
