"""The admin of campaigns and reviews."""

from evaluations.admin import campaigns, reviews

__all__ = ["campaigns", "reviews"]
