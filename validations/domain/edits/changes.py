"""The judge-independent data of a step: its edits, the findings of the free checks, and the edits to judge."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from validations.domain.checks import Findings
from validations.domain.content.tags import PAGE
from validations.domain.digest import compute_digest
from validations.domain.edits.pairing import Edit, Pairing
from validations.domain.stored_json import stored_keys

MAX_JUDGED_EDITS = 100  # in one step


@stored_keys("pairing findings to_read may by_rules is_draft is_translation")
@dataclass(frozen=True)
class StepChanges:
    pairing: Pairing
    findings: Findings
    to_read: list[int]  # the indexes of the edits to judge
    may: list[str]
    by_rules: bool = False  # every edit results from a replacement rule
    is_draft: bool = False  # only its errors count: it has no earlier version to be better or worse than
    is_translation: bool = False


def sample_edit_indexes(edits: Sequence[Edit]) -> list[int]:
    """Return the indexes of the `edits` to judge: all, or a stratified sample seeded by their texts."""
    if len(edits) <= MAX_JUDGED_EDITS:
        return list(range(len(edits)))
    generator = random.Random(compute_digest([(edit.before, edit.after) for edit in edits]))
    starts = [len(edits) * stratum // MAX_JUDGED_EDITS for stratum in range(MAX_JUDGED_EDITS + 1)]
    return [generator.randrange(starts[stratum], starts[stratum + 1]) for stratum in range(MAX_JUDGED_EDITS)]


def trace_keys(keys: Iterable[str], pairings: Sequence[Pairing]) -> list[dict[str, str]]:
    """For each version, map the last version's `keys` to the keys of the same elements, omitting absent ones.

    `pairings` lead from each version to the next.
    """
    keys_by_version = [{key: key for key in keys}]
    for pairing in reversed(pairings):
        previous_keys = _map_previous_keys(pairing)
        keys_by_version.append(
            {
                key: previous_keys[current_key]
                for key, current_key in keys_by_version[-1].items()
                if current_key in previous_keys
            }
        )
    return keys_by_version[::-1]


def _map_previous_keys(pairing: Pairing) -> dict[str, str]:
    """Map each key after to its key before. A merge maps to its first part, and a split's first part to the whole."""
    regrouped = {
        edit.after_keys[0]: edit.before_keys[0] for edit in pairing.edits if edit.before and edit.after
    }
    return regrouped | pairing.source | {PAGE: PAGE}
