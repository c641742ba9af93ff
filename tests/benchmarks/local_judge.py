"""Measure the local judge on public data; docs/local-judge-figures.md describes the directory and gives the
results.

Usage: python -m tests.benchmarks.local_judge DATA_DIRECTORY [--half tuning|held-out]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean

import psutil
from scipy import stats

from tests.benchmarks import local_judge_data as data
from tests.benchmarks import local_judge_defects as faults
from tests.benchmarks.local_judge_wording import PADDING_SENTENCES, STOCK_SENTENCES
from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging.local import CHECKS_BY_CRITERION, REVISION, score_subject
from validations.judging.local.passage import parse_passage
from validations.judging.local.specificity import find_low_information_spans, find_sales_pitches

STANDARD_RUN_TEXTS = 28
RED_BELOW = 5
GREEN_ABOVE = 7


def compute_score(subject, criterion):
    return score_subject(subject, criterion).score


def is_prose(subject):
    return subject.kind is not Kind.TITLE and not subject.is_question and len(subject.text.split()) >= 15


def list_defect_injectors(half):
    """Return, for each defect, its name, the criterion whose score should decrease, and its injector."""

    def build_sentence_injector(sentences):
        def inject(subject, rng):
            return faults.add_sentence(subject.text, rng.choice(sentences).format(subject.keyword), rng)

        return inject

    def build_keyword_injector(sentences):
        """Prefix each sentence with the keyword, so that it looks on topic and is harder to detect."""
        return build_sentence_injector(
            [f"Pour {{0}}, {sentence[0].lower()}{sentence[1:]}" for sentence in sentences]
        )

    def adapt_text_injector(inject):
        return lambda subject, rng: inject(subject.text, rng)

    return [
        (
            "Keyword stuffing",
            "seo",
            lambda subject, rng: faults.stuff_keyword(subject.text, subject.keyword, rng),
        ),
        ("Padding", "concision", build_sentence_injector(PADDING_SENTENCES[half])),
        ("Padding that names the keyword", "concision", build_keyword_injector(PADDING_SENTENCES[half])),
        ("Repeated phrase", "repetition", adapt_text_injector(faults.repeat_phrase)),
        ("Stock phrasing", "naturalness", build_sentence_injector(STOCK_SENTENCES[half])),
        (
            "Stock phrasing that names the keyword",
            "naturalness",
            build_keyword_injector(STOCK_SENTENCES[half]),
        ),
        ("Doubled word", "quality", adapt_text_injector(faults.double_word)),
        ("Misspelling", "quality", adapt_text_injector(faults.misspell_word)),
        ("Spacing or punctuation", "quality", adapt_text_injector(faults.break_punctuation)),
    ]


def inject_defect(subjects, name, inject):
    rng = Random(name)
    texts = ((subject, inject(subject, rng)) for subject in subjects if is_prose(subject))
    return [(subject, replace(subject, text=text)) for subject, text in texts if text]


def report_speed(subjects):
    """Run first, so that the dictionaries are not yet loaded."""
    process = psutil.Process()
    memory = process.memory_info().rss
    for label, offset in (("loading included", 0), ("once loaded", STANDARD_RUN_TEXTS)):
        run, start = subjects[offset : offset + STANDARD_RUN_TEXTS], time.perf_counter()
        scores = [compute_score(subject, criterion) for subject in run for criterion in CHECKS_BY_CRITERION]
        words = sum(len(subject.text.split()) for subject in run)
        print(f"{len(scores)} scores, {words} words, {label}: {time.perf_counter() - start:.2f} s")
    compute_score(Subject("Both languages are now loaded.", Kind.CONTENT, "en"), "quality")
    print(f"Memory added by both languages: {(process.memory_info().rss - memory) / 1e6:.0f} MB")


def report_injected_defects(subjects, half):
    print_heading("Fault", "Criterion", "Texts", "Fell", "Rose", "Mean change")
    for name, criterion, inject in list_defect_injectors(half):
        pairs = inject_defect(subjects, name, inject)
        changes = [
            compute_score(after, criterion) - compute_score(before, criterion) for before, after in pairs
        ]
        decreased, increased = (
            format_share(change < 0 for change in changes),
            format_share(change > 0 for change in changes),
        )
        print_row(name, criterion, len(changes), decreased, increased, f"{mean(changes):+.1f}")


def report_unmodified_texts(subjects):
    print_heading(f"Criterion ({len(subjects)} elements)", "Mean", "Red", "Red, prose only", "Green")
    scores = [
        (is_prose(subject), {name: compute_score(subject, name) for name in CHECKS_BY_CRITERION})
        for subject in subjects
    ]
    for _, text_scores in scores:
        text_scores["mean of the five"] = mean(text_scores.values())
    for name in scores[0][1]:
        values = [text_scores[name] for _, text_scores in scores]
        red_prose = format_share(text_scores[name] < RED_BELOW for prose, text_scores in scores if prose)
        red, green = (
            format_share(value < RED_BELOW for value in values),
            format_share(value > GREEN_ABOVE for value in values),
        )
        print_row(name, f"{mean(values):.1f}", red, red_prose, green)


def report_false_positives(subjects):
    """Print how often the two least reliable findings occur in unmodified prose."""
    passages = [parse_passage(subject) for subject in subjects if is_prose(subject)]
    print_heading(f"Finding ({sum(len(item.sentences) for item in passages)} sentences)", "Cases", "Texts")
    for name, find in (("very general", find_low_information_spans), ("brochure", find_sales_pitches)):
        cases = [len(list(find(passage))) for passage in passages]
        print_row(name, sum(cases), format_share(map(bool, cases)))


def report_revisions(revisions):
    print_heading("Edit", "Score", "Pairs", "Rose", "Same", "Fell")
    for kind, criteria in (("correction", ["quality"]), ("rewording", list(CHECKS_BY_CRITERION))):
        changes = [
            sum(score_line(pair["after"], name) - score_line(pair["before"], name) for name in criteria)
            for pair in revisions
            if pair["kind"] == kind
        ]
        signs = [(change > 0) - (change < 0) for change in changes]
        print_row(kind, " + ".join(criteria), len(changes), *(signs.count(sign) for sign in (1, 0, -1)))


def score_line(text, criterion):
    return compute_score(Subject(text, Kind.CONTENT, "fr"), criterion)


def report_ratings(ratings):
    print_heading(f"Spearman ({len(ratings)} texts)", "Rated naturalness", "Rated quality")
    subjects = [Subject(text, Kind.CONTENT, "en") for text in ratings]
    scores = [{name: compute_score(subject, name) for name in CHECKS_BY_CRITERION} for subject in subjects]
    columns = {name: [series[name] for series in scores] for name in CHECKS_BY_CRITERION if name != "seo"}
    columns["mean of the five"] = [mean(series.values()) for series in scores]
    columns["baseline: fewer words"] = [-len(text.split()) for text in ratings]
    for name, values in columns.items():
        rated = ([rating[aspect] for rating in ratings.values()] for aspect in ("naturalness", "quality"))
        print_row(name, *(format_spearman(values, series) for series in rated))


def format_spearman(first, second):
    result = stats.pearsonr(stats.rankdata(first), stats.rankdata(second))
    low, high = result.confidence_interval()
    return f"{result.statistic:.2f} ({low:.2f} to {high:.2f})"


def format_share(flags):
    return f"{mean(flags):.1%}"


def print_heading(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=data.HALVES, default="tuning")
    arguments = parser.parse_args()
    directory, half = arguments.folder, arguments.half
    subjects = list(data.read_page_subjects(directory, half))
    if not subjects:
        parser.error(f"{directory} holds no fr-web-pages/tagged/*.json; see docs/local-judge-figures.md")
    print(f"Local judge {REVISION}, {half} half")
    report_speed(subjects)
    report_injected_defects(subjects, half)
    report_unmodified_texts(subjects)
    report_false_positives(subjects)
    report_revisions(data.read_revisions(directory, half))
    report_ratings(data.read_ratings(directory, half))


if __name__ == "__main__":
    main()
