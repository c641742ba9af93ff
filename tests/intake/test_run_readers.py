"""A registered RunReader is used for files, uploads and directories."""

from functools import partial

import pytest

from validations.intake.recorded import build_recorded_run, formats, read_runs, read_uploaded_runs
from validations.intake.recorded.formats.base import RunReader

DATA = b"Prune the pear tree in winter.\nPrune the pear tree in February."


class VersionListReader(RunReader):
    suffixes = searched_suffixes = (".versions",)

    def matches_file(self, name, head):
        return name.endswith(self.suffixes)

    def read_runs(self, data, name, default_workflow):
        versions = {f"v1.{index}": line for index, line in enumerate(data.decode().splitlines())}
        yield partial(build_recorded_run, versions, None, name=default_workflow)


@pytest.fixture(autouse=True)
def register_reader(monkeypatch):
    monkeypatch.setattr(formats, "READERS", [VersionListReader(), *formats.READERS])


def test_registered_reader_reads_an_upload():
    [run] = read_uploaded_runs(DATA, "pears.versions")
    assert (run.name, list(run.versions)) == ("pears", ["v1.0", "v1.1"])


def test_registered_reader_is_used_in_a_directory(tmp_path):
    (tmp_path / "pears.versions").write_bytes(DATA)
    [run] = read_runs(tmp_path)
    assert list(run.versions) == ["v1.0", "v1.1"]
