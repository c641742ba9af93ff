"""Describes the database that a command uses."""

from django.db import connection


def describe_database() -> str:
    """Return the database's path, or its name and host. The password is never included."""
    name, host = connection.settings_dict["NAME"], connection.settings_dict["HOST"]
    if connection.vendor == "sqlite":
        return str(name)
    return f"{name}, on PostgreSQL at {host or 'localhost'}"
