"""Masks the credentials that earlier releases stored from traces: in spans, in runs, and in what quotes those."""

from collections import defaultdict
from functools import partial
from typing import Any

from django.db import migrations
from django.db.models import Q

from validations.intake.traces.credentials import MIN_MIXED_LENGTH, is_password_like
from validations.intake.traces.redaction import MASK, REDACTED_FIELDS, Redactor, map_texts

# Each model that may quote a run, its lookup to that run, and its fields of text.
COPIES = {
    "validations.Validation": ("pk", "brief", "detail"),
    "validations.Project": ("validation", "keyword", "topic"),
    "validations.Version": ("validation", "content"),
    "validations.Inspection": ("version__validation", "changes"),
    "validations.ReferenceMatch": ("version__validation", "score"),
    "validations.Reading": ("after__validation", "answer", "error"),
    "validations.Evaluation": ("version__validation", "justification", "error"),
    "evaluations.Review": ("validation", "shown", "justification", "comment"),
    "evaluations.Study": ("members__validation", "highlights"),
    "evaluations.Variant": ("baseline__members__validation", "rationale"),
    "evaluations.Trial": ("baseline", "evidence"),
    "evaluations.Entry": ("validation", "breakdown", "alerts", "shifts", "error"),
}


def redact_stored_traces(apps: Any, schema_editor: Any) -> None:
    credentials_by_run = redact_spans(apps)
    runs, versions = (apps.get_model("validations", name)._base_manager for name in ("Validation", "Version"))
    for run_id in list(runs.filter(workflow__in=find_traced_workflows(apps)).values_list("pk", flat=True)):
        # Fields are masked in place, since stored edits and alerts refer to them.
        redactor = Redactor(credentials_by_run[run_id], keeps_fields=True)
        for pk, content in versions.filter(validation=run_id).values_list("pk", "content"):
            if (redacted := redactor.redact(content)) != content:
                versions.filter(pk=pk).update(content=redacted)
        brief = runs.values_list("brief", flat=True).get(pk=run_id)
        if (redacted := redactor.redact(mask_unlabelled_values(brief))) != brief:
            runs.filter(pk=run_id).update(brief=redacted)
        if redactor.credentials:
            redact_copies(apps, run_id, redactor.credentials)


def redact_spans(apps: Any) -> defaultdict[int, set[str]]:
    """Return the credentials by run, since only a span still has the name of the field that held each."""
    credentials_by_run: defaultdict[int, set[str]] = defaultdict(set)
    spans = apps.get_model("validations", "StoredSpan").objects
    rows = spans.values_list("pk", "fields", "trace__run", "trace__judged_run")
    for pk, fields, *run_ids in rows.iterator():
        redactor = Redactor()
        redacted = fields | {
            name: redactor.redact(fields[name]) for name in REDACTED_FIELDS if name in fields
        }
        if redacted != fields:
            spans.filter(pk=pk).update(fields=redacted | {"is_redacted": True})
            for run_id in run_ids:
                credentials_by_run[run_id] |= redactor.credentials
    for pk, fields, run_id, _judged_run_id in rows.all().iterator() if credentials_by_run else ():
        if credentials := credentials_by_run.get(run_id or -1):
            texts = {name: fields[name] for name in ("input", "output", "brief") if name in fields}
            spans.filter(pk=pk).update(fields=fields | map_texts(texts, partial(mask_text, credentials)))
    return credentials_by_run


def find_traced_workflows(apps: Any) -> Any:
    """A trace is listed for 7 days only. An anonymous project or a setting also shows that a workflow was traced."""
    traces, settings, runs, workflows = (
        apps.get_model("validations", name)._base_manager
        for name in ("Trace", "TraceSetting", "Validation", "Workflow")
    )
    is_traced = (
        Q(pk__in=traces.values("run__workflow"))
        | Q(pk__in=runs.filter(project__is_anonymous=True).values("workflow"))
        | Q(name__in=traces.values("workflow"))
        | Q(name__in=settings.values("workflow"))
    )
    return workflows.filter(is_traced, steps__isnull=True)


def mask_unlabelled_values(brief: dict[str, str]) -> dict[str, str]:
    """The context held each field of the input as a paragraph, without its name."""
    if "context" not in brief:
        return brief
    paragraphs = brief["context"].split("\n\n")
    masked = (MASK if is_password_like(text) and "://" not in text else text for text in paragraphs)
    return brief | {"context": "\n\n".join(masked)}


def redact_copies(apps: Any, run_id: int, credentials: set[str]) -> None:
    for label, (lookup, *names) in COPIES.items():
        rows = apps.get_model(label)._base_manager
        for pk, *values in rows.filter(**{lookup: run_id}).values_list("pk", *names):
            if (masked := map_texts(values, partial(mask_text, credentials))) != values:
                rows.filter(pk=pk).update(**dict(zip(names, masked, strict=True)))


def mask_text(credentials: set[str], text: str) -> str:
    for credential in sorted(credentials, key=len, reverse=True):
        if len(credential) >= MIN_MIXED_LENGTH or credential == text:
            text = text.replace(credential, MASK)
    return str(Redactor().redact(text))


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0025_release_unused_review_holds"),
        ("validations", "0032_remove_trace_detail"),
    ]

    run_before = [("validations", "0033_errors_and_repairs")]  # later migrations make more copies

    operations = [migrations.RunPython(redact_stored_traces, migrations.RunPython.noop)]
