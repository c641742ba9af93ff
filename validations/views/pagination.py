"""Reads a page number or an item index from the query string."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PAGE_SIZE = 25


def paginate(request: HttpRequest, rows: Any, page_size: int = PAGE_SIZE) -> Page[Any]:
    """Return the page of `rows` that `?page=` selects, for `includes/pager.html`."""
    return Paginator(rows, page_size).get_page(request.GET.get("page"))


def get_selected_item[T](
    request: HttpRequest, parameter: str, items: Sequence[T], default_index: int = 0
) -> T:
    """Return the item whose index is in the query `parameter`, or at `default_index` if that is missing or invalid."""
    return {str(index): item for index, item in enumerate(items)}.get(
        request.GET.get(parameter, ""), items[default_index]
    )
