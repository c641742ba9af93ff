"""Runs a validation's steps one at a time, and stores the version after each."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, wait

from django.utils import translation

from validations.domain.content.tags import Json, extract_texts
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.domain.roles import Role
from validations.domain.scoring.materials import format_page_text
from validations.intake.languages import detect_language
from validations.jobs.lease import JobStopped, Lease
from validations.llm.calls import Call, CallResult
from validations.llm.dispatch import LEASE_CHECK_INTERVAL_SECONDS, Dispatcher, is_job_aborted
from validations.llm.request import Request
from validations.models import Reason, Status, Validation, Version
from validations.steps.outbound import OutboundError
from validations.steps.step import Step
from validations.steps.workflow import FINAL_LABEL, format_version_label, get_first_position, parse_steps


class VersionProducer:
    """Implements StepRunner and ResultHandler, so that a version is stored in the same transaction as its cost."""

    purpose = "step"

    def __init__(self, lease: Lease[Validation], dispatcher: Dispatcher) -> None:
        self.lease, self.dispatcher = lease, dispatcher
        self.validation: Validation = lease.job
        self.steps = parse_steps(self.validation.steps)
        self.versions = list(self.validation.versions.all())
        self.read_reply: Callable[[str], Json]
        self.call: Call
        self.started, self.error = 0.0, ""

    @property
    def finished(self) -> bool:
        return len(self.versions) == self.validation.version_count

    @property
    def position(self) -> int:
        return len(self.versions)

    @property
    def language(self) -> str:
        return self.validation.get_version_language(self.last_content or Version())

    @property
    def last_content(self) -> Version | None:
        return next((version for version in reversed(self.versions) if version.is_content), None)

    @property
    def brief(self) -> dict[str, str]:
        brief = dict(self.validation.brief)
        for key, role in (("context", Role.CONTEXT), ("notes", Role.AUXILIARY)):
            if outputs := [
                format_page_text(version.content) for version in self.versions if version.role == role
            ]:
                brief[key] = "\n\n".join(filter(None, [brief.get(key), *outputs]))
        return brief

    @property
    def remaining(self) -> list[Step]:
        return self.steps[len(self.versions) - get_first_position(self.steps) :] if self.steps else []

    @property
    def has_final_tags(self) -> bool:
        return not any(step.can_change_tags for step in self.remaining)

    def produce_next_version(self) -> None:
        self.lease.check_active()
        parent, position = self.last_content, len(self.versions)
        content = parent.content if parent else None
        self.started = time.monotonic()
        if parent and not self.remaining:
            final = Version(validation=self.validation, position=position, label=FINAL_LABEL, content=content)
            final.language, final.derives_from = parent.language, parent.position
            with self.lease.write_transaction(phase="judging"):
                final.save()
        else:
            with translation.override(self.validation.reader_language):  # for the reason of a failure
                try:
                    self.remaining[0].run(content, self)
                except (OutboundError, InputError, ValueError) as error:
                    self.error = str(error)
        self.versions += self.validation.versions.filter(position=position)
        if len(self.versions) == position:
            self.lease.check_active()
            raise JobStopped(Status.FAILED, Reason.STEP_FAILED, f"{self._get_step_name()}: {self.error}")

    def run_cancellable[T](self, function: Callable[[], T]) -> T:
        future: Future[T] = Future()

        def run_in_thread() -> None:
            try:
                with translation.override(self.validation.reader_language):
                    future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(
            target=run_in_thread, daemon=True
        ).start()  # a pool's thread would delay a command's exit
        while not wait([future], LEASE_CHECK_INTERVAL_SECONDS).done:
            if is_job_aborted(self.lease):
                self.lease.check_active()
        return future.result()

    def request_version(self, request: Request, parse_reply: Callable[[str], Json]) -> None:
        self.read_reply = parse_reply
        self.call = Call(compute_digest(self.validation.uuid, self.position), request, self)
        self.dispatcher.enqueue_calls([self.call], first=True)
        self.dispatcher.run(until=self.call)

    def parse_reply(self, text: str) -> Json:
        return self.read_reply(text)

    def reuse_results(self, keys: Collection[str]) -> Collection[str]:
        return ()  # a rerun must generate new output

    def store_results(self, results: Sequence[CallResult]) -> None:
        [result] = results
        self.error = translation.gettext(result.error)
        if not result.error:
            tokens = {"input_tokens": result.usage.total_input, "output_tokens": result.usage.output}
            # Waiting for a rate limit or a budget depends on the other runs, so it is excluded from the duration.
            metrics = {"usd": result.usd, "duration": self.call.duration_seconds, **tokens}
            self.save_version(result.value, model=self.call.request.model, **metrics)

    def save_version(self, content: Json, **usage_fields: object) -> None:
        language = self._detect_output_language(content)
        role, parent_position = self._link_next_version()
        with self.lease.write_transaction(steps_done=len(self.steps) - len(self.remaining) + 1):
            self.validation.versions.create(
                position=self.position,
                label=format_version_label(self.position),
                content=content,
                name=self._get_step_name(),
                type=self.remaining[0].type,
                may=self.remaining[0].permissions,
                goal=self.remaining[0].get_goal(language),
                role=role,
                derives_from=parent_position,
                language="" if language == self.validation.brief["language"] else language,
                **{"duration": time.monotonic() - self.started} | usage_fields,
            )

    def _link_next_version(self) -> tuple[Role, int | None]:
        """Return the role of the running step, and the position of the version that its output derives from."""
        parent = self.last_content
        parent_position = parent.position if parent and (parent.is_step or parent.content) else None
        role = self.remaining[0].declared_role or (Role.DRAFT if parent_position is None else Role.REWRITE)
        if role == Role.DRAFT:  # its source is the project's content, never an earlier draft
            has_source = bool(self.versions and not self.versions[0].is_step and self.versions[0].content)
            return role, 0 if has_source else None
        return role, parent_position if role == Role.REWRITE else None

    def _detect_output_language(self, content: Json) -> str:
        step = self.remaining[0]
        if "translate" not in step.permissions:
            return self.language
        return step.language or detect_language(extract_texts(content).values()) or self.language

    def _get_step_name(self) -> str:
        return self.remaining[0].name or self.remaining[0].type
