"""Numbers, charts, tables, PDF and CSV, for both apps."""
