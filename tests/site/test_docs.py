import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.databases import copy_migrated_database
from tests.processes import ROOT, Portal, build_environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"(?:^`([\w./-]+)`:\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.long
def test_the_commands_of_the_docs_work(transactional_db, chat, tmp_path):
    chat("openai")
    (data_directory := tmp_path / "data").mkdir()
    copy_migrated_database(data_directory / "validator.sqlite3")
    variables = {"DATABASE_URL": "", "VALIDATOR_DATA_DIR": str(data_directory)}
    shell_environment = build_environment(**variables)
    shell_environment["PATH"] = f"{Path(sys.executable).parent}:{shell_environment['PATH']}"
    command_count = 0
    with Portal(**variables) as portal:
        portal.wait_until_ready()
        for page in PAGES:
            (directory := tmp_path / page.stem).mkdir()
            for name, language, text in CODE_BLOCK.findall(page.read_text()):
                if name:
                    (directory / name).parent.mkdir(parents=True, exist_ok=True)
                    (directory / name).write_text(text)
                elif language == "sh":
                    command = ["bash", "-ec", text.replace("http://127.0.0.1:8000", portal.url)]
                    process = subprocess.run(
                        command,
                        cwd=directory,
                        env=shell_environment,
                        capture_output=True,
                        text=True,
                        timeout=120,
                    )
                    assert process.returncode == 0, f"{page.name}\n{text}\n{process.stderr}"
                    command_count += 1
    assert command_count > 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_setting_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "validator_project").glob("*.py"))
    docs = "".join(page.read_text() for page in PAGES)
    settings = set(re.findall(r'(?:env\.\w+|matching)\("([A-Z_]+)"', source)) - {
        "VALIDATOR_CONNECTION_SECONDS"
    }  # internal, not set by users
    assert len(settings) > 20
    assert {name for name in settings if name not in docs} == set()
