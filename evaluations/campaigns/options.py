"""The options of a campaign, other than its workflows and projects."""

from typing import Annotated, Literal

from pydantic import Field

from validations.domain.matching import MatchOptions
from validations.intake.specs import Label, Spec

MAX_WEIGHT = 100

Margin = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class CampaignOptions(Spec):
    name: Label = ""
    # The key of a built-in measure, or the name of imported scores; blank if only one can be meant.
    criterion: Label = ""
    match: MatchOptions | None = None
    judge: Annotated[Label, Field(max_length=100)] = ""
    preset: Literal["standard", "economy", "full"] = "standard"
    weights: dict[str, Annotated[float, Field(ge=0, le=MAX_WEIGHT)]] = {}  # 0 leaves a criterion out
    personality: Label = ""  # of the runs that it reads, and of those that it launches
    fresh: bool = False  # ignore the existing runs of runnable workflows
    batch: bool = False
    budget: float | None = Field(None, ge=0)
    margin: Margin | None = None  # the gap in score that does not matter, for naming the cheapest
    by: Label = ""  # the label to break the ranking down by
