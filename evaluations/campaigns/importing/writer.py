"""Writes an import in short transactions, so that other writers never wait long for the database.

Its scores and outputs become visible to campaigns only when the last transaction commits.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import batched

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey
from evaluations.campaigns.importing.project_values import Values, add_values
from evaluations.campaigns.importing.undo import undo_import, undo_on_error
from evaluations.models import Import
from validations.catalog.workflows import get_or_create_external_workflow
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.models import Project, Workflow
from validations.models.catalog import MAX_NAME_LENGTH, split_reference

ABANDONED_AFTER = timedelta(minutes=10)
BATCH_SIZE = 2000
REVISION_NUMBER_PATTERN = re.compile(r"#([0-9]{1,9})")


@dataclass(frozen=True)
class ImportResult:
    records: list[Import]  # empty for a duplicate of an earlier import
    workflows: list[Workflow]
    projects: list[Project]
    filled_cells: set[CellKey]  # the cells that are not gaps in these files
    added_count: int  # the number of entries that differ from the stored ones
    criterion: str = ""
    warnings: list[str] = field(default_factory=list)


class ImportWriter:
    def __init__(self, record: Import) -> None:
        self.record = record
        self.project_changes: list[Values] = []

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        with transaction.atomic():
            if not Import.objects.filter(pk=self.record.pk).update(written_at=timezone.now()):
                raise InputError(_("This import stalled, and was taken back. Start it again."))
            yield

    def save_workflows(self, names: Collection[str]) -> dict[str, Workflow]:
        """Return the external revision for each of `names`, creating those that are missing."""
        workflows = {}
        # Labelled names first, since a bare name must end as the latest revision.
        for name in sorted(names, key=lambda name: not split_reference(name)[1]):
            with self.open_transaction():
                workflows[name] = _resolve_workflow(name)
                self.record.workflows.add(workflows[name])
        return {name: workflows[name] for name in names}

    def save_projects(self, values_by_slug: Mapping[str, Values]) -> dict[str, Project]:
        """Return the projects by slug, creating those that are missing."""
        for batch in batched(values_by_slug.items(), BATCH_SIZE, strict=False):
            with self.open_transaction():
                self.project_changes += add_values(self.record, dict(batch))
        projects = Project.objects.defer("content", "reference").in_bulk(values_by_slug, field_name="slug")
        return {slug: projects[slug] for slug in values_by_slug}

    def is_duplicate(self, added_count: int) -> bool:
        """Return True if the same owner already imported the same content, and this import changes nothing."""
        previous_imports = Import.objects.filter(
            whole=True, digest=self.record.digest, owner=self.record.owner
        )
        return not added_count and not self.project_changes and previous_imports.exists()

    def finish_import(self, added_count: int) -> list[Import]:
        """Mark the import as complete and return `[record]`. If it is a duplicate, undo it and return `[]`."""
        if self.is_duplicate(added_count):
            undo_import(self.record)
            return []
        with self.open_transaction():
            self.record.added, self.record.whole = added_count, True
            self.record.save(update_fields=["added", "whole", "warnings", "null_references"])
        return [self.record]


@contextmanager
def start_import(
    kind: Import.Kind, source: str, owner: User | None, content: object
) -> Iterator[ImportWriter]:
    """Yield a writer whose rows are removed if the block raises. `content` identifies duplicate imports.

    Also removes the rows of imports whose process was killed.
    """
    for abandoned in Import.objects.filter(whole=False, written_at__lt=timezone.now() - ABANDONED_AFTER):
        undo_import(abandoned)
    record = Import.objects.create(
        kind=kind,
        source=source[-MAX_NAME_LENGTH:],
        owner=owner,
        digest=compute_digest(kind, content),
        written_at=timezone.now(),
    )
    with undo_on_error([record]):
        yield ImportWriter(record)


def _resolve_workflow(reference: str) -> Workflow:
    """Return the revision for `name`, `name@label`, or `name@#2`, which designates an existing one by number."""
    name, label = split_reference(reference)
    if number := REVISION_NUMBER_PATTERN.fullmatch(label):
        if workflow := Workflow.objects.filter(name=name, revision=number[1], steps=None).first():
            return workflow
        message = _("“%(name)s” designates no imported revision. Check the number after #, or use a label.")
        raise InputError(message % {"name": reference})
    workflow = get_or_create_external_workflow(name, label)
    Workflow.objects.named(reference)  # raises if the label is another revision's number
    return workflow
