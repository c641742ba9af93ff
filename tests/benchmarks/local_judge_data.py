"""The public data on which the local judge is measured, and its fixed split in two halves."""

import csv
import json
import re
from collections import defaultdict
from hashlib import sha256
from statistics import mean

from validations.domain.content.tags import classify_tag, extract_texts
from validations.domain.scoring.subject import Subject

HALVES = ("tuning", "held-out")


def read_page_subjects(directory, half):
    """Yield every element of every second page, in file name order."""
    for path in sorted((directory / "fr-web-pages" / "tagged").glob("*.json"))[HALVES.index(half) :: 2]:
        texts = extract_texts(json.loads(path.read_text(encoding="utf-8")))
        keyword = _infer_keyword(texts["T0"], " ".join(texts.values()))
        for key, text in texts.items():
            yield Subject(
                text, classify_tag(key), "fr", keyword, texts["T0"], is_question=key.startswith("FAQ_Q")
            )


def read_revisions(directory, half):
    """Return the revisions in `half`, split by commit, since one commit often repeats the same edit."""
    return [
        row
        for row in _read_rows(directory / "fr-revisions" / "pairs.csv")
        if _assign_half(row["commit"]) == half
    ]


def read_ratings(directory, half):
    """Return the mean rating by aspect of each distinct text in `half`."""
    by_text = defaultdict(list)
    for row in _read_rows(directory / "nlg-naturalness" / "ratings.csv"):
        if _assign_half(row["text"]) == half:
            by_text[row["text"]].append(row)
    return {
        text: {aspect: mean(float(row[aspect]) for row in rows) for aspect in ("naturalness", "quality")}
        for text, rows in by_text.items()
    }


def _infer_keyword(title, page):
    """Return the phrase of `title` that `page` uses most, favouring long ones. The data has no keywords."""
    words = re.findall(r"[\w'’-]+", title.lower())
    spans = [words[start : start + length] for length in (1, 2, 3, 4) for start in range(len(words))]
    phrases = [" ".join(span) for span in spans if min(len(span[0]), len(span[-1])) >= 5]
    return max(phrases or [title], key=lambda phrase: page.lower().count(phrase) * len(phrase.split()) ** 2)


def _assign_half(name):
    return HALVES[sha256(name.encode()).digest()[0] % 2]


def _read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
