"""Holds that exempt a reviewed or signed-off validation from the purge."""

from django.utils.translation import gettext as _

from validations.domain.errors import InputError
from validations.models import Hold, Validation


def place_review_hold(validation_id: int) -> None:
    """Create the validation's review hold. Requires a transaction.

    The purge takes the same row lock, so it either sees the hold or has already finished.
    """
    if not Validation.objects.filter(pk=validation_id).select_for_update().values_list("pk"):
        raise InputError(_("This validation has just been deleted, so nothing was saved."))
    if not Hold.objects.filter(validation_id=validation_id, reason=Hold.Why.REVIEW).exists():
        Hold.objects.create(validation_id=validation_id, reason=Hold.Why.REVIEW)


def release_review_hold(validation: Validation) -> None:
    """Delete the hold unless a review or sign-off needs it. Call it in the transaction of `place_review_hold`."""
    if not validation.reviews.exists() and not validation.sign_offs.exists():
        validation.holds.filter(reason=Hold.Why.REVIEW).delete()
