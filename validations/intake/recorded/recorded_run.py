"""`RecordedRun`, a parsed and validated run, and the parsing of its versions' content."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.utils.text import slugify
from django.utils.translation import gettext as _

from validations.domain.content.tags import Json, extract_texts
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.domain.roles.outputs import Output
from validations.domain.text.words import count_words
from validations.intake.content import check_content
from validations.intake.files import build_input_error, check_json
from validations.intake.languages import DEFAULT_LANGUAGE, detect_language
from validations.intake.markup import parse_step_output
from validations.intake.page_metadata import add_changed_metadata
from validations.intake.recorded.config import Brief, RecordedStep

MAX_VERSIONS = 100
MAX_INFERRED_KEYWORD_WORDS = 8
MIN_TITLE_WORDS = 3
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class RecordedRun:
    name: str  # of its workflow
    versions: dict[str, Json]  # by label, in order
    steps_by_position: dict[int, RecordedStep]  # keyed by the position of the step's output
    config: Brief
    personality: dict[str, Json] = field(default_factory=dict)
    inputs_by_position: dict[int, Output] = field(default_factory=dict)  # recorded inputs of later steps
    json_positions: frozenset[int] = frozenset()  # of the versions that were recorded as JSON, not as text
    warnings: tuple[str, ...] = ()  # about data in the file that was skipped

    @cached_property
    def brief(self) -> dict[str, str]:
        """The run's brief. Fields missing from `config` are inferred from the first version."""
        first_texts = extract_texts(self._contents[0])
        first_paragraph = first_texts.get("MC0", "")
        is_keyword = (
            count_words(first_paragraph) <= MAX_INFERRED_KEYWORD_WORDS
            and len(first_paragraph) <= 200
            and "](" not in first_paragraph
        )
        brief = {
            "keyword": self.config.keyword or (first_paragraph if is_keyword else ""),
            "topic": self.config.topic or first_texts.get("T0", "")[:2000],
            "language": self.config.language or _detect_first_language(self._contents) or DEFAULT_LANGUAGE,
        }
        return brief | self.config.model_dump(include={"sector", "context"}, exclude_defaults=True)

    @property
    def project(self) -> str:
        """The project slug. Runs with no brief share a slug only if their first versions are identical."""
        if self.config.project:
            return self.config.project
        slug = slugify(self.brief["keyword"] or self.brief["topic"])[:80]
        is_vague = len(slug.split("-")) < MIN_TITLE_WORDS and not (self.brief["keyword"] or self.config.topic)
        if slug and not is_vague:
            return slug
        subject = self.config.keyword or self.config.topic or self._contents[0]
        return f"{slug or self.name[:80]}-{compute_digest(subject)[:8]}"

    @property
    def is_from_text(self) -> bool:
        """Whether the markup parser made all its page tags. Other JSON, such as an envelope, has none."""
        contents = self._contents
        return not any(Output(contents[position], is_json=True).is_page for position in self.json_positions)

    @property
    def _contents(self) -> list[Json]:
        return list(self.versions.values())


def _detect_first_language(contents: Iterable[Json]) -> str | None:
    """Return the first confidently detected language of `contents`. The source alone may be too short."""
    return next(
        filter(None, (detect_language(extract_texts(content).values()) for content in contents)), None
    )


def select_workflow_name(*names: str) -> str:
    return next(filter(None, map(str.strip, names)), "recorded")[:MAX_NAME_LENGTH]


def parse_version_contents(raw_versions: Sequence[tuple[str, Json]]) -> list[Json]:
    """Parse `raw_versions`, which are (location for error messages, value) pairs, into contents."""
    contents = [parse_content(value, location) for location, value in raw_versions]
    return add_changed_metadata([value for _location, value in raw_versions], contents)


def parse_content(raw_content: Json, location: str) -> Json:
    """Parse and validate `raw_content`, which is text, Markdown, HTML or JSON. Errors cite `location`."""
    check_json(raw_content, location)
    try:
        return check_content(parse_step_output(raw_content) if isinstance(raw_content, str) else raw_content)
    except (ValueError, InputError) as error:
        raise build_input_error(location, str(error)) from None


def is_recorded_as_json(provided: Json, content: Json) -> bool:
    """Return True if the keys of `content` come from `provided`, and were not made by the markup parser."""
    return not isinstance(provided, str) or (not Output(content, is_json=True).is_page and bool(content))


def check_version_count(count: int, location: str) -> None:
    if count > MAX_VERSIONS:
        message = _("there are more than %(limit)d versions. Keep fewer.")
        raise build_input_error(location, message % {"limit": MAX_VERSIONS})
