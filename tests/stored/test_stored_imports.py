"""Imports stored by earlier releases can be undone after their journal is converted."""

import json
from contextlib import closing
from pathlib import Path

from tests.stored.loading import load_dump

DIRECTORY = Path(__file__).parent
UNDO_SCRIPT = """
from evaluations.campaigns.importing import undo_import
from evaluations.models import Import
for record in Import.objects.filter({filters}).order_by("pk"):
    undo_import(record)
"""
# In the dump of 0.2.0, import 3 created project 27 and all 16 scores. These add an import that repeats
# those scores, and changes one of the project's labels.
SECOND_IMPORT = [
    """INSERT INTO evaluations_import (id, kind, source, added, whole, written_at)
       SELECT 4, kind, 'again', 0, whole, written_at FROM evaluations_import WHERE id = 3""",
    f"""INSERT INTO evaluations_importchange (made_by_id, what, rows)
        VALUES (4, 'repeated', '{list(range(1, 17))}')""",
    """INSERT INTO evaluations_importchange (made_by_id, what, rows) VALUES (4, 'edited',
       '[[27, {"labels": {"kind": "old", "size": "s"}}, {"labels": {"kind": "new", "size": "s"}}]]')""",
    """UPDATE validations_project SET labels = '{"kind": "new", "size": "s"}' WHERE id = 27""",
]


def undo_imports(stored, filters):
    process = stored.run_validator("shell", "-c", UNDO_SCRIPT.format(filters=filters))
    assert process.returncode == 0, process.stderr


def count_rows(stored, table):
    return stored.rows(f"SELECT count(*) FROM {table}")[0][0]


def test_imports_of_the_second_release_are_undone_oldest_first(db, tmp_path):
    with load_dump(DIRECTORY / "0.2.0" / "database.sql.gz", tmp_path) as (stored, _counts):
        with closing(stored.connect()) as database:
            for statement in SECOND_IMPORT:
                database.execute(statement)
            database.commit()
        stored.migrate()

        undo_imports(stored, "pk=3")
        assert count_rows(stored, "evaluations_importedscore") == 16
        [[labels, is_golden]] = stored.rows("SELECT labels, golden FROM validations_project WHERE id = 27")
        assert json.loads(labels) == {"kind": "new"}
        assert is_golden

        undo_imports(stored, "")
        assert count_rows(stored, "evaluations_importedscore") == 0
        assert count_rows(stored, "validations_project WHERE id BETWEEN 3 AND 34 AND golden") == 0
        assert count_rows(stored, "validations_project WHERE id BETWEEN 3 AND 34 AND reference != ''") == 0
        assert count_rows(stored, "validations_job WHERE id <= 79 AND status != 'cancelled'") == 0


def test_scores_of_the_first_release_are_undone_with_their_projects(db, tmp_path):
    with load_dump(DIRECTORY / "0.1.0" / "database.sql.gz", tmp_path) as (stored, _counts):
        stored.migrate()
        project_count = count_rows(stored, "validations_project")
        delete_campaigns = "from evaluations.models import Campaign; Campaign.objects.all().delete()"
        assert stored.run_validator("shell", "-c", delete_campaigns).returncode == 0
        undo_imports(stored, "")
        assert count_rows(stored, "evaluations_importedscore") == 0
        assert count_rows(stored, "validations_project") == project_count - 8
