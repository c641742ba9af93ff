"""Shared benchmark helpers: timers, metric output, generated pages and a client of the running portal."""

import json
import random
import statistics
import time
import urllib.request
from pathlib import Path

from tests.conftest import create_session_client
from validator_project.models import Token

CALL_SECONDS = 2.5


def print_metric(name, value):
    print(f"\n  {name:66} {value}", end="", flush=True)


def measure_seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def report_elapsed_time(name, action, clock=time.perf_counter):
    start = clock()
    result = action()
    print_metric(name, f"{clock() - start:.2f} s")
    return result


def measure_median_seconds(action, repeat_count=5):
    return statistics.median(measure_seconds(action) for _ in range(repeat_count))


def generate_pages(paragraph_count=25):
    """Yield an infinite sequence of pages of about 1,200 words, sampled from the alert benchmark's pages."""
    texts = [page.read_text() for page in sorted(Path(__file__).parent.glob("alerts/pages/*.fr.md"))]
    words, rng = [word.lower() for word in " ".join(texts).split() if word.isalpha()], random.Random(1)

    def generate_paragraph():
        return " ".join(" ".join(rng.choices(words, k=16)).capitalize() + "." for _ in range(3))

    while True:
        yield {f"|MC+{n}|": generate_paragraph() for n in range(paragraph_count)}


class PortalClient:
    """An HTTP client of the portal, authenticated with both a session and a token."""

    def __init__(self, portal, user):
        self.portal, self.cookie = (
            portal,
            f"sessionid={create_session_client(user).cookies['sessionid'].value}",
        )
        self.headers = {
            "Cookie": self.cookie,
            "Authorization": f"Bearer {Token.objects.issue_token(user, 'bench')}",
        }

    def request(self, path, body=None):
        data = body and json.dumps(body).encode()
        with urllib.request.urlopen(
            urllib.request.Request(self.portal.url + path, data, self.headers)
        ) as response:
            return response.read()

    def launch(self, body):
        return json.loads(self.request("/api/validation/run", body))["uuid"]

    def wait(self, uuid, every=0.05):
        while json.loads(self.request(f"/api/validation/status/{uuid}"))["status"] in ("queued", "running"):
            time.sleep(every)
        report = json.loads(self.request(f"/api/validation/results/{uuid}"))
        assert report["status"] == "completed"
        return report

    def run(self, body):
        return self.wait(self.launch(body))
