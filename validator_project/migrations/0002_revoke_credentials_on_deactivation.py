"""Delete a user's sessions and tokens whenever `is_active` changes.

A trigger sees `QuerySet.update` and plain SQL, which a signal does not. It also fires on reactivation, which
covers a login that raced with the deactivation.
"""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations, models

DELETE_CREDENTIALS = """
    DELETE FROM validator_project_token WHERE user_id = NEW.id;
    DELETE FROM validator_project_session WHERE user_id = NEW.id;
"""
CREATE_TRIGGER = """
    CREATE TRIGGER revoke_credentials AFTER UPDATE OF is_active ON auth_user
    FOR EACH ROW WHEN (OLD.is_active <> NEW.is_active)
"""
CREATE_STATEMENTS = {
    "sqlite": [f"{CREATE_TRIGGER} BEGIN {DELETE_CREDENTIALS} END"],
    "postgresql": [
        "CREATE FUNCTION revoke_credentials() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN {DELETE_CREDENTIALS} RETURN NULL; END $$",
        f"{CREATE_TRIGGER} EXECUTE FUNCTION revoke_credentials()",
    ],
}
DROP_STATEMENTS = {
    "sqlite": "DROP TRIGGER revoke_credentials",
    "postgresql": "DROP FUNCTION revoke_credentials CASCADE",
}


def create_trigger(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE_STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop_trigger(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(DROP_STATEMENTS[schema_editor.connection.vendor])


def keep_credentials_of_active_users(apps: Any, schema_editor: Any) -> None:
    apps.get_model("validator_project", "Token").objects.filter(user__is_active=False).delete()
    active_users = apps.get_model("auth", "User").objects.filter(is_active=True)
    active_user_ids = {str(pk) for pk in active_users.values_list("pk", flat=True)}
    old_sessions = apps.get_model("sessions", "Session").objects.all()
    for row in old_sessions.values():
        if (user_id := SessionStore().decode(row["session_data"]).get(SESSION_KEY)) in active_user_ids:
            apps.get_model("validator_project", "Session").objects.create(**row, user_id=user_id)
    old_sessions.delete()


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("sessions", "0001_initial"),
        ("validator_project", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "session_key",
                    models.CharField(
                        max_length=40, primary_key=True, serialize=False, verbose_name="session key"
                    ),
                ),
                ("session_data", models.TextField(verbose_name="session data")),
                ("expire_date", models.DateTimeField(db_index=True, verbose_name="expire date")),
                ("user_id", models.BigIntegerField(db_index=True, null=True)),
            ],
            options={"verbose_name": "session", "verbose_name_plural": "sessions", "abstract": False},
        ),
        migrations.RunPython(create_trigger, drop_trigger),
        migrations.RunPython(keep_credentials_of_active_users, migrations.RunPython.noop),
    ]
