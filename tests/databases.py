"""A migrated SQLite database that tests copy, since applying every migration takes seconds."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.processes import ROOT, run_validator

CACHE_DIRECTORY = ROOT / ".pytest_cache" / "databases"
# The files that determine the schema and the initial rows. pyproject.toml pins the third-party apps.
SCHEMA_PATTERNS = (
    "*/migrations/*.py",
    "validator_project/settings.py",
    "validator_project/roles.py",
    "pyproject.toml",
)


def compute_schema_digest():
    digest = hashlib.sha256()
    for path in sorted(path for pattern in SCHEMA_PATTERNS for path in ROOT.glob(pattern)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def copy_migrated_database(destination):
    """Copy a database with no user data to `destination`. Migrations run only if the schema digest is new."""
    template = CACHE_DIRECTORY / f"{compute_schema_digest()}.sqlite3"
    with FileLock(CACHE_DIRECTORY / "lock"):
        if not template.exists():
            for outdated_template in CACHE_DIRECTORY.glob("*.sqlite3"):
                outdated_template.unlink()
            _create_template(template)
        shutil.copyfile(template, destination)


def _create_template(template):
    with tempfile.TemporaryDirectory(dir=CACHE_DIRECTORY) as data_directory:
        process = run_validator("migrate", DATABASE_URL="", VALIDATOR_DATA_DIR=data_directory)
        assert process.returncode == 0, process.stderr
        Path(data_directory, "validator.sqlite3").rename(template)
