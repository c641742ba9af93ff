"""Text scoring and comparison: rubrics, the LLM and local judges, and result caching."""
