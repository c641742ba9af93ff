"""Studies: one workflow over many projects, read step by step."""
