"""The range of a campaign's scores, which bounds what an unobserved failure can cost."""

from collections.abc import Collection
from typing import NamedTuple, Self

CONVENTIONAL_MAXIMA = (1, 10, 100)


class Scale(NamedTuple):
    minimum: float
    maximum: float

    @classmethod
    def infer(cls, scores: Collection[float]) -> Self:
        """Return the range from 0 to 1, 10 or 100 that contains `scores`, extended to any score outside it."""
        lowest, highest = min(scores, default=0), max(scores, default=0)
        if highest <= 0 and lowest < 0:  # negated losses, such as log-likelihoods
            return cls(-cls.infer([-lowest]).maximum, 0)
        return cls(
            min(0, lowest), next((limit for limit in CONVENTIONAL_MAXIMA if highest <= limit), highest)
        )

    @property
    def width(self) -> float:
        return self.maximum - self.minimum
