"""The `http` step: the team's service produces the next version."""

import json
from typing import Any, Literal

from django import forms
from django.conf import settings
from django.core.validators import RegexValidator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field, ValidationError

from validations.domain.content.tags import Json, extract_elements
from validations.domain.roles import SIDE_ROLES, Role
from validations.intake.content import check_content
from validations.intake.files import build_input_error, read_json
from validations.intake.recorded.config import RecordedUsage, RoleName
from validations.intake.specs import Label
from validations.models import Project, Validation
from validations.models.run import ROLE_NAMES
from validations.rendering.inputs import TextField
from validations.steps.outbound import OutboundError, is_allowed_url, post_json
from validations.steps.step import DEFAULT_OUTLINE, StepForecast, StepRunner, build_placeholder_content
from validations.steps.writing import WritingStep


class ServiceUsage(RecordedUsage):
    model: Label = ""


class HttpStep(WritingStep):
    """`prompt` and `model` are posted verbatim when set. Only the service interprets them."""

    title = gettext_lazy("Call your service")

    type: Literal["http"]
    url: str = Field(min_length=1, max_length=2000)
    role: RoleName | None = None

    @property
    def declared_role(self) -> Role | None:
        return self.role

    @property
    def details(self) -> list[Any]:
        return [ROLE_NAMES.get(self.role or ""), *super().details]

    @property
    def is_url_allowed(self) -> bool:
        return is_allowed_url(self.url, settings.HTTP_STEP_PREFIXES)

    def get_initial_content(self, project: Project) -> Json:
        return project.content  # the service may write from the brief alone

    def check_runnable(self, content: Json, *, project: str, location: str) -> None:
        if not self.is_url_allowed:
            message = _("this address is not allowed. Ask the operator to add it to VALIDATOR_HTTP_PREFIXES.")
            raise build_input_error(f"{location}.url", message)

    def forecast_output(self, content: Json, validation: Validation, position: int) -> StepForecast:
        if self.role in SIDE_ROLES:
            return StepForecast(content or {})
        content = content or dict.fromkeys(DEFAULT_OUTLINE, "")
        return StepForecast(
            build_placeholder_content(content, extract_elements(content), f"{validation.uuid}{position}")
        )

    def run(self, content: Json, runner: StepRunner) -> None:
        if not self.is_url_allowed:
            raise OutboundError(_("Its address is not in VALIDATOR_HTTP_PREFIXES."))
        validation = runner.validation
        body = {
            "project": {"slug": validation.project.slug, **runner.brief},
            "personality": validation.personality,
            "content": content,
            **self.model_dump(include={"prompt", "model"}, exclude_defaults=True),
        }
        headers = {"Idempotency-Key": f"{validation.uuid}-{runner.position}"}
        if settings.HTTP_STEP_SECRET:
            headers["Authorization"] = settings.HTTP_STEP_SECRET
        payload, timeout_seconds = json.dumps(body).encode(), settings.HTTP_STEP_SECONDS
        reply = runner.run_cancellable(
            lambda: post_json(self.url, payload, headers, timeout_seconds=timeout_seconds)
        )
        reply_json = read_json(reply, "reply")
        usage = {"usd": None, "model": self.model}
        if isinstance(reply_json, dict) and isinstance(reply_json.get("content"), dict | list):
            runner.save_version(check_content(reply_json["content"]), **usage | _read_usage(reply_json))
        else:
            runner.save_version(check_content(reply_json), **usage)

    @property
    def warning(self) -> str:
        if self.is_url_allowed:
            return ""
        return _("This step cannot run until the operator adds its address to VALIDATOR_HTTP_PREFIXES.")

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        url = forms.CharField(
            label=_("Address"),
            max_length=2000,
            validators=[
                RegexValidator(r"(?i)^https?://\S+$", _("Give a whole address, starting with https://."))
            ],
            help_text=_("The project and its content are posted there. The operator must allow the address."),
        )
        prompt = TextField(
            label=_("Prompt"),
            required=False,
            help_text=_("Optional. It is posted as written, so that variants can try other prompts."),
        )
        model = forms.CharField(
            label=_("Model"),
            required=False,
            max_length=100,
            help_text=_("Optional. Any name that your service knows. It needs no key here."),
        )
        role = forms.TypedChoiceField(
            label=_("Role"),
            required=False,
            empty_value=None,
            choices=[("", _("Writes the next version")), *ROLE_NAMES.items()],
            help_text=_("The output of a context or auxiliary step goes to later steps, beside the content."),
        )
        return {"url": url, "role": role, "prompt": prompt, "model": model}


def _read_usage(reply_json: dict[str, Json]) -> dict[str, Any]:
    """Return the model, tokens, cost and duration that `answer` reports, or nothing if they are invalid."""
    try:
        return ServiceUsage.model_validate(reply_json).model_dump(exclude_defaults=True)
    except ValidationError:
        return {}
