"""A run's report, and the builders of its JSON, rows, documents and charts."""
