"""Caches per-text results. Cache capacity scales with the page's character count.

A fixed capacity would either be too small for a large page, which each check would then parse again, or fill a
worker's memory with the texts of finished runs.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast

MIN_CAPACITY = 8_000
MAX_CAPACITY = 64_000
CHARACTERS_PER_TEXT = 20  # of a page: its elements and their sentences are cached, in several versions

_caches: list[Any] = []


def text_cache[Function: Callable[..., Any]](function: Function) -> Function:
    _caches.append(cached := lru_cache(maxsize=MAX_CAPACITY)(function))
    return cast(Function, cached)


def trim_caches(character_count: int) -> None:
    """Clear each cache that has more entries than a page of `character_count` characters needs."""
    capacity = max(MIN_CAPACITY, character_count // CHARACTERS_PER_TEXT)
    for cache in _caches:
        if cache.cache_info().currsize > capacity:
            cache.cache_clear()
