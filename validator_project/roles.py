"""Viewer, member and admin, as Django groups. A user in no group is a viewer."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.utils.translation import pgettext, pgettext_lazy

VIEWER, MEMBER, ADMIN = "viewer", "member", "admin"
ROLE_NAMES = {
    VIEWER: pgettext_lazy("role", "viewer"),
    MEMBER: pgettext_lazy("role", "member"),
    ADMIN: pgettext_lazy("role", "admin"),
}


def get_role_name(group: Group | str) -> str:
    """Return the name of `group` in the UI language. A custom group's name is returned untranslated."""
    return str(ROLE_NAMES.get(str(group), group))


def get_permission_name(permission: Permission) -> str:
    """Return the name of `permission` in the UI language. Django stores these names in English."""
    actions = {
        "add": pgettext("permission", "add"),
        "change": pgettext("permission", "change"),
        "delete": pgettext("permission", "delete"),
        "view": pgettext("permission", "view"),
    }
    action = actions.get(permission.codename.partition("_")[0], permission.name)
    return f"{permission.content_type} | {action}"


def create_roles(using: str = "default", **_: Any) -> None:
    for app in apps.get_app_configs():  # Django creates permissions per app, some after this handler
        create_permissions(app, verbosity=0, using=using)
    permissions = Permission.objects.using(using)
    permissions_by_role = {
        VIEWER: permissions.none(),
        MEMBER: permissions.filter(content_type__app_label="validations", codename="add_validation"),
        ADMIN: permissions.all(),
    }
    for name, role_permissions in permissions_by_role.items():
        Group.objects.using(using).get_or_create(name=name)[0].permissions.add(*role_permissions)
