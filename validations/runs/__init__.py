"""The life cycle of one run: planning, estimation, execution, notification and retention."""
