"""Three-way merge of two concurrent edits of a workflow's steps."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import Indel

from validations.domain.content.tags import Json

StepValues = dict[str, Json]  # `type`, and each field that differs from its default
Key = tuple[str, int]  # the list where a step first appears, and its index there

MIN_SIMILARITY = 0.6


def align_steps(old: Sequence[StepValues], new: Sequence[StepValues]) -> dict[int, int]:
    """Map the index of each step of `old` to that of the same step in `new`, omitting removed steps.

    Steps have no identifier. Those of one type match by equality, then name, then text, then position.
    """
    matches: dict[int, int] = {}

    def match_by(compute_score: Callable[[int, int], float]) -> None:
        candidates = sorted(
            (-compute_score(i, j), abs(i - j), i, j)
            for i in range(len(old))
            if i not in matches
            for j in {*range(len(new))} - {*matches.values()}
            if old[i]["type"] == new[j]["type"]
        )
        for negated_score, _distance, i, j in candidates:
            if -negated_score >= MIN_SIMILARITY and i not in matches and j not in matches.values():
                matches[i] = j

    def is_in_same_gap(i: int, j: int) -> bool:
        """True if both follow the same matched step, and are not named differently."""
        old_anchor = max((index for index in matches if index < i), default=-1)
        new_anchor = max((index for index in matches.values() if index < j), default=-1)
        return matches.get(old_anchor, -1) == new_anchor and not ("name" in old[i] and "name" in new[j])

    match_by(lambda i, j: old[i] == new[j])
    match_by(lambda i, j: "name" in old[i] and old[i]["name"] == new[j].get("name"))
    match_by(lambda i, j: Indel.normalized_similarity(_split_words(old[i]), _split_words(new[j])))
    match_by(is_in_same_gap)
    return matches


def merge_steps(
    base: Sequence[StepValues], ours: Sequence[StepValues], theirs: Sequence[StepValues]
) -> list[StepValues]:
    """Apply to `ours` what `theirs` changed in `base`. Where both changed a field or the order, `ours` wins.

    A step that one side removed and the other edited also follows `ours`.
    """
    our_steps, their_steps = _key_steps(base, ours, "ours"), _key_steps(base, theirs, "theirs")
    merged = dict(our_steps)
    for index, original in enumerate(base):
        if (key := ("base", index)) not in our_steps:
            continue
        if key in their_steps:
            merged[key] = _merge_fields(original, our_steps[key], their_steps[key])
        elif our_steps[key] == original:
            del merged[key]
    our_additions = [step for key, step in our_steps.items() if key[0] == "ours"]
    merged |= {
        key: step for key, step in their_steps.items() if key[0] == "theirs" and step not in our_additions
    }
    our_order, their_order = ([key for key in steps if key in merged] for steps in (our_steps, their_steps))
    shared = [key for key in our_order if key in their_steps]
    order = (
        _interleave(their_order, our_order)
        if shared == sorted(shared)
        else _interleave(our_order, their_order)
    )
    return [merged[key] for key in order]


def _split_words(step: StepValues) -> list[str]:
    return " ".join(str(step[name]) for name in sorted(step.keys() - {"type", "name"})).split()


def _key_steps(base: Sequence[StepValues], steps: Sequence[StepValues], side: str) -> dict[Key, StepValues]:
    keys = {index: ("base", base_index) for base_index, index in align_steps(base, steps).items()}
    return {keys.get(index, (side, index)): step for index, step in enumerate(steps)}


def _merge_fields(base: StepValues, ours: StepValues, theirs: StepValues) -> StepValues:
    sources = {name: theirs if ours.get(name) == base.get(name) else ours for name in ours | theirs}
    return {name: source[name] for name, source in sources.items() if name in source}


def _interleave(primary: list[Key], secondary: list[Key]) -> list[Key]:
    """Insert into `primary` each key that only `secondary` has, before its successor there, or else last."""
    order, index = list(primary), len(primary)
    for key in reversed(secondary):
        if key in order:
            index = order.index(key)
        else:
            order.insert(index, key)
    return order
