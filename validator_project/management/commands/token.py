"""`validator token`: print a new API token."""

from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser

from validations.domain.errors import InputError
from validations.management import base
from validator_project.models import Token
from validator_project.server.bootstrap import prepare_site


class Command(base.Command):
    help = "Prints a new API token for a user. It is shown once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if password := prepare_site():
            self.print_note(f"Created the user admin, with the password {password} (shown once).")
        if not (user := User.objects.filter(username=username, is_active=True).first()):
            raise InputError(f"There is no active user named “{username}”. Add one in the admin.")
        self.stdout.write(Token.objects.issue_token(user, "command line"))
