"""LLM calls: dispatch, rate limiting and batching. Only providers/ imports an SDK."""
