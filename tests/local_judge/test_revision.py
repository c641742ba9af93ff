"""Scores are compared only within a revision, so a change in any score needs a new one."""

from hashlib import sha256
from pathlib import Path

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging.local import CHECKS_BY_CRITERION, REVISION, score_subject

# When this test fails, scores have changed: set a new REVISION, and record it here with the new digest.
DIGESTS = {"c41d7be20a56": "91616f416384"}


def generate_subjects():
    """Yield a subject of every element kind for each "language | keyword | text" line of fixed_texts.txt."""
    for line in Path(__file__).with_name("fixed_texts.txt").read_text(encoding="utf-8").splitlines():
        language, keyword, text = line.split(" | ")
        yield from (Subject(text, kind, language, keyword) for kind in Kind)
        yield Subject(text, Kind.FAQ, language, is_question=True)


def test_the_revision_changes_when_a_score_does():
    scores = [
        score_subject(subject, name).score for subject in generate_subjects() for name in CHECKS_BY_CRITERION
    ]
    assert sha256(repr(scores).encode()).hexdigest()[:12] == DIGESTS[REVISION]
