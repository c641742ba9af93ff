"""Reads settings from the environment, `.env` and the data directory."""

import os
import re
import secrets
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
IS_SOURCE_CHECKOUT = not (
    PACKAGE_DIRECTORY / "templates"
).is_dir()  # a wheel holds its templates and static files
ASSETS_DIRECTORY = PACKAGE_DIRECTORY.parent if IS_SOURCE_CHECKOUT else PACKAGE_DIRECTORY


class Env(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, cast: Any = None, default: Any = None, **kwargs: Any) -> Any:
        """Treat a blank variable as unset, and name `var` in the error if its value cannot be cast."""
        if not os.environ.get(var, "").strip():
            return default
        try:
            return super().get_value(var, cast, default, **kwargs)
        except ValueError:
            raise ImproperlyConfigured(f"{var} must be a number.") from None


SMTP_TIMEOUT_SECONDS = 10

env = Env()


def read_validated_setting(name: str, pattern: str, expected: str, default: str = "") -> str:
    if (value := env.str(name, default).strip()) and not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} must be {expected}.")
    return str(value)


def read_name_list(name: str, default: str = "") -> list[str]:
    """Return the comma- or space-separated values of the environment variable `name`."""
    return str(env.str(name, default)).replace(",", " ").split()


def read_dotenv() -> None:
    if (path := Path(env.str("VALIDATOR_ENV_FILE", ".env"))).is_file():
        env.read_env(path, encoding="utf-8-sig")


def prepare_data_directory() -> Path:
    default = ASSETS_DIRECTORY / ".data" if IS_SOURCE_CHECKOUT else Path.home() / ".pipeline-validator"
    data_directory = Path(env.str("VALIDATOR_DATA_DIR", "") or default).expanduser().resolve()
    data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(
        data_directory.iterdir()
    ):  # an empty directory may have been created with a more permissive mode
        data_directory.chmod(0o700)
    return data_directory


def get_or_create_secret_key(data_directory: Path) -> str:
    """Return the stored secret key, creating it under a lock: a worker with another key drops tasks silently."""
    path = data_directory / "secret-key"
    with FileLock(data_directory / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def build_mailer(email_url: str) -> dict[str, Any]:
    """Return the `MAILERS` entry for `email_url`. django-environ only emits the older `EMAIL_*` settings."""
    config = env.email_url_config(email_url)
    options = {}
    if config["EMAIL_BACKEND"].endswith(".smtp.EmailBackend"):
        options = {
            "host": config["EMAIL_HOST"] or "localhost",
            "port": config["EMAIL_PORT"],
            "username": config["EMAIL_HOST_USER"],
            "password": config["EMAIL_HOST_PASSWORD"],
            "use_tls": bool(config.get("EMAIL_USE_TLS")),
            "use_ssl": bool(config.get("EMAIL_USE_SSL")),
            "timeout": SMTP_TIMEOUT_SECONDS,
        }
    elif config["EMAIL_BACKEND"].endswith(".filebased.EmailBackend"):
        options = {"file_path": config["EMAIL_FILE_PATH"]}
    return {"BACKEND": config["EMAIL_BACKEND"], "OPTIONS": options}
