"""Imports externally produced references, outputs and scores. Each import is atomic and can be undone."""

from evaluations.campaigns.importing.directories import import_directory
from evaluations.campaigns.importing.documents import Documents, read_references
from evaluations.campaigns.importing.output_files import WorkflowOutputs, parse_outputs, read_output_file
from evaluations.campaigns.importing.outputs import import_outputs
from evaluations.campaigns.importing.references import import_references
from evaluations.campaigns.importing.score_files import iter_score_files, read_score_files
from evaluations.campaigns.importing.score_tables import ScoreTable, parse_score_rows, read_scores
from evaluations.campaigns.importing.scores import import_scores
from evaluations.campaigns.importing.undo import undo_import, undo_on_error
from evaluations.campaigns.importing.writer import ImportResult

__all__ = [
    "Documents",
    "ImportResult",
    "ScoreTable",
    "WorkflowOutputs",
    "import_directory",
    "import_outputs",
    "import_references",
    "import_scores",
    "iter_score_files",
    "parse_outputs",
    "parse_score_rows",
    "read_output_file",
    "read_references",
    "read_score_files",
    "read_scores",
    "undo_import",
    "undo_on_error",
]
