"""The example campaign: invented invoices, on which the plain mean picks the wrong workflow."""

import random
from collections.abc import Collection
from contextlib import suppress

from evaluations.campaigns.gap_options import GapChoice
from evaluations.campaigns.gate import CoverageGapError, create_campaign
from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.campaigns.measures import REFERENCE
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.selection import build_selection
from validations.domain.content.tags import Json
from validations.models import Project

INVOICE_NUMBERS = range(1, 25)
EASY_INVOICES = range(1, 13)
TOWNS = ("Lyon", "Nantes", "Lille", "Brest", "Dijon")
# Each workflow's invoices, and how many fields it gets wrong on an easy one and on a hard one.
WORKFLOWS: dict[str, tuple[Collection[int], tuple[int, ...], tuple[int, ...]]] = {
    "example-quick-rules": (EASY_INVOICES, (1, 1, 2), ()),
    "example-two-pass": (INVOICE_NUMBERS, (0,), (3, 4, 4)),
    "example-single-prompt": ({*INVOICE_NUMBERS} - {7, 18, 23}, (1, 2), (4, 5)),
    "example-small-model": ({*INVOICE_NUMBERS} - {15, 20}, (2, 3), (5, 6)),
}
WRONG_VALUES = {
    "due": None,
    "tax": 0,
    "town": "Paris",
    "order": None,
    "total": 1,
    "issued": "2026-01-01",
    "currency": "USD",
}


def load_examples() -> None:
    references = {_build_slug(number): _build_invoice(number) for number in INVOICE_NUMBERS}
    if Project.objects.filter(slug__in=references).exists():
        return
    projects = import_references(references, "examples").projects
    files = [
        WorkflowOutputs(
            name,
            {
                _build_slug(n): _build_output(
                    name, n, easy_error_counts if n in EASY_INVOICES else hard_error_counts
                )
                for n in sorted(numbers)
            },
            name,
        )
        for name, (numbers, easy_error_counts, hard_error_counts) in WORKFLOWS.items()
    ]
    options = CampaignOptions(name="Example: reading invoices", criterion=REFERENCE.key)
    selection = build_selection(options, import_outputs(files).workflows, projects)
    with suppress(CoverageGapError):  # the operator does not allow gaps
        create_campaign(selection, GapChoice(accept_gaps=True), None)


def _build_slug(number: int) -> str:
    return f"example-invoice-{number:02}"


def _build_invoice(number: int) -> Json:
    net = 40 + 35 * number
    return {
        "number": f"F-{1000 + number}",
        "order": f"00{300 + 7 * number}",
        "issued": f"2026-03-{number:02}",
        "due": f"2026-04-{number:02}",
        "town": TOWNS[number % len(TOWNS)],
        "currency": "EUR",
        "tax": net // 5,
        "total": net + net // 5,
        "lines": [{"item": "Compost bin", "quantity": 1 + number % 4}],
    }


def _build_output(workflow: str, number: int, error_counts: tuple[int, ...]) -> Json:
    wrong_fields = random.Random(f"{workflow}{number}").sample(
        list(WRONG_VALUES), error_counts[number % len(error_counts)]
    )
    return _build_invoice(number) | {field: WRONG_VALUES[field] for field in wrong_fields}
