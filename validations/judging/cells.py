"""Builds the cells (version, element, criterion, repeat) that a job must score."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from validations.domain.content.tags import (
    PAGE,
    Json,
    classify_tag,
    extract_texts,
    get_question_key,
    is_question,
)
from validations.domain.scoring.materials import NO_MATERIALS, Materials, format_page_text
from validations.domain.scoring.sampling import PRESETS, sample_elements
from validations.domain.scoring.subject import Judgement, Subject
from validations.judging.judges import get_judge
from validations.judging.judges.base import Judge, Question
from validations.judging.lineage import Lineage
from validations.judging.rubrics import Rubric
from validations.models import Sample, Validation, Version
from validations.models.run import PAGE_TAG


@dataclass(frozen=True)
class Cell:
    version: Version
    element: str
    subject: Subject
    rubric: Rubric
    repeat: int = 0

    @property
    def storage_key(self) -> tuple[int, str, str, int]:
        return self.version.pk, self.element, self.rubric.key, self.repeat

    def build_question(self, judge: Judge) -> Question[Judgement]:
        return judge.build_score_question(self.subject, self.rubric, self.repeat)


def build_version_cells(
    version: Version,
    elements: Iterable[str],
    rubrics: Sequence[Rubric],
    *,
    brief: Mapping[str, str],
    personality: Mapping[str, Any],
    materials: Materials = NO_MATERIALS,
    repeats: int = 1,
) -> Iterator[Cell]:
    """Yield a cell for each element, applicable rubric and repeat. Elements absent from `version` are skipped.

    The key `PAGE` in `elements` denotes the whole content.
    """
    texts = extract_texts(version.content)
    if any(rubric.reads == "page" for rubric in rubrics):
        texts[PAGE] = format_page_text(version.content)
    if version.language:
        brief = {**brief, "language": version.language}
        rubrics = [rubric.localize(version.language) for rubric in rubrics]
    for key in filter(texts.get, elements):
        base_subject = build_subject(key, texts, brief=brief, personality=personality)
        for rubric in rubrics:
            if rubric.applies_to(key):
                subject = materials.attach_to_subject(base_subject, rubric.against)
                yield from (Cell(version, key, subject, rubric, repeat) for repeat in range(repeats))


def build_samples(validation: Validation, content: Json) -> list[Sample]:
    """Return unsaved samples of `content`, only for the scopes (page, element) that the run's criteria use."""
    scopes = {Rubric.from_json(rubric).reads for rubric in validation.rubrics}
    selected_elements = [(PAGE, PAGE_TAG, "page")] if "page" in scopes else []
    if "element" in scopes:
        selected_elements += [
            (element.key, element.tag, element.kind)
            for element in sample_elements(content, PRESETS[validation.preset])
        ]
    return [
        Sample(validation=validation, position=position, element=key, tag=tag, kind=kind)
        for position, (key, tag, kind) in enumerate(selected_elements)
    ]


def select_scored_versions(lineage: Lineage) -> list[Version]:
    """Return the main-line versions that the preset scores and whose language the judge supports."""
    validation, main_line = lineage.validation, lineage.main_line
    judge, pending_version_count = (
        get_judge(validation.judge),
        validation.version_count - len(lineage.versions),
    )
    indexes = PRESETS[validation.preset].select_positions(len(main_line) + pending_version_count)
    return [
        version
        for index, version in enumerate(main_line)
        if index in indexes and not judge.get_language_error(validation.get_version_language(version))
    ]


def build_materials(validation: Validation, first_version: Version | None) -> Materials:
    """Return the run's materials. `first_version` is the source, unless it is a step's output or the only version."""
    is_source = (
        first_version and not (first_version.name or first_version.type) and validation.version_count > 1
    )
    return Materials(
        source=format_page_text(first_version.content) if first_version and is_source else "",
        context=validation.brief.get("context", ""),
        reference=format_page_text(validation.reference),
    )


def build_subject(
    key: str, texts: Mapping[str, str], *, brief: Mapping[str, str], personality: Mapping[str, Any]
) -> Subject:
    return Subject(
        text=texts.get(key, ""),
        kind=classify_tag(key),
        language=brief["language"],
        keyword=brief["keyword"],
        topic=brief["topic"],
        personality=format_personality(personality),
        is_question=is_question(key),
        question=texts.get(get_question_key(key) or "|", ""),
        is_page=key == PAGE,
    )


def format_personality(personality: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in personality.items() if value not in ("", None))
