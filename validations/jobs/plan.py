"""The interface through which pages, API routes and commands launch any kind of job."""

from abc import ABC, abstractmethod
from functools import cached_property
from uuid import UUID

from django.contrib.auth.models import User

from validations.domain.estimate import Estimate
from validations.models import Job


class LaunchPlan[JobType: Job](ABC):
    """A validated request for a job. Nothing is stored or spent before `create_job`."""

    @abstractmethod
    def estimate_cost(self) -> Estimate:
        """Return the expected calls and cost. `estimate` caches the result."""

    @abstractmethod
    def get_warnings(self) -> list[str]:
        """Return the translated warnings to show before the launch."""

    @abstractmethod
    def create_job(
        self, owner: User | None, idempotency_key: UUID | None = None, *, foreground: bool = False
    ) -> JobType:
        """Store and queue the job atomically, or return the job whose UUID is already `idempotency_key`.

        With `foreground`, the job is reserved for the calling process and no worker is woken.
        """

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimate_cost()
