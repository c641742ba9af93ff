"""Admin search for one revision of a workflow, written as `name@2`."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from validations.models import Workflow
from validations.models.search import split_search_query


class RevisionSearchMixin:
    workflow_field = "workflow"

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        words = split_search_query(search_term)
        for reference in (word for word in words if "@" in word):
            queryset = queryset.filter(
                Q((f"{self.workflow_field}__in", Workflow.objects.matching(reference)))
            )
        other_terms = " ".join(word for word in words if "@" not in word)
        return super().get_search_results(request, queryset, other_terms)  # type: ignore[misc]
