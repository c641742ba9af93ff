"""The estimated call count and cost of a job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    cells: int = 0
    calls: int = 0
    reused: int = 0
    usd: float | None = 0.0  # None when a price is unknown
    reserve: float = 0.0  # the maximum cost of one call
    max_batch_cost: float = 0.0  # the maximum cost of all the judge's calls, which a batch must fit
    edits: int = 0  # each is judged in both orders
    low_usd: float = 0.0  # the range around `usd`, if that is known
    high_usd: float = 0.0

    def __add__(self, other: Estimate) -> Estimate:
        usd = None if self.usd is None or other.usd is None else self.usd + other.usd
        return Estimate(
            cells=self.cells + other.cells,
            edits=self.edits + other.edits,
            calls=self.calls + other.calls,
            reused=self.reused + other.reused,
            usd=usd,
            reserve=max(self.reserve, other.reserve),
            max_batch_cost=self.max_batch_cost + other.max_batch_cost,
            low_usd=self.low_usd + other.low_usd,
            high_usd=self.high_usd + other.high_usd,
        )

    def __mul__(self, factor: float) -> Estimate:
        return Estimate(
            cells=round(self.cells * factor),
            edits=round(self.edits * factor),
            calls=round(self.calls * factor),
            reused=round(self.reused * factor),
            usd=self.usd and self.usd * factor,
            reserve=self.reserve,
            max_batch_cost=self.max_batch_cost * factor,
            low_usd=self.low_usd * factor,
            high_usd=self.high_usd * factor,
        )
