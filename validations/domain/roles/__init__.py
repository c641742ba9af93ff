"""The role of a step in its workflow."""

from enum import StrEnum


class Role(StrEnum):
    DRAFT = "draft"  # writes a first version of the content from the input and the context
    REWRITE = "rewrite"  # writes the next version of an earlier one
    CONTEXT = "context"  # provides source material for later steps
    AUXILIARY = "auxiliary"  # a plan, a critique or a route: neither content nor source


# The roles whose output is not a version of the content.
SIDE_ROLES = frozenset({Role.CONTEXT, Role.AUXILIARY})
