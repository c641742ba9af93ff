import re
import sqlite3
import stat
from contextlib import closing
from uuid import uuid4

import psutil
import pytest
from django.db import connection

from tests.processes import Portal, run_validator, wait_until
from tests.runs import write_run
from validations.jobs.heartbeat import run_heartbeat
from validator_project.command_line import get_help_or_version


@pytest.fixture
def embedded(tmp_path):
    """Return the environment variables of a first start: a new data directory and nothing else."""
    return {"DATABASE_URL": "", "VALIDATOR_DATA_DIR": str(tmp_path / "data"), "VALIDATOR_ADMIN_PASSWORD": ""}


def have_exited(processes):
    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_running, processes))


def test_a_first_start_is_safe_and_ctrl_c_leaves_nothing_behind(embedded, tmp_path):
    with Portal(**embedded) as portal:
        assert re.search(r"admin with the password \S{16} ", portal.process.stdout.readline())
        processes = portal.wait_until_ready().list_descendants()
        assert {
            c.laddr.ip for c in portal.find_child("daphne").net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}
        port_conflict = run_validator("start", "--port", portal.port, **embedded)
        assert (port_conflict.returncode, "--port" in port_conflict.stderr) == (2, True)
        assert "in use" in run_validator("restore", "any", **embedded).stderr
    assert portal.process.returncode == 0
    wait_until(lambda: have_exited(processes), 5)
    for name, mode in {"": 0o700, "secret-key": 0o600, "validator.sqlite3": 0o600}.items():
        assert stat.S_IMODE((tmp_path / "data" / name).stat().st_mode) == mode


def test_dead_children_are_restarted_and_a_killed_start_blocks_nothing(transactional_db):
    with Portal() as portal:
        first = portal.wait_until_ready().list_descendants()
        for argument in ("daphne", "worker"):
            portal.find_child(argument).kill()
        wait_until(lambda: have_exited(first) and portal.is_healthy() and portal.find_child("worker"))
        second = portal.list_descendants()
        portal.process.kill()
        wait_until(lambda: have_exited(second), 10)
    with Portal("--only", "web", port=portal.port) as restarted_portal:
        restarted_portal.wait_for_address()


def test_a_backup_restores_whole_and_a_wrong_file_changes_nothing(embedded, tmp_path):
    def count_runs():
        with closing(sqlite3.connect(tmp_path / "data" / "validator.sqlite3")) as database:
            return database.execute(
                "SELECT count(*) FROM validations_validation WHERE judge != ''"
            ).fetchone()[0]

    directory = write_run(tmp_path / "run", {"v1.0": {"T0": "A title"}})
    assert run_validator("token", "admin", **embedded).returncode == 0
    assert run_validator("backup", tmp_path / "copy", **embedded).returncode == 0
    assert run_validator("backup", tmp_path / "copy", **embedded).returncode == 2
    assert run_validator("validate", directory, **embedded).returncode == 0
    assert (run_validator("restore", directory / "config.json", **embedded).returncode, count_runs()) == (
        2,
        1,
    )
    previous_database = run_validator("restore", tmp_path / "copy", **embedded).stdout.split()[-1]
    assert count_runs() == 0
    assert (run_validator("restore", previous_database, **embedded).returncode, count_runs()) == (0, 1)


def test_the_production_set_up_passes_djangos_deployment_checks(embedded):
    process = run_validator(
        "check", "--deploy", "--fail-level", "WARNING", VALIDATOR_URL="https://a.example", **embedded
    )
    assert process.returncode == 0, process.stderr


def test_health_reports_the_database_the_worker_and_the_queue(client, db):
    assert client.get("/healthz").status_code == 503
    with run_heartbeat():
        health = client.get("/healthz").json()
    assert health == {
        "database": True,
        "worker": True,
        "disk": True,
        "queueAgeSeconds": 0,
    }


@pytest.mark.parametrize(
    "setting", [{"VALIDATOR_RETENTION_DAYS": "7d"}, {"ANTHROPIC_BASE_URL": "127.0.0.1:1"}]
)
def test_a_wrong_setting_is_named(embedded, setting):
    process = run_validator("purge", **embedded, **setting, VALIDATOR_WORKERS="")
    assert (process.returncode, f"{next(iter(setting))} must be" in process.stderr) == (2, True)


@pytest.mark.parametrize(
    "command", [["backup", "copy"], ["resume", uuid4()], ["purge"], ["changepassword", "admin"]]
)
def test_a_command_on_existing_data_creates_no_database_and_says_where_it_looked(embedded, tmp_path, command):
    database = tmp_path / "data" / "validator.sqlite3"
    process = run_validator(*command, **embedded)
    assert process.returncode == 2
    assert f"no database at {database}" in process.stderr
    assert not database.exists()


def test_a_command_names_its_database(transactional_db):
    assert f"Database: {connection.settings_dict['NAME']}" in run_validator("purge", "--dry-run").stderr


def test_the_help_lists_our_commands_and_not_djangos():
    text = get_help_or_version(["--help"])
    assert "\n  validate " in text
    assert "makemigrations" not in text
