"""`validator changepassword`: Django's command, extended to revoke the user's API tokens."""

import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from validator_project.models import Token


class Command(changepassword.Command):
    help = "Sets a user's password, and revokes their API tokens."

    def handle(self, *args: Any, **options: Any) -> str:
        message = super().handle(*args, **options)
        revoked_count, _ = Token.objects.filter(
            user__username=options["username"] or getpass.getuser()
        ).delete()
        return f"{message}. API tokens revoked: {revoked_count}."
