"""Updates the French catalogue from the source and compiles it, with no gettext: `make translations`."""

import io
import os
from pathlib import Path

import django
from babel.messages import Catalog, mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).parent.parent
PO_PATH = ROOT / "validator_project/locale/fr/LC_MESSAGES/django.po"
KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}


def read_sources():
    for app in ("validator_project", "validations", "evaluations"):
        for path in sorted((ROOT / app).rglob("*.py")):
            if "migrations" not in path.parts:
                yield path, path.read_text()
    for path in sorted((ROOT / "templates").rglob("*.html")):
        yield path, "\n".join(line.strip() for line in templatize(path.read_text()).splitlines())


def read_catalogue():
    with PO_PATH.open("rb") as file:
        return pofile.read_po(file, locale="fr")


def extract_catalogue():
    """Return a catalogue of every marked string, with its translation from the stored catalogue."""
    stored_catalogue = read_catalogue()
    catalogue = Catalog()  # two plural forms, as in the stored header; Babel would give "fr" a third
    for _path, code in read_sources():
        for _line, message, _comments, context in extract("python", io.BytesIO(code.encode()), KEYWORDS):
            stored_message = stored_catalogue.get(message, context)
            catalogue.add(message, stored_message.string if stored_message else None, context=context)
    return catalogue


def save_catalogue(catalogue):
    header = PO_PATH.read_bytes().partition(b"\n\n")[0]
    body = io.BytesIO()
    pofile.write_po(body, catalogue, width=110, omit_header=True, no_location=True)
    PO_PATH.write_bytes(header + b"\n\n" + body.getvalue().rstrip() + b"\n")
    with PO_PATH.with_suffix(".mo").open("wb") as file:
        mofile.write_mo(file, read_catalogue())


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    save_catalogue(extract_catalogue())
