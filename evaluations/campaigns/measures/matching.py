"""Infers the date and number conventions of a campaign's outputs, and reports the ambiguous cases."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, product

from django.db.models import Max, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import STATUSES_WITH_OUTPUT
from evaluations.campaigns.measures.base import get_final_versions
from evaluations.campaigns.ranking import AlternativeScores, Scores
from evaluations.models import Campaign, Entry
from evaluations.models.matching import Matching
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.matching import (
    MatchResult,
    Shifts,
    add_guesses,
    align_shapes,
    has_common_field,
    infer_conventions,
    is_empty,
)
from validations.jobs.lease import Lease
from validations.models import Validation
from validations.rendering.numbers import format_quoted_names

EXAMPLE_LENGTH = 200
BATCH_SIZE = 50
REFERENCE_OUTPUT_FIELDS = ("validation__project__reference", "content")  # of a version
EXACT_DECIMALS = 12  # so that a shifted score of 0 ties with another

ShiftsByEntry = Mapping[tuple[str, int], Shifts]  # by workflow and project


def get_stored_matching(campaign: Campaign) -> Matching | None:
    return Matching.objects.filter(campaign=campaign).first()


def get_or_create_matching(lease: Lease[Campaign], references: Mapping[int, Json]) -> Matching:
    """Return the stored Matching, or create it from the conventions of every output."""
    campaign = lease.job
    if matching := get_stored_matching(campaign):
        return matching
    decoded = (align_shapes(reference, None)[0] for reference in references.values())
    matching = Matching(campaign=campaign, references=infer_conventions(decoded))
    for workflow, _name in campaign.workflows:
        lease.check_active()
        versions = get_final_versions(campaign.entries.filter(workflow=workflow).values("validation"))
        pairs = [
            (references[project], output)
            for project, output in versions.values_list("validation__project", "content")
        ]
        unpacked = [align_shapes(*pair) for pair in pairs]
        observed_conventions = infer_conventions(output for _reference, output in unpacked)
        matching.outputs[str(workflow)] = add_guesses(unpacked, matching.references, observed_conventions)
        if example := _find_shape_mismatch(pairs):
            matching.misfits[str(workflow)] = example
    with lease.write_transaction():
        matching.save()
    return matching


def record_ambiguities(matching: Matching, entry: Entry, agreement: MatchResult) -> None:
    workflow = str(entry.workflow_id)
    if agreement.reshaped:
        matching.reshaped[workflow] = matching.reshaped.get(workflow, 0) + 1
    for row, option in agreement.ambiguities:
        example = {
            "field": row.field,
            "expected": row.expected,
            "produced": row.produced,
            "outcome": row.outcome,
        }
        ambiguity = matching.doubts.setdefault(workflow, {}).setdefault(
            option, {"count": 0, "first": example}
        )
        ambiguity["count"] += 1


def compute_alternative_scores(
    scores: Mapping[str, Scores], shifts: ShiftsByEntry
) -> list[AlternativeScores]:
    """Return the scores under each combination of values of the inferred options."""
    choices: dict[str, set[str]] = defaultdict(set)
    for entry_values in shifts.values():
        for option, by_choice in entry_values.items():
            choices[option].update(by_choice)
    alternatives = []
    for combination in product(*([None, *sorted(entry_values)] for entry_values in choices.values())):
        if overrides := {
            option: choice for option, choice in zip(choices, combination, strict=True) if choice
        }:
            alternatives.append(
                AlternativeScores(frozenset(overrides), _apply_shifts(scores, shifts, overrides))
            )
    return alternatives


def _apply_shifts(
    scores: Mapping[str, Scores], shifts: ShiftsByEntry, overrides: Mapping[str, str]
) -> dict[str, Scores]:
    shifted: dict[str, dict[int, float]] = defaultdict(dict)
    for (name, project), entry_shifts in shifts.items():
        if shift := sum(entry_shifts.get(option, {}).get(choice, 0) for option, choice in overrides.items()):
            shifted[name][project] = round(scores[name][project] + shift, EXACT_DECIMALS)
    return dict(shifted)


def describe_disambiguation(options: Iterable[str]) -> str:
    messages = {
        "dates": _('Set the match option "dates" to "day-first", "month-first" or "year-first".'),
        "decimal": _('Set the match option "decimal" to "." or ",".'),
    }
    return " ".join(messages[option] for option in options)


def build_matching_warnings(matching: Matching, names: Mapping[int, str]) -> list[str]:
    names_by_id = {str(pk): name for pk, name in names.items()}
    warnings = [
        _describe_shape_mismatch(names_by_id[pk], workflow_record)
        for pk, workflow_record in matching.misfits.items()
        if pk in names_by_id
    ]
    messages = {
        "dates": _(
            "Nothing settles the order of day, month and year in some dates of %(names)s (%(count)d in all)."
        ),
        "decimal": _("Nothing settles the decimal mark in some numbers of %(names)s (%(count)d in all)."),
    }
    examples = {
        "correct": _("In “%(field)s”, “%(produced)s” was counted as right for “%(expected)s”."),
        "wrong": _("In “%(field)s”, “%(produced)s” was counted as wrong for “%(expected)s”."),
    }
    for option, message in messages.items():
        ambiguities = {
            names_by_id[pk]: workflow_record[option]
            for pk, workflow_record in matching.doubts.items()
            if pk in names_by_id and option in workflow_record
        }
        if ambiguities:
            details = {
                "names": format_quoted_names(list(ambiguities)),
                "count": sum(workflow_record["count"] for workflow_record in ambiguities.values()),
            }
            example = next(iter(ambiguities.values()))["first"]
            warnings.append(
                f"{message % details} {describe_disambiguation([option])} {examples[example['outcome']] % example}"
            )
    if reshaped := {names_by_id[pk]: count for pk, count in matching.reshaped.items() if pk in names_by_id}:
        message = _(
            "Some outputs of %(names)s (%(count)d in all) were read through a string, a code fence, a wrapper key "
            "or a list of one. Their scores do not count that against them."
        )
        warnings.append(
            message % {"names": format_quoted_names(list(reshaped)), "count": sum(reshaped.values())}
        )
    return warnings


def validate_output_shapes(workflows: Mapping[int, str]) -> None:
    """Raise InputError if no output of a workflow has the shape of its reference: its zeros would be meaningless."""
    # A workflow's latest output usually matches, so those are checked first, in one query.
    latest = _get_scorable_runs(workflows).values("workflow").annotate(last=Max("pk")).values("last")
    rows = get_final_versions(latest).values_list("validation__workflow", *REFERENCE_OUTPUT_FIELDS)
    matching_workflows = {
        workflow for workflow, reference, output in rows if has_common_field(reference, output)
    }
    for workflow, name in workflows.items():
        if workflow not in matching_workflows and (
            example := _find_shape_mismatch(_iter_latest_pairs(workflow))
        ):
            raise InputError(_describe_shape_mismatch(name, example))


def _get_scorable_runs(workflows: Iterable[int]) -> QuerySet[Validation]:
    runs = Validation.objects.filter(workflow__in=workflows, status__in=STATUSES_WITH_OUTPUT)
    return runs.filter(project__reference__isnull=False)


def _iter_latest_pairs(workflow: int) -> Iterator[tuple[Json, Json]]:
    """Yield each reference with the latest output of `workflow`, loading them in batches."""
    ids, seen = list(_get_scorable_runs([workflow]).order_by("-pk").values_list("pk", flat=True)), set()
    for batch in batched(ids, BATCH_SIZE, strict=False):
        versions = get_final_versions(batch).order_by("-validation_id")
        for project, reference, output in versions.values_list(
            "validation__project", *REFERENCE_OUTPUT_FIELDS
        ):
            if project not in seen:
                seen.add(project)
                yield reference, output


def _find_shape_mismatch(pairs: Iterable[tuple[Json, Json]]) -> dict[str, str] | None:
    """Return an example reference and output if none of `pairs` match in shape. Empty values are no example."""
    example = None
    for reference, output in pairs:
        if has_common_field(reference, output):
            return None
        if not example and not any(map(is_empty, align_shapes(reference, output))):
            example = {"reference": _format_excerpt(reference), "output": _format_excerpt(output)}
    return example


def _format_excerpt(value: Json) -> str:
    return Truncator(json.dumps(value, ensure_ascii=False)).chars(EXAMPLE_LENGTH)


def _describe_shape_mismatch(name: str, example: dict[str, str]) -> str:
    message = _(
        "No output of “%(name)s” has a field in common with its reference. A reference reads %(reference)s "
        "and its output %(output)s. Give them one shape, or leave the workflow out."
    )
    return message % (example | {"name": name})
