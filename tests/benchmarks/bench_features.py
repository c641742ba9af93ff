"""Times each job through the API and the command, then every page that it links to, at 1 and 10 times its usual
size.

The local judge is used, so no provider latency is included. BENCH_PAGES names a directory of pages as tagged
JSON, to use instead of generated ones.
"""

import csv
import json
import os
import random
import re
import time
from collections import Counter
from html import unescape
from itertools import cycle, islice
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.urls import resolve

from tests.benchmarks.measuring import (
    PortalClient,
    generate_pages,
    measure_median_seconds,
    print_metric,
    report_elapsed_time,
)
from tests.processes import Portal, run_validator

pytestmark = pytest.mark.parametrize("scale", [1, 10])

SLOWEST_ROUTE_COUNT = int(os.environ.get("BENCH_SHOWN", 4))
LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')
MAX_VISITS_PER_ROUTE = 3
LARGE_PAGE_CHARACTERS = 350  # of each element, so that 5,000 of them are within the limit
RULES = {
    "Terms": {"et": "ainsi que"},
    "Cut": {"pas": "", "plus": ""},
    "Years": {"ans": "années", "2": "3"},
}
STEPS = [
    {"name": name, "type": "replace", "rules": [{"find": old, "with": new} for old, new in rules.items()]}
    for name, rules in RULES.items()
]


@pytest.fixture
def caller(transactional_db, member):
    with Portal() as portal:
        yield PortalClient(portal.wait_until_ready(), member)


def build_pages(count):
    """Return `count` pages. Each text is distinct, so that no judgment is reused."""
    directory = os.environ.get("BENCH_PAGES")
    provided_pages = (
        [json.loads(path.read_text()) for path in sorted(Path(directory).glob("*.json"))] if directory else []
    )
    return [
        {tag: f"{text} Fiche {number}." for tag, text in page.items()}
        for number, page in enumerate(
            islice(cycle(provided_pages) if provided_pages else generate_pages(), count)
        )
    ]


def time_api_job(caller, name, route, body, status_route=None):
    """Time the response, then the job, and return its uuid. `status_route` is polled, and defaults to `route`."""
    uuid = json.loads(report_elapsed_time(f"API: {name}, accepted", lambda: caller.request(route, body)))[
        "uuid"
    ]

    def wait_for_completion():
        while (
            status := json.loads(caller.request(f"{status_route or route}/{uuid}"))["status"]
        ) != "completed":
            assert status in ("queued", "running")
            time.sleep(0.25)

    report_elapsed_time("  and ended", wait_for_completion)
    return uuid


def time_command(name, *arguments):
    process = report_elapsed_time(f"Command: {name}", lambda: run_validator(*arguments, "--json"))
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def write_file(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def crawl_pages(caller, *paths):
    """Follow every link from `paths`, and print the slowest routes."""
    queue, seen, visits, times = list(paths), set(paths), Counter(), {}
    for path in queue:
        url = urlsplit(path)
        route_key = resolve(url.path).route, Path(url.path).suffix, *sorted(parse_qs(url.query))
        visits[route_key] += 1
        if visits[route_key] > MAX_VISITS_PER_ROUTE:
            continue
        try:
            text = caller.request(path).decode(errors="replace")
        except HTTPError as error:
            if error.code in (403, 405):  # admin-only or POST-only
                continue
            raise
        elapsed = measure_median_seconds(lambda path=path: caller.request(path), repeat_count=3)
        times[route_key] = max(times.get(route_key, (0, "")), (elapsed, path))
        links = {urljoin(path, unescape(link)): None for link in LINK.findall(text)}
        queue += [
            link for link in links if link not in seen and not link.startswith(("/static/", "/api/docs"))
        ]
        seen.update(links)
    print_metric(f"{len(times)} kinds of address", "the slowest:")
    for elapsed, path in sorted(times.values(), reverse=True)[:SLOWEST_ROUTE_COUNT]:
        print_metric(f"  {re.sub('[0-9a-f-]{36}', '…', path)[:64]}", f"{1000 * elapsed:.0f} ms")


def test_studies_and_variants(caller, scale, tmp_path):
    count = 37 * scale
    projects = [
        {"slug": f"page-{n}", "language": "fr", "content": page}
        for n, page in enumerate(build_pages(2 * count))
    ]
    workflow = {"name": "rules", "steps": STEPS}
    body = {"workflow": workflow, "projects": projects[:count]}
    report_elapsed_time(
        f"API: the price of a study of {count} pages", lambda: caller.request("/api/studies/estimate", body)
    )
    study = time_api_job(caller, "the study", "/api/studies", body)
    variants, change = f"/api/studies/{study}/variants", {"step": "Cut", "skip": True}
    report_elapsed_time("API: the price of a variant", lambda: caller.request(f"{variants}/estimate", change))
    variant = time_api_job(caller, "the variant", variants, change)

    files = [write_file(tmp_path / f"{project['slug']}.json", project) for project in projects[count:]]
    other = time_command("a study", "validate", "--workflow", "rules", "--project", *files)["uuid"]
    time_command("a variant", "try", other, "--step", "Cut", "--skip")
    time_command("a study of the stored runs", "validate", "--workflow", "rules", "--stored")
    crawl_pages(caller, f"/studies/{study}/", "/", f"/api/studies/{study}", f"{variants}/{variant}")


def test_one_large_page(caller, scale, tmp_path):
    count = 500 * scale
    texts = [text[-LARGE_PAGE_CHARACTERS:] for page in build_pages(count // 5) for text in page.values()]
    first, second = (
        {
            "slug": f"large-{part}",
            "language": "fr",
            "content": {f"|MC+{n}|": text for n, text in enumerate(page_texts)},
        }
        for part, page_texts in enumerate((texts[:count], texts[count : 2 * count]))
    )
    body = {"workflow": {"name": "rules", "steps": STEPS}, "project": first}
    report_elapsed_time(
        f"API: the price of {count} elements", lambda: caller.request("/api/validation/estimate", body)
    )
    run = time_api_job(caller, "the run", "/api/validation/run", body, "/api/validation/status")
    time_command(
        "a run", "validate", "--workflow", "rules", "--project", write_file(tmp_path / "page.json", second)
    )
    crawl_pages(caller, "/", f"/api/validation/results/{run}")


def test_campaigns(caller, scale, tmp_path):
    rng, count, workflows = random.Random(2), 100 * scale, [f"model-{n}" for n in range(10)]

    def generate_receipts():
        return {
            f"receipt-{n}": {
                "date": f"{n % 28 + 1}/{n % 12 + 1}/2025",
                "total": f"{n + (rng.random() < 0.1)},50 €",
                "lines": [{"item": f"Article {k}", "count": k + (rng.random() < 0.1)} for k in range(4)],
            }
            for n in range(count)
        }

    references, outputs = generate_receipts(), {name: generate_receipts() for name in workflows}
    report_elapsed_time(
        f"API: {count} references",
        lambda: caller.request("/api/import/references", {"references": references}),
    )
    bodies = [{"workflow": name, "outputs": payload} for name, payload in outputs.items()]
    report_elapsed_time(
        "API: ten workflows' outputs",
        lambda: [caller.request("/api/import/outputs", payload) for payload in bodies],
    )
    campaign = time_api_job(
        caller, "their campaign", "/api/campaigns", {"workflows": workflows, "margin": 0.05}
    )
    for name, payload in outputs.items():
        write_file(tmp_path / "outputs" / f"new-{name}.json", payload)
    golden = write_file(tmp_path / "golden.json", references)
    time_command("the same", "compare", "--golden", golden, "--outputs", tmp_path / "outputs")

    rows = [
        f"{slug},scored-{name},{rng.random():.3f},{rng.random():.3f},kind-{n % 5}"
        for n, slug in enumerate(references)
        for name in workflows
    ]
    table = write_file(tmp_path / "scores.csv", "\n".join(["project,workflow,score,usd,kind", *rows]))
    time_command("scores, in five slices", "compare", "--scores", table, "--margin", 0.05, "--by", "kind")
    crawl_pages(caller, f"/campaigns/{campaign}/", "/", f"/api/campaigns/{campaign}")


def test_ratings(caller, scale, tmp_path):
    rng, count = random.Random(3), 200 * scale
    texts = [text for page in build_pages(count // 5) for text in page.values()][:count]
    with (path := tmp_path / "ratings.csv").open("w", newline="") as file:
        rows = [(text, "concision", rng.randint(0, 10)) for text in texts]
        csv.writer(file).writerows([("text", "criterion", "score"), *rows])
    time_command(f"{count} ratings", "ratings", path)
    crawl_pages(caller, "/")
