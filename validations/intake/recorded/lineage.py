"""Builds the versions to store for a recorded run, each with its role and the version that it derives from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from validations.domain.content.tags import Json
from validations.domain.roles import Role
from validations.domain.roles.envelopes import unwrap_envelopes
from validations.domain.roles.inference import WorkflowEvidence, collect_evidence
from validations.domain.roles.links import Node, link_run
from validations.domain.roles.outputs import Output, is_translation
from validations.domain.roles.records import RunRecord, StepRecord
from validations.intake.languages import detect_language
from validations.intake.recorded.config import RecordedStep
from validations.intake.recorded.recorded_run import RecordedRun, parse_content

FINAL_LABEL = "v2.0"
ROLE_HINTS_BY_TYPE = {"rewrite": Role.REWRITE, "replace": Role.REWRITE}


@dataclass(frozen=True)
class WorkflowRoles:
    corrected: Mapping[str, Role]  # members' corrections, by step name; they override declared roles
    evidence: WorkflowEvidence


def infer_roles(runs: Iterable[RecordedRun], corrected: Mapping[str, Role]) -> WorkflowRoles:
    """Infer the roles of one workflow from all of its `runs` at once."""
    return WorkflowRoles(corrected, collect_evidence(_build_record(run, corrected) for run in runs))


def build_version_fields(run: RecordedRun, roles: WorkflowRoles) -> list[dict[str, Json]]:
    """Return the fields of each `Version` of `run`, in order. The last version is always content."""
    record = _build_record(run, roles.corrected)
    nodes = link_run(record, roles.evidence)
    unwrap_envelopes(nodes, lambda value: Output(parse_content(value, run.name), not isinstance(value, str)))
    first_position = 1 if record.input else 0
    steps = {
        step: run.steps_by_position.get(index) for index, step in enumerate(record.steps, first_position)
    }
    last_content = next((node for node in reversed(nodes) if node.is_content), None)
    if last_content is not nodes[-1] or _has_final_copy(run):
        nodes.append(Node(last_content.output if last_content else Output({}), parent=last_content))

    versions: list[dict[str, Json]] = []
    languages: dict[Node | None, str] = {None: run.brief["language"]}
    for position, (node, label) in enumerate(zip(nodes, _list_labels(run, nodes), strict=True)):
        step = (node.step and steps[node.step]) or RecordedStep()
        previous_node = node.parent or next(
            (other for other in reversed(nodes[:position]) if other.is_content), None
        )
        language = languages[node] = _resolve_language(node, step) or languages[previous_node]
        is_translated = previous_node is not None and node.is_content and language != languages[previous_node]
        versions.append(
            step.model_dump(exclude={"role_hint"})
            | {
                "position": position,
                "label": label,
                "content": node.output.content,
                "role": node.role or "",
                "derives_from": nodes.index(node.parent) if node.parent else None,
                "may": list(dict.fromkeys([*step.may, "translate"] if is_translated else step.may)),
                "language": "" if language == run.brief["language"] else language,
            }
        )
    return versions


def _build_record(run: RecordedRun, corrected: Mapping[str, Role]) -> RunRecord:
    outputs = [
        Output(content, position in run.json_positions, detect_language)
        for position, content in enumerate(run.versions.values())
    ]
    steps = []
    for position, label in enumerate(list(run.versions)[: -1 if _has_final_copy(run) else None]):
        if step := run.steps_by_position.get(position):
            step_input = run.inputs_by_position.get(position)
            steps.append(
                StepRecord(
                    name=step.name or label,
                    output=outputs[position],
                    input=step_input and Output(step_input.content, step_input.is_json, detect_language),
                    role=corrected.get(step.name) or step.role,
                    role_hint=step.role_hint
                    or (
                        Role.DRAFT if step.is_generation and step.type else ROLE_HINTS_BY_TYPE.get(step.type)
                    ),
                    may=step.may,
                    calls_model=bool(step.model or step.output_tokens or step.usd),
                    is_unreadable=bool(step.unreadable),
                )
            )
        elif position:  # a file among the versions that no listed step made
            steps.append(StepRecord(label, outputs[position], role=Role.REWRITE))
    source = None if 0 in run.steps_by_position else outputs[0]
    return RunRecord(source, steps, has_context=bool(run.config.context))


def _has_final_copy(run: RecordedRun) -> bool:
    """Return True if the last version of `run` is an unnamed final version that repeats the one before it."""
    *earlier_contents, last = run.versions.values()
    is_final = list(run.versions)[-1] == FINAL_LABEL and len(earlier_contents) not in run.steps_by_position
    return is_final and earlier_contents[-1:] == [last]


def _list_labels(run: RecordedRun, nodes: Sequence[Node]) -> list[str]:
    """Return the recorded labels, or new ones if a version was inserted."""
    if len(nodes) == len(run.versions):
        return list(run.versions)
    labels = [f"v1.{position}" for position in range(len(nodes))]
    return labels if nodes[-1].step else [*labels[:-1], FINAL_LABEL]


def _resolve_language(node: Node, step: RecordedStep) -> str | None:
    """Return the language of `node` if its step declares one or translates, and None if it inherits it."""
    if step.language or not node.is_content:
        return step.language
    is_translated_draft = (
        node.role == Role.DRAFT and node.parent and is_translation(node.parent.output, node.output)
    )
    return detect_language(node.output.texts) if "translate" in step.may or is_translated_draft else None
