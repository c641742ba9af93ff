"""Gives each step of a run its role and the version that it derives from, under its workflow's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from validations.domain.content.tags import Json, is_paragraph, iter_leaves
from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.roles.inference import WorkflowEvidence, get_side_role
from validations.domain.roles.outputs import (
    Output,
    compute_containment,
    compute_similarity,
    is_edit,
    is_translation,
    is_version,
)
from validations.domain.roles.records import RunRecord, StepRecord, find_sections

MIN_RESTORED_TERMS = 3
MIN_KEPT_CONTAINMENT = 0.3


@dataclass(eq=False)
class Node:
    """A version to store. One without a `step` has no role."""

    output: Output
    step: StepRecord | None = None
    role: Role | None = None
    parent: Node | None = None

    @property
    def is_content(self) -> bool:
        return self.role not in SIDE_ROLES and not (self.step and self.step.is_unreadable)


def link_run(run: RunRecord, evidence: WorkflowEvidence) -> list[Node]:
    """Return the versions of `run` in order: its input, its steps, and those that no step made."""
    source = Node(run.input) if run.input else None
    linker = _Linker(run, evidence, source, [source] if source else [])
    for step in run.steps:
        linker.add_step(step)
    return linker.nodes


@dataclass
class _Linker:
    run: RunRecord
    evidence: WorkflowEvidence
    source: Node | None
    nodes: list[Node]
    written: list[Node] = field(default_factory=list)  # the content steps so far, unreadable ones included

    def add_step(self, step: StepRecord) -> None:
        if side_role := get_side_role(step, self.evidence):
            self.nodes.append(Node(step.output, step, side_role))
            return
        role = step.role or self._choose_content_role(step)
        parent = self._link_draft(step) if role == Role.DRAFT else self._link_rewrite(step)
        self.nodes.append(Node(step.output, step, role, parent))
        self.written.append(self.nodes[-1])

    def _choose_content_role(self, step: StepRecord) -> Role:
        step_evidence = self.evidence[step.name]
        if not self.written:
            if not self.source or not self.source.output.words:
                return Role.REWRITE if self._edits_step_input(step) else Role.DRAFT
            role = step_evidence.first_content_role or self.run.classify_first_content(step)
            if role != Role.REWRITE and self._edits_step_input(step):
                return Role.REWRITE
            return role or (Role.DRAFT if self.run.has_request else Role.REWRITE)
        if step_evidence.writes_alternatives or self._is_section(step):
            return Role.DRAFT
        # A drafting step that runs again at once, without reading its last output, is a retry or another sample.
        last = self.nodes[-1]
        if last.role == Role.DRAFT and last.step and last.step.name == step.name:
            reads_last = step.input.contains(last.output) if step.input else is_edit(last.output, step.output)
            return Role.REWRITE if reads_last else Role.DRAFT
        return Role.REWRITE

    def _is_section(self, step: StepRecord) -> bool:
        """Return True if `step` writes new text that a later step joins to the content before it."""
        later = self.run.steps[self.run.steps.index(step) + 1 :]
        if not any(self.evidence[other.name].joins_sections for other in later):
            return False
        if step.input:
            return not any(
                is_version(node.output, step.output) and step.input.contains(node.output)
                for node in self.written
            )
        return not any(
            is_edit(node.output, step.output) and node.step and node.step.name != step.name
            for node in self.written
        )

    def _edits_step_input(self, step: StepRecord) -> bool:
        if not step.input or "translate" in step.may or not is_edit(step.input, step.output):
            return False
        return not any(step.input.contains(node.output) for node in self.nodes if not node.output.is_label)

    def _link_draft(self, step: StepRecord) -> Node | None:
        """Return the source of `step`: the run's input, or the step's if that is other material, such as a chunk."""
        source = self.source if self.source and self.source.output.words else None
        if not step.input or any(step.input.contains(node.output) for node in self.nodes):
            return source
        input_share = compute_containment(step.output.terms, step.input.terms)
        source_share = compute_containment(step.output.terms, source.output.terms) if source else 0
        if input_share > source_share or is_translation(step.input, step.output):
            return self._add_node(step.input, parent=None)
        return source

    def _link_rewrite(self, step: StepRecord) -> Node | None:
        if self.written and not self.written[-1].is_content:
            return None
        if joined := self._join_sections(step):
            return joined
        candidates = self._list_candidates()
        if step.input and (quoted_node := _find_quoted(step.input, candidates, step.output)):
            return quoted_node
        parent = _choose_parent(step.output, candidates) if candidates else None
        if not self.written and self._edits_step_input(step) and step.input:
            is_unrelated = not parent or not is_version(parent.output, step.input)
            parent = None if is_unrelated else parent
        if step.input and (changed := _extract_changed_input(step.input, parent, step.output)):
            return self._add_node(changed, parent)
        return parent

    def _list_candidates(self) -> list[Node]:
        """Return the possible parents. The input is one only if nothing has been drafted from it."""
        has_draft = any(node.role == Role.DRAFT for node in self.written)
        return [node for node in self.nodes if node.is_content and not (has_draft and node is self.source)]

    def _join_sections(self, step: StepRecord) -> Node | None:
        if not self.evidence[step.name].joins_sections:
            return None
        parents = {node.parent for node in self.nodes}
        heads = [node for node in self.written if node.is_content and node not in parents]
        if len(heads) < 2:
            return None
        # A head that `step` left out is a lost section, unless it is an alternative to one that was kept.
        kept = find_sections(step.output, [node.step for node in heads if node.step])
        sections = [
            node.output
            for node in heads
            if node.step in kept or not any(is_edit(other.output, node.output) for other in kept)
        ]
        return self._add_node(_concatenate(sections), parent=None)

    def _add_node(self, output: Output, parent: Node | None) -> Node:
        self.nodes.append(Node(output, parent=parent))
        return self.nodes[-1]


def _find_quoted(step_input: Output, candidates: Sequence[Node], output: Output) -> Node | None:
    """Return the candidate that `step_input` equals, or is a prompt wrapped around."""
    quoted = [node for node in candidates if any(map(step_input.contains, node.output.bodies[:2]))]
    if equal := [node for node in quoted if node.output.words == step_input.words]:
        return equal[-1]
    if not quoted:
        return None
    node = _choose_parent(output, quoted)
    # Text around a quotation is a prompt, unless the step keeps it: then it was added to the content.
    extra = step_input.bigrams.difference(*(other.output.bigrams for other in quoted))
    is_grown = is_edit(step_input, output) and compute_containment(extra, output.bigrams) > 0.9
    return None if is_grown else node


def _choose_parent(output: Output, candidates: Sequence[Node]) -> Node:
    """Return the last of `candidates`, unless `output` derives from an earlier one."""
    last = candidates[-1]
    last_similarity = compute_similarity(last.output, output)
    if len(candidates) == 1 or last_similarity == 1:
        return last
    closest = max(reversed(candidates), key=lambda node: compute_similarity(node.output, output))
    similarity = compute_similarity(closest.output, output)
    if closest.role == last.role == Role.DRAFT:
        return closest
    # Restoring an earlier version undoes the last step, so it is compared with that step's output.
    # Tagged pages are recorded as successive versions, whatever they restore.
    if similarity == 1 or (output.is_page and output.fields & last.output.fields):
        return last
    if (
        last_similarity < similarity
        and is_version(closest.output, output)
        and not is_version(last.output, output)
    ):
        return closest
    # A step that has the terms which the last one removed, and not its additions, did not read its output.
    base = last.parent if closest is last and last.parent and last.parent in candidates else closest
    removed_terms, added_bigrams = (
        base.output.terms - last.output.terms,
        last.output.bigrams - base.output.bigrams,
    )
    restored_count = len(removed_terms & output.terms)
    has_removed = restored_count >= max(MIN_RESTORED_TERMS, MIN_KEPT_CONTAINMENT * len(removed_terms))
    is_branch = has_removed and compute_containment(added_bigrams, output.bigrams) < MIN_KEPT_CONTAINMENT
    return base if is_branch else last


def _extract_changed_input(step_input: Output, parent: Node | None, output: Output) -> Output | None:
    """Return the content in `step_input`, without the prompt around it, if it is not the content of `parent`."""
    known = [output, parent.output] if parent else [output]
    content = _strip_prompt(step_input, known)
    if not content.words or not any(is_version(other, content) for other in known):
        return None
    # A logger may have truncated the input, even in mid-word.
    if parent and parent.output.contains(Output(" ".join(content.words[:-1]))):
        is_same = parent.output.contains(content) or len(content.words) < len(parent.output.words)
        if is_same and compute_similarity(parent.output, output) >= compute_similarity(content, output):
            return None
    return content


def _strip_prompt(step_input: Output, known: Sequence[Output]) -> Output:
    """Drop the elements of `step_input`, and a lead-in before a colon, that none of `known` has."""
    if step_input.is_json:
        return step_input
    bigrams = frozenset[tuple[str, str]]().union(*(output.bigrams for output in known))
    words = {word for output in known for word in output.words}

    def is_known(text: str) -> bool:
        part = Output(text)
        share = compute_containment(part.bigrams, bigrams) if part.bigrams else words.issuperset(part.words)
        return share >= MIN_KEPT_CONTAINMENT

    kept = {tag: text for tag, text in step_input.content.items() if is_known(text)}
    for tag, text in list(kept.items())[:1]:
        lead_in, colon, rest = text.partition(":")
        if colon and rest[:1].isspace() and not is_known(lead_in):
            kept[tag] = rest.strip()
    opening_tags = (tag for tag in step_input.content if tag.startswith("|MC"))
    return Output({next(opening_tags) if tag.startswith("|MC") else tag: text for tag, text in kept.items()})


def _concatenate(sections: Sequence[Output]) -> Output:
    """Return one content with the texts of `sections` in order. Repeated tags are renumbered."""
    content: dict[str, Json] = {}
    for section in sections:
        for tag, value in iter_leaves(section.content):
            prefix, number = ("MC" if is_paragraph(tag) or not tag.startswith("|T") else "T"), len(content)
            unique_tag = tag
            while unique_tag in content:
                unique_tag, number = f"|{prefix}+{number}|", number + 1
            content[unique_tag] = value
    return Output(content)
