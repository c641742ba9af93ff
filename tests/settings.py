"""The production settings, isolated from the developer's `.env`, API keys and data."""

import atexit
import os
import shutil
import sys
import tempfile

PROVIDER_PREFIXES = ("ANTHROPIC_", "OPENAI_", "MISTRAL_", "GEMINI_", "OLLAMA_")

# Without bytecode, each of the tests' many child processes would compile the project again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

for name in list(os.environ):
    if name.startswith(("VALIDATOR_", *PROVIDER_PREFIXES)) or name in ("DATABASE_URL", "EMAIL_URL"):
        del os.environ[name]
data_directory = tempfile.mkdtemp(prefix="validator-tests-")
atexit.register(shutil.rmtree, data_directory, ignore_errors=True)
os.environ |= {
    "VALIDATOR_DATA_DIR": data_directory,
    "VALIDATOR_ENV_FILE": os.devnull,
    **{f"{provider}BASE_URL": "http://127.0.0.1:9" for provider in PROVIDER_PREFIXES},
    "no_proxy": "127.0.0.1,localhost",
    "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", ""),
}

from validator_project.settings import *  # noqa: E402, F403
from validator_project.settings import DATA_DIR, DATABASES, MIDDLEWARE  # noqa: E402

PASSWORD_HASHERS = ["tests.hashers.SingleIterationHasher"]

# It would give each request of a test client an event loop. The browser tests get static files from the real server.
MIDDLEWARE.remove("servestatic.middleware.ServeStaticMiddleware")

# A file, not memory: threads and child processes share it.
is_sqlite = DATABASES["default"]["ENGINE"].endswith("sqlite3")
DATABASES["default"]["TEST"] = {
    "NAME": str(DATA_DIR / "test.sqlite3") if is_sqlite else f"validator_{os.getpid()}"
}
