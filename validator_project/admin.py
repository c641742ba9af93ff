"""Users, their roles and their tokens in the admin."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_q import admin as queue_admin

from validations.admin.editable import EditableAdmin
from validations.forms.conflicts import ConflictCheckingForm
from validator_project.accounts import RevokeTokensMixin
from validator_project.models import Token
from validator_project.roles import ADMIN, ROLE_NAMES, VIEWER, get_permission_name, get_role_name

admin.site.unregister([User, Group])
# The task queue's tables are internal, and a schedule would let an admin run any function.
admin.site.unregister([queue_admin.Schedule, queue_admin.Success, queue_admin.Failure, queue_admin.OrmQ])

# django-axes shows these in the admin, and has no French for them. Marking them puts them in our catalogue.
AXES_LABELS = (_("Locked Out"), _("Attempt Remaining"), _("Clean up expired attempts"))

LAST_ADMIN_MESSAGE = _(
    "Nobody could manage the portal without this admin. Give the admin role to another user first."
)


@transaction.atomic
def would_remove_last_admin(removed_users: Iterable[User]) -> bool:
    """Return True if no admin would remain without `removed_users`.

    Locks the staff rows for the enclosing transaction, so that two admins cannot remove each other concurrently.
    """
    list(User.objects.filter(is_staff=True).order_by("pk").select_for_update(no_key=True))
    admins = User.objects.filter(Q(is_superuser=True) | Q(groups__name=ADMIN), is_active=True, is_staff=True)
    return admins.exists() and not admins.exclude(pk__in=[user.pk for user in removed_users]).exists()


class RoleUserChangeForm(ConflictCheckingForm, UserChangeForm[User]):
    def clean(self) -> dict[str, Any]:
        super().clean()
        cleaned_data = self.cleaned_data
        has_admin_role = any(group.name == ADMIN for group in cleaned_data.get("groups", ()))
        is_superuser = cleaned_data.get("is_superuser") and cleaned_data.get("is_staff")
        stays_admin = cleaned_data.get("is_active") and (has_admin_role or is_superuser)
        if not stays_admin and would_remove_last_admin([self.instance]):
            raise ValidationError(LAST_ADMIN_MESSAGE)
        return cleaned_data


class ResetPasswordForm(RevokeTokensMixin, AdminPasswordChangeForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("usable_password") == "false" and would_remove_last_admin([self.user]):
            raise ValidationError({"usable_password": LAST_ADMIN_MESSAGE})
        return super().clean()


class RoleFilter(admin.RelatedFieldListFilter):
    def field_choices(self, *args: Any, **kwargs: Any) -> list[Any]:
        return [(pk, get_role_name(str(name))) for pk, name in super().field_choices(*args, **kwargs)]


class TranslatedChoicesMixin:
    """Translates the choice labels of roles and permissions into the UI language."""

    def formfield_for_manytomany(self, db_field: Any, request: Any = None, **kwargs: Any) -> Any:
        field = super().formfield_for_manytomany(db_field, request, **kwargs)  # type: ignore[misc]
        field.label_from_instance = get_role_name if db_field.name == "groups" else get_permission_name
        return field


@admin.register(User)
class RoleUserAdmin(TranslatedChoicesMixin, EditableAdmin[User], UserAdmin[User]):
    form = RoleUserChangeForm
    change_password_form = ResetPasswordForm
    list_display = ["username", "email", "role", "is_active", "last_login"]
    list_filter = ["is_staff", "is_superuser", "is_active", ("groups", RoleFilter)]
    add_fieldsets = [(None, {"fields": ["username", "email", "password1", "password2", "groups"]})]
    fieldsets = [(None, {"fields": ["username", "password", "seen"]}), *(UserAdmin.fieldsets or ())[1:]]
    readonly_fields = ["last_login", "date_joined"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display(description=_("role"))
    def role(self, user: User) -> str:
        if user.is_superuser:
            return get_role_name(ADMIN)
        return ", ".join(map(get_role_name, user.groups.all())) or get_role_name(VIEWER)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Set `is_staff` on a user with the admin role, since the admin site requires it."""
        super().save_related(request, form, formsets, change)
        User.objects.filter(pk=form.instance.pk, groups__name=ADMIN).update(is_staff=True)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if would_remove_last_admin(objs):
            return [], {}, set(), [LAST_ADMIN_MESSAGE]
        return super().get_deleted_objects(objs, request)


class RoleForm(ConflictCheckingForm, forms.ModelForm[Group]):
    pass


@admin.register(Group)
class RoleAdmin(TranslatedChoicesMixin, EditableAdmin[Group], GroupAdmin):
    """The three built-in roles are read-only: clearing the admin role's permissions would demote every admin."""

    form = RoleForm
    list_display = ["role"]

    @admin.display(description=_("role"), ordering="name")
    def role(self, group: Group) -> str:
        return get_role_name(group)

    @admin.display(description=_("permissions"))
    def rights(self, group: Group) -> str:
        return ", ".join(map(get_permission_name, group.permissions.select_related("content_type")))

    def get_fields(self, request: HttpRequest, obj: Group | None = None) -> Any:
        return ["role", "rights"] if str(obj) in ROLE_NAMES else super().get_fields(request, obj)

    def has_change_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return str(obj) not in ROLE_NAMES and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return str(obj) not in ROLE_NAMES and super().has_delete_permission(request, obj)


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    list_display = ["name", "user", "created_at", "used_at"]
    readonly_fields = ["name", "user", "created_at", "used_at"]
    list_select_related = ["user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
