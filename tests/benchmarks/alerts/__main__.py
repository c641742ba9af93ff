"""python -m tests.benchmarks.alerts [--pages FOLDER] [--half tuning] [--runs FOLDER] [--pairs CSV --language fr]"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from django.conf import settings

from tests.benchmarks.alerts.injection import HARMFUL_STEPS, HARMLESS_STEPS, EditInjector, read_phrases
from validations.domain.checks import check_step
from validations.domain.edits.pairing import pair_versions
from validations.domain.text.diff import compute_word_diff
from validations.domain.text.terms import detect_french_or_english
from validations.intake.markup import parse_markup

ATTEMPT_COUNT = 4  # per page and step


def check_last_step(versions, language, keyword="", may=()):
    """Return the alerts of the last step in `versions`."""
    *earlier, before, after = versions
    context = {"provided": keyword, "language": language, "keyword": keyword, "may": may}
    return check_step(before, after, pair_versions(before, after), earlier=earlier, **context).alerts


def format_share(hits):
    return f"{sum(hits):4}/{len(hits):<4} {sum(hits) / len(hits):6.1%}" if hits else " " * 16


def read_page(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else parse_markup(text)


def measure_pages(directory, half, verbose):
    pages, words = {path.name: read_page(path) for path in sorted(directory.iterdir())}, read_phrases(half)
    print(f"{'Share alerted, ' + half:32}{'French':>16}{'English':>18}   sure")
    for step in (*HARMFUL_STEPS, *HARMLESS_STEPS):
        hits, sure_count = defaultdict(list), 0
        for name, page in pages.items():
            language = detect_french_or_english(" ".join(page.values()))
            injector = EditInjector(page, language, words, Random(f"{half} {name} {step.__name__}"))
            runs = (step(injector) for _ in range(ATTEMPT_COUNT if len(injector.body) > 1 else 0))
            for versions in {json.dumps(run): run for run in runs if run}.values():
                alerts = check_last_step(versions, language, injector.keyword)
                hits[language].append(bool(alerts))
                sure_count += any(alert.sure for alert in alerts)
                if verbose and bool(alerts) != (step in HARMFUL_STEPS):
                    print("   ", step.__name__, name, alerts[:1] or format_diff(*versions[-2:]))
        label = f"{'harmful' if step in HARMFUL_STEPS else 'harmless'}: {step.__name__}"
        print(f"{label:32}{format_share(hits['fr'])}  {format_share(hits['en'])}   {sure_count:4}")


def format_diff(before, after):
    edit = pair_versions(before, after).edits[0]
    formats = {"same": "{:.25}…", "added": "[+{:.200}]", "removed": "[-{:.200}]"}
    pieces = compute_word_diff(edit.before, edit.after)
    return "".join(formats[piece.change].format(piece.text) for piece in pieces).replace("\n", " ")


def measure_runs(directory):
    """Print the alert rates of the recorded runs under `directory`, by parent directory and step."""
    from validations.intake.recorded import read_runs  # needs the settings

    hits = defaultdict(list)
    for path in sorted(directory.rglob("config.json")):
        config = json.loads(path.read_text(encoding="utf-8"))
        versions = list(read_runs(path.parent)[0].versions.values())
        for index, step in enumerate(config["steps"]):
            context = config["language"], config.get("keyword", ""), step.get("may", ())
            label = f"{path.parent.parent.relative_to(directory)}: {step['name']}"
            hits[label].append(bool(check_last_step(versions[: index + 2], *context)))
    for label, label_hits in hits.items():
        print(f"{label:50}{format_share(label_hits)}")


def measure_pairs(path, language):
    """Print the alert rates of a CSV file with the columns `before`, `after`, and `label` or `kind`.

    A change of meaning is labelled "changed".
    """
    totals, alerted = Counter(), Counter()
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            group = row.get("language", language), row.get("label") or row["kind"]
            totals[group] += 1
            alerted[group] += bool(
                check_last_step([{"MC0": row[side]} for side in ("before", "after")], group[0])
            )
    rates = {group: alerted[group] / total for group, total in sorted(totals.items())}
    for (code, label), rate in rates.items():
        print(f"{code} {label:12}{alerted[code, label]:5}/{totals[code, label]:<5} {rate:6.1%} alerted")
        if label == "kept" and (code, "changed") in rates:
            print(f"{code} balanced accuracy {(rates[code, 'changed'] + 1 - rate) / 2:.1%}")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--pages", type=Path, default=Path(__file__).with_name("pages"))
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--runs", type=Path)
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--language", default="fr")
    parser.add_argument("--verbose", action="store_true", help="show each miss and each false alarm")
    options = parser.parse_args()
    settings.configure(USE_I18N=False)  # all that reading files needs
    if options.runs:
        measure_runs(options.runs)
    elif options.pairs:
        measure_pairs(options.pairs, options.language)
    else:
        measure_pages(options.pages, options.half, options.verbose)


if __name__ == "__main__":
    main()
