"""Rubrics: a criterion's questions, score bands and inputs. The built-in ones are defined in `rubrics.toml`."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from validations.domain.content.tags import PAGE
from validations.domain.scoring.materials import CriterionScope, MaterialKind
from validations.domain.scoring.sampling import CRITERIA
from validations.domain.stored_json import dump_stored, stored_keys

BANDS = ("0", "1-3", "4-6", "7-9", "10")


@stored_keys("key name questions bands weight reads against built_in")
@dataclass(frozen=True)
class Rubric:
    key: str
    name: str
    questions: str
    bands: tuple[str, ...]  # one description for each of BANDS
    weight: float = 1.0
    reads: CriterionScope = "element"
    against: MaterialKind = ""
    built_in: bool = False  # not derivable from `key`: a custom "coherence" may predate the built-in one

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Rubric:
        return cls(
            *(data["key"], data["name"], data["questions"], tuple(data["bands"]), data["weight"]),
            reads=data.get("reads", "element"),
            against=data.get("against", ""),
            built_in=data.get("built_in", data["key"] in CRITERIA),
        )

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = dump_stored(self)
        return data

    @property
    def described_bands(self) -> list[tuple[str, str]]:
        return list(zip(BANDS, self.bands, strict=True))

    @property
    def scope_digest_parts(self) -> tuple[str, ...]:
        """`reads` and `against`, for digests. Empty for their defaults, so that digests stored by 0.1.0 match."""
        return () if (self.reads, self.against) == ("element", "") else (self.reads, self.against)

    def applies_to(self, sample_key: str) -> bool:
        return (sample_key == PAGE) == (self.reads == "page")

    def localize(self, language: str | None) -> Rubric:
        """Return a built-in rubric in the prompt language for `language`, and a custom rubric unchanged."""
        if not self.built_in:
            return self
        return replace(BUILT_IN_RUBRICS[select_prompt_language(language)][self.key], weight=self.weight)


def select_prompt_language(language: str | None) -> str:
    """Return the prompt language for a text in `language`: "fr" for French, else "en"."""
    return "fr" if (language or "").partition("-")[0] == "fr" else "en"


def list_built_in_rubrics(language: str | None) -> list[Rubric]:
    return list(BUILT_IN_RUBRICS[select_prompt_language(language)].values())


def _load_built_in_rubrics(language: str) -> dict[str, Rubric]:
    return {
        key: Rubric.from_json({"key": key, "weight": 1.0, "built_in": True} | table | table[language])
        for key, table in _RUBRIC_TABLES.items()
    }


_RUBRIC_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
BUILT_IN_RUBRICS = {language: _load_built_in_rubrics(language) for language in ("en", "fr")}
DEFAULT_ENGLISH_RUBRICS = tuple(BUILT_IN_RUBRICS["en"][key] for key in CRITERIA)
