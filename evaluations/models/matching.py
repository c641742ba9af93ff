"""The date and number conventions that a campaign on references inferred."""

from django.db import models

from evaluations.models.campaign import Campaign
from validations.models.fields import OrderedJSONField
lazy from validations.domain.matching import Conventions


class Matching(models.Model):
    """Conventions inferred before scoring, and stored so that the view by field agrees with the scores."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, related_name="+")
    references = OrderedJSONField(default=dict)  # their conventions
    # The others are by workflow id, as text.
    outputs = OrderedJSONField(default=dict)  # their conventions
    misfits = OrderedJSONField(default=dict)  # a reference and an output, if no output matches in shape
    reshaped = OrderedJSONField(default=dict)  # the number of outputs that were unwrapped
    doubts = OrderedJSONField(default=dict)  # then by option: a count, and the first such row

    def __str__(self) -> str:
        return str(self.campaign)

    def get_conventions(self, workflow: int) -> tuple[Conventions, Conventions]:
        return self.references, self.outputs[str(workflow)]
