"""Infers each step's role for a whole workflow, by pooling the votes of its runs. Names only identify steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.roles.evidence import Vote, collect_votes
from validations.domain.roles.records import RunRecord, StepRecord, find_alternatives, find_sections

# A step that edits the content on this share of its runs is a rewrite, whatever it returns on the others.
MIN_CONTENT_SHARE = 0.2
MIN_EDIT_SHARE = 1 / 3
MIN_ALTERNATIVE_SHARE = 0.2


@dataclass
class StepEvidence:
    """The pooled votes of a workflow's runs for one step name."""

    votes: Counter[Vote] = field(default_factory=Counter)
    first_content_roles: Counter[Role] = field(
        default_factory=Counter
    )  # where it wrote a run's first content
    alternative_count: int = 0  # of the runs where it wrote another draft
    join_count: int = 0

    @property
    def side_role(self) -> Role | None:
        """None if the step writes content."""
        edit_count = self.votes[Vote(Role.REWRITE, is_observed=True)]
        if edit_count and edit_count >= MIN_CONTENT_SHARE * self.votes.total():
            return None
        # Votes that are only defaults count when no run shows that a later step bypassed this one.
        is_observed = any(vote.is_observed and vote.role in SIDE_ROLES for vote in self.votes)
        context_count, auxiliary_count = (self._count_votes(role) for role in (Role.CONTEXT, Role.AUXILIARY))
        default_count = self._count_votes(Role.REWRITE) + 1  # a tie between defaults goes to content
        content_count = max(edit_count, self.first_content_roles.total()) if is_observed else default_count
        if context_count + auxiliary_count < content_count:
            return None
        # A retrieval that finds nothing of use on some runs is still context.
        return Role.CONTEXT if 2 * context_count >= auxiliary_count else Role.AUXILIARY

    def _count_votes(self, role: Role) -> int:
        return self.votes[Vote(role, is_observed=True)] + self.votes[Vote(role, is_observed=False)]

    @property
    def first_content_role(self) -> Role | None:
        """Its role when no content precedes it, or None without evidence."""
        counts = self.first_content_roles
        if not counts:
            return None
        return Role.REWRITE if counts[Role.REWRITE] >= MIN_EDIT_SHARE * counts.total() else Role.DRAFT

    @property
    def writes_alternatives(self) -> bool:
        return (
            self.alternative_count > 0
            and self.alternative_count >= MIN_ALTERNATIVE_SHARE * self.votes.total()
        )

    @property
    def joins_sections(self) -> bool:
        return self.join_count > 0 and 2 * self.join_count >= self.votes.total()


type WorkflowEvidence = Mapping[str, StepEvidence]


def collect_evidence(runs: Iterable[RunRecord]) -> WorkflowEvidence:
    """Return the evidence by step name."""
    evidence: defaultdict[str, StepEvidence] = defaultdict(StepEvidence)
    for run in runs:
        votes = collect_votes(run)
        for step, vote in votes.items():
            evidence[step.name].votes[vote] += 1
        content_steps = [step for step, vote in votes.items() if vote.role not in SIDE_ROLES]
        if content_steps and (first_role := run.classify_first_content(content_steps[0])):
            evidence[content_steps[0].name].first_content_roles[first_role] += 1
            for step in find_alternatives(content_steps, run.input) if first_role == Role.DRAFT else ():
                evidence[step.name].alternative_count += 1
        for index, step in enumerate(content_steps):
            evidence[step.name].join_count += bool(find_sections(step.output, content_steps[:index]))
    return evidence


def get_side_role(step: StepRecord, evidence: WorkflowEvidence) -> Role | None:
    """Return the role of `step` if it is context or auxiliary, and None if it writes content."""
    step_evidence = evidence[step.name]
    role = step.role or (step_evidence.side_role if step_evidence.votes else step.role_hint)
    return role if role in SIDE_ROLES else None
