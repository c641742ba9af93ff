"""Reads projects from saved pages, JSON files or tables with one row per project."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json, iter_leaves
from validations.domain.errors import InputError
from validations.intake.archives import read_zip
from validations.intake.entries import check_entry_count, check_unique_names, list_entries
from validations.intake.files import build_input_error, read_json, read_text
from validations.intake.markup import parse_pasted_content, parse_step_output
from validations.intake.model_validation import validate_model
from validations.intake.specs import ProjectSpec
from validations.intake.tables import Row, read_table

MAX_PROJECTS = 2_000
PAGE_SUFFIXES = (".html", ".htm", ".md", ".markdown")
MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^\s()]*\)")

COLUMNS = {
    "slug": ("project", "projet", "identifiant", "name", "nom"),
    "keyword": ("keywords", "mot-clé", "mots-clés", "mot-clef"),
    "topic": ("sujet", "thème"),
    "language": ("langue",),
    "sector": ("secteur",),
    "content": ("contenu", "source content", "contenu source"),
    "context": ("contexte",),
    "reference": (),
    "golden": ("étalon",),
}
TRUE_VALUES, FALSE_VALUES = ("yes", "oui", "true", "vrai", "1", "x"), ("no", "non", "false", "faux", "0")


@dataclass(frozen=True)
class ProjectFile:
    projects: list[ProjectSpec]
    ignored_columns: list[str]


def read_projects(*files: tuple[bytes, str]) -> ProjectFile:
    """Read the projects in `files`, which are (data, file name) pairs."""
    projects: list[tuple[str, ProjectSpec]] = []
    ignored_columns: list[str] = []
    for data, name in _expand_archives(files):
        suffix = PurePosixPath(name).suffix.lower()
        if suffix in PAGE_SUFFIXES:
            projects.append((name, _parse_page_project(data, name)))
        elif suffix == ".json":
            entries = list_entries(read_json(data, name), name, MAX_PROJECTS)
            projects += [
                (location, validate_model(ProjectSpec, entry, location)) for location, entry in entries
            ]
        else:
            rows = read_table(data, name, columns=COLUMNS, required=["slug"])
            check_entry_count(len(rows), name, MAX_PROJECTS)
            projects += [
                (row.location, validate_model(ProjectSpec, _parse_row_fields(row), row.location))
                for row in rows
            ]
            ignored_columns += [header for header in rows[0].extra_cells if any(row[header] for row in rows)]
        check_entry_count(len(projects), name, MAX_PROJECTS)
    check_unique_names((location, project.slug) for location, project in projects)
    return ProjectFile([project for _location, project in projects], list(dict.fromkeys(ignored_columns)))


def _expand_archives(files: Iterable[tuple[bytes, str]]) -> Iterator[tuple[bytes, str]]:
    for data, name in files:
        if name.lower().endswith(".zip"):
            members = read_zip(data, name)
            check_entry_count(len(members), name, MAX_PROJECTS)
            yield from ((member, path) for path, member in members.items())
        else:
            yield data, name


def _parse_page_project(data: bytes, name: str) -> ProjectSpec:
    """Return a project whose slug is the file `name` and whose topic is the page's title."""
    text = read_text(data, name)
    try:
        content = parse_step_output(text)
    except InputError as error:
        raise build_input_error(name, str(error)) from None
    if not content:
        raise build_input_error(name, _("this page has no text. Leave it out."))
    slug = str(PurePosixPath(name).with_suffix("")).replace("/", "-")
    title = MARKDOWN_LINK.sub(r"\1", str(dict(iter_leaves(content)).get("|T0|", "")))
    return validate_model(ProjectSpec, {"slug": slug, "topic": title or None, "content": content}, name)


def _parse_row_fields(row: Row) -> dict[str, Json]:
    """Return the project fields in `row`. Blank cells are omitted, so that they do not overwrite stored values."""
    row.get_required("slug")
    fields: dict[str, Json] = {column: str(text) for column, text in row.cells.items() if text}
    for column in fields.keys() & {"content", "reference"}:
        try:
            fields[column] = parse_pasted_content(row[column], column)
        except InputError as error:
            raise build_input_error(row.location, str(error)) from None
    if golden := row["golden"].casefold():
        if golden not in TRUE_VALUES + FALSE_VALUES:
            message = _("“%(text)s” in the column golden is unclear. Write yes or no.")
            raise build_input_error(row.location, message % {"text": row["golden"][:80]})
        fields["golden"] = golden in TRUE_VALUES
    return fields
