"""The derivation graph of a run's versions: each version's predecessor, source and context."""

from collections.abc import Mapping, Sequence

from validations.domain.content.tags import Json, is_page_tag, iter_leaves
from validations.domain.edits.changes import trace_keys
from validations.domain.edits.pairing import Pairing, pair_versions
from validations.domain.roles import Role
from validations.domain.roles.outputs import MIN_PROSE_WORDS
from validations.domain.scoring.materials import format_leaf, format_page_text
from validations.domain.text.words import count_words
from validations.models import Validation, Version


class Lineage:
    def __init__(
        self,
        validation: Validation,
        versions: Sequence[Version],
        pairings: Mapping[int, Pairing] | None = None,
    ) -> None:
        """`versions` is all of the run's versions, or a prefix. `pairings` holds precomputed pairings by position."""
        self.validation, self.versions, self.pairings = validation, versions, dict(pairings or {})

    def get_parent(self, version: Version) -> Version | None:
        return None if version.derives_from is None else self.versions[version.derives_from]

    def is_translation(self, version: Version) -> bool:
        parent = self.get_parent(version)
        if parent is None or not version.is_step:
            return False
        get_language = self.validation.get_version_language
        return get_language(parent) != get_language(version) or (
            version.role == Role.DRAFT and "translate" in version.may
        )

    def get_predecessor(self, version: Version) -> Version | None:
        """Return the version whose texts are paired with those of `version`.

        A draft has none, unless it is a translation, whose paragraphs correspond to its original's.
        """
        if not version.is_content or (version.role == Role.DRAFT and not self.is_translation(version)):
            return None
        return self.get_parent(version)

    def get_ancestors(self, version: Version) -> list[Version]:
        """Return the predecessors of `version`, oldest first."""
        ancestors = []
        while predecessor := self.get_predecessor(version):
            ancestors.append(version := predecessor)
        return ancestors[::-1]

    @property
    def main_line(self) -> list[Version]:
        """The last version and its ancestors, oldest first. Side steps and discarded drafts are not on it."""
        return [*self.get_ancestors(self.versions[-1]), self.versions[-1]] if self.versions else []

    def is_paired(self, version: Version) -> bool:
        """Return True if `version` has edits: against its predecessor, or as a draft against no content."""
        return version.is_content and (version.role == Role.DRAFT or version.derives_from is not None)

    def get_pairing(self, version: Version) -> Pairing:
        if version.position not in self.pairings:
            predecessor = self.get_predecessor(version)
            self.pairings[version.position] = pair_versions(
                predecessor.content if predecessor else {}, version.content
            )
        return self.pairings[version.position]

    def trace_samples(self, keys: Sequence[str]) -> dict[int, dict[str, str]]:
        """Return, for each main-line position, a map from the last version's `keys` to their keys in that version."""
        main_line = self.main_line
        traced_keys = trace_keys(keys, [self.get_pairing(version) for version in main_line[1:]])
        return {
            version.position: version_keys
            for version, version_keys in zip(main_line, traced_keys, strict=False)
        }

    def get_original(self, version: Version) -> Version | None:
        """Return the version that an ancestor of `version` translated, or None.

        A translation itself gets None, since its original is already its predecessor.
        """
        if self.is_translation(version):
            return None
        translations = filter(self.is_translation, reversed(self.get_ancestors(version)))
        return next(map(self.get_parent, translations), None)

    def get_source(self, version: Version) -> Json:
        """Return the content that `version` must be faithful to, or None. It is never an earlier draft."""
        root_version = [*self.get_ancestors(version), version][0]
        source = self.get_original(version) or (
            self.get_parent(root_version) if root_version.role == Role.DRAFT else None
        )
        if source:
            return source.content
        reference = self.validation.reference  # a structured reference is matched field by field instead
        return (
            reference
            if reference and all(is_page_tag(tag) for tag, _value in iter_leaves(reference))
            else None
        )

    def get_context(self, version: Version) -> str:
        """Return the brief's context, and the output of each context step that ran before `version`."""
        outputs = [
            self._remove_quoted_drafts(earlier_version)
            for earlier_version in self.versions[: version.position]
            if earlier_version.role == Role.CONTEXT
        ]
        return "\n\n".join(dict.fromkeys(filter(None, [self.validation.brief.get("context", ""), *outputs])))

    def _remove_quoted_drafts(self, context: Version) -> str:
        """Return the text of `context` without paragraphs that quote a draft, since a draft is not a source."""
        draft_texts = {
            text
            for earlier in self.versions[: context.position]
            if earlier.role in (Role.DRAFT, Role.REWRITE)
            for _tag, value in iter_leaves(earlier.content)
            if count_words(text := format_leaf(value)) >= MIN_PROSE_WORDS
        }
        paragraphs = format_page_text(context.content).split("\n\n")
        return "\n\n".join(
            paragraph for paragraph in paragraphs if not any(text in paragraph for text in draft_texts)
        )

    def is_compared(self, version: Version) -> bool:
        """Return True if a step made `version`, and there is a predecessor or a source to check it against."""
        if not (version.is_step and self.is_paired(version)):
            return False
        return bool(self.get_predecessor(version) or self.get_source(version) or self.get_context(version))
