"""Credentials: API tokens, of which only a hash is stored, and sessions.

A database trigger deletes both when their user's `is_active` changes, by any means.
"""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 256 random bits need no slow hash


class TokenManager(models.Manager["Token"]):
    def issue_token(self, user: User, name: str) -> str:
        """Create a token for `user` and return its secret. Only the hash is stored."""
        secret = f"pv_{secrets.token_urlsafe(32)}"
        self.create(user=user, name=name, hash=_hash_secret(secret))
        return secret

    def authenticate_token(self, secret: str) -> User | None:
        token = self.select_related("user").filter(hash=_hash_secret(secret), user__is_active=True).first()
        if token and (not token.used_at or token.used_at < timezone.now() - timedelta(minutes=5)):
            self.filter(pk=token.pk).update(used_at=timezone.now())
        return token.user if token else None


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    hash = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    used_at = models.DateTimeField(_("last used"), null=True, editable=False)

    objects = TokenManager()

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name


class Session(AbstractBaseSession):
    """A session with its user's id, so that a database trigger can delete it: see the migration that creates it."""

    user_id = models.BigIntegerField(null=True, db_index=True)
