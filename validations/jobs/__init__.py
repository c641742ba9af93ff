"""The life cycle of a job: queueing, leases, running, resuming and progress."""
