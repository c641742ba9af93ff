"""The base admin class for models that users edit and delete."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import CASCADE, Model, ProtectedError
from django.db.models.deletion import Collector
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

MAX_LISTED_DEPENDENTS = 20


class EditableAdmin[Edited: Model](admin.ModelAdmin[Edited]):
    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Edited | None:
        """Lock the row on a save, so that no other write occurs between the conflict check and the update."""
        instance = super().get_object(request, object_id, from_field)
        if instance and "seen" in request.POST:
            return self.get_queryset(request).select_for_update(no_key=True).filter(pk=instance.pk).first()
        return instance

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List the protecting objects. Django would instead report a missing permission to delete them."""
        try:
            Collector(using="default").collect(objs)
        except ProtectedError as error:
            return [], {}, set(), _describe_dependents(error.protected_objects)
        return super().get_deleted_objects(objs, request)


def _describe_dependents(rows: Iterable[Model]) -> list[str]:
    """Return the first dependents by name, linked if they have a page, then a count of the others by kind."""
    links: list[str] = []
    unlisted_counts: Counter[str] = Counter()
    for dependent in _resolve_owners(rows):
        kind, is_under_limit = capfirst(dependent._meta.verbose_name), len(links) < MAX_LISTED_DEPENDENTS
        if is_under_limit and hasattr(dependent, "get_absolute_url"):
            links.append(format_html('{} <a href="{}">{}</a>', kind, dependent.get_absolute_url(), dependent))
        elif is_under_limit and hasattr(dependent, "name"):
            links.append(f"{kind} {dependent}")
        else:
            unlisted_counts[str(capfirst(dependent._meta.verbose_name_plural))] += 1
    return links + [
        _("%(kind)s: %(count)d") % {"kind": kind, "count": count} for kind, count in unlisted_counts.items()
    ]


def _resolve_owners(rows: Iterable[Model]) -> list[Model]:
    """Return `rows` without duplicates, each replaced by its CASCADE parent if any, such as an entry's campaign."""
    owners: dict[tuple[str, int], Model] = {}
    for row in rows:
        parents = (
            field
            for field in row._meta.fields
            if field.many_to_one and field.remote_field.on_delete is CASCADE  # type: ignore[union-attr]
        )
        parent = next((field for field in parents if getattr(row, field.attname)), None)
        if not parent:
            owners[row._meta.label, row.pk] = row
        elif (key := (parent.related_model._meta.label, getattr(row, parent.attname))) not in owners:  # type: ignore[union-attr]
            owners[key] = getattr(row, parent.name)
    return [owners[key] for key in sorted(owners)]
